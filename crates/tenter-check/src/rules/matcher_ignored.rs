use tenter_engine::event::Subject;
use tenter_engine::tools::{MatcherForm, Severity, Source};

use crate::Safety;
use crate::json_edit::remove_member;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "matcher-ignored",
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

fn check(site: &Site, report: &mut Report) {
    let (matcher, event) = (&site.hook.matcher, site.hook.event);
    let is_idle = matcher.form() == MatcherForm::Everything
        || [".*", ".+", "**", "^.*$"].contains(&matcher.text());
    // In an agent's frontmatter, Stop stands for SubagentStop.
    if event.spec().subject == Subject::None
        && !is_idle
        && !matches!(site.hook.source, Source::Agent(_))
    {
        let message = format!("{event} ignores matchers, so the hook runs every time");
        let edit = remove_member(site.document, site.group, "matcher");
        report
            .add(&site.matcher(), message, "remove it, and filter in the hook itself")
            .repair(Safety::Safe, [edit]);
    }
}
