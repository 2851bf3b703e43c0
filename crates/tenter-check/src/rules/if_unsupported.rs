//! The lint rule `if-unsupported`: an `if` has a form that Claude Code never matches.

use tenter_engine::tools::{RuleId, Severity};

use tenter_engine::tools::rules::ConditionDefect;

use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::items;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::IfUnsupported,
    severity: Severity::Error,
    summary: "An `if` has a form that Claude Code never matches",
    explanation: "`if` looks like a permission rule and takes less: one exact tool, with a command or a path. It
has no tool wildcards, whole MCP servers, agent types, domains, `{a,b}` or regexes.

It has no tool families either. `Edit(...)` under a matcher that also takes Write is a warning,
unless another handler of the group covers Write.",
    wrong: r#""if": "Edit(*.{ts,tsx})""#,
    right: r#""if": "Edit(*.ts)"    and a second handler for *.tsx"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(condition) = &hook.condition else { return };
    if !hook.is_on_tool_event() || super::if_multiple_rules::rules(condition.text()).len() > 1 {
        return;
    }
    let (spot, tool) = (hook.value_spot("if"), condition.tool().unwrap_or_default());
    let specifier = condition.text().split_once('(').map_or("", |(_, rest)| rest);
    let is_path = ["Read", "Edit", "Write", "NotebookEdit"].contains(&tool);
    let has_braces =
        specifier.split_once('{').is_some_and(|(_, rest)| rest.contains(',') && rest.contains('}'));
    let has_choices =
        specifier.split('|').skip(1).any(|rest| is_path || !rest.starts_with([' ', '*']));
    if let Some(defect) = condition.defect() {
        let help = match defect {
            ConditionDefect::WholeServer | ConditionDefect::ToolWildcard => {
                "choose the tools with the matcher, as in `mcp__server__.*`"
            }
            _ => {
                "write one rule such as `Bash(git *)` or `Edit(*.ts)`, or test the input in the hook"
            }
        };
        reporter.add(&spot, format!("{defect}, so the hook never runs"), help);
    } else if (has_braces && is_path) || has_choices {
        let mark = if has_choices { "`|`" } else { "`{a,b}`" };
        reporter.add(
            &spot,
            format!("{mark} is plain text in `if`, so no call that was meant fits"),
            "make one handler for each alternative",
        );
    } else if tool == "Edit" && !specifier.is_empty() && hook.matcher.text().contains("Write") {
        let mut siblings =
            hook.event_entry.value.items().iter().flat_map(|group| items(group, "hooks"));
        if !siblings.any(|handler| handler.text("if").is_some_and(|rule| rule.starts_with("Write")))
        {
            let message = "in `if`, `Edit(...)` does not cover Write, so the hook does not run when the file is written whole";
            reporter
                .add(&spot, message, format!("add a handler with `Write({specifier}`"))
                .severity(Severity::Warning);
        }
    }
}
