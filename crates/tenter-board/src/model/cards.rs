//! The life of a card, which is a request on the board.
//!
//! A card is raised open. It is then answered, or released to the terminal, and stays on show until
//! it is retired, when the agent is seen to have moved on. [`Hold`] says how long it may stay open.

use std::sync::Arc;

use super::session::NAME_CHARS;
use super::{Key, Model, WORDS_CHARS, key_to_id};
use crate::history::{CallStatus, Kind};
use crate::text::head;
use crate::{
    Answer, Answered, Content, Hold, Millis, Refusal, Request, RequestStatus, RequestView, Sent,
    SessionView, State, Subagent, limits, markdown, secret,
};

/// How long a request that nobody is looking at is held, in case Claude Code's registry shows that
/// a dialog is open for it anyway.
const GRACE: Millis = 700;
/// How long "sent" is shown if no event confirms it, as when the tool takes long.
const CONFIRMATION: Millis = 4_000;

/// A request, and what the model knows of it beyond what is shown.
#[derive(Clone, Debug)]
pub(super) struct Card {
    pub(super) session: Key,
    /// The subagent's id.
    pub(super) thread: Option<String>,
    /// The fingerprint of its call.
    pub(super) call: String,
    /// Its call's entry in the history.
    pub(super) entry: u64,
    pub(super) hold: Hold,
    pub(super) dialog: Dialog,
    /// When its status last changed.
    pub(super) since: Millis,
    /// When it is to be released or retired, if nothing else happens.
    pub(super) deadline: Option<Millis>,
    pub(super) view: Arc<RequestView>,
    pub(super) revision: u64,
}

/// What the registry has shown of a card's dialog in the terminal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialog {
    Unseen,
    Up,
    Closed,
}

impl Card {
    pub(super) fn is_open(&self) -> bool {
        self.view.status == RequestStatus::Open
    }

    /// Whether it is held, with no sign of a dialog in the terminal.
    pub(super) fn hides_dialog(&self) -> bool {
        self.is_open() && self.deadline.is_some()
    }

    /// An unattended session's request is released at once unless a dialog appears. It is hidden
    /// until then, so that it alerts nobody.
    pub(super) fn is_shown(&self) -> bool {
        self.hold != Hold::Unattended || !self.hides_dialog()
    }
}

impl Model {
    pub(super) fn has_cards(&self, session: Key) -> bool {
        self.cards.values().any(|card| card.session == session)
    }

    /// Raises a request that only the board can answer, such as a script's or a task's.
    pub(crate) fn ask(&mut self, key: Key, request: Request, now: Millis) -> Result<Key, Refusal> {
        if self.session(key).sender.host.is_some() {
            return Err(Refusal::Remote);
        }
        if let Err(why) = request.ensure_showable() {
            let text =
                format!("{} could not be asked about. {why}", head(&request.tool, NAME_CHARS));
            self.record(key, Kind::Warning, &text, now);
            return Err(why);
        }
        let card = self.raise(key, None, request, String::new(), Hold::BoardOnly, now)?;
        self.redraw(key, now);
        Ok(card)
    }

    /// Creates a card. One that the board cannot hold is released at once, with a note that says
    /// why.
    pub(super) fn raise(
        &mut self,
        key: Key,
        subagent: Option<Subagent>,
        mut request: Request,
        call: String,
        hold: Hold,
        now: Millis,
    ) -> Result<Key, Refusal> {
        if self.cards.len() >= limits::REQUESTS {
            return Err(Refusal::Full("requests"));
        }
        let hold_limit = self.hold_limit;
        let session = self.session(key);
        if session.phase.is_waiting() && hold != Hold::BoardOnly {
            session.resume();
        }
        let expires_at = match hold {
            Hold::HidesDialog => hold_limit.map(|limit| now + limit),
            _ => None,
        };
        // Such a request stalls its agent with nobody to answer, so it is held only for `GRACE`.
        let is_brief = expires_at.is_none() && matches!(hold, Hold::HidesDialog | Hold::Unattended);
        let unheld = if let Err(why) = request.ensure_showable() {
            let text = head(&request.summary(), WORDS_CHARS);
            request = Request::new(head(&request.tool, NAME_CHARS), Content::Text { text });
            Some(format!("{why} Answer it in the terminal."))
        } else if session.sender.host.is_some() {
            Some("This session is on another host. Answer it there.".to_owned())
        } else if hold == Hold::Never {
            Some("This agent takes its answer only in the terminal.".to_owned())
        } else if is_brief && session.sender.config_dir.is_none() {
            Some(NOBODY_LOOKING.to_owned())
        } else {
            None
        };

        let id = self.next_key();
        let entry = self.ask_about_call(key, subagent.as_ref(), &request, &call, now);
        let markdown = match &request.content {
            Content::Plan { plan } => markdown::parse(plan),
            _ => Vec::new(),
        };
        let view = RequestView {
            id: key_to_id(id),
            session: key_to_id(key),
            digest: secret::hash([&id.to_be_bytes()[..], &request.bytes()].concat()),
            at: now,
            status: RequestStatus::Open,
            subagent: subagent.as_ref().map(|subagent| head(&subagent.kind, NAME_CHARS)),
            prompt: self.session(key).prompt.clone(),
            markdown,
            request,
            releasable: hold == Hold::HidesDialog,
            expires_at,
            sent: None,
        };
        let card = Card {
            session: key,
            thread: subagent.map(|subagent| subagent.id),
            call,
            entry,
            hold,
            dialog: Dialog::Unseen,
            since: now,
            deadline: expires_at.or(is_brief.then_some(now + GRACE)),
            view: Arc::new(view),
            revision: self.next_revision(),
        };
        self.cards.insert(id, card);
        if let Some(note) = unheld {
            self.release(id, &note, now);
        }
        Ok(id)
    }

    /// The request with this id, if it can still be acted on, and its session.
    pub(crate) fn open(&self, id: &str) -> Result<(Key, &RequestView, &SessionView), Refusal> {
        let (&key, card) =
            self.cards.iter().find(|(_, card)| card.view.id == id).ok_or(Refusal::Gone)?;
        match &card.view.sent {
            Some(sent) => Err(Refusal::Answered(sent.device.clone())),
            None if !card.is_open() => Err(Refusal::Unanswerable),
            None if card.dialog == Dialog::Closed => Err(Refusal::Gone),
            None => Ok((key, &card.view, &self.sessions[&card.session].view)),
        }
    }

    /// Sends an answer, if it fits the request and `record` has written it to the audit log. This
    /// is the only place where a card ends with an answer.
    pub(crate) fn answer(
        &mut self,
        id: &str,
        digest: &str,
        answered: Answered,
        now: Millis,
        record: impl FnOnce(&RequestView, &SessionView, &Answer) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (id, view, session) = self.open(id)?;
        if view.digest != digest {
            return Err(Refusal::Changed);
        }
        view.accepts(&answered.answer)?;
        record(view, session, &answered.answer)?;

        let sent = Sent { decision: answered.answer.word(), device: answered.device.clone() };
        let card = self.update_card(id, |view| {
            view.status = RequestStatus::Sent;
            view.sent = Some(sent);
        });
        // If only the board can answer, no terminal can have answered first, so there is nothing to
        // confirm.
        let shown = if card.hold == Hold::BoardOnly { GRACE } else { CONFIRMATION };
        card.since = now;
        card.deadline = Some(now + shown);
        let (key, entry, view) = (card.session, card.entry, Arc::clone(&card.view));
        let is_main_thread = card.thread.is_none();
        let session = self.session(key);
        let is_denial = matches!(answered.answer, Answer::Deny { .. });
        if is_denial && is_main_thread && session.running_tools > 0 {
            session.end_tool();
            session.say(&format!("Denied: {}", head(&view.gist(), WORDS_CHARS)));
        }
        self.record_answer(key, entry, &view, &answered);
        self.note_decisions_changed();
        self.settled.push((id, Some(answered)));
        self.redraw(key, now);
        Ok(())
    }

    /// Ends the hold with no answer, which brings up the agent's own dialog.
    pub(crate) fn release(&mut self, id: Key, note: &str, now: Millis) {
        let Some(card) = self.cards.get(&id).filter(|card| card.is_open()) else { return };
        let (key, entry) = (card.session, card.entry);
        // With nobody to show a dialog to, the agent denies the call itself.
        if matches!(card.hold, Hold::Unattended | Hold::BoardOnly) {
            let why = if note == NOBODY_LOOKING { "The session had nobody to ask." } else { note };
            self.record_unasked(key, entry, why);
            return self.retire_one(id, now);
        }
        self.update_call(
            entry,
            CallStatus { note: Some(note.to_owned()), ..CallStatus::default() },
        );
        self.settled.push((id, None));
        let card = self.update_card(id, |view| {
            view.status = RequestStatus::Watch;
            view.request.note = Some(note.to_owned());
        });
        card.since = now;
        card.deadline = None;
        card.dialog = Dialog::Unseen;
    }

    /// Retires a card whose asker has stopped waiting.
    pub(crate) fn withdraw(&mut self, id: Key, now: Millis) {
        let Some(card) = self.cards.get(&id).filter(|card| card.is_open()) else { return };
        // No or Esc in the terminal ends the hook and the turn, and no event says so.
        if card.hold == Hold::AlongsideDialog && card.thread.is_none() {
            let (key, entry) = (card.session, card.entry);
            self.session(key).enter(State::Idle);
            self.record_refusal(key, entry);
        }
        self.retire_one(id, now);
    }

    /// Removes every card for which `is_over` holds.
    pub(super) fn retire(&mut self, is_over: impl Fn(&Card) -> bool, now: Millis) {
        for id in self.cards_where(is_over) {
            self.retire_one(id, now);
        }
    }

    pub(super) fn cards_where(&self, is_wanted: impl Fn(&Card) -> bool) -> Vec<Key> {
        self.cards.iter().filter(|(_, card)| is_wanted(card)).map(|(&id, _)| id).collect()
    }

    pub(super) fn retire_one(&mut self, id: Key, now: Millis) {
        let Some(card) = self.cards.remove(&id) else { return };
        if card.is_open() {
            self.settled.push((id, None));
        }
        self.record_withdrawn(card.session, card.entry);
        if card.hold == Hold::BoardOnly {
            self.close_script_request(card.session, card.entry);
        }
        self.next_revision();
        self.session(card.session).last_activity_at = now;
        self.redraw(card.session, now);
    }

    /// Changes the view of a card that no longer hides a dialog, and so can no longer be released.
    pub(super) fn update_card(
        &mut self,
        id: Key,
        change: impl FnOnce(&mut RequestView),
    ) -> &mut Card {
        let revision = self.next_revision();
        let card = self.cards.get_mut(&id).expect("the caller has just found it");
        let view = Arc::make_mut(&mut card.view);
        view.releasable = false;
        view.expires_at = None;
        card.revision = revision;
        change(view);
        card
    }
}

pub(super) const NOBODY_LOOKING: &str = "The board was not open, so this went to the terminal.";
