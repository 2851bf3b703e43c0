//! The lint rule `once-never-removed`: a skill's `once` hook keeps running.

use tenter_engine::tools::{MatcherForm, RuleId, Severity, Source};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::OnceNeverRemoved,
    severity: Severity::Warning,
    summary: "A skill's `once` hook keeps running",
    explanation:
        "On a tool event, Claude Code removes a `once` hook only if its matcher is exactly the tool's
name. With no matcher, `*`, a list or a regex, it runs on every call.",
    wrong: r#"matcher: "Edit|Write"
hooks: [{type: command, command: ./note.sh, once: true}]"#,
    right: "matcher: Edit
hooks: [{type: command, command: ./note.sh, once: true}]",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let matcher = &hook.matcher;
    let is_exact = matcher.form() == MatcherForm::Names && matcher.names().eq([matcher.text()]);
    if hook.once && matches!(hook.source, Source::Skill(_)) && hook.is_on_tool_event() && !is_exact
    {
        let message = "`once` removes a hook only if its matcher is exactly the tool's name, so this one runs on every call";
        reporter.add(
            &hook.key_spot("once"),
            message,
            "give the group one tool's name as its matcher",
        );
    }
}
