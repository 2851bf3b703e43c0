use tenter_engine::tools::Severity;
use tenter_scripts::Test;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, allows, refuses};

pub(super) const RULE: Rule = Rule {
    id: "allow-by-default",
    severity: Severity::Warning,
    summary: "A hook approves whatever it does not refuse",
    explanation: r#"`allow` is not "no objection": it skips the permission prompt. A guard that ends in `allow`
approves every call that it has no rule for. To have no opinion, exit 0 and print nothing.

A hook that approves one narrow thing, chosen by its matcher, its `if` or a test, is not
reported."#,
    wrong: r#"if dangerous; then deny; fi; echo '{"decision": "approve"}'"#,
    right: "if dangerous; then deny; fi; exit 0",
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    if !site.hook.event.decides_permission() || site.is_background() {
        return;
    }
    let trace = &site.trace;
    for (at, write) in
        trace.writes.iter().enumerate().filter(|(_, write)| write.answer().is_some_and(allows))
    {
        // The last thing decided before it tells a fall-through from a chosen approval.
        let answer = trace.writes[..at]
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at, it)| Some((at + 1, refuses(it.answer()?))));
        let exit = trace
            .exits
            .iter()
            .rfind(|exit| exit.writes <= at && exit.route.test == Test::Input)
            .map(|exit| (exit.writes, site.refuses_at(exit)));
        let follows_a_refusal = exit
            .filter(|(after, _)| answer.is_none_or(|(other, _)| *after >= other))
            .or(answer)
            .is_some_and(|(_, refuses)| refuses);
        let route = &write.route;
        let is_broad = site.hook.condition.is_none()
            && ["Bash", "Edit", "Write"].iter().any(|tool| site.sees(tool));
        let is_default = ((route.is_top_level() || route.is_otherwise) && follows_a_refusal)
            || (is_broad && (route.is_certain() || route.is_fallback()));
        if is_default && site.faults_in(&[write]).is_empty() {
            let message = "this approves every call that gets here, so the person is not asked about any of them";
            report.add(&write.spot, message, "to have no opinion, print nothing and exit 0");
            return;
        }
    }
}
