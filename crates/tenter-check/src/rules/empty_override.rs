//! The lint rule `empty-override`: an empty list is meant to turn off another file's hooks.

use tenter_engine::tools::load::{Node, Role};
use tenter_engine::tools::{RuleId, Severity, Source};
use tenter_scripts::Spot;

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::EmptyOverride,
    severity: Severity::Warning,
    summary: "An empty list is meant to turn off another file's hooks",
    explanation: "Hooks from all sources add up, and none removes another's. An empty list under an event changes
nothing. It is reported where a file of lower rank, or a plugin, has hooks on that event.",
    wrong: r#""hooks": {"Stop": []}    in settings.local.json"#,
    right: r#""disableAllHooks": true    or remove the hook where it is defined"#,
    is_grouped: false,
    check: Check::Config(check),
};

fn check(config: &LoadedConfig, _: &[AnalyzedHook], reporter: &mut Reporter) {
    let rank = |source: &Source| {
        [Source::User, Source::Project, Source::Local, Source::Flag]
            .iter()
            .position(|own| own == source)
    };
    for (role, document) in &config.documents {
        let (Role::Settings(source), Some(events)) =
            (role, document.root().and_then(|root| root.get("hooks")))
        else {
            continue;
        };
        for member in events.members() {
            let is_empty = |group: &Node| {
                group.get("hooks").is_some_and(|hooks| hooks.is_list() && hooks.items().is_empty())
            };
            if !(member.value.is_list() || member.value.is_null())
                || !member.value.items().iter().all(is_empty)
            {
                continue;
            }
            let mut others = config
                .hooks
                .iter()
                .filter(|hook| hook.event.name() == member.key && hook.off.is_none());
            if let Some(other) = others.find(|hook| {
                rank(&hook.source) < rank(source)
                    && !matches!(hook.source, Source::Skill(_) | Source::Agent(_))
            }) {
                let message = format!(
                    "hooks add up across files, so the one at {} still runs",
                    other.location
                );
                reporter.add(
                    &Spot::new(document, &member.key_span),
                    message,
                    "remove it where it is defined, or set `disableAllHooks`",
                );
            }
        }
    }
}
