use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "hooks-disabled",
    severity: Severity::Warning,
    summary: "A switch turns hooks off",
    explanation:
        "`disableAllHooks`, `allowManagedHooksOnly` and `strictPluginOnlyCustomization` stop hooks
without a word in the session, as do `CLAUDE_CODE_SIMPLE` and `CLAUDE_CODE_SAFE_MODE` under `env`.
A plugin that is enabled and does not load is reported here too.",
    wrong: r#""disableAllHooks": true"#,
    right: r#""disableAllHooks": false"#,
    is_grouped: false,
    check: Check::Unit(check),
};

fn check(unit: &Unit, _: &[Site], report: &mut Report) {
    report.adopt(unit, |diagnostic| {
        let is_plugin = diagnostic.finding.message.starts_with("the plugin");
        let cure = if is_plugin {
            "install the plugin, or remove its entry"
        } else {
            "if they should run, remove the setting or ask whoever manages it"
        };
        diagnostic.finding.fix.get_or_insert_with(|| cure.to_owned());
    });
}
