//! The lint rule `duplicate-hook`: a hook runs twice, from a plugin and from settings.

use tenter_engine::tools::{RuleId, Severity, Source};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::DuplicateHook,
    severity: Severity::Warning,
    summary: "A hook runs twice, from a plugin and from settings",
    explanation: "Equal handlers in settings files run once. A plugin's copy is not merged with them, so the work
is done twice. Handlers count as equal here if they are written alike or run the same script
file.",
    wrong: "the same command in a plugin's hooks.json and in settings.json",
    right: "the command in one of them",
    is_grouped: false,
    check: Check::Config(check),
};

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    let plugins: Vec<_> =
        hooks.iter().filter(|hook| matches!(hook.source, Source::Plugin(_))).collect();
    for hook in hooks.iter().filter(|hook| hook.source.is_settings()) {
        let is_same = |other: &&&AnalyzedHook| {
            (hook.does_the_same_as(other) || runs_the_same(hook, other))
                && hook.can_fire_with(other)
        };
        if let Some(other) = plugins.iter().find(is_same) {
            let message = format!(
                "{} has this hook too, at {}, so it runs twice",
                other.source, other.location
            );
            reporter.for_hook(hook).add(&hook.value_spot("command"), message, "remove this copy");
        }
    }
}

/// Whether both hooks run the same file with the same arguments, however its path is written.
fn runs_the_same(a: &AnalyzedHook, b: &AnalyzedHook) -> bool {
    let invocation = |hook: &AnalyzedHook| {
        let script = hook.trace.scripts.first()?;
        let label = hook.handler.label();
        Some((script.path.clone()?, label.split_once(script.spot.text())?.1.to_owned()))
    };
    a.event == b.event && invocation(a).is_some_and(|own| Some(own) == invocation(b))
}
