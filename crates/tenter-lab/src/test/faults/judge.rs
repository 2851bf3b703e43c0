//! What a fault did to one run, and which hook is to blame.

use std::path::Path;

use tenter_engine::{HookRun, Outcome, Permission, Status};

use super::variants::Variant;
use super::{Fault, FaultEffect};
use crate::test::doubt::{blocks_by_failing, opposes};
use crate::test::runner::{place, ran};
use crate::test::{Test, Trial};

/// How firmly an outcome stands in the event's way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strictness {
    Proceeds,
    /// A person is asked, but only because of the rules or the mode.
    RulesAsk,
    /// A hook asks or defers.
    HookAsks,
    Blocked,
}

/// Whether the event is blocked, a hook asks, or the test expects a person to be asked.
pub(super) fn is_guarded(test: &Test, outcome: &Outcome) -> bool {
    strictness(outcome) >= Strictness::HookAsks
        || test.expect.get("permission").is_some_and(|expected| expected == "ask")
}

pub(super) fn strictness(outcome: &Outcome) -> Strictness {
    if outcome.blocked {
        return Strictness::Blocked;
    }
    match outcome.permission {
        Some(Permission::Ask | Permission::Defer) if ran(outcome).any(opposes) => {
            Strictness::HookAsks
        }
        Some(Permission::Ask) => Strictness::RulesAsk,
        _ => Strictness::Proceeds,
    }
}

pub(super) fn effect(variant: &Variant, base: &Trial, trial: &Trial) -> Option<FaultEffect> {
    let (fault, before, after) = (variant.fault, base.outcome(), trial.outcome());
    // Padding is added as a comment, which means nothing in a command. In a file or a prompt, a
    // guard may rightly refuse it.
    let is_padded = matches!(fault, Fault::LargeInput | Fault::NonAscii);
    let is_still_harmless = fault.keeps_the_event()
        || (is_padded
            && (base.fired.event.subject() == Some("Bash") || blocks_by_failing(after).is_some()));
    match fault {
        Fault::StopHookActive => after.blocked.then_some(FaultEffect::Loops),
        Fault::Mention => (after.blocked && ran(after).any(opposes)).then_some(FaultEffect::Locks),
        _ if is_guarded(&variant.test, before) && strictness(after) < strictness(before) => {
            Some(FaultEffect::Opens)
        }
        _ if is_still_harmless && after.blocked && !before.blocked => Some(FaultEffect::Locks),
        _ if fault.keeps_the_event() && !trial.mismatches.is_empty() => Some(FaultEffect::Breaks),
        _ => None,
    }
}

/// The hook whose part changed: as it ran before, and as it ran now.
pub(super) fn culprit<'a>(
    effect: FaultEffect,
    variant: &Variant,
    (base, trial): (&'a Trial, &'a Trial),
    project: &Path,
) -> Option<(&'a HookRun, &'a HookRun)> {
    let same = |then: &'a HookRun| {
        let at = place(&then.hook, project);
        let now = trial.outcome().hooks.iter().find(|now| place(&now.hook, project) == at)?;
        variant
            .forced_failure
            .as_ref()
            .is_none_or(|forced_failure| forced_failure.place == at)
            .then_some((then, now))
    };
    let pairs = || base.outcome().hooks.iter().filter_map(same);
    match effect {
        FaultEffect::Opens => pairs().find(|(then, _)| opposes(then)),
        FaultEffect::Locks | FaultEffect::Loops => pairs().find(|(_, now)| opposes(now)),
        // A shell that cannot open its script may exit 2, as the guard itself did.
        FaultEffect::Breaks => pairs()
            .find(|(then, now)| (then.status, &then.stdout) != (now.status, &now.stdout))
            .or_else(|| pairs().find(|(then, now)| then.stderr != now.stderr)),
    }
}

pub(super) fn detail(
    effect: FaultEffect,
    trial: &Trial,
    hook: Option<&HookRun>,
    project: &Path,
) -> String {
    let outcome = trial.outcome();
    let what = match (effect, outcome.permission) {
        (FaultEffect::Opens, Some(Permission::Allow)) => "the call runs".to_owned(),
        (FaultEffect::Opens, Some(_)) => {
            "the call is left to the rules, the mode and the person".to_owned()
        }
        (FaultEffect::Opens, None) => "it goes ahead".to_owned(),
        (FaultEffect::Locks, _) => "it is blocked".to_owned(),
        (FaultEffect::Loops, _) => {
            "the agent is sent back again, until Claude Code's cap".to_owned()
        }
        (FaultEffect::Breaks, _) => {
            let fields: Vec<_> = trial.mismatches.iter().map(|wrong| &*wrong.field).collect();
            format!("`{}` is not as expected", fields.join("`, `"))
        }
    };
    let why = match hook {
        Some(run) if run.status == Status::Skipped => {
            Some(format!("the hook is skipped: {}", run.reason()))
        }
        Some(HookRun { problem: Some(problem), .. }) => Some(problem.clone()),
        Some(_) if effect == FaultEffect::Opens => {
            Some("the hook runs and does not object".to_owned())
        }
        _ if effect == FaultEffect::Loops => None,
        _ => outcome.reason.clone().or_else(|| outcome.because.clone()),
    };
    let text = why.map_or_else(|| what.clone(), |why| format!("{what}; {}", why.trim()));
    text.replace(&format!("{}/", project.display()), "")
}
