//! The lint rule `rewrite-race`: two hooks can rewrite the same call.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::updated_input;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::RewriteRace,
    severity: Severity::Warning,
    summary: "Two hooks can rewrite the same call",
    explanation: "Hooks run side by side, each on the original input, and the `updatedInput` of the last to finish
wins. The other rewrite is lost, and which one that is can change from call to call.",
    wrong: r#"{"matcher": "Bash", "hooks": [{"command": "./add-nice.sh"}, {"command": "./add-jobs.sh"}]}"#,
    right: r#"{"matcher": "Bash", "hooks": [{"command": "./add-nice-and-jobs.sh"}]}"#,
    is_grouped: false,
    check: Check::Config(check),
};

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    let rewrites = |hook: &&AnalyzedHook| {
        hook.event == EventKind::PreToolUse
            && !hook.is_background()
            && hook.trace.answers().any(|(_, answer)| updated_input(answer).is_some())
    };
    let writers: Vec<_> = hooks.iter().filter(rewrites).collect();
    for (at, hook) in writers.iter().enumerate() {
        if let Some(other) = writers[..at].iter().find(|other| hook.can_race_with(other)) {
            let message = format!(
                "this and the hook at {} can both rewrite one call, and only the last to finish counts",
                other.location
            );
            reporter.for_hook(hook).add(
                &hook.value_spot("command"),
                message,
                "make both changes in one hook",
            );
        }
    }
}
