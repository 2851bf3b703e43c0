//! The hooks' side of a tool call's permission.

use super::{Combiner, Said, caps};
use crate::answer::RequestDecision;
use crate::interpret::Reading;
use crate::{
    Choice, Event, EventKind, HookRun, Object, Permission, Severity, Source, Status, View,
};

/// What the hooks together say about a tool call, before rules and mode.
#[derive(Debug, Default)]
pub(crate) struct Vote {
    pub(crate) decision: Option<Permission>,
    /// The rewriting hook's place in the outcome, and its input, not yet checked.
    pub(crate) rewrite: Option<(usize, Object)>,
}

/// A hook that reaches a Monitor command by way of Bash can only refuse or ask.
fn may_grant(run: &HookRun) -> bool {
    matches!(run.choice, Choice::Fires(firing) if firing.view == View::Own)
}

pub(crate) fn counted_decision(run: &HookRun) -> Option<Permission> {
    run.decision.filter(|&decision| decision != Permission::Allow || may_grant(run))
}

fn rewrite_of(reading: &Reading) -> Option<&Object> {
    reading.answer.specific.as_ref()?.updated_input.as_ref()
}

/// PreToolUse: the strictest decision wins, and the last to finish among equals. Also gives the
/// hook whose decision that is.
fn tally(runs: &[HookRun], said: &[Said]) -> (Vote, Option<usize>) {
    let (mut vote, mut decider) = (Vote::default(), None);
    for (index, reading) in said {
        let (run, decision) = (&runs[*index], counted_decision(&runs[*index]));
        let stands = decision.is_some() && decision >= vote.decision;
        // A callback that timed out has no reason to give, so another hook's is heard.
        let yields = decision == vote.decision
            && run.status == Status::TimedOut
            && run.hook.source == Source::Host;
        if stands && !yields {
            (vote.decision, decider) = (decision, Some(*index));
        }
        // A rewrite falls with a decision that an earlier one outranks.
        if let Some(input) =
            rewrite_of(reading).filter(|_| may_grant(run) && (stands || decision.is_none()))
        {
            vote.rewrite = Some((*index, input.clone()));
        }
    }
    // A managed hook allowed the input that it saw, not what a later hook made of it.
    let goes_first = |index: usize| runs[index].hook.goes_first();
    if vote.decision == Some(Permission::Allow)
        && decider.is_some_and(goes_first)
        && vote.rewrite.as_ref().is_some_and(|(by, _)| !goes_first(*by))
    {
        (vote.decision, decider) = (None, None);
    }
    if matches!(vote.decision, Some(Permission::Deny | Permission::Defer)) {
        vote.rewrite = None;
    }
    (vote, decider)
}

/// The input as the hooks that have finished leave it, if they changed it.
pub(crate) fn rewrite_so_far(event: &Event, runs: &[HookRun], said: &[Said]) -> Option<Object> {
    let (tool, _) = event.tool().filter(|_| event.kind() == EventKind::PreToolUse)?;
    tenter_rules::accept_input(tool, tally(runs, said).0.rewrite?.1).ok()
}

impl Combiner<'_> {
    fn note_ignored_grants(&mut self) {
        for (index, reading) in self.said {
            let run = &self.outcome.hooks[*index];
            if !may_grant(run)
                && (run.decision == Some(Permission::Allow) || rewrite_of(reading).is_some())
            {
                let message = "a hook that matches Bash cannot allow or rewrite a Monitor command, so that is ignored".to_owned();
                self.find(
                    *index,
                    "monitor-not-covered",
                    Severity::Info,
                    message,
                    "match `Bash|Monitor`, and name Monitor in any `if`",
                );
            }
        }
    }

    pub(super) fn vote_before_use(&mut self) -> Vote {
        self.note_ignored_grants();
        let (vote, decider) = tally(&self.outcome.hooks, self.said);
        for (index, reading) in self.said {
            self.reason_for(*index, reading, vote.decision.filter(|_| decider == Some(*index)));
        }
        self.outcome.halt &= vote.decision != Some(Permission::Defer);
        let runs = &self.outcome.hooks;
        let mut rewrites =
            self.said.iter().filter_map(|(index, reading)| Some((*index, rewrite_of(reading)?)));
        let races = |one: usize, other: usize| {
            may_grant(&runs[one]) && runs[one].hook.goes_first() == runs[other].hook.goes_first()
        };
        if let Some((winner, input)) = &vote.rewrite
            && let Some((loser, lost)) =
                rewrites.find(|(other, rewrite)| *rewrite != input && races(*other, *winner))
        {
            let show = |input: &Object| {
                crate::js::head(&serde_json::to_string(input).unwrap_or_default(), 200).to_owned()
            };
            let message = format!(
                "two hooks rewrote the input and timing chose between them: {} from {} won over this one's {}",
                show(input),
                self.outcome.hooks[*winner].hook.location,
                show(lost),
            );
            self.find(
                loser,
                "rewrite-race",
                Severity::Warning,
                message,
                "do both rewrites in one hook",
            );
        }
        vote
    }

    /// Sends a hook's reason where it goes. `winning` is its decision, if that is the one that stands.
    fn reason_for(&mut self, index: usize, reading: &Reading, winning: Option<Permission>) {
        let given = reading
            .answer
            .specific
            .as_ref()
            .and_then(|own| own.permission_decision_reason.as_deref());
        let given = given.or(reading.answer.reason.as_deref()).filter(|reason| !reason.is_empty());
        match (winning, &reading.block) {
            (Some(_), Some(block)) => {
                let deed = if reading.problem.is_some() && reading.status != Status::Blocked {
                    "failed, which blocks"
                } else {
                    "denied it"
                };
                self.decided_by(index, deed, Some(&block.reason));
                let text = self.capped(index, "the reason", &block.text, caps::REASON);
                self.outcome.for_model.push(format!("{} hook error: {text}", self.event.label()));
            }
            (None, Some(block)) => {
                self.unheard(index, "only the last denial to finish is passed on", &block.reason)
            }
            (Some(Permission::Ask), None) => {
                self.decided_by(index, "asked for a person's approval", given);
                let origin = match &self.outcome.hooks[index].hook.source {
                    plugin @ Source::Plugin(_) => plugin.to_string(),
                    Source::Skill(_) => "skill".to_owned(),
                    _ => "settings".to_owned(),
                };
                self.outcome.for_user.extend(given.map(|reason| format!("{reason} [{origin}]")));
            }
            (winning, None) => {
                if let Some(decision) = winning {
                    self.decided_by(
                        index,
                        if decision == Permission::Allow { "allowed it" } else { "deferred it" },
                        given,
                    );
                }
                if let Some(reason) = given {
                    self.unheard(
                        index,
                        "only the reason for the winning `deny` or `ask` is passed on",
                        reason,
                    );
                }
            }
        }
    }

    /// PermissionRequest: the first decision to arrive wins.
    pub(super) fn vote_on_request(&mut self) -> Vote {
        self.note_ignored_grants();
        let mut vote = Vote::default();
        for (index, reading) in self.said {
            let Some(decision) = counted_decision(&self.outcome.hooks[*index]) else {
                if let Some(block) = &reading.block {
                    self.unheard(*index, "PermissionRequest ignores a block", &block.reason);
                }
                continue;
            };
            if let Some(first) = vote.decision {
                if first != decision {
                    let message = format!(
                        "this hook's `{decision}` came after another's `{first}`, and the first to arrive wins"
                    );
                    self.find(
                        *index,
                        "permission-race",
                        Severity::Warning,
                        message,
                        "decide in one hook, or deny on PreToolUse",
                    );
                }
                continue;
            }
            vote.decision = Some(decision);
            let answered = reading.answer.specific.as_ref().and_then(|own| own.decision.as_ref());
            match (decision, answered, &reading.block) {
                (
                    Permission::Allow,
                    Some(RequestDecision::Allow { updated_input, updated_permissions }),
                    _,
                ) => {
                    self.decided_by(*index, "allowed it", None);
                    vote.rewrite = updated_input
                        .clone()
                        .filter(|input| !input.is_empty())
                        .map(|input| (*index, input));
                    self.outcome.extras.updated_permissions =
                        updated_permissions.clone().unwrap_or_default();
                }
                (_, Some(RequestDecision::Deny { message, interrupt }), _) => {
                    self.decided_by(*index, "denied it", message.as_deref());
                    self.outcome.halt = *interrupt == Some(true);
                    let message = self
                        .outcome
                        .reason
                        .as_deref()
                        .unwrap_or("Permission denied by PermissionRequest hook");
                    self.outcome.for_model.push(message.to_owned());
                }
                (_, _, block) => {
                    self.decided_by(
                        *index,
                        "failed, which blocks",
                        block.as_ref().map(|block| &*block.reason),
                    );
                    self.outcome.for_model.extend(block.as_ref().map(|block| block.text.clone()));
                }
            }
        }
        vote
    }
}
