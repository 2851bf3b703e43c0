//! Applying a [`SessionReport`] to the model. Each event can change three things: the session's
//! tile, its story, and its cards.

use super::calls::Closing;
use super::cards::Card;
use super::session::{NAME_CHARS, Session};
use super::{Key, Model, Sender, WORDS_CHARS};
use crate::history::Kind;
use crate::text::{head, tail, without_colours};
use crate::{Call, Detail, Event, Millis, SessionReport, State, Subagent, limits};

/// The most subagents that are counted in one session.
const MAX_SUBAGENTS: usize = 1000;

impl Model {
    /// Applies a report. Returns the card that it raised, whose end will appear in `settled`.
    pub(crate) fn report(
        &mut self,
        sender: &Sender,
        report: SessionReport,
        now: Millis,
    ) -> Option<Key> {
        let SessionReport { session: id, cwd, title, subagent, event } = report;
        if self.is_late_event(sender, &id, &event) {
            return None;
        }
        let key = self.find_or_create(sender, &id, now).ok()?;
        let session = self.session(key);
        // A `cd` moves the payload's `cwd`, and must not rename the tile.
        let takes_cwd = session.cwd.is_empty() || event == Event::Started;
        session.describe(title.as_deref(), if takes_cwd { cwd.as_deref() } else { None });
        let thread = subagent.as_ref().map(|subagent| subagent.id.clone());
        match &thread {
            None => session.follow(&event, now),
            Some(thread) => session.follow_subagent(thread, &event),
        }
        self.record_event(key, subagent.as_ref(), &event, now);

        let of_thread = |card: &Card| card.session == key && card.thread == thread;
        let mut raised = None;
        match event {
            Event::Asked { mut request, call, hold } => {
                // A card names its session's project. After a `cd`, it must also say where the call
                // will run.
                if let Some(cwd) = cwd
                    && cwd != self.session(key).cwd
                {
                    let place = Detail { name: "cwd".into(), value: cwd };
                    if !request.details.contains(&place) {
                        request.details.push(place);
                    }
                }
                raised = self.raise(key, subagent, request, call, hold, now).ok();
            }
            Event::Waiting(state) if !self.has_cards(key) => self.session(key).phase = state,
            Event::ToolEnded { call, .. } => {
                self.retire_card_of_call(&call.fingerprint, of_thread, now)
            }
            Event::SubagentStopped if thread.is_none() => {}
            Event::BatchEnded
            | Event::Prompted(_)
            | Event::Stopped { .. }
            | Event::Interrupted
            | Event::Failed(_)
            | Event::SubagentStopped => self.retire(of_thread, now),
            // After `/clear` the process goes on with a new session, which keeps the tile.
            Event::Cleared if self.session(key).sender.single_session_process().is_some() => {
                self.retire(|card| card.session == key, now);
                self.remember_ended(sender.clone(), id);
            }
            Event::Cleared | Event::Ended => self.remove(key, "Ended", now),
            _ => {}
        }
        self.redraw(key, now);
        raised
    }

    /// Adds an event to the session's story, if it is worth an entry or ends a call.
    fn record_event(&mut self, key: Key, subagent: Option<&Subagent>, event: &Event, now: Millis) {
        match event {
            Event::Started => self.record(key, Kind::Started, "", now),
            Event::Cleared => {
                self.close_all_calls(key);
                self.record(key, Kind::Ended, "Cleared", now);
            }
            Event::Prompted(prompt) => {
                self.close_calls(key, subagent, Closing::Unknown);
                if !prompt.is_empty() {
                    self.record(key, Kind::Prompt, prompt, now);
                }
            }
            Event::ToolStarted(call) => _ = self.begin_call(key, subagent, call, now),
            Event::ToolEnded { call, error } => {
                self.record_end_of_call(key, subagent, call, error.as_deref(), now);
            }
            Event::BatchEnded => self.close_calls(key, subagent, Closing::Passed),
            Event::Interrupted => self.close_calls(key, subagent, Closing::Interrupted),
            Event::SubagentStopped if subagent.is_some() => {
                self.close_calls(key, subagent, Closing::Unknown);
            }
            Event::Stopped { words, background } => {
                self.close_calls(key, subagent, Closing::Unknown);
                let words = words.as_deref().unwrap_or_default();
                if *background == 0 && subagent.is_none() {
                    self.record_closing(key, words, now);
                } else {
                    self.record(key, Kind::Message, words, now);
                }
            }
            Event::Failed(error) => {
                self.close_calls(key, subagent, Closing::Unknown);
                self.record(key, Kind::Failed, error, now);
            }
            _ => {}
        }
    }

    /// Whether this event is for a session that has ended. Hooks run in parallel, so one can arrive
    /// late. Only a start, a prompt or a request shows that the session has been resumed.
    fn is_late_event(&mut self, sender: &Sender, id: &str, event: &Event) -> bool {
        let is_this =
            |(old, old_id): &(Sender, String)| old_id == id && old.has_same_origin(sender);
        let is_known = |key| self.sessions[&key].id == id;
        match event {
            Event::Started | Event::Prompted(_) | Event::Asked { .. } => {
                self.ended_sessions.retain(|ended| !is_this(ended));
                false
            }
            Event::Ended | Event::Cleared if self.find(sender, id).is_none() => true,
            _ => {
                self.ended_sessions.iter().any(is_this)
                    && !self.find(sender, id).is_some_and(is_known)
            }
        }
    }

    /// Retires the card of a call that has ended. Requests carry no call id, so among identical
    /// calls it picks one that was allowed here, then one that is unanswered, then one that was
    /// denied.
    fn retire_card_of_call(&mut self, call: &str, of_thread: impl Fn(&Card) -> bool, now: Millis) {
        let identical = self.cards.iter().filter(|(_, card)| of_thread(card) && card.call == call);
        let rank = |card: &Card| match &card.view.sent {
            Some(sent) if sent.decision == "deny" => 2,
            None => 1,
            Some(_) => 0,
        };
        let ended = identical.map(|(&id, card)| (rank(card), id)).min();
        if let Some((_, id)) = ended {
            self.retire_one(id, now);
        }
    }
}

impl Session {
    /// Updates the tile's state and words for an event of the main thread.
    fn follow(&mut self, event: &Event, now: Millis) {
        self.last_activity_at = now;
        match event {
            Event::Started => self.enter(State::Idle),
            Event::Cleared => {
                self.enter(State::Idle);
                self.say("");
                self.title = None;
                self.subagents.clear();
            }
            Event::Prompted(prompt) => {
                self.enter(State::Thinking);
                if !prompt.is_empty() {
                    self.say(prompt);
                    self.prompt = Some(head(prompt, WORDS_CHARS));
                }
            }
            Event::ToolStarted(Call { tool, summary, .. }) => {
                self.phase = State::Tool;
                self.tool = Some(head(tool, NAME_CHARS));
                self.running_tools += 1;
                self.say(if summary.is_empty() { tool } else { summary });
            }
            Event::ToolEnded { .. } => self.end_tool(),
            Event::BatchEnded => self.enter(State::Thinking),
            // The end of a message can arrive after Stop, which already carried all of it.
            Event::Said { .. } if matches!(self.phase, State::Done | State::Error) => {}
            Event::Said { message, text } => {
                let message = head(message, limits::ID_BYTES);
                if self.message != message {
                    self.words.clear();
                }
                self.words = tail(&(std::mem::take(&mut self.words) + text), WORDS_CHARS);
                self.message = message;
            }
            Event::Compacting => {
                self.enter(State::Thinking);
                self.say("Compacting the conversation");
            }
            Event::Compacted => {
                self.enter(State::Idle);
                self.say("Compacted the conversation");
            }
            Event::Stopped { words, background } => {
                self.enter(if *background == 0 { State::Done } else { State::Tool });
                if *background == 0 {
                    self.subagents.clear();
                }
                if let Some(words) = words {
                    self.say(words);
                }
            }
            Event::Interrupted if self.phase.is_mid_turn() => self.enter(State::Idle),
            Event::Failed(error) => {
                self.enter(State::Error);
                self.say(&without_colours(error));
            }
            _ => {}
        }
    }

    fn follow_subagent(&mut self, thread: &str, event: &Event) {
        let thread = head(thread, limits::ID_BYTES);
        match event {
            Event::SubagentStopped => _ = self.subagents.remove(&thread),
            Event::SubagentStarted | Event::ToolStarted(_)
                if self.subagents.len() < MAX_SUBAGENTS =>
            {
                self.subagents.insert(thread);
            }
            _ => {}
        }
    }
}
