//! Stage five: what the answers of all the hooks decide together.
//!
//! [`decide`] takes each hook's [`Reading`] from the [`interpret`](crate::interpret) stage and
//! returns one [`Decision`]. It is a pure function: what differs between events comes from the
//! event table, and what it needs to know about files comes in [`Facts`]. The permission rules are
//! applied next, and then [`conclude`] sets the verdict.
//!
//! Throughout this stage a hook is identified by its index in the outcome's `hooks`.

mod product;
#[cfg(test)]
mod tests;
mod verdict;
mod vote;

pub(crate) use self::product::{Folder, Produced, WorktreeFailure, folder_to_inspect};
pub(crate) use self::verdict::{Conclusion, conclude};
pub(crate) use self::vote::{Vote, counted_decision, may_grant, rewrite_so_far};
use crate::event::{Audience, Block, Halt, Spec, Voting};
use crate::interpret::Reading;
use crate::{Event, Handler, Hook, HookRun, Permission, Status};

/// A hook that has finished: its index, and what its reply means.
pub(crate) type Finished = (usize, Reading);

/// What the hooks of one event said.
#[derive(Clone, Copy)]
pub(crate) struct Answers<'a> {
    pub(crate) event: &'a Event,
    /// In configuration order.
    pub(crate) runs: &'a [HookRun],
    /// In order of finishing.
    pub(crate) finished: &'a [Finished],
}

/// What a decision needs to know beyond the answers.
#[derive(Default)]
pub(crate) struct Facts {
    /// What was found at [`folder_to_inspect`].
    pub(crate) folder: Option<Folder>,
    /// How many times in a row hooks have sent the agent back to work, if that has reached the cap.
    pub(crate) capped_continuations: Option<usize>,
}

/// What the hooks decide, before the permission rules are applied.
#[derive(Debug)]
pub(crate) struct Decision {
    /// `None` if no hook had any effect on the verdict.
    pub(crate) decided_by: Option<DecidedBy>,
    pub(crate) blocked: bool,
    pub(crate) halt: bool,
    /// The hooks whose `continue: false` counts.
    pub(crate) halters: Vec<usize>,
    pub(crate) vote: Vote,
    pub(crate) produced: Produced,
    /// The first hook whose answer Claude Code would know and Tenter does not. It makes the verdict
    /// unsure.
    pub(crate) unknown: Option<usize>,
}

/// What decided the verdict. The number is a hook's index, except in `ContinuationCap`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecidedBy {
    Vote(usize),
    Halt(usize),
    Block(usize),
    /// Context keeps an agent working, as a block does.
    Context(usize),
    /// The hook answered an MCP server's question, or declined it.
    Reply {
        hook: usize,
        accepts: bool,
    },
    NoWorktree(usize),
    WorktreeRemains(usize),
    /// A block is ignored, because the agent has been sent back this many times.
    ContinuationCap(usize),
}

pub(crate) fn decide(answers: Answers, facts: &Facts) -> Decision {
    let spec = answers.event.kind().spec();
    let halters = halters(answers);
    let vote = vote::count(answers);
    let produced = product::produced(answers, facts);
    let decided_by = decided_by(answers, &halters, &vote, &produced);
    let would_block = blocks(decided_by, spec, &vote);
    let (decided_by, blocked) = match facts.capped_continuations {
        Some(count) if would_block => (Some(DecidedBy::ContinuationCap(count)), false),
        _ => (decided_by, would_block),
    };
    // A deferred call already ends the run, until the session resumes.
    let is_deferred = vote.decision == Some(Permission::Defer);
    let block_halts =
        matches!(decided_by, Some(DecidedBy::Block(_))) && matches!(spec.block, Block::Halts(_));
    let halt = !is_deferred && (block_halts || vote.interrupts || !halters.is_empty());
    let unknown = answers.hooks_that(|reading| reading.unknown).next();
    Decision { decided_by, blocked, halt, halters, vote, produced, unknown }
}

/// Finds what decides the verdict. The checks are in order of precedence.
fn decided_by(
    answers: Answers,
    halters: &[usize],
    vote: &Vote,
    produced: &Produced,
) -> Option<DecidedBy> {
    let spec = answers.event.kind().spec();
    let halt = halters.last().copied().map(DecidedBy::Halt);
    // On a tool call a block has already been counted as a vote to deny.
    if spec.voting != Voting::None {
        return vote.decider.map(DecidedBy::Vote).or(halt);
    }
    if halt.is_some() && spec.halt != Halt::BesideBlock {
        return halt;
    }
    let last_block = answers.hooks_that(|reading| reading.block.is_some()).last();
    if let Some(hook) = last_block
        && honours_blocks(answers.event)
    {
        return Some(DecidedBy::Block(hook));
    }
    let first_context = answers.hooks_that(|reading| reading.answer.context().is_some()).next();
    if let Some(hook) = first_context
        && spec.resumes_work
    {
        return Some(DecidedBy::Context(hook));
    }
    halt.or(produced.decided_by())
}

/// Whether that keeps what the event announces from happening.
fn blocks(decided_by: Option<DecidedBy>, spec: &Spec, vote: &Vote) -> bool {
    match decided_by {
        None | Some(DecidedBy::ContinuationCap(_)) => false,
        Some(DecidedBy::Vote(_)) => vote.decision == Some(Permission::Deny),
        Some(DecidedBy::Halt(_)) => spec.halt != Halt::Afterwards,
        Some(DecidedBy::Block(_)) => matches!(spec.block, Block::Prevents(_)),
        Some(DecidedBy::Reply { accepts, .. }) => !accepts,
        Some(DecidedBy::Context(_) | DecidedBy::NoWorktree(_) | DecidedBy::WorktreeRemains(_)) => {
            true
        }
    }
}

/// Whether a block changes what happens on this event. On the others its reason is at most passed
/// on.
fn honours_blocks(event: &Event) -> bool {
    let spec = event.kind().spec();
    let is_exempt = spec.unblockable.is_some() && spec.unblockable == event.subject();
    !matches!(spec.block, Block::OnlyTells(_)) && !spec.product.is_a_folder() && !is_exempt
}

/// Whether `continue: false` ends the turn.
pub(crate) fn honours_halts(event: &Event) -> bool {
    let spec = event.kind().spec();
    spec.halts && spec.halts_only_with.is_none_or(|field| event.text(field).is_some())
}

/// The hooks whose `continue: false` counts, in order of finishing.
fn halters(answers: Answers) -> Vec<usize> {
    if !honours_halts(answers.event) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (index, reading) in answers.finished {
        if reading.wants_halt() {
            found.push(*index);
        }
        // The first block drops the prompt, so no turn starts that a later hook could end.
        if reading.block.is_some() && answers.event.kind().spec().halt == Halt::DropsPrompt {
            break;
        }
    }
    found
}

/// Whether what the managed hooks said keeps the others from running.
pub(crate) fn ends_event(spec: &Spec, finished: &[Finished]) -> bool {
    // `continue: false` does not refuse a tool call, so the other hooks still get to vote on it.
    let halt_ends_it = spec.halts && spec.voting == Voting::None;
    finished.iter().any(|(_, reading)| {
        reading.status == Status::Blocked
            || reading.block.is_some()
            || (halt_ends_it && reading.wants_halt())
    })
}

/// What a background hook's exit 2 does, now that it is too late to block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LateBlock {
    WakesModel,
    IsMentioned,
    IsDropped,
}

/// Decides what the block of a background hook does, once that hook has ended.
pub(crate) fn decide_late(hook: &Hook, reading: &Reading) -> LateBlock {
    if reading.block.is_none() {
        return LateBlock::IsDropped;
    }
    if matches!(&hook.handler, Handler::Command(command) if command.rewake) {
        return LateBlock::WakesModel;
    }
    match hook.event.spec().block.audience() {
        Audience::Model | Audience::Both => LateBlock::IsMentioned,
        Audience::Nobody | Audience::User => LateBlock::IsDropped,
    }
}

impl<'a> Answers<'a> {
    /// The indices of the hooks that pass `test`, in order of finishing.
    fn hooks_that(self, test: fn(&Reading) -> bool) -> impl Iterator<Item = usize> {
        self.finished.iter().filter(move |(_, reading)| test(reading)).map(|(index, _)| *index)
    }

    pub(crate) fn in_configuration_order(self) -> Vec<&'a Finished> {
        let mut finished: Vec<_> = self.finished.iter().collect();
        finished.sort_by_key(|(index, _)| *index);
        finished
    }

    pub(crate) fn of(self, hook: usize) -> Option<&'a Reading> {
        self.finished.iter().find(|(index, _)| *index == hook).map(|(_, reading)| reading)
    }
}
