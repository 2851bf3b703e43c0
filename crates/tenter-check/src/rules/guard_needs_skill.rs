//! The lint rule `guard-needs-skill`: a guard is off until its skill is invoked.

use tenter_engine::tools::Source;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardNeedsSkill,
    severity: Severity::Warning,
    summary: "A guard is off until its skill is invoked",
    explanation: r#"The hooks in a skill's frontmatter start when the skill is invoked. A session that never invokes it
has no such guard. That is a warning if the skill's description promises more, with a word such as
"every" or "always", and otherwise advice."#,
    wrong: "a guard for every push, in a SKILL.md",
    right: "the same guard in .claude/settings.json",
    is_grouped: false,
    check: Check::Config(check),
};

/// A description with one of these words suggests that the guard is always on.
const PROMISES: [&str; 5] = ["every", "always", "never", "all", "any"];

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    for hook in
        hooks.iter().filter(|hook| matches!(hook.source, Source::Skill(_)) && hook.is_guard())
    {
        let is_always_on = |other: &AnalyzedHook| {
            matches!(other.source, Source::Plugin(_)) || other.source.is_settings()
        };
        let runs_the_same = |other: &AnalyzedHook| {
            let script = hook.trace.main_script();
            hook.does_the_same_as(other)
                || (script.is_some() && script == other.trace.main_script())
        };
        if hooks
            .iter()
            .any(|other| is_always_on(other) && hook.can_fire_with(other) && runs_the_same(other))
        {
            continue;
        }
        let description = hook
            .document
            .root()
            .and_then(|root| root.text("description"))
            .unwrap_or_default()
            .to_lowercase();
        let promises =
            description.split(|c: char| !c.is_alphabetic()).any(|word| PROMISES.contains(&word));
        let message = "this guard waits for its skill, so a session that has not invoked the skill is not guarded";
        reporter
            .for_hook(hook)
            .add(
                &hook.value_spot("command"),
                message,
                "if it must always hold, move it to the settings or to a plugin's hooks.json",
            )
            .severity(if promises { Severity::Warning } else { Severity::Info });
    }
}
