//! Stage five: what all the hooks' answers decide together. It reads the event table and touches no
//! file. Putting the decision into words is left to [`wording`](crate::wording).

mod product;
#[cfg(test)]
mod tests;
mod verdict;
mod vote;

pub(crate) use self::product::{Folder, Made, WorktreeFailure, folder_in_question};
pub(crate) use self::verdict::{Conclusion, conclude};
pub(crate) use self::vote::{Vote, counted_decision, may_grant, rewrite_so_far};
use crate::event::{Audience, Block, Halt, Spec, Voting};
use crate::interpret::Reading;
use crate::{Event, Handler, Hook, HookRun, Permission, Status};

/// A hook's place in the outcome, and what it said.
pub(crate) type Said = (usize, Reading);

/// What the hooks of one event said.
#[derive(Clone, Copy)]
pub(crate) struct Answers<'a> {
    pub(crate) event: &'a Event,
    /// In configuration order.
    pub(crate) runs: &'a [HookRun],
    /// In order of finishing.
    pub(crate) said: &'a [Said],
}

/// What a decision needs to know beyond the answers.
#[derive(Default)]
pub(crate) struct Facts {
    /// What was found at [`folder_in_question`].
    pub(crate) folder: Option<Folder>,
    /// How often in a row hooks have sent the agent back, if that is all that they may.
    pub(crate) spent_continuations: Option<usize>,
}

/// The hooks' side of the verdict.
#[derive(Debug)]
pub(crate) struct Decision {
    pub(crate) ground: Option<Ground>,
    pub(crate) blocked: bool,
    pub(crate) halt: bool,
    /// The hooks whose `continue: false` counts.
    pub(crate) halters: Vec<usize>,
    pub(crate) vote: Vote,
    pub(crate) made: Made,
    /// A hook whose answer the client would know, and Tenter does not.
    pub(crate) unknown: Option<usize>,
}

/// What decided. Most name a hook, by its place in the outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ground {
    Vote(usize),
    Halt(usize),
    Block(usize),
    /// Context keeps an agent working, as a block does.
    Context(usize),
    /// It answered a server's question, or refused to.
    Reply {
        hook: usize,
        accepts: bool,
    },
    NoWorktree(usize),
    WorktreeRemains(usize),
    /// A block is ignored, because the agent has been sent back this many times.
    SentBackEnough(usize),
}

pub(crate) fn decide(answers: Answers, facts: &Facts) -> Decision {
    let spec = answers.event.kind().spec();
    let halters = halters(answers);
    let vote = vote::count(answers);
    let made = product::made(answers, facts);
    let ground = ground(answers, &halters, &vote, &made);
    let (ground, blocked) = match facts.spent_continuations {
        Some(count) if blocks(ground, spec, &vote) => (Some(Ground::SentBackEnough(count)), false),
        _ => (ground, blocks(ground, spec, &vote)),
    };
    let halt = match ground {
        // A call that is put off ends the run in its own way.
        _ if vote.decision == Some(Permission::Defer) => false,
        Some(Ground::Block(_)) if matches!(spec.block, Block::Halts(_)) => true,
        _ => vote.interrupts || !halters.is_empty(),
    };
    let unknown = answers.hooks_that(|reading| reading.unknown).next();
    Decision { ground, blocked, halt, halters, vote, made, unknown }
}

/// The first of these that holds decides.
fn ground(answers: Answers, halters: &[usize], vote: &Vote, made: &Made) -> Option<Ground> {
    let spec = answers.event.kind().spec();
    let halt = halters.last().copied().map(Ground::Halt);
    if spec.voting != Voting::None {
        return vote.decider.map(Ground::Vote).or(halt);
    }
    if halt.is_some() && spec.halt != Halt::BesideBlock {
        return halt;
    }
    let last_block = answers.hooks_that(|reading| reading.block.is_some()).last();
    if let Some(hook) = last_block
        && takes_blocks(answers.event)
    {
        return Some(Ground::Block(hook));
    }
    let first_context = answers.hooks_that(|reading| reading.answer.context().is_some()).next();
    if let Some(hook) = first_context
        && spec.resumes_work
    {
        return Some(Ground::Context(hook));
    }
    halt.or(made.ground())
}

fn blocks(ground: Option<Ground>, spec: &Spec, vote: &Vote) -> bool {
    match ground {
        None | Some(Ground::SentBackEnough(_)) => false,
        Some(Ground::Vote(_)) => vote.decision == Some(Permission::Deny),
        Some(Ground::Halt(_)) => spec.halt != Halt::Afterwards,
        Some(Ground::Block(_)) => matches!(spec.block, Block::Prevents(_)),
        Some(Ground::Reply { accepts, .. }) => !accepts,
        Some(Ground::Context(_) | Ground::NoWorktree(_) | Ground::WorktreeRemains(_)) => true,
    }
}

/// Whether a block changes what happens, beyond being heard.
fn takes_blocks(event: &Event) -> bool {
    let spec = event.kind().spec();
    let is_exempt = spec.unblockable.is_some() && spec.unblockable == event.subject();
    !matches!(spec.block, Block::OnlyTells(_)) && !spec.product.is_a_folder() && !is_exempt
}

/// Whether `continue: false` ends the turn.
pub(crate) fn takes_halts(event: &Event) -> bool {
    let spec = event.kind().spec();
    spec.halts && spec.halts_only_with.is_none_or(|field| event.text(field).is_some())
}

fn halters(answers: Answers) -> Vec<usize> {
    if !takes_halts(answers.event) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (index, reading) in answers.said {
        if reading.wants_halt() {
            found.push(*index);
        }
        // The prompt is gone with the first block, so a later hook has no turn to end.
        if reading.block.is_some() && answers.event.kind().spec().halt == Halt::DropsPrompt {
            break;
        }
    }
    found
}

/// Whether what the managed hooks said keeps the others from running.
pub(crate) fn ends_event(spec: &Spec, said: &[Said]) -> bool {
    // A tool call goes on to its permission after `continue: false`.
    let halt_ends_it = spec.halts && spec.voting == Voting::None;
    said.iter().any(|(_, reading)| {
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

pub(crate) fn decide_late(hook: &Hook, reading: &Reading) -> LateBlock {
    let audience = hook.event.spec().block.audience();
    match &hook.handler {
        _ if reading.block.is_none() => LateBlock::IsDropped,
        Handler::Command(command) if command.rewake => LateBlock::WakesModel,
        _ if matches!(audience, Audience::Model | Audience::Both) => LateBlock::IsMentioned,
        _ => LateBlock::IsDropped,
    }
}

impl<'a> Answers<'a> {
    /// In order of finishing.
    fn hooks_that(self, test: fn(&Reading) -> bool) -> impl Iterator<Item = usize> {
        self.said.iter().filter(move |(_, reading)| test(reading)).map(|(index, _)| *index)
    }

    pub(crate) fn in_configuration_order(self) -> Vec<&'a Said> {
        let mut said: Vec<_> = self.said.iter().collect();
        said.sort_by_key(|(index, _)| *index);
        said
    }

    pub(crate) fn of(self, hook: usize) -> Option<&'a Reading> {
        self.said.iter().find(|(index, _)| *index == hook).map(|(_, reading)| reading)
    }
}
