//! The lint rule `if-multiple-rules`: an `if` joins several rules.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::json_string;

use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::{is_json, whitespace_before};
use crate::rule::{Check, Reporter, Rule};
use crate::{Edit, Safety};

pub(super) const RULE: Rule = Rule {
    id: RuleId::IfMultipleRules,
    severity: Severity::Error,
    summary: "An `if` joins several rules",
    explanation: "`if` holds exactly one rule. With `|`, `||`, `&&` or a comma between two, the text is read as
one rule that nothing fits. Nor does `|` give alternatives inside the brackets, as in
`Bash(git commit *|git push *)`.

`--unsafe-fixes` makes one handler for each alternative.",
    wrong: r#"{"if": "Edit(*.sql)|Write(*.sql)", ...}"#,
    right: r#"{"if": "Edit(*.sql)", ...}, {"if": "Write(*.sql)", ...}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(condition) = &hook.condition else { return };
    let rules = rules(condition.text());
    if rules.len() < 2 {
        return;
    }
    let is_conjunction = condition.text().contains("&&") || condition.text().contains(" and ");
    let spot = hook.value_spot("if");
    let message = "`if` holds one rule, and no call fits these as one, so the hook never runs";
    if is_conjunction {
        reporter.add(&spot, message, "keep one rule, and test the rest in the hook");
    } else {
        let help = format!("make one handler for each of `{}`", rules.join("`, `"));
        reporter.add(&spot, message, help).repair(Safety::Unsafe, [copies(hook, &rules)]);
    }
}

/// The rules in a text, if it is a list of them.
pub(super) fn rules(text: &str) -> Vec<String> {
    let mut depth = 0_i32;
    let parts = text.split(|c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && (c.is_whitespace() || "|&,;[]\"".contains(c))
    });
    let rules: Vec<_> =
        parts.filter(|part| !["", "or", "and", "OR", "AND"].contains(part)).collect();
    let is_rule = |rule: &&str| {
        rule.starts_with(|c: char| c.is_ascii_uppercase()) || rule.starts_with("mcp__")
    };
    if rules.iter().all(is_rule) {
        rules.into_iter().flat_map(alternatives).collect()
    } else {
        Vec::new()
    }
}

/// The rules that `Tool(a|b)` is meant for. In a command, `|` may be a pipe instead.
fn alternatives(rule: &str) -> Vec<String> {
    let inside = rule.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let Some((tool, patterns)) = inside.filter(|(_, it)| !it.contains(['(', '{', '[', '"', '\'']))
    else {
        return vec![rule.to_owned()];
    };
    let parts: Vec<_> = patterns.split('|').map(str::trim).filter(|it| !it.is_empty()).collect();
    let is_command = |part: &&str| part.starts_with(char::is_alphanumeric);
    let is_one_program =
        parts.windows(2).all(|it| it[0].split(' ').next() == it[1].split(' ').next());
    let are_prefixes = !patterns.contains(" |") && parts.iter().all(|part| part.ends_with('*'));
    let is_list = !matches!(tool, "Bash" | "PowerShell")
        || (parts.iter().all(is_command) && (is_one_program || are_prefixes));
    if is_list && parts.len() > 1 {
        parts.iter().map(|part| format!("{tool}({part})")).collect()
    } else {
        vec![rule.to_owned()]
    }
}

/// The edit that replaces the handler with one copy for each rule.
fn copies(hook: &AnalyzedHook, rules: &[String]) -> Option<Edit> {
    if !is_json(hook.document) {
        return None;
    }
    let handler = &hook.handler_node.span;
    let value = &hook.handler_node.get("if")?.span;
    let text = hook.document.text();
    let copy = |rule: &String| {
        [&text[handler.start..value.start], &json_string(rule), &text[value.end..handler.end]]
            .concat()
    };
    let separator = format!(",{}", whitespace_before(hook.document, handler.start));
    Some(Edit {
        span: handler.clone(),
        text: rules.iter().map(copy).collect::<Vec<_>>().join(&separator),
    })
}
