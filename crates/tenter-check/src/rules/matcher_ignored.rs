//! The lint rule `matcher-ignored`: the event has nothing for a matcher to compare.

use tenter_engine::event::Subject;
use tenter_engine::tools::{MatcherForm, RuleId, Severity, Source};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::remove_member;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherIgnored,
    severity: Severity::Warning,
    summary: "The event has nothing for a matcher to compare",
    explanation:
        "UserPromptSubmit, Stop and some other events ignore the matcher and always run the group. A
matcher that fits everything, such as `*` or `.*`, is harmless and is not reported.

`--fix` removes the matcher.",
    wrong: r#""UserPromptSubmit": [{"matcher": "deploy", "hooks": [...]}]"#,
    right: r#""UserPromptSubmit": [{"hooks": [...]}]    and test `prompt` in the hook"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (matcher, event) = (&hook.matcher, hook.event);
    let matches_everything = matcher.form() == MatcherForm::Everything
        || [".*", ".+", "**", "^.*$"].contains(&matcher.text());
    // In an agent's frontmatter, Stop stands for SubagentStop.
    if event.spec().subject == Subject::None
        && !matches_everything
        && !matches!(hook.source, Source::Agent(_))
    {
        let message = format!("{event} ignores matchers, so the hook runs every time");
        let edit = remove_member(hook.document, hook.group_node, "matcher");
        reporter
            .add(&hook.matcher_spot(), message, "remove it, and filter in the hook itself")
            .repair(Safety::Safe, [edit]);
    }
}
