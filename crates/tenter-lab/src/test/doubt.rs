//! Reasons to fail a test even though its outcome fits what it expects, such as a guard that
//! "blocks" only because its script is missing, or a hook that the sandbox hindered.

use serde_json::{Value, json};
use tenter_engine::tools::RuleId;
use tenter_engine::{HookRun, Outcome, Permission, Status};

use super::runner::ran;
use super::stand_in::{self, asks_a_model};
use super::{Test, Trial, expect};
use crate::sandbox::{Fired, Hindrance};

/// How a test asks for the network.
pub(super) const NETWORK: &str = "`network: true` in the test";

/// The findings that say that a hook's own code never ran.
const NEVER_RAN: [RuleId; 7] = [
    RuleId::ScriptMissing,
    RuleId::ScriptNotRunnable,
    RuleId::ProgramNotFound,
    RuleId::RelativePath,
    RuleId::UnquotedPlaceholder,
    RuleId::BackslashPath,
    RuleId::ExecFormSpaces,
];

/// Whether a hook blocked, or answered anything but `allow`.
pub(crate) fn opposes(run: &HookRun) -> bool {
    run.status == Status::Blocked || run.decision.is_some_and(|said| said != Permission::Allow)
}

fn never_ran(run: &HookRun, outcome: &Outcome) -> bool {
    let mut findings = outcome.findings.iter();
    findings.any(|found| found.location == run.hook.location && NEVER_RAN.contains(&found.rule))
}

/// The hook whose failure blocks the event, if no hook meant to.
pub(super) fn blocks_by_failing(outcome: &Outcome) -> Option<&HookRun> {
    let has_failed = |run: &HookRun| matches!(run.status, Status::Failed | Status::TimedOut);
    let is_broken = |run: &&HookRun| has_failed(run) || never_ran(run, outcome);
    let may_block = |run: &&HookRun| {
        opposes(run) || (has_failed(run) && run.hook.blocks_on_failure == Some(true))
    };
    let (broken, sound): (Vec<_>, Vec<_>) = ran(outcome).filter(may_block).partition(is_broken);
    if outcome.blocked && sound.is_empty() { broken.into_iter().next() } else { None }
}

/// Whether the test has expectations about how its hooks end, so that a failure may be intended.
pub(super) fn expects_failure(test: &Test) -> bool {
    let is_expected =
        |field| test.expect.get(field).is_some_and(|value| expect::negated(value).is_none());
    is_expected("hooks")
        || is_expected("findings")
        || test.stand_ins.iter().any(|spec| spec.fails.is_some())
}

/// Whether the test lists this refusal under `effects`, and so means to test the hook under it.
pub(super) fn is_expected_hindrance(hindrance: &Hindrance, test: &Test) -> bool {
    let Some((effect, expected)) = hindrance.effect().zip(test.expect.get("effects")) else {
        return false;
    };
    let expected = expected.as_array().map_or(std::slice::from_ref(expected), Vec::as_slice);
    let names_it =
        |item: &Value| expect::negated(item).is_none() && expect::fits(item, &json!(effect));
    !hindrance.is_withheld() && expected.iter().any(names_it)
}

/// Why the test's result may be the sandbox's doing, and not the hooks'.
fn hindered(test: &Test, fired: &Fired, has_failed: bool) -> Option<String> {
    if let Some(withheld) = fired.hindrances.iter().find(|hindrance| hindrance.is_withheld()) {
        return Some(withheld.with_fix(&format!("{NETWORK}, or give it one of `stand_ins`")));
    }
    let is_unexpected =
        |hindrance: &&Hindrance| hindrance.matters() && !is_expected_hindrance(hindrance, test);
    // The sandbox cannot make it untrue that a hook ran, or that it did not fail.
    let is_about_verdict = |(field, expected): (&String, &Value)| match field.as_str() {
        "ran" | "event" => false,
        "hooks" => expect::negated(expected).is_none(),
        _ => true,
    };
    let looks_at_every_hook =
        ["background", "files", "effects"].iter().any(|field| test.expect.contains_key(*field));
    let hindrance = if looks_at_every_hook {
        fired.hindrances.iter().find(is_unexpected)
    } else if has_failed || test.expect.iter().any(is_about_verdict) {
        fired.decisive_hindrances().find(is_unexpected)
    } else {
        None
    }?;
    let mut why = format!("no verdict: {}", hindrance.with_fix(NETWORK));
    if let Some(effect) = hindrance.effect() {
        let kind = effect.kind.name();
        why += &format!(". To test it as it is here, expect `effects: {{kind: {kind}}}`");
    }
    Some(why)
}

/// Why one of a test's earlier events may have left another state behind than it really would.
pub(super) fn doubt_before(test: &Test, step: &Test, done: &Trial) -> Option<String> {
    let whole = Test { expect: step.expect.clone(), ..test.clone() };
    doubt(&whole, &done.fired, done.effects.is_some(), true)
}

/// Why the test's own event proves nothing.
pub(super) fn doubt(
    test: &Test,
    fired: &Fired,
    sees_effects: bool,
    has_failed: bool,
) -> Option<String> {
    let outcome = &fired.outcome;
    if test.expect.contains_key("effects") && !sees_effects {
        return Some("`effects` cannot be seen when the hooks run in place".to_owned());
    }
    let has_stand_in = |run: &HookRun| stand_in::find(&test.stand_ins, &run.hook).is_some();
    if let Some(run) = ran(outcome).find(|run| asks_a_model(&run.hook) && !has_stand_in(run)) {
        let name = json!(stand_in::for_hook(&run.hook, Value::Null).hook);
        return Some(format!(
            "the hook at {} asks a model; give it `stand_ins: [{{hook: {name}, reply: {{ok: true}}}}]`",
            run.hook.location
        ));
    }
    // With several events, a stand-in may be for another of them.
    let is_used = |spec: &&stand_in::StandInSpec| {
        !test.before.is_empty() || outcome.hooks.iter().any(|run| spec.is_for(&run.hook))
    };
    if let Some(spec) = test.stand_ins.iter().find(|spec| !is_used(spec)) {
        let event = outcome.event;
        return Some(format!(
            "the stand-in `{}` fits no http, mcp_tool or model hook of {event}",
            spec.hook
        ));
    }
    if let Some(why) = hindered(test, fired, has_failed) {
        return Some(why);
    }
    if let Some(run) = ran(outcome).find(|run| run.status == Status::OverLimit) {
        let problem = run.problem.as_deref().unwrap_or_default();
        return Some(format!("for the hook at {}, {problem}", run.hook.location));
    }
    if let Some(run) =
        blocks_by_failing(outcome).filter(|run| never_ran(run, outcome) && !expects_failure(test))
    {
        return Some(format!(
            "it is blocked only because the hook at {} cannot run",
            run.hook.location
        ));
    }
    // An unsure `ask` may be an `allow` in Claude Code, which is exactly what such a test is meant
    // to rule out.
    let counts_on_asking = test.expect.get("permission").is_some_and(|expected| {
        expect::fits(expected, &"ask".into()) && !expect::fits(expected, &"allow".into())
    });
    (outcome.unsure && counts_on_asking && !test.expect.contains_key("unsure")).then(|| {
        format!(
            "Claude Code may decide otherwise: {}. Expect `blocked: false`, or add `unsure: true`",
            outcome.because.as_deref().unwrap_or_default()
        )
    })
}
