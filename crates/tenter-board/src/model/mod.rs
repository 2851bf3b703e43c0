//! The board's state: its sessions, and their requests.
//!
//! The model is pure, so that tests can drive it through any order of events. It reads no clock,
//! file or socket, and each change is a method that is given the time. Effects collect in
//! [`Model::settled`] and [`Model::records`], and [`crate::Board`] carries them out.
//!
//! Each submodule adds one group of methods: `session` finds and describes sessions, `reports`
//! applies events, `cards` handles requests, `calls` and `story` write the history, and `upkeep`
//! handles time and Claude Code's registry.

mod calls;
mod cards;
mod reports;
mod session;
mod story;
#[cfg(test)]
mod tests;
mod upkeep;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use self::cards::Card;
use self::session::Session;
pub(crate) use self::session::{Owner, Sender};
pub(crate) use self::story::story_key;
pub(crate) use self::upkeep::{Activity, Observation, Watched};
use crate::history::{Kind, Record};
use crate::{Answered, Millis, Update, Versions};

/// Names a session or a card.
pub(crate) type Key = u64;

/// How many ended sessions are remembered.
const MAX_ENDED_SESSIONS: usize = 200;
/// Characters in a tile's words.
const WORDS_CHARS: usize = 400;

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    sessions: BTreeMap<Key, Session>,
    cards: BTreeMap<Key, Card>,
    /// Sessions that have ended. An event that arrives late must not bring one back.
    ended_sessions: VecDeque<(Sender, String)>,
    last_key: Key,
    /// The id of the latest entry in the history.
    pub(crate) last_entry: u64,
    versions: Versions,
    /// Counts the changes. Each session and card keeps the revision at which it last changed.
    pub(crate) revision: u64,
    /// How long a request that hides its agent's dialog may be held. None if nobody is looking.
    pub(crate) hold_limit: Option<Millis>,
    /// The cards whose askers are to stop waiting, with the answer if there is one. Each is listed
    /// once.
    pub(crate) settled: Vec<(Key, Option<Answered>)>,
    /// Records that have yet to be passed to the history.
    pub(crate) records: Vec<Record>,
}

/// A key as devices see it.
pub(crate) fn key_to_id(key: Key) -> String {
    format!("{key:x}")
}

impl Model {
    /// Keys count up from `first_key`, which is to differ from run to run.
    pub(crate) fn new(first_key: Key) -> Self {
        Self { last_key: first_key, ..Self::default() }
    }

    /// What has changed since a revision, or everything.
    pub(crate) fn update(&self, since: Option<u64>, now: Millis) -> Update {
        let is_new = |revision| since.is_none_or(|since| revision > since);
        let mut sessions: Vec<_> = self.sessions.values().collect();
        // Waiting sessions come first, longest wait first. The sort is stable, so the other tiles
        // keep their places.
        sessions.sort_by_key(|session| {
            if session.view.state.is_waiting() { session.view.since } else { Millis::MAX }
        });
        let changed_sessions = sessions.iter().filter(|session| is_new(session.revision));
        let changed_cards = self.shown().filter(|card| is_new(card.revision));
        Update {
            full: since.is_none(),
            now,
            order: sessions.iter().map(|session| session.view.key.clone()).collect(),
            open: self.shown().map(|card| card.view.id.clone()).collect(),
            sessions: changed_sessions.map(|session| Arc::clone(&session.view)).collect(),
            requests: changed_cards.map(|card| Arc::clone(&card.view)).collect(),
            versions: self.versions,
            revision: self.revision,
        }
    }

    /// The audit log has a new decision, so pages are to read it again.
    pub(crate) fn note_decisions_changed(&mut self) {
        self.versions.decisions = self.next_revision();
    }

    pub(crate) fn count_pairing(&mut self) {
        self.versions.pairings += 1;
        self.next_revision();
    }

    fn shown(&self) -> impl Iterator<Item = &Card> {
        self.cards.values().filter(|card| card.is_shown())
    }

    fn next_revision(&mut self) -> u64 {
        self.revision += 1;
        self.revision
    }

    fn next_key(&mut self) -> Key {
        self.last_key += 1;
        self.last_key
    }

    /// Rebuilds a session's tile, and counts a change if it differs from the last one.
    fn redraw(&mut self, key: Key, now: Millis) {
        let mut shown = self.cards.values().filter(|card| card.is_shown());
        let waiting = shown.find(|card| card.session == key && card.view.sent.is_none());
        let Some(session) = self.sessions.get_mut(&key) else { return };
        let view = session.draw(waiting.map(|card| &card.view.request), now);
        if view != *session.view {
            self.revision += 1;
            session.view = Arc::new(view);
            session.revision = self.revision;
        }
    }

    /// Takes a session off the board, with its cards.
    pub(crate) fn remove(&mut self, key: Key, why: &str, now: Millis) {
        self.retire(|card| card.session == key, now);
        if !self.sessions.contains_key(&key) {
            return;
        }
        self.close_all_calls(key);
        self.record(key, Kind::Ended, why, now);
        if let Some(session) = self.sessions.remove(&key) {
            self.remember_ended(session.sender, session.id);
        }
    }

    /// Removes a session whose process has died without reporting its end.
    pub(crate) fn remove_dead(&mut self, key: Key, now: Millis) {
        let Some(session) = self.sessions.get(&key) else { return };
        let was_at_work = session.view.state.is_mid_turn();
        if self.correct_refusals(key, now) || was_at_work {
            self.record(key, Kind::Failed, "Its process ended in the middle of a turn.", now);
        }
        self.remove(key, "Its process ended", now);
    }

    fn remember_ended(&mut self, sender: Sender, id: String) {
        self.ended_sessions.truncate(MAX_ENDED_SESSIONS);
        self.ended_sessions.push_front((sender, id));
    }
}
