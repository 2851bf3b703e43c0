//! Tracking each tool call from its start to its end, for the history.
//!
//! No event says that a request was answered in the terminal, so that is inferred from what
//! follows. If the call runs, it was allowed. If its batch ends without it, or its hook is stopped,
//! it was refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::session::NAME_CHARS;
use super::{Key, Model, Owner};
use crate::history::{CallStatus, Entry, Kind, Outcome, Verdict};
use crate::text::{head, without_colours};
use crate::{Answer, Answered, Call, Millis, Request, Subagent};

/// Killing an agent stops its hook too, which looks like a refusal. The board notices the death
/// within this time.
const DEATH_NOTICED_WITHIN: Millis = 2_000;
/// Characters of a command, a path or an error.
const SUMMARY_CHARS: usize = 2_000;
/// Characters by which two summaries are compared, since agents cut them at different places.
const COMPARED_CHARS: usize = 500;
/// The most open calls that are kept for one session. Some agents never report a call's end, so
/// the oldest is then closed as unknown.
const MAX_OPEN_CALLS: usize = 128;

/// A call that has not ended yet. Its texts are kept as hashes, since there can be many calls.
#[derive(Clone, Debug)]
pub(super) struct OpenCall {
    /// Its entry in the history.
    entry: u64,
    /// Tells the main agent and each subagent apart.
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
    /// Their batch ended without them, so they never ran.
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
    /// Adds a call to the story, and returns its entry.
    pub(super) fn begin_call(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        call: &Call,
        now: Millis,
    ) -> u64 {
        let entry = Entry {
            tool: Some(head(&call.tool, NAME_CHARS)),
            subagent: subagent.map(|subagent| head(&subagent.kind, NAME_CHARS)),
            ..Entry::new(Kind::Call, head(&call.summary, SUMMARY_CHARS), now)
        };
        let open = OpenCall {
            entry: self.add_entry(key, entry),
            thread: thread_of(subagent),
            id: call.id.as_ref().map(hash),
            fingerprint: hash(&call.fingerprint),
            summary: hash(head(&call.summary, COMPARED_CHARS)),
            verdict: None,
        };
        let calls = &mut self.session(key).calls;
        // A denial applies to one call. If the same call is tried again, its end must not be taken
        // for that of the denied one.
        calls.retain(|old| old.verdict != Some(Verdict::Deny) || !old.is_identical_to(&open));
        calls.push(open);
        if calls.len() > MAX_OPEN_CALLS {
            let oldest = calls.remove(0);
            self.close_call(&oldest, Closing::Unknown);
        }
        self.last_entry
    }

    /// Marks the call that a request is about as waiting, and returns its entry.
    pub(super) fn ask_about_call(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        request: &Request,
        fingerprint: &str,
        now: Millis,
    ) -> u64 {
        let (thread, summary) =
            (thread_of(subagent), hash(head(&request.summary(), COMPARED_CHARS)));
        let matches_request = |open: &&OpenCall| {
            // Some agents give no fingerprint, and then the summary has to do.
            let is_same = if fingerprint.is_empty() {
                open.summary == summary
            } else {
                open.fingerprint == hash(fingerprint)
            };
            is_same && open.thread == thread && open.verdict.is_none()
        };
        let known = self.session(key).calls.iter().find(matches_request).map(|open| open.entry);
        let entry = known.unwrap_or_else(|| {
            let (tool, summary) = (request.tool.clone(), request.summary().into_owned());
            let call = Call { id: None, fingerprint: fingerprint.to_owned(), tool, summary };
            self.begin_call(key, subagent, &call, now)
        });
        self.decide(
            key,
            entry,
            CallStatus { verdict: Some(Verdict::Waiting), ..CallStatus::default() },
        );
        entry
    }

    /// Records an answer that was given on the board.
    pub(super) fn record_answer(&mut self, key: Key, entry: u64, request: &Request, by: &Answered) {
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
        let note = request.details_of(&by.answer).map(|words| head(&words, SUMMARY_CHARS));
        let device = Some(by.device.clone());
        self.decide(
            key,
            entry,
            CallStatus { verdict: Some(verdict), outcome, device, note, error: None },
        );
    }

    /// Records a verdict on a call that may still run.
    fn decide(&mut self, key: Key, entry: u64, status: CallStatus) {
        if let Some(open) = self.session(key).calls.iter_mut().find(|open| open.entry == entry) {
            open.verdict = status.verdict;
        }
        self.update_call(entry, status);
    }

    /// Records that a request stopped waiting without an answer from the board. A later event may
    /// still show what the terminal decided.
    pub(super) fn record_withdrawn(&mut self, key: Key, entry: u64) {
        let is_waiting =
            |open: &OpenCall| open.entry == entry && open.verdict == Some(Verdict::Waiting);
        if self.session(key).calls.iter().any(is_waiting) {
            self.decide(
                key,
                entry,
                CallStatus { verdict: Some(Verdict::Withdrawn), ..CallStatus::default() },
            );
        }
    }

    /// Records a refusal in the terminal, which shows only as the request's hook being stopped.
    pub(super) fn record_refusal(&mut self, key: Key, entry: u64) {
        let (verdict, outcome) = (Some(Verdict::RefusedInTerminal), Some(Outcome::NotRun));
        self.decide(key, entry, CallStatus { verdict, outcome, ..CallStatus::default() });
    }

    /// Corrects the refusals that were recorded just before a session's process was found dead,
    /// since it was the death that stopped their hooks. Returns whether there were any.
    pub(super) fn correct_refusals(&mut self, key: Key, now: Millis) -> bool {
        let session = self.session(key);
        if now.abs_diff(session.last_activity_at) > DEATH_NOTICED_WITHIN {
            return false;
        }
        let is_refused = |open: &&OpenCall| open.verdict == Some(Verdict::RefusedInTerminal);
        let refused: Vec<_> =
            session.calls.iter().filter(is_refused).map(|open| open.entry).collect();
        for &entry in &refused {
            self.record_unasked(key, entry, "Its session died.");
        }
        !refused.is_empty()
    }

    /// Closes the entry of a request that came from no hook, such as `tenter board ask`. No tool
    /// call follows one, so no end will be reported.
    pub(super) fn close_script_request(&mut self, key: Key, entry: u64) {
        let is_bare = |open: &mut OpenCall| open.entry == entry && open.id.is_none();
        let session = self.session(key);
        if session.sender.owner == Owner::Hooks {
            return;
        }
        let forgotten = session.calls.extract_if(.., is_bare).next();
        if let Some(open) = forgotten {
            self.close_call(&open, Closing::Unknown);
        }
    }

    /// Records the end of a call, on the open call that matches it best.
    pub(super) fn record_end_of_call(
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
            self.record(key, Kind::Warning, text, now);
        }
        let was_unanswered = matches!(
            verdict,
            Some(Verdict::Waiting | Verdict::Withdrawn | Verdict::RefusedInTerminal)
        );
        let status = CallStatus {
            outcome: Some(if error.is_some() { Outcome::Failed } else { Outcome::Ran }),
            error: error.map(|error| head(&without_colours(error), SUMMARY_CHARS)),
            verdict: was_unanswered.then_some(Verdict::AllowedInTerminal),
            ..CallStatus::default()
        };
        self.update_call(entry, status);
    }

    /// Closes the open calls of the main thread, or of a subagent.
    pub(super) fn close_calls(&mut self, key: Key, subagent: Option<&Subagent>, why: Closing) {
        let thread = thread_of(subagent);
        let calls = &mut self.session(key).calls;
        let closed: Vec<_> = calls.extract_if(.., |open| open.thread == thread).collect();
        for open in &closed {
            self.close_call(open, why);
        }
    }

    pub(super) fn close_all_calls(&mut self, key: Key) {
        let closed = std::mem::take(&mut self.session(key).calls);
        for open in &closed {
            self.close_call(open, Closing::Unknown);
        }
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
        self.update_call(
            open.entry,
            CallStatus { outcome: Some(outcome), verdict, ..CallStatus::default() },
        );
    }

    /// Records why a request ended without anyone being asked.
    pub(super) fn record_unasked(&mut self, key: Key, entry: u64, why: &str) {
        let (verdict, note) = (Some(Verdict::Withdrawn), Some(why.to_owned()));
        self.update_call(
            entry,
            CallStatus { verdict, note, outcome: Some(Outcome::Unknown), ..CallStatus::default() },
        );
        self.session(key).calls.retain(|open| open.entry != entry);
    }
}

fn thread_of(subagent: Option<&Subagent>) -> u64 {
    hash(subagent.map(|subagent| &subagent.id))
}

impl OpenCall {
    fn is_identical_to(&self, other: &Self) -> bool {
        (self.thread, self.fingerprint, self.summary)
            == (other.thread, other.fingerprint, other.summary)
    }

    /// How badly this call matches one that has ended: the least value is the best match, and
    /// `None` is no match.
    ///
    /// Requests carry no id, so identical calls cannot be told apart, and one that was not denied
    /// is preferred. The id counts too, since a hook that rewrites the input changes the
    /// fingerprint.
    fn distance_from(&self, ended: &Call) -> Option<[bool; 4]> {
        let has_id = self.id.is_some() && self.id == ended.id.as_ref().map(hash);
        let has_fingerprint = self.fingerprint == hash(&ended.fingerprint);
        let is_denied = self.verdict == Some(Verdict::Deny);
        let has_summary = self.summary == hash(head(&ended.summary, COMPARED_CHARS));
        (has_id || has_fingerprint).then_some([!has_fingerprint, !has_summary, is_denied, !has_id])
    }
}
