//! A request's life: raised, then answered, sent to the terminal, or retired.

use std::sync::Arc;

use super::session::NAME;
use super::{Key, Model, WORDS, spell};
use crate::history::{Fate, Kind};
use crate::text::head;
use crate::{
    Answer, Answered, Content, Hold, Millis, Refusal, Request, RequestStatus, RequestView, Sent,
    SessionView, State, Subagent, limits, markdown, secret,
};

/// How long the registry gets to show that a dialog is up, before a request that nobody is looking
/// at is let go.
const GRACE: Millis = 700;
/// How long "sent" is shown if no event confirms it, as when the tool takes long.
const CONFIRMATION: Millis = 4_000;

#[derive(Clone, Debug)]
pub(super) struct Card {
    pub(super) session: Key,
    /// The subagent's id.
    pub(super) thread: Option<String>,
    pub(super) call: String,
    /// Its call's entry in the history.
    pub(super) entry: u64,
    pub(super) hold: Hold,
    pub(super) dialog: Dialog,
    /// When it came to its status.
    pub(super) since: Millis,
    /// When it leaves it.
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

    /// A script's request is about to be let go unless a dialog turns up, so it alerts nobody.
    pub(super) fn is_shown(&self) -> bool {
        self.hold != Hold::Unattended || !self.hides_dialog()
    }
}

impl Model {
    pub(super) fn has_cards(&self, session: Key) -> bool {
        self.cards.values().any(|card| card.session == session)
    }

    /// Raises a request whose asker has nowhere else to go.
    pub(crate) fn ask(&mut self, key: Key, request: Request, now: Millis) -> Result<Key, Refusal> {
        if self.session(key).sender.host.is_some() {
            return Err(Refusal::Remote);
        }
        if let Err(why) = request.ensure_showable() {
            let text = format!("{} could not be asked about. {why}", head(&request.tool, NAME));
            self.tell(key, Kind::Warning, &text, now);
            return Err(why);
        }
        let card = self.raise(key, None, request, String::new(), Hold::Patient, now)?;
        self.redraw(key, now);
        Ok(card)
    }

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
        let patience = self.patience;
        let session = self.session(key);
        if session.phase.is_waiting() && hold != Hold::Patient {
            session.resume();
        }
        let expires_at = patience.filter(|_| hold == Hold::Blocking).map(|most| now + most);
        let is_brief = expires_at.is_none() && matches!(hold, Hold::Blocking | Hold::Unattended);
        let unheld = if let Err(why) = request.ensure_showable() {
            let text = head(&request.summary(), WORDS);
            request = Request::new(head(&request.tool, NAME), Content::Text { text });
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
            id: spell(id),
            session: spell(key),
            digest: secret::hash([&id.to_be_bytes()[..], &request.bytes()].concat()),
            at: now,
            status: RequestStatus::Open,
            subagent: subagent.as_ref().map(|it| head(&it.kind, NAME)),
            prompt: self.session(key).prompt.clone(),
            markdown,
            request,
            releasable: hold == Hold::Blocking,
            expires_at,
            sent: None,
        };
        let card = Card {
            session: key,
            thread: subagent.map(|it| it.id),
            call,
            entry,
            hold,
            dialog: Dialog::Unseen,
            since: now,
            deadline: expires_at.or(is_brief.then_some(now + GRACE)),
            view: Arc::new(view),
            revision: self.revise(),
        };
        self.cards.insert(id, card);
        if let Some(note) = unheld {
            self.let_go(id, &note, now);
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

    /// Sends an answer, if it fits the request and `record` takes it. Nothing else settles a card
    /// with an answer.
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
        let card = self.revise_card(id, |view| {
            (view.status, view.sent) = (RequestStatus::Sent, Some(sent));
        });
        // A patient asker has no rival, so there is nothing to confirm.
        let shown = if card.hold == Hold::Patient { GRACE } else { CONFIRMATION };
        (card.since, card.deadline) = (now, Some(now + shown));
        let (key, entry, view) = (card.session, card.entry, Arc::clone(&card.view));
        let is_main_thread = card.thread.is_none();
        let session = self.session(key);
        let is_denial = matches!(answered.answer, Answer::Deny { .. });
        if is_denial && is_main_thread && session.running_tools > 0 {
            session.end_tool();
            session.say(&format!("Denied: {}", head(&view.gist(), WORDS)));
        }
        self.tell_answer(key, entry, &view, &answered);
        self.revise_decisions();
        self.settled.push((id, Some(answered)));
        self.redraw(key, now);
        Ok(())
    }

    /// Ends the hold with no answer, which brings up the agent's own dialog.
    pub(crate) fn let_go(&mut self, id: Key, note: &str, now: Millis) {
        let Some(card) = self.cards.get(&id).filter(|card| card.is_open()) else { return };
        let (key, entry) = (card.session, card.entry);
        // With nobody to show a dialog to, the agent denies the call itself.
        if matches!(card.hold, Hold::Unattended | Hold::Patient) {
            let why = if note == NOBODY_LOOKING { "The session had nobody to ask." } else { note };
            self.tell_unasked(key, entry, why);
            return self.retire_one(id, now);
        }
        self.settle(entry, Fate { note: Some(note.to_owned()), ..Fate::default() });
        self.settled.push((id, None));
        let card = self.revise_card(id, |view| {
            (view.status, view.request.note) = (RequestStatus::Watch, Some(note.to_owned()));
        });
        (card.since, card.deadline, card.dialog) = (now, None, Dialog::Unseen);
    }

    /// The asker stopped waiting.
    pub(crate) fn hang_up(&mut self, id: Key, now: Millis) {
        let Some(card) = self.cards.get(&id).filter(|card| card.is_open()) else { return };
        // No or Esc in the terminal ends the hook and the turn, and no event says so.
        if card.hold == Hold::Racing && card.thread.is_none() {
            let (key, entry) = (card.session, card.entry);
            self.session(key).enter(State::Idle);
            self.tell_refused(key, entry);
        }
        self.retire_one(id, now);
    }

    pub(super) fn retire(&mut self, is_over: impl Fn(&Card) -> bool, now: Millis) {
        let over: Vec<_> = self.cards.iter().filter(|it| is_over(it.1)).map(|it| *it.0).collect();
        over.into_iter().for_each(|id| self.retire_one(id, now));
    }

    pub(super) fn retire_one(&mut self, id: Key, now: Millis) {
        let Some(card) = self.cards.remove(&id) else { return };
        if card.is_open() {
            self.settled.push((id, None));
        }
        self.tell_withdrawn(card.session, card.entry);
        if card.hold == Hold::Patient {
            self.forget_bare_request(card.session, card.entry);
        }
        self.revise();
        self.session(card.session).stirred_at = now;
        self.redraw(card.session, now);
    }

    /// Changes a card that no longer keeps a dialog hidden.
    pub(super) fn revise_card(
        &mut self,
        id: Key,
        change: impl FnOnce(&mut RequestView),
    ) -> &mut Card {
        let revision = self.revise();
        let card = self.cards.get_mut(&id).expect("the caller has just found it");
        let view = Arc::make_mut(&mut card.view);
        (view.releasable, view.expires_at, card.revision) = (false, None, revision);
        change(view);
        card
    }
}

pub(super) const NOBODY_LOOKING: &str = "The board was not open, so this went to the terminal.";
