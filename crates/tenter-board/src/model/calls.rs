//! Following each call to its end, for the history.
//!
//! No event says that a prompt was answered in the terminal. It shows in what follows: the call
//! runs, or its batch ends without it, or its hook is stopped.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::session::NAME;
use super::{Key, Model, Owner};
use crate::history::{Entry, Fate, Kind, Outcome, Verdict};
use crate::text::{head, without_colours};
use crate::{Answer, Answered, Call, Millis, Request, Subagent};

/// A client that is killed stops its hook too, and is found dead within this time.
const DYING: Millis = 2_000;
/// Characters of a command, a path or an error.
const SHORT: usize = 2_000;
/// Characters by which two summaries are compared, since agents cut them at different places.
const COMPARED: usize = 500;
/// Calls of one session whose end is awaited. An agent that reports no ends has more.
const OPEN_CALLS: usize = 128;

/// A call whose end has not been heard of. Its texts are hashed, since there can be many.
#[derive(Clone, Debug)]
pub(super) struct OpenCall {
    entry: u64,
    thread: u64,
    id: Option<u64>,
    fingerprint: u64,
    summary: u64,
    /// None until it asks.
    verdict: Option<Verdict>,
}

/// Why the calls of a thread are over, though no end was reported.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Closing {
    /// Their batch ended, so they never ran.
    Passed,
    /// The person cut the turn short.
    Interrupted,
    Unknown,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Model {
    /// Gives the call's entry.
    pub(super) fn begin_call(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        call: &Call,
        now: Millis,
    ) -> u64 {
        let entry = Entry {
            tool: Some(head(&call.tool, NAME)),
            subagent: subagent.map(|subagent| head(&subagent.kind, NAME)),
            ..Entry::new(Kind::Call, head(&call.summary, SHORT), now)
        };
        let open = OpenCall {
            entry: self.add_entry(key, entry),
            thread: thread_of(subagent),
            id: call.id.as_ref().map(hash),
            fingerprint: hash(&call.fingerprint),
            summary: hash(head(&call.summary, COMPARED)),
            verdict: None,
        };
        let calls = &mut self.session(key).calls;
        // A denial is about one call. If the same is tried again, that is another.
        calls.retain(|old| old.verdict != Some(Verdict::Deny) || !old.is_twin_of(&open));
        calls.push(open);
        if calls.len() > OPEN_CALLS {
            let oldest = calls.remove(0);
            self.close_call(&oldest, Closing::Unknown);
        }
        self.last_entry
    }

    /// Marks the call that a request is about as waiting, and gives its entry.
    pub(super) fn ask_about_call(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        request: &Request,
        fingerprint: &str,
        now: Millis,
    ) -> u64 {
        let (thread, summary) = (thread_of(subagent), hash(head(&request.summary(), COMPARED)));
        // With no fingerprint to go by, only the same summary shows that it is the same call.
        let is_it = |open: &&OpenCall| {
            let is_same = if fingerprint.is_empty() {
                open.summary == summary
            } else {
                open.fingerprint == hash(fingerprint)
            };
            is_same && open.thread == thread && open.verdict.is_none()
        };
        let known = self.session(key).calls.iter().find(is_it).map(|open| open.entry);
        let entry = known.unwrap_or_else(|| {
            let (tool, summary) = (request.tool.clone(), request.summary().into_owned());
            let call = Call { id: None, fingerprint: fingerprint.to_owned(), tool, summary };
            self.begin_call(key, subagent, &call, now)
        });
        self.decide(key, entry, Fate { verdict: Some(Verdict::Waiting), ..Fate::default() });
        entry
    }

    /// Records an answer that was given on the board.
    pub(super) fn tell_answer(&mut self, key: Key, entry: u64, request: &Request, by: &Answered) {
        let (verdict, outcome) = match by.answer {
            Answer::Allow => (Verdict::Allow, None),
            Answer::Always => (Verdict::Always, None),
            Answer::Deny { .. } => (Verdict::Deny, Some(Outcome::NotRun)),
            Answer::Answers { .. } => (Verdict::Answers, None),
        };
        if verdict == Verdict::Always {
            // The new rule may cover what was denied before.
            self.session(key).calls.retain(|open| open.verdict != Some(Verdict::Deny));
        }
        let note = request.words_of(&by.answer).map(|words| head(&words, SHORT));
        let device = Some(by.device.clone());
        self.decide(
            key,
            entry,
            Fate { verdict: Some(verdict), outcome, device, note, error: None },
        );
    }

    /// Records a verdict on a call that may still run.
    fn decide(&mut self, key: Key, entry: u64, fate: Fate) {
        if let Some(open) = self.session(key).calls.iter_mut().find(|open| open.entry == entry) {
            open.verdict = fate.verdict;
        }
        self.settle(entry, fate);
    }

    /// A request stopped waiting with no answer from the board. What follows may tell more.
    pub(super) fn tell_withdrawn(&mut self, key: Key, entry: u64) {
        let is_waiting =
            |open: &OpenCall| open.entry == entry && open.verdict == Some(Verdict::Waiting);
        if self.session(key).calls.iter().any(is_waiting) {
            self.decide(key, entry, Fate { verdict: Some(Verdict::Withdrawn), ..Fate::default() });
        }
    }

    /// A request's hook was stopped, which is what No or Esc in the terminal does.
    pub(super) fn tell_refused(&mut self, key: Key, entry: u64) {
        let (verdict, outcome) = (Some(Verdict::RefusedInTerminal), Some(Outcome::NotRun));
        self.decide(key, entry, Fate { verdict, outcome, ..Fate::default() });
    }

    /// What looked like a refusal just before a process died was its death. Gives whether any did.
    pub(super) fn take_back_refusals(&mut self, key: Key, now: Millis) -> bool {
        let session = self.session(key);
        if now.abs_diff(session.stirred_at) > DYING {
            return false;
        }
        let is_refused = |open: &&OpenCall| open.verdict == Some(Verdict::RefusedInTerminal);
        let refused: Vec<_> =
            session.calls.iter().filter(is_refused).map(|open| open.entry).collect();
        refused.iter().for_each(|&entry| self.tell_unasked(key, entry, "Its session died."));
        !refused.is_empty()
    }

    /// Stops waiting for the end of a call, if it is a script's request, which has none.
    pub(super) fn forget_bare_request(&mut self, key: Key, entry: u64) {
        let is_it = |open: &mut OpenCall| open.entry == entry && open.id.is_none();
        let session = self.session(key);
        if session.sender.owner == Owner::Hooks {
            return;
        }
        let forgotten = session.calls.extract_if(.., is_it).next();
        if let Some(open) = forgotten {
            self.close_call(&open, Closing::Unknown);
        }
    }

    pub(super) fn tell_end_of_call(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        call: &Call,
        error: Option<&str>,
        now: Millis,
    ) {
        let thread = thread_of(subagent);
        let calls = self.session(key).calls.iter().filter(|open| open.thread == thread);
        let closest = calls.filter_map(|open| Some((open.distance_from(call)?, open.entry))).min();
        let entry = match closest {
            Some((_, entry)) => entry,
            None => self.begin_call(key, subagent, call, now),
        };
        let ended = self.session(key).calls.extract_if(.., |open| open.entry == entry).next();
        let verdict = ended.and_then(|open| open.verdict);
        if verdict == Some(Verdict::Deny) {
            let text = "A call denied here ran all the same: the terminal answered first.";
            self.tell(key, Kind::Warning, text, now);
        }
        let was_unanswered = matches!(
            verdict,
            Some(Verdict::Waiting | Verdict::Withdrawn | Verdict::RefusedInTerminal)
        );
        let fate = Fate {
            outcome: Some(if error.is_some() { Outcome::Failed } else { Outcome::Ran }),
            error: error.map(|error| head(&without_colours(error), SHORT)),
            verdict: was_unanswered.then_some(Verdict::AllowedInTerminal),
            ..Fate::default()
        };
        self.settle(entry, fate);
    }

    /// Closes the open calls of the main thread, or of a subagent.
    pub(super) fn close_calls(&mut self, key: Key, subagent: Option<&Subagent>, why: Closing) {
        let thread = thread_of(subagent);
        let calls = &mut self.session(key).calls;
        let closed: Vec<_> = calls.extract_if(.., |open| open.thread == thread).collect();
        closed.iter().for_each(|open| self.close_call(open, why));
    }

    pub(super) fn close_all_calls(&mut self, key: Key) {
        let closed = std::mem::take(&mut self.session(key).calls);
        closed.iter().for_each(|open| self.close_call(open, Closing::Unknown));
    }

    fn close_call(&mut self, open: &OpenCall, why: Closing) {
        let (outcome, verdict) = match (open.verdict, why) {
            (Some(Verdict::Deny | Verdict::RefusedInTerminal), _) => return,
            (Some(Verdict::Waiting), Closing::Unknown) => {
                (Outcome::Unknown, Some(Verdict::Withdrawn))
            }
            (Some(Verdict::Waiting), _) | (Some(Verdict::Withdrawn), Closing::Passed) => {
                (Outcome::NotRun, Some(Verdict::RefusedInTerminal))
            }
            (_, Closing::Passed) => (Outcome::NotRun, None),
            (_, Closing::Interrupted) => (Outcome::Interrupted, None),
            (_, Closing::Unknown) => (Outcome::Unknown, None),
        };
        self.settle(open.entry, Fate { outcome: Some(outcome), verdict, ..Fate::default() });
    }

    /// Tells of a request that nobody can be asked about, so that it does not end unexplained.
    pub(super) fn tell_unasked(&mut self, key: Key, entry: u64, why: &str) {
        let (verdict, note) = (Some(Verdict::Withdrawn), Some(why.to_owned()));
        self.settle(
            entry,
            Fate { verdict, note, outcome: Some(Outcome::Unknown), ..Fate::default() },
        );
        self.session(key).calls.retain(|open| open.entry != entry);
    }
}

fn thread_of(subagent: Option<&Subagent>) -> u64 {
    hash(subagent.map(|subagent| &subagent.id))
}

impl OpenCall {
    fn is_twin_of(&self, other: &Self) -> bool {
        (self.thread, self.fingerprint, self.summary)
            == (other.thread, other.fingerprint, other.summary)
    }

    /// How unlike a call that has ended this one is. None if it is not that call.
    ///
    /// Requests carry no id, so identical calls cannot be told apart: the one that ran is taken to
    /// be one that was not denied. A hook that rewrites the input changes the fingerprint.
    fn distance_from(&self, ended: &Call) -> Option<[bool; 4]> {
        let has_id = self.id.is_some() && self.id == ended.id.as_ref().map(hash);
        let has_fingerprint = self.fingerprint == hash(&ended.fingerprint);
        let is_denied = self.verdict == Some(Verdict::Deny);
        let has_summary = self.summary == hash(head(&ended.summary, COMPARED));
        (has_id || has_fingerprint).then_some([!has_fingerprint, !has_summary, is_denied, !has_id])
    }
}
