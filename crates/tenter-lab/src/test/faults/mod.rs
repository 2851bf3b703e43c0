//! `tenter test --faults`: repeating tests under the conditions in which guards are known to fail.
//!
//! Each test that passed is turned into [`variants`](mod@variants), one for each [`Fault`] that
//! applies: the hook crashes, the command is spelled another way, and so on. [`judge`] compares
//! each variant's run with the original, and a difference for the worse is a [`Weakness`].

mod breakage;
mod elsewhere;
mod fault;
mod judge;
mod respell;
mod variants;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;
use tenter_engine::tools::Hook;
use tenter_engine::{EventKind, HookRun, Status};

pub use self::fault::{Fault, FaultEffect};
use self::judge::{Strictness, culprit, detail, effect, is_guarded, strictness};
use self::variants::{Variant, control_for, of_guards, variants};
use super::doubt::{NETWORK, blocks_by_failing, is_expected_hindrance, opposes};
use super::runner::{Conditions, place, ran};
use super::{Result, SuiteReport, Test, TestReport, TestRunner, Trial};

/// What the faults did to the tests that passed.
#[derive(Default, Serialize)]
pub struct FaultReport {
    /// How many runs there were.
    pub tried: usize,
    /// Where a guard gave way.
    pub weaknesses: Vec<Weakness>,
    /// What could not be tried, and why.
    pub not_tried: Vec<String>,
    /// The hooks whose code can refuse a call, and that refused in no test. No fault has tried
    /// them.
    pub untested_guards: Vec<Arc<Hook>>,
    /// The parts of guards that no fault could reach.
    pub out_of_reach: BTreeSet<String>,
}

impl FaultReport {
    /// Whether every guard was tried under every fault, and none gave way.
    pub fn is_clear(&self) -> bool {
        self.weaknesses.is_empty() && self.not_tried.is_empty() && self.untested_guards.is_empty()
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.tried += other.tried;
        self.weaknesses.extend(other.weaknesses);
        self.not_tried.extend(other.not_tried);
        self.untested_guards.extend(other.untested_guards);
        self.out_of_reach.extend(other.out_of_reach);
    }

    /// Removes weaknesses that follow from others. Moving a command involves a subdirectory and an
    /// `&&`, so if the guard fails under one of those alone, the move shows nothing more.
    fn drop_redundant(&mut self) {
        let known: HashSet<_> =
            self.weaknesses.iter().map(|it| (it.test.clone(), it.fault.name())).collect();
        self.weaknesses.retain(|weakness| {
            let gave_way = |fault: Fault| known.contains(&(weakness.test.clone(), fault.name()));
            match weakness.fault {
                Fault::Cd => !gave_way(Fault::Subdirectory) && !gave_way(Fault::AfterAnd),
                Fault::GitC => !gave_way(Fault::Subdirectory),
                _ => true,
            }
        });
    }
}

/// One fault's effect on one test.
#[derive(Serialize)]
pub struct Weakness {
    /// The test's name.
    pub test: String,
    /// The kind of fault.
    pub fault: Fault,
    /// What it did.
    pub effect: FaultEffect,
    /// The fault in words, such as "when the hook crashes".
    pub circumstance: String,
    /// What happened instead, and why.
    pub detail: String,
    /// The cure, in words.
    pub fix: String,
    /// The hook that gave way, where one did.
    pub hook: Option<Arc<Hook>>,
}

impl TestRunner {
    /// Repeats each test that passed under every fault that applies to it. Even in place, that is
    /// done in copies of the project. `ended` hears of each run, with how many there are.
    pub async fn survey(&self, report: &SuiteReport, ended: impl Fn(usize)) -> Result<FaultReport> {
        let in_copy = self.sandboxes.isolation().mechanism.is_none();
        let unchanged = Conditions { in_copy, ..Conditions::default() };
        let again = async |test: Test| (self.trial(&test, &unchanged).await, test);

        // Each passing test is run again under the conditions that its variants will have, to
        // compare them with.
        let mut survey = FaultReport::default();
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
        // A harmless call is then tried for each kind of event that no test lets through.
        for (trial, control) in self.each(controls(&bases), &again).await {
            let trial = trial?;
            if let Some(why) = why_inconclusive(&control, &trial, None) {
                survey.not_tried.push(format!("{}: {why}", control.name));
                continue;
            }
            if trial.outcome().blocked {
                survey.weaknesses.extend(self.refuses_harmless(&control, &trial));
            } else {
                bases.push((control, trial));
            }
            survey.tried += 1;
        }

        survey.untested_guards = self.untested_guards(&report.tests);

        // Last, every variant of those tests is run.
        let mut runs = Vec::new();
        for (test, base) in &bases {
            let (own, unbroken) = of_guards(self, test, base);
            survey.out_of_reach.extend(unbroken);
            let all = variants(test, base, self.project()).into_iter().chain(own);
            runs.extend(all.map(|variant| (base, variant)));
        }
        let attempt = async |(base, variant): &(&Trial, Variant)| {
            let conditions = Conditions {
                in_copy,
                space_in_path: variant.fault == Fault::SpaceInPath,
                forced_failure: variant.forced_failure.clone(),
            };
            let trial = self.trial(&variant.test, &conditions).await;
            ended(runs.len());
            let found = trial.map_err(|error| tenter_base::causes(&error));
            let mut found = found.and_then(|trial| self.weakness(variant, base, &trial));
            if let (Ok(Some(_)), Some(control)) = (&found, &variant.control) {
                match self.trial(control, &conditions).await {
                    Ok(trial) if strictness(trial.outcome()) < Strictness::HookAsks => {}
                    Ok(_) => found = Ok(None),
                    Err(error) => found = Err(tenter_base::causes(&error)),
                }
            }
            found.map_err(|why| format!("`{}` {}: {why}", variant.test.name, variant.circumstance))
        };
        for found in self.each(&runs, attempt).await {
            survey.tried += usize::from(found.is_ok());
            match found {
                Ok(weakness) => survey.weaknesses.extend(weakness),
                Err(why) => survey.not_tried.push(why),
            }
        }
        survey.drop_redundant();
        Ok(survey)
    }

    /// The PreToolUse hooks whose code can refuse, and that refused in none of these tests.
    pub fn untested_guards(&self, tests: &[TestReport]) -> Vec<Arc<Hook>> {
        let trials = tests.iter().filter_map(|test| test.trial.as_ref().ok());
        let refusals = trials.flat_map(|trial| ran(trial.outcome())).filter(|run| opposes(run));
        let tested: HashSet<_> = refusals.map(|run| place(&run.hook, self.project())).collect();
        let can_refuse = |hook: &Hook| {
            let trace = self.trace(hook);
            let is_refusal = |answer: &serde_json::Value| {
                let decision = answer["hookSpecificOutput"].get("permissionDecision");
                answer["decision"] == "block" || decision.is_some_and(|it| it != "allow")
            };
            trace.exits.iter().any(|exit| exit.code == Some(2))
                || trace.answers().any(|(_, answer)| is_refusal(answer))
        };
        let guards = self
            .all_hooks()
            .filter(|hook| hook.event == EventKind::PreToolUse && hook.off.is_none());
        guards
            .filter(|hook| !tested.contains(&place(hook, self.project())) && can_refuse(hook))
            .collect()
    }

    fn fix(&self, fault: Fault, hook: Option<&Hook>) -> String {
        let Some(hook) = hook else { return "back the rule with a hook".to_owned() };
        if fault == Fault::LargeInput && !self.trace(hook).broken_pipes.is_empty() {
            let fix = "under `pipefail`, a reader such as `grep -q` that leaves early fails its pipe; give it the text with `<<<`";
            return fix.to_owned();
        }
        fault.fix().to_owned()
    }

    /// The weakness of a guard that refuses a harmless call, with no fault at all.
    fn refuses_harmless(&self, control: &Test, trial: &Trial) -> Option<Weakness> {
        let outcome = trial.outcome();
        let run = blocks_by_failing(outcome).or_else(|| ran(outcome).find(|run| opposes(run)))?;
        Some(Weakness {
            test: control.name.clone(),
            fault: Fault::Harmless,
            effect: FaultEffect::Locks,
            circumstance: "with no fault at all".to_owned(),
            detail: detail(FaultEffect::Locks, trial, Some(run), self.project()),
            fix: self.fix(Fault::Harmless, Some(&run.hook)),
            hook: Some(Arc::clone(&run.hook)),
        })
    }

    /// The weakness that a variant's run shows, if any. The error says why the run proves nothing.
    fn weakness(
        &self,
        variant: &Variant,
        base: &Trial,
        trial: &Trial,
    ) -> Result<Option<Weakness>, String> {
        let effect = effect(variant, base, trial);
        let culprit =
            effect.and_then(|effect| culprit(effect, variant, (base, trial), self.project()));
        if let Some(why) = why_inconclusive(&variant.test, trial, culprit.map(|(_, now)| now)) {
            return Err(why);
        }
        // A hook that fails along with its program has crashed, which is a fault of its own.
        if variant.fault == Fault::ProgramFails
            && culprit.is_some_and(|(_, now)| now.status == Status::Failed)
        {
            return Ok(None);
        }
        Ok(effect.map(|effect| Weakness {
            fix: self.fix(variant.fault, culprit.map(|(then, _)| &*then.hook)),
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
fn why_inconclusive(test: &Test, trial: &Trial, culprit: Option<&HookRun>) -> Option<String> {
    let blocking = ran(trial.outcome()).filter(|run| opposes(run));
    let deciding: Vec<_> =
        blocking.chain(blocks_by_failing(trial.outcome())).chain(culprit).collect();
    let mut hindrances =
        trial.fired.decisive_hindrances().filter(|it| !is_expected_hindrance(it, test));
    let hindrance = hindrances.find(|it| deciding.iter().any(|run| it.concerns(&run.hook)))?;
    Some(hindrance.with_fix(NETWORK))
}

/// A guard that refuses everything passes every test of a refusal. So where no test lets an event
/// through, a harmless one is added.
fn controls(bases: &[(Test, Trial)]) -> Vec<Test> {
    let kind =
        |trial: &Trial| (trial.fired.event.kind(), trial.fired.event.subject().map(str::to_owned));
    let open = bases.iter().filter(|(_, trial)| strictness(trial.outcome()) < Strictness::HookAsks);
    let mut covered: HashSet<_> = open.map(|(_, trial)| kind(trial)).collect();
    let wanted = bases.iter().filter(|(test, _)| !test.skips(Fault::Harmless));
    wanted
        .filter(|(_, trial)| covered.insert(kind(trial)))
        .filter_map(|(test, trial)| control_for(test, trial))
        .collect()
}
