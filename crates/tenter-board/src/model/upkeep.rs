//! The changes that no hook reports: deadlines that pass, sessions that fall silent, and what
//! Claude Code's registry of sessions shows. The `watch` module calls these on a timer.

use std::path::PathBuf;

use super::cards::{Card, Dialog, NOBODY_LOOKING};
use super::session::Session;
use super::{Key, Model, Owner, Sender};
use crate::dialect::TurnTranscript;
use crate::watch::Process;
use crate::{Event, Hold, Millis, RequestStatus, SessionReport, State};

/// How long the registry must disagree with the hooks to be believed. It follows by about 0.1 s.
const REGISTRY_LAG: Millis = 500;
/// How long a dialog may take to show in the registry.
const DIALOG_DELAY: Millis = 4_000;
/// The silence after which a session whose process cannot be watched is taken to be idle.
const IDLE_AFTER: Millis = 30 * 60 * 1000;
/// The silence after which such a session is removed.
const REMOVED_AFTER: Millis = 12 * 60 * 60 * 1000;

/// What the registry says a client is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activity {
    Idle,
    Busy,
    Waiting(State),
}

/// One reading of a client's entry in the registry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Observation {
    pub(crate) name: Option<String>,
    pub(crate) activity: Option<Activity>,
    /// When the client last changed its status.
    pub(crate) changed_at: Option<Millis>,
    /// When the reading began.
    pub(crate) at: Millis,
}

/// A session whose process can be watched.
#[derive(Clone, Debug)]
pub(crate) struct Watched {
    pub(crate) key: Key,
    pub(crate) process: Process,
    pub(crate) config_dir: Option<PathBuf>,
    pub(crate) has_cards: bool,
    /// The transcript to check for the end of the turn, if one is under way.
    pub(crate) transcript: Option<TurnTranscript>,
}

impl Model {
    pub(crate) fn watched(&self) -> Vec<Watched> {
        let watchable = self.sessions.iter().filter_map(|(&key, session)| {
            let Sender { process, config_dir, .. } = &session.sender;
            let process = (*process)?;
            let has_cards = self.has_cards(key);
            let is_mid_turn = session.view.state.is_mid_turn();
            let transcript = if is_mid_turn { session.sender.transcript.clone() } else { None };
            Some(Watched { key, process, config_dir: config_dir.clone(), has_cards, transcript })
        });
        watchable.collect()
    }

    /// Ends a turn as its transcript says, unless a newer hook has arrived since that was read.
    pub(crate) fn end_turn(
        &mut self,
        key: Key,
        transcript: &TurnTranscript,
        event: Event,
        now: Millis,
    ) {
        let is_current =
            |session: &&Session| session.sender.transcript.as_ref() == Some(transcript);
        let Some(session) = self.sessions.get(&key).filter(is_current) else { return };
        let sender = Sender { transcript: None, ..session.sender.clone() };
        let session = session.id.clone();
        let report = SessionReport { session, cwd: None, title: None, subagent: None, event };
        self.report(&sender, report, now);
    }

    /// Takes the sessions of every owner that `is_gone` off the board.
    pub(crate) fn remove_sessions_of(&mut self, is_gone: impl Fn(&Owner) -> bool, now: Millis) {
        let gone = self.sessions.iter().filter(|(_, session)| is_gone(&session.sender.owner));
        for key in gone.map(|(&key, _)| key).collect::<Vec<_>>() {
            self.remove(key, "Its token was revoked", now);
        }
    }

    /// Ends whatever has run out of time.
    pub(crate) fn tick(&mut self, now: Millis) {
        self.expire_cards(now);
        self.expire_sessions(now);
    }

    fn expire_cards(&mut self, now: Millis) {
        let due = self.cards.iter().filter(|(_, card)| card.deadline.is_some_and(|end| end <= now));
        for (id, view) in due.map(|(&id, card)| (id, card.view.clone())).collect::<Vec<_>>() {
            match (view.status, view.expires_at) {
                (RequestStatus::Open, None) => self.release(id, NOBODY_LOOKING, now),
                (RequestStatus::Open, Some(_)) => {
                    self.release(id, "Nobody answered in time, so this went to the terminal.", now);
                }
                _ => self.retire_one(id, now),
            }
        }
    }

    fn expire_sessions(&mut self, now: Millis) {
        let (mut quiet, mut forgotten) = (Vec::new(), Vec::new());
        for (&key, session) in &self.sessions {
            let Sender { owner, process, runs_one_session, .. } = &session.sender;
            let is_ours = matches!(owner, Owner::Program | Owner::Demo);
            // The board will be told when such a session ends, however long it is silent.
            let is_watched = is_ours || (process.is_some() && *runs_one_session);
            let silence = now.saturating_sub(session.last_report_at.max(session.last_activity_at));
            let is_held = || self.cards.values().any(|card| card.session == key && card.is_open());
            let lifetime = session.ttl.or((!is_watched).then_some(REMOVED_AFTER));
            if lifetime.is_some_and(|most| silence >= most) && !is_held() {
                forgotten.push(key);
            } else if silence >= IDLE_AFTER
                && session.view.state.is_mid_turn()
                && !(is_ours || process.is_some() || session.ttl.is_some() || is_held())
            {
                quiet.push(key);
            }
        }
        for key in forgotten {
            self.remove(key, "Fell silent", now);
        }
        for key in quiet {
            self.session(key).enter(State::Idle);
            self.retire(|card| card.session == key, now);
            self.redraw(key, now);
        }
    }

    /// Corrects a session by its registry entry: no hook reports Yes or Esc in the terminal.
    pub(crate) fn observe(&mut self, key: Key, seen: &Observation, now: Millis) {
        let Some(session) = self.sessions.get_mut(&key) else { return };
        session.describe(seen.name.as_deref(), None);
        if let Some(activity) = seen.activity {
            let since = match session.activity {
                Some((known, since)) if known == activity => since,
                _ => seen.at,
            };
            session.activity = Some((activity, since));
            match activity {
                Activity::Waiting(_) => self.see_dialog(key, seen.at),
                Activity::Idle | Activity::Busy => self.see_no_dialog(key, since, seen, now),
            }
            let has_cards = self.has_cards(key);
            let session = self.session(key);
            if seen.at >= since.max(session.last_activity_at) + REGISTRY_LAG {
                match activity {
                    Activity::Waiting(state) if !has_cards => session.phase = state,
                    Activity::Idle if session.phase.is_mid_turn() => session.enter(State::Idle),
                    Activity::Busy if session.phase.is_waiting() => session.resume(),
                    Activity::Busy if session.phase == State::Idle => session.resume(),
                    _ => {}
                }
            }
        }
        self.redraw(key, now);
    }

    /// The registry shows a dialog. A card that was thought to hide one can then stay open without
    /// a deadline.
    fn see_dialog(&mut self, key: Key, at: Millis) {
        // The registry does not say whose dialog is up. It is a hidden request's only if no other
        // card accounts for it, not even one that has only just ended.
        let has_settled = at >= self.session(key).last_activity_at + REGISTRY_LAG;
        let may_be_its =
            |card: &Card| card.hides_dialog() && (has_settled || card.thread.is_none());
        let accounts_for_it = |card: &Card| !card.is_open() || card.hold == Hold::AlongsideDialog;
        let own = || self.cards.values().filter(|card| card.session == key);
        if !own().any(accounts_for_it) {
            for id in self.cards_where(|card| card.session == key && may_be_its(card)) {
                self.update_card(id, |_| {}).deadline = None;
            }
        }
        for card in
            self.cards.values_mut().filter(|card| card.session == key && !card.hides_dialog())
        {
            card.dialog = Dialog::Up;
        }
    }

    /// The registry shows no dialog. Cards that should have one were answered in the terminal, and
    /// are retired after a short wait.
    fn see_no_dialog(&mut self, key: Key, since: Millis, seen: &Observation, now: Millis) {
        let has_dialog = |card: &Card| {
            card.session == key && card.hold != Hold::BoardOnly && !card.hides_dialog()
        };
        for card in self.cards.values_mut().filter(|card| has_dialog(card)) {
            // A dialog can open and close between two readings.
            if card.dialog == Dialog::Up || seen.changed_at.is_some_and(|at| at > card.since) {
                card.dialog = Dialog::Closed;
            }
        }
        let is_over = |card: &Card| {
            let wait = if card.dialog == Dialog::Closed { REGISTRY_LAG } else { DIALOG_DELAY };
            has_dialog(card) && seen.at >= since.max(card.since) + wait
        };
        self.retire(is_over, now);
    }
}
