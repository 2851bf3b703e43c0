//! The lint rule `if-trusted-as-guard`: a hook always blocks, and leaves the choice to `if`.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::IfTrustedAsGuard,
    severity: Severity::Warning,
    summary: "A hook always blocks, and leaves the choice to `if`",
    explanation: "When a command holds something that Claude Code cannot read, such as `$(...)`, `$VAR` or `{ ...;
}`, it runs the hook without a match. A hook that never looks at the command then blocks
unrelated ones.",
    wrong: r#"{"if": "Bash(make deploy*)", "command": "echo no >&2; exit 2"}"#,
    right: r#""permissions": {"deny": ["Bash(make deploy*)"]}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(condition) = &hook.condition else { return };
    let is_by_command =
        matches!(condition.tool(), Some("Bash" | "Monitor")) && condition.defect().is_none();
    let has_pattern =
        condition.text().split_once('(').is_some_and(|(_, rest)| !matches!(rest, ")" | "*)"));
    let mut exits = hook.trace.exits.iter().filter(|exit| !exit.route.is_fallback()).peekable();
    if is_by_command
        && has_pattern
        && hook.can_block()
        && exits.peek().is_some()
        && exits.all(|exit| hook.refuses_at(exit))
    {
        let message = "the hook blocks whenever it runs, and `if` also runs it for commands that Claude Code cannot read, such as `ls $(pwd)` or `{ ls; }`";
        reporter.add(
            &hook.value_spot("if"),
            message,
            "test `tool_input.command` in the hook, or use a deny rule in its place",
        );
    }
}
