//! The lint rule `hooks-disabled`: a switch turns hooks off.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::HooksDisabled,
    severity: Severity::Warning,
    summary: "A switch turns hooks off",
    explanation:
        "`disableAllHooks`, `allowManagedHooksOnly` and `strictPluginOnlyCustomization` stop hooks
without a word in the session, as do `CLAUDE_CODE_SIMPLE` and `CLAUDE_CODE_SAFE_MODE` under `env`.
A plugin that is enabled and does not load is reported here too.",
    wrong: r#""disableAllHooks": true"#,
    right: r#""disableAllHooks": false"#,
    is_grouped: false,
    check: Check::Config(check),
};

fn check(config: &LoadedConfig, _: &[AnalyzedHook], reporter: &mut Reporter) {
    reporter.add_loader_findings(config, |diagnostic| {
        let is_plugin = diagnostic.finding.message.starts_with("the plugin");
        let help = if is_plugin {
            "install the plugin, or remove its entry"
        } else {
            "if they should run, remove the setting or ask whoever manages it"
        };
        diagnostic.finding.fix.get_or_insert_with(|| help.to_owned());
    });
}
