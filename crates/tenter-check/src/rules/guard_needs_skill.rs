use tenter_engine::tools::Severity;
use tenter_engine::tools::Source;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "guard-needs-skill",
    severity: Severity::Warning,
    summary: "A guard is off until its skill is invoked",
    explanation: r#"The hooks in a skill's frontmatter start when the skill is invoked. A session that never invokes it
has no such guard. That is a warning if the skill's description promises more, with a word such as
"every" or "always", and otherwise advice."#,
    wrong: "a guard for every push, in a SKILL.md",
    right: "the same guard in .claude/settings.json",
    is_grouped: false,
    check: Check::Unit(check),
};

const PROMISES: [&str; 5] = ["every", "always", "never", "all", "any"];

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    for site in
        sites.iter().filter(|site| matches!(site.hook.source, Source::Skill(_)) && site.is_guard())
    {
        let is_always_on = |other: &Site| {
            matches!(other.hook.source, Source::Plugin(_)) || other.hook.source.is_settings()
        };
        let runs_the_same = |other: &Site| {
            let script = site.trace.main_script();
            site.hook.does_the_same_as(other.hook)
                || (script.is_some() && script == other.trace.main_script())
        };
        if sites
            .iter()
            .any(|other| is_always_on(other) && site.overlaps(other) && runs_the_same(other))
        {
            continue;
        }
        let description = site
            .document
            .root()
            .and_then(|root| root.text("description"))
            .unwrap_or_default()
            .to_lowercase();
        let promises =
            description.split(|c: char| !c.is_alphabetic()).any(|word| PROMISES.contains(&word));
        let message = "this guard waits for its skill, so a session that has not invoked the skill is not guarded";
        report
            .about(site)
            .add(
                &site.value("command"),
                message,
                "if it must always hold, move it to the settings or to a plugin's hooks.json",
            )
            .severity(if promises { Severity::Warning } else { Severity::Info });
    }
}
