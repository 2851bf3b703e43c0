//! Counting the hooks' permission decisions on a tool call.
//!
//! On PreToolUse the strictest decision wins; on PermissionRequest, the first to arrive. The
//! resulting [`Vote`] then goes to [`permission`](crate::permission), where the rules and the mode
//! can overrule it.

use super::Answers;
use crate::answer::{PermissionUpdate, RequestDecision};
use crate::event::Voting;
use crate::{Choice, HookRun, Object, Permission, Source, Status, View};

/// What the hooks together say about a tool call, before rules and mode.
#[derive(Debug, Default)]
pub(crate) struct Vote {
    pub(crate) decision: Option<Permission>,
    /// The hook whose decision that is.
    pub(crate) decider: Option<usize>,
    /// The rewriting hook, and its input, not yet checked.
    pub(crate) rewrite: Option<(usize, Object)>,
    /// The changes that came with an approval.
    pub(crate) updates: Vec<PermissionUpdate>,
    /// The denial also ends the turn.
    pub(crate) interrupts: bool,
}

/// Whether a hook's `allow` and `updatedInput` count. They do not when a hook written for Bash is
/// shown a Monitor command: it can then only deny or ask.
pub(crate) fn may_grant(run: &HookRun) -> bool {
    matches!(run.choice, Choice::Fires(firing) if firing.view == View::Own)
}

/// A hook's permission decision, unless it is an `allow` that the hook may not give.
pub(crate) fn counted_decision(run: &HookRun) -> Option<Permission> {
    run.decision.filter(|&decision| decision != Permission::Allow || may_grant(run))
}

pub(super) fn count(answers: Answers) -> Vote {
    match answers.event.kind().spec().voting {
        Voting::None => Vote::default(),
        Voting::Strictest => strictest(answers),
        Voting::First => first(answers),
    }
}

/// Finds the strictest decision. Among equally strict ones, the last to finish wins.
fn strictest(Answers { runs, finished, .. }: Answers) -> Vote {
    let mut vote = Vote::default();
    for (index, reading) in finished {
        let (run, decision) = (&runs[*index], counted_decision(&runs[*index]));
        let is_strictest = decision.is_some() && decision >= vote.decision;
        // A callback that timed out has no reason to give, so an equal decision keeps its place.
        let yields = decision == vote.decision
            && run.status == Status::TimedOut
            && run.hook.source == Source::Host;
        if is_strictest && !yields {
            (vote.decision, vote.decider) = (decision, Some(*index));
        }
        // When an earlier decision is stricter than this hook's, this hook's rewrite is dropped
        // too.
        if let Some(input) = reading.rewrite()
            && may_grant(run)
            && (is_strictest || decision.is_none())
        {
            vote.rewrite = Some((*index, input.clone()));
        }
    }
    // A managed hook's `allow` covers the input that it saw, so a later hook's rewrite cancels it.
    let goes_first = |index: usize| runs[index].hook.goes_first();
    if vote.decision == Some(Permission::Allow)
        && vote.decider.is_some_and(goes_first)
        && vote.rewrite.as_ref().is_some_and(|(by, _)| !goes_first(*by))
    {
        (vote.decision, vote.decider) = (None, None);
    }
    if matches!(vote.decision, Some(Permission::Deny | Permission::Defer)) {
        vote.rewrite = None;
    }
    vote
}

/// Takes the first decision to arrive, with whatever came with it.
fn first(Answers { runs, finished, .. }: Answers) -> Vote {
    let decides = |index: usize| counted_decision(&runs[index]);
    let Some((index, reading)) = finished.iter().find(|(index, _)| decides(*index).is_some())
    else {
        return Vote::default();
    };
    let mut vote = Vote { decision: decides(*index), decider: Some(*index), ..Vote::default() };
    match reading.request_decision() {
        Some(RequestDecision::Allow { updated_input, updated_permissions })
            if vote.decision == Some(Permission::Allow) =>
        {
            let input = updated_input.clone().filter(|input| !input.is_empty());
            vote.rewrite = input.map(|input| (*index, input));
            vote.updates = updated_permissions.clone().unwrap_or_default();
        }
        Some(RequestDecision::Deny { interrupt, .. }) => vote.interrupts = *interrupt == Some(true),
        _ => {}
    }
    vote
}

/// The input as the hooks that have finished leave it, if they changed it.
pub(crate) fn rewrite_so_far(answers: Answers) -> Option<Object> {
    if answers.event.kind().spec().voting != Voting::Strictest {
        return None;
    }
    let (_, input) = strictest(answers).rewrite?;
    tenter_rules::accept_input(answers.event.text("tool_name")?, input).ok()
}
