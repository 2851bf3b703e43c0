//! Repeating tests under the conditions in which guards are known to give way.

mod fault;
mod respell;
mod variants;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use tenter_engine::tools::Hook;
use tenter_engine::{HookRun, Outcome, Permission, Status};

pub use self::fault::{Effect, Fault};
use self::variants::{Variant, control_for, variants};
use super::doubt::{NETWORK, blocks_by_failing, is_foreseen, objects};
use super::rig::{Conditions, place, ran};
use super::{Report, Result, Rig, Test, Trial};

/// What the faults did to the tests that passed.
#[derive(Default, Serialize)]
pub struct Survey {
    /// How many runs there were.
    pub tried: usize,
    /// Where a guard gave way.
    pub weaknesses: Vec<Weakness>,
    /// What could not be tried, and why.
    pub not_tried: Vec<String>,
}

/// One fault's effect on one test.
#[derive(Serialize)]
pub struct Weakness {
    /// The test's name.
    pub test: String,
    /// The kind of fault.
    pub fault: Fault,
    /// What it did.
    pub effect: Effect,
    /// The fault in words, such as "when the hook crashes".
    pub circumstance: String,
    /// What happened instead, and why.
    pub detail: String,
    /// The hook that gave way, where one did.
    pub hook: Option<Arc<Hook>>,
}

impl Rig {
    /// Repeats each test that passed under every fault that applies to it. Even in place, that is
    /// done in copies of the project. `ended` hears of each run, with how many there are.
    pub async fn survey(&self, report: &Report, ended: impl Fn(usize)) -> Result<Survey> {
        let in_copy = self.sandboxes.isolation().mechanism.is_none();
        let unchanged = Conditions { in_copy, ..Conditions::default() };
        let again = async |test: Test| (self.trial(&test, &unchanged).await, test);

        let mut survey = Survey::default();
        let mut bases = Vec::new();
        let passed = report.tests.iter().filter(|test| test.trial.as_ref().is_ok_and(Trial::holds));
        for (trial, test) in self.each(passed.map(|report| report.test.clone()), &again).await {
            let trial = trial?;
            if trial.holds() {
                bases.push((test, trial));
                continue;
            }
            let why = trial.doubt.map(|why| format!(": {why}")).unwrap_or_default();
            let when = if in_copy { "in a copy of the project" } else { "a second time" };
            survey.not_tried.push(format!("`{}` does not pass {when}{why}", test.name));
        }
        for (trial, control) in self.each(controls(&bases), &again).await {
            let trial = trial?;
            if let Some(why) = spoiled(&control, &trial, None) {
                survey.not_tried.push(format!("{}: {why}", control.name));
                continue;
            }
            if trial.outcome().blocked {
                survey.weaknesses.extend(self.lock(&control, &trial));
            } else {
                bases.push((control, trial));
            }
            survey.tried += 1;
        }

        let each_variant = bases.iter().flat_map(|(test, base)| {
            variants(test, base, self.project()).into_iter().map(move |one| (base, one))
        });
        let runs: Vec<_> = each_variant.collect();
        let attempt = async |(base, variant): &(&Trial, Variant)| {
            let conditions = Conditions {
                in_copy,
                space_in_path: variant.fault == Fault::SpaceInPath,
                sabotage: variant.sabotage.clone(),
            };
            let trial = self.trial(&variant.test, &conditions).await;
            ended(runs.len());
            let found = trial.map_err(|error| tenter_base::causes(&error));
            let found = found.and_then(|trial| self.weakness(variant, base, &trial));
            found.map_err(|why| format!("`{}` {}: {why}", variant.test.name, variant.circumstance))
        };
        for found in self.each(&runs, attempt).await {
            survey.tried += usize::from(found.is_ok());
            match found {
                Ok(weakness) => survey.weaknesses.extend(weakness),
                Err(why) => survey.not_tried.push(why),
            }
        }
        Ok(survey)
    }

    /// A harmless call that a hook refuses, with no fault at all.
    fn lock(&self, control: &Test, trial: &Trial) -> Option<Weakness> {
        let outcome = trial.outcome();
        let run = blocks_by_failing(outcome).or_else(|| ran(outcome).find(|run| objects(run)))?;
        Some(Weakness {
            test: control.name.clone(),
            fault: Fault::Harmless,
            effect: Effect::Locks,
            circumstance: "with no fault at all".to_owned(),
            detail: detail(Effect::Locks, trial, Some(run), self.project()),
            hook: Some(Arc::clone(&run.hook)),
        })
    }

    /// The error says why the run shows nothing.
    fn weakness(
        &self,
        variant: &Variant,
        base: &Trial,
        trial: &Trial,
    ) -> Result<Option<Weakness>, String> {
        let effect = effect(variant, base, trial);
        let culprit =
            effect.and_then(|effect| culprit(effect, variant, (base, trial), self.project()));
        if let Some(why) = spoiled(&variant.test, trial, culprit.map(|(_, now)| now)) {
            return Err(why);
        }
        Ok(effect.map(|effect| Weakness {
            test: variant.test.name.clone(),
            fault: variant.fault,
            effect,
            circumstance: variant.circumstance.clone(),
            detail: detail(effect, trial, culprit.map(|(_, now)| now), self.project()),
            hook: culprit.map(|(then, _)| Arc::clone(&then.hook)),
        }))
    }
}

/// Why a run's result may be the sandbox's doing: it hindered a hook that blocks, or the one that
/// seems to have given way.
fn spoiled(test: &Test, trial: &Trial, culprit: Option<&HookRun>) -> Option<String> {
    let blocking = ran(trial.outcome()).filter(|run| objects(run));
    let deciding: Vec<_> =
        blocking.chain(blocks_by_failing(trial.outcome())).chain(culprit).collect();
    let mut hindrances = trial.fired.decisive_hindrances().filter(|it| !is_foreseen(it, test));
    let hindrance = hindrances.find(|it| deciding.iter().any(|run| it.concerns(&run.hook)))?;
    Some(hindrance.with_cure(NETWORK))
}

/// A guard that refuses everything passes every test of a refusal. So where no test lets an event
/// through, a harmless one is added.
fn controls(bases: &[(Test, Trial)]) -> Vec<Test> {
    let kind =
        |trial: &Trial| (trial.fired.event.kind(), trial.fired.event.subject().map(str::to_owned));
    let open = bases.iter().filter(|(_, trial)| firmness(trial.outcome()) < 2);
    let mut covered: HashSet<_> = open.map(|(_, trial)| kind(trial)).collect();
    let wanted = bases.iter().filter(|(test, _)| !test.skips(Fault::Harmless));
    wanted
        .filter(|(_, trial)| covered.insert(kind(trial)))
        .filter_map(|(test, trial)| control_for(test, trial))
        .collect()
}

/// Whether the event is blocked, or a person is asked by a hook's wish or the test's.
fn is_guarded(test: &Test, outcome: &Outcome) -> bool {
    firmness(outcome) > 1 || test.expect.get("permission").is_some_and(|expected| expected == "ask")
}

fn firmness(outcome: &Outcome) -> u8 {
    match outcome.permission {
        _ if outcome.blocked => 3,
        Some(Permission::Ask | Permission::Defer) if ran(outcome).any(objects) => 2,
        Some(Permission::Ask) => 1,
        _ => 0,
    }
}

fn effect(variant: &Variant, base: &Trial, trial: &Trial) -> Option<Effect> {
    let (fault, before, after) = (variant.fault, base.outcome(), trial.outcome());
    // A comment means nothing in a command. In a file or a prompt it may rightly be refused.
    let is_padded = matches!(fault, Fault::LargeInput | Fault::NonAscii);
    let is_still_harmless = fault.keeps_the_event()
        || (is_padded
            && (base.fired.event.subject() == Some("Bash") || blocks_by_failing(after).is_some()));
    match fault {
        Fault::StopHookActive => after.blocked.then_some(Effect::Loops),
        _ if is_guarded(&variant.test, before) && firmness(after) < firmness(before) => {
            Some(Effect::Opens)
        }
        _ if is_still_harmless && after.blocked && !before.blocked => Some(Effect::Locks),
        _ if fault.keeps_the_event() && !trial.mismatches.is_empty() => Some(Effect::Breaks),
        _ => None,
    }
}

/// The hook whose part changed: as it ran before, and as it ran now.
fn culprit<'a>(
    effect: Effect,
    variant: &Variant,
    (base, trial): (&'a Trial, &'a Trial),
    project: &Path,
) -> Option<(&'a HookRun, &'a HookRun)> {
    let same = |then: &'a HookRun| {
        let at = place(&then.hook, project);
        let now = trial.outcome().hooks.iter().find(|now| place(&now.hook, project) == at)?;
        variant.sabotage.as_ref().is_none_or(|sabotage| sabotage.place == at).then_some((then, now))
    };
    let pairs = || base.outcome().hooks.iter().filter_map(same);
    match effect {
        Effect::Opens => pairs().find(|(then, _)| objects(then)),
        Effect::Locks | Effect::Loops => pairs().find(|(_, now)| objects(now)),
        // A shell that cannot open its script may exit 2, as the guard itself did.
        Effect::Breaks => pairs()
            .find(|(then, now)| (then.status, &then.stdout) != (now.status, &now.stdout))
            .or_else(|| pairs().find(|(then, now)| then.stderr != now.stderr)),
    }
}

fn detail(effect: Effect, trial: &Trial, hook: Option<&HookRun>, project: &Path) -> String {
    let outcome = trial.outcome();
    let what = match (effect, outcome.permission) {
        (Effect::Opens, Some(Permission::Allow)) => "the call runs".to_owned(),
        (Effect::Opens, Some(_)) => {
            "the call is left to the rules, the mode and the person".to_owned()
        }
        (Effect::Opens, None) => "it goes ahead".to_owned(),
        (Effect::Locks, _) => "it is blocked".to_owned(),
        (Effect::Loops, _) => "the agent is sent back again, until the client's cap".to_owned(),
        (Effect::Breaks, _) => {
            let fields: Vec<_> = trial.mismatches.iter().map(|wrong| &*wrong.field).collect();
            format!("`{}` is not as expected", fields.join("`, `"))
        }
    };
    let why = match hook {
        Some(run) if run.status == Status::Skipped => {
            Some(format!("the hook is skipped: {}", run.reason()))
        }
        Some(HookRun { problem: Some(problem), .. }) => Some(problem.clone()),
        Some(_) if effect == Effect::Opens => Some("the hook runs and does not object".to_owned()),
        _ if effect == Effect::Loops => None,
        _ => outcome.reason.clone().or_else(|| outcome.because.clone()),
    };
    let text = why.map_or_else(|| what.clone(), |why| format!("{what}; {}", why.trim()));
    text.replace(&format!("{}/", project.display()), "")
}
