//! The board's state, as a pure reducer: it reads no clock, file or socket.
//!
//! Each change is a method that is given the time. What must then happen outside collects in
//! [`Model::settled`], for askers that are to stop waiting, and in [`Model::records`].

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

const DEPARTED: usize = 200;
/// Characters in a tile's words.
const WORDS: usize = 400;

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    sessions: BTreeMap<Key, Session>,
    cards: BTreeMap<Key, Card>,
    /// Sessions that have ended, whose stragglers must not bring them back.
    departed: VecDeque<(Sender, String)>,
    last_key: Key,
    /// The id of the latest entry in the history.
    pub(crate) last_entry: u64,
    versions: Versions,
    pub(crate) revision: u64,
    /// How long a request that hides its agent's dialog may be held. None if nobody is looking.
    pub(crate) patience: Option<Millis>,
    /// The cards whose askers are to stop waiting, each once.
    pub(crate) settled: Vec<(Key, Option<Answered>)>,
    /// What the history is yet to be given.
    pub(crate) records: Vec<Record>,
}

pub(crate) fn spell(key: Key) -> String {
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
        // The sort is stable, so tiles that do not wait keep their places.
        sessions.sort_by_key(|it| if it.view.state.is_waiting() { it.view.since } else { !0 });
        let changed_sessions = sessions.iter().filter(|it| is_new(it.revision));
        let changed_cards = self.shown().filter(|it| is_new(it.revision));
        Update {
            full: since.is_none(),
            now,
            order: sessions.iter().map(|it| it.view.key.clone()).collect(),
            open: self.shown().map(|it| it.view.id.clone()).collect(),
            sessions: changed_sessions.map(|it| Arc::clone(&it.view)).collect(),
            requests: changed_cards.map(|it| Arc::clone(&it.view)).collect(),
            versions: self.versions,
            revision: self.revision,
        }
    }

    /// The audit log has a new decision, so pages are to read it again.
    pub(crate) fn revise_decisions(&mut self) {
        self.versions.decisions = self.revise();
    }

    pub(crate) fn count_pairing(&mut self) {
        self.versions.pairings += 1;
        self.revise();
    }

    fn shown(&self) -> impl Iterator<Item = &Card> {
        self.cards.values().filter(|card| card.is_shown())
    }

    fn revise(&mut self) -> u64 {
        self.revision += 1;
        self.revision
    }

    fn next_key(&mut self) -> Key {
        self.last_key += 1;
        self.last_key
    }

    /// Brings a tile into line with its session and cards.
    fn redraw(&mut self, key: Key, now: Millis) {
        let mut shown = self.cards.values().filter(|it| it.is_shown());
        let waiting = shown.find(|it| it.session == key && it.view.sent.is_none());
        let Some(session) = self.sessions.get_mut(&key) else { return };
        let view = session.draw(waiting.map(|card| &card.view.request), now);
        if view != *session.view {
            self.revision += 1;
            (session.view, session.revision) = (Arc::new(view), self.revision);
        }
    }

    /// Takes a session off the board, with its cards.
    pub(crate) fn remove(&mut self, key: Key, why: &str, now: Millis) {
        self.retire(|card| card.session == key, now);
        if !self.sessions.contains_key(&key) {
            return;
        }
        self.close_all_calls(key);
        self.tell(key, Kind::Ended, why, now);
        if let Some(session) = self.sessions.remove(&key) {
            self.remember_departed(session.sender, session.id);
        }
    }

    /// Removes a session whose process has gone without a word.
    pub(crate) fn lose(&mut self, key: Key, now: Millis) {
        let Some(session) = self.sessions.get(&key) else { return };
        let was_at_work = session.view.state.is_mid_turn();
        if self.take_back_refusals(key, now) || was_at_work {
            self.tell(key, Kind::Failed, "Its process ended in the middle of a turn.", now);
        }
        self.remove(key, "Its process ended", now);
    }

    fn remember_departed(&mut self, sender: Sender, id: String) {
        self.departed.truncate(DEPARTED);
        self.departed.push_front((sender, id));
    }
}
