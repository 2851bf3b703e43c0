use tenter_engine::EventKind;
use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, allows, refuses};
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "permission-race",
    severity: Severity::Warning,
    summary: "Two PermissionRequest hooks can answer the same request",
    explanation:
        "On PermissionRequest the first decision to arrive wins, so a quick `allow` beats a slower
`deny`. The rule reports a pair of which one can allow and the other can deny. Hooks that only
watch are passed over.",
    wrong: "one hook that allows, and another that denies, both on PermissionRequest",
    right: "the denial on PreToolUse, where it always wins",
    is_grouped: false,
    check: Check::Unit(check),
};

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    let hooks: Vec<_> = sites
        .iter()
        .filter(|site| site.hook.event == EventKind::PermissionRequest && !site.is_background())
        .collect();
    for denier in
        hooks.iter().filter(|site| site.trace.answers().any(|(_, answer)| refuses(answer)))
    {
        if let Some(other) = hooks
            .iter()
            .filter(|other| denier.races(other))
            .find(|site| site.trace.answers().any(|(_, answer)| allows(answer)))
        {
            let message = format!(
                "the first answer wins, so the `allow` of the hook at {} can beat this hook's denial",
                other.hook.location
            );
            report.about(denier).add(
                &denier.value("command"),
                message,
                "deny on PreToolUse, or decide both in one hook",
            );
        }
    }
}
