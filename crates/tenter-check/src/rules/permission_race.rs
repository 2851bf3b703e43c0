//! The lint rule `permission-race`: two PermissionRequest hooks can answer the same request.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::{allows, refuses};
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::PermissionRace,
    severity: Severity::Warning,
    summary: "Two PermissionRequest hooks can answer the same request",
    explanation:
        "On PermissionRequest the first decision to arrive wins, so a quick `allow` beats a slower
`deny`. The rule reports a pair of which one can allow and the other can deny. Hooks that only
watch are passed over.",
    wrong: "one hook that allows, and another that denies, both on PermissionRequest",
    right: "the denial on PreToolUse, where it always wins",
    is_grouped: false,
    check: Check::Config(check),
};

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    let hooks: Vec<_> = hooks
        .iter()
        .filter(|hook| hook.event == EventKind::PermissionRequest && !hook.is_background())
        .collect();
    for denier in
        hooks.iter().filter(|hook| hook.trace.answers().any(|(_, answer)| refuses(answer)))
    {
        if let Some(other) = hooks
            .iter()
            .filter(|other| denier.can_race_with(other))
            .find(|hook| hook.trace.answers().any(|(_, answer)| allows(answer)))
        {
            let message = format!(
                "the first answer wins, so the `allow` of the hook at {} can beat this hook's denial",
                other.location
            );
            reporter.for_hook(denier).add(
                &denier.value_spot("command"),
                message,
                "deny on PreToolUse, or decide both in one hook",
            );
        }
    }
}
