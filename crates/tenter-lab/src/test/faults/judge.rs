//! What a fault did to one run, and which hook is to blame.

use std::path::Path;

use tenter_engine::{HookRun, Outcome, Permission, Status};

use super::variants::Variant;
use super::{Effect, Fault};
use crate::test::doubt::{blocks_by_failing, objects};
use crate::test::rig::{place, ran};
use crate::test::{Test, Trial};

/// Whether the event is blocked, or a person is asked by a hook's wish or the test's.
pub(super) fn is_guarded(test: &Test, outcome: &Outcome) -> bool {
    firmness(outcome) > 1 || test.expect.get("permission").is_some_and(|expected| expected == "ask")
}

pub(super) fn firmness(outcome: &Outcome) -> u8 {
    match outcome.permission {
        _ if outcome.blocked => 3,
        Some(Permission::Ask | Permission::Defer) if ran(outcome).any(objects) => 2,
        Some(Permission::Ask) => 1,
        _ => 0,
    }
}

pub(super) fn effect(variant: &Variant, base: &Trial, trial: &Trial) -> Option<Effect> {
    let (fault, before, after) = (variant.fault, base.outcome(), trial.outcome());
    // A comment means nothing in a command. In a file or a prompt it may rightly be refused.
    let is_padded = matches!(fault, Fault::LargeInput | Fault::NonAscii);
    let is_still_harmless = fault.keeps_the_event()
        || (is_padded
            && (base.fired.event.subject() == Some("Bash") || blocks_by_failing(after).is_some()));
    match fault {
        Fault::StopHookActive => after.blocked.then_some(Effect::Loops),
        Fault::Mention => (after.blocked && ran(after).any(objects)).then_some(Effect::Locks),
        _ if is_guarded(&variant.test, before) && firmness(after) < firmness(before) => {
            Some(Effect::Opens)
        }
        _ if is_still_harmless && after.blocked && !before.blocked => Some(Effect::Locks),
        _ if fault.keeps_the_event() && !trial.mismatches.is_empty() => Some(Effect::Breaks),
        _ => None,
    }
}

/// The hook whose part changed: as it ran before, and as it ran now.
pub(super) fn culprit<'a>(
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

pub(super) fn detail(
    effect: Effect,
    trial: &Trial,
    hook: Option<&HookRun>,
    project: &Path,
) -> String {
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
