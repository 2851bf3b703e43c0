//! The lint rule `monitor-not-covered`: a Bash hook cannot allow or rewrite Monitor commands.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::{allows, updated_input};
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MonitorNotCovered,
    severity: Severity::Info,
    summary: "A Bash hook cannot allow or rewrite Monitor commands",
    explanation: "A hook for Bash also gets the commands that the Monitor tool starts. Its denial counts there,
but its `allow` and `updatedInput` are ignored unless the matcher fits Monitor too.",
    wrong: r#""matcher": "Bash"    on a hook that rewrites commands"#,
    right: r#""matcher": "Bash|Monitor""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let grants =
        hook.trace.answers().any(|(_, answer)| allows(answer) || updated_input(answer).is_some());
    if grants
        && hook.event.decides_permission()
        && hook.matches_tool("Bash")
        && !hook.matches_tool("Monitor")
    {
        let message = "this hook also gets Monitor's commands, where its `allow` and `updatedInput` are ignored";
        reporter.add(
            &hook.matcher_spot(),
            message,
            "add `Monitor` to the matcher; with `if`, add a handler for `Monitor(...)`",
        );
    }
}
