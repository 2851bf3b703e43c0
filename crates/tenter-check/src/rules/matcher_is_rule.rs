//! The lint rule `matcher-is-rule`: a matcher is written as a permission rule.

use tenter_engine::tools::rules::{BUILT_IN_TOOLS, canonical_tool};
use tenter_engine::tools::{Condition, Matcher, MatcherForm, RuleId, Severity};
use tenter_scripts::json_string;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::{add_member, items};
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherIsRule,
    severity: Severity::Error,
    summary: "A matcher is written as a permission rule",
    explanation: "A matcher is compared with the tool's name alone. `Bash(git *)` is read as a regex, and no name
fits it. Filter on the input with `if` on the handler.

`--unsafe-fixes` splits a single rule into a matcher and an `if`.",
    wrong: r#"{"matcher": "Bash(git push *)", "hooks": [{"type": "command", ...}]}"#,
    right: r#"{"matcher": "Bash", "hooks": [{"type": "command", "if": "Bash(git push *)", ...}]}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some((tool, rule)) = written_rule(hook) else { return };
    let spot = hook.matcher_spot();
    let fires = if hook.matched_tools().next().is_none() {
        "the hook never runs"
    } else {
        "that part fits nothing"
    };
    let message = format!(
        "a matcher sees only the tool's name, and `{rule}` is a rule about its input, so {fires}"
    );
    let condition = Condition::parse(rule);
    if condition.defect().is_some() || condition.tool() != Some(canonical_tool(tool)) {
        reporter.add(
            &spot.narrowed_to(rule),
            message,
            format!("use the matcher `{tool}`, and test the input in the hook"),
        );
        return;
    }
    let help =
        format!("use the matcher `{tool}`, and `\"if\": {}` on the handler", json_string(rule));
    let diagnostic = reporter.add(&spot.narrowed_to(rule), message, help);
    if rule == spot.text() && !rule.contains('|') && !rule.contains(".*") {
        let handlers = items(hook.group_node, "hooks").iter();
        let conditions =
            handlers.map(|handler| add_member(hook.document, handler, "if", &json_string(rule)));
        diagnostic.repair(Safety::Unsafe, conditions.chain([spot.replace(tool)]));
    }
}

/// Finds a part of the matcher that has the form `Tool(...)` or `Tool:...` and matches no tool.
/// Returns the tool's name and that part.
pub(super) fn written_rule<'a>(hook: &AnalyzedHook<'a>) -> Option<(&'a str, &'a str)> {
    let matcher = &hook.definition.matcher;
    if !hook.is_on_tool_event() || matcher.form() != MatcherForm::Regex {
        return None;
    }
    let mut depth = 0_i32;
    let mut parts = matcher.text().split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && (c == '|' || c == ',')
    });
    parts.find_map(|part| {
        let part = part.trim();
        let tool = part[..part.find(['(', ':'])?].trim_start_matches('^').trim_end_matches('\\');
        let is_tool = BUILT_IN_TOOLS.contains(&canonical_tool(tool)) || tool == "MultiEdit";
        let alone = Matcher::new(part, hook.event);
        (is_tool && !BUILT_IN_TOOLS.iter().any(|tool| alone.fits_tool(tool) == Ok(true)))
            .then_some((tool, part))
    })
}
