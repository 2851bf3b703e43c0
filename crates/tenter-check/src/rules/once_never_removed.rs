use tenter_engine::tools::{MatcherForm, Severity, Source};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "once-never-removed",
    severity: Severity::Warning,
    summary: "A skill's `once` hook keeps running",
    explanation:
        "On a tool event, the client removes a `once` hook only if its matcher is exactly the tool's
name. With no matcher, `*`, a list or a regex, it runs on every call.",
    wrong: r#"matcher: "Edit|Write"
hooks: [{type: command, command: ./note.sh, once: true}]"#,
    right: "matcher: Edit
hooks: [{type: command, command: ./note.sh, once: true}]",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let (hook, matcher) = (site.hook, &site.hook.matcher);
    let is_exact = matcher.form() == MatcherForm::Names && matcher.names().eq([matcher.text()]);
    if hook.once && matches!(hook.source, Source::Skill(_)) && site.is_on_a_tool() && !is_exact {
        let message = "`once` removes a hook only if its matcher is exactly the tool's name, so this one runs on every call";
        report.add(&site.key("once"), message, "give the group one tool's name as its matcher");
    }
}
