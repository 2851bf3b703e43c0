//! The lint rule `allow-by-default`: a hook approves whatever it does not refuse.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Test;

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::{allows, refuses};
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::AllowByDefault,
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

/// Whether the last decision in the code before this write is a refusal. If so, an approval here is
/// what is left after the checks, and not a choice about certain calls.
fn follows_a_refusal(hook: &AnalyzedHook, write_index: usize) -> bool {
    let trace = &hook.trace;
    let mut earlier_writes = trace.writes[..write_index].iter().enumerate().rev();
    let last_answer = earlier_writes.find_map(|(index, write)| Some((index, write.answer()?)));
    // An exit's `writes` is the number of writes that come before it.
    let last_exit = trace
        .exits
        .iter()
        .rfind(|exit| exit.writes <= write_index && exit.route.test == Test::Input);
    match (last_exit, last_answer) {
        (Some(exit), Some((index, answer))) if exit.writes <= index => refuses(answer),
        (Some(exit), _) => hook.refuses_at(exit),
        (None, Some((_, answer))) => refuses(answer),
        (None, None) => false,
    }
}

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !hook.event.decides_permission() || hook.is_background() {
        return;
    }
    let trace = &hook.trace;
    for (index, write) in trace.writes.iter().enumerate() {
        if !write.answer().is_some_and(allows) {
            continue;
        }
        let route = &write.route;
        let is_broad = hook.condition.is_none()
            && ["Bash", "Edit", "Write"].iter().any(|tool| hook.matches_tool(tool));
        let is_default = ((route.is_top_level() || route.is_otherwise)
            && follows_a_refusal(hook, index))
            || (is_broad && (route.is_certain() || route.is_fallback()));
        if is_default && hook.output_faults(&[write]).is_empty() {
            let message = "this approves every call that gets here, so the user is not asked about any of them";
            reporter.add(&write.spot, message, "to have no opinion, print nothing and exit 0");
            return;
        }
    }
}
