//! The lint rule `if-never-runs`: an `if` can never be met where it stands.

use tenter_engine::tools::rules::BUILT_IN_TOOLS;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::IfNeverRuns,
    severity: Severity::Error,
    summary: "An `if` can never be met where it stands",
    explanation: "`if` tests a tool call. On an event without one, a handler that has it never runs. It is tested
after the matcher, so it must name a tool that the matcher lets through.",
    wrong: r#"{"matcher": "Edit", "hooks": [{"if": "Bash(git *)", ...}]}"#,
    right: r#"{"matcher": "Bash", "hooks": [{"if": "Bash(git *)", ...}]}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(condition) = &hook.condition else { return };
    if !hook.is_on_tool_event() {
        let message =
            format!("{} has no tool call for `if` to test, so the hook never runs", hook.event);
        reporter.add(&hook.value_spot("if"), message, "remove `if`, and filter in the hook itself");
        return;
    }
    let Some(tool) = condition.tool() else { return };
    if super::if_multiple_rules::rules(condition.text()).len() > 1 {
        return;
    }
    if let Some(right) =
        BUILT_IN_TOOLS.iter().find(|known| known.eq_ignore_ascii_case(tool) && **known != tool)
    {
        let message =
            format!("names are case-sensitive: `{tool}` is not `{right}`, so the hook never runs");
        reporter.add(&hook.value_spot("if"), message, format!("write `{right}`"));
    } else if hook.matcher.fits_tool(tool) == Ok(false)
        && !(tool == "Bash" && hook.matcher.fits_tool("Monitor") == Ok(true))
    {
        let message = format!(
            "`if` is for {tool}, which the matcher `{}` leaves out, so the hook never runs",
            hook.matcher
        );
        reporter.add(
            &hook.value_spot("if"),
            message,
            format!("add `{tool}` to the matcher, or name one of its tools in `if`"),
        );
    }
}
