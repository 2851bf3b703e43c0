//! What each event does to a session.

use super::calls::Closing;
use super::cards::Card;
use super::session::{NAME, Session};
use super::{Key, Model, Sender, WORDS};
use crate::history::Kind;
use crate::text::{head, tail, without_colours};
use crate::{Call, Detail, Happening, Millis, Report, State, Subagent, limits};

const SUBAGENTS: usize = 1000;

impl Model {
    /// Takes in an event. Gives the card that it raised, whose end will be in `settled`.
    pub(crate) fn report(&mut self, sender: &Sender, report: Report, now: Millis) -> Option<Key> {
        let Report { session: id, cwd, title, subagent, happening } = report;
        if self.is_straggler(sender, &id, &happening) {
            return None;
        }
        let key = self.hear(sender, &id, now).ok()?;
        let session = self.session(key);
        // A `cd` moves the payload's `cwd`, and must not rename the tile.
        let is_home = session.cwd.is_empty() || happening == Happening::Started;
        session.describe(title.as_deref(), cwd.as_deref().filter(|_| is_home));
        let thread = subagent.as_ref().map(|it| it.id.clone());
        match &thread {
            None => session.follow(&happening, now),
            Some(thread) => session.follow_subagent(thread, &happening),
        }
        self.narrate(key, subagent.as_ref(), &happening, now);

        let of_thread = |card: &Card| card.session == key && card.thread == thread;
        let mut raised = None;
        match happening {
            Happening::Asked { mut request, call, hold } => {
                // A card bears its session's project, which is not where a call runs after a `cd`.
                let away = cwd.filter(|cwd| *cwd != self.session(key).cwd);
                let place = away.map(|value| Detail { name: "cwd".into(), value });
                request.details.extend(place.filter(|it| !request.details.contains(it)));
                raised = self.raise(key, subagent, request, call, hold, now).ok();
            }
            Happening::Waiting(state) if !self.has_cards(key) => self.session(key).phase = state,
            Happening::ToolEnded { call, .. } => {
                self.retire_asker(&call.fingerprint, of_thread, now)
            }
            Happening::SubagentStopped if thread.is_none() => {}
            Happening::BatchEnded
            | Happening::Prompted(_)
            | Happening::Stopped { .. }
            | Happening::Interrupted
            | Happening::Failed(_)
            | Happening::SubagentStopped => self.retire(of_thread, now),
            Happening::Cleared if self.session(key).sender.sole_process().is_some() => {
                self.retire(|card| card.session == key, now);
                self.remember_departed(sender.clone(), id);
            }
            Happening::Cleared | Happening::Ended => self.remove(key, "Ended", now),
            _ => {}
        }
        self.redraw(key, now);
        raised
    }

    /// Adds an event to the session's story, if it is worth an entry or ends a call.
    fn narrate(
        &mut self,
        key: Key,
        subagent: Option<&Subagent>,
        happening: &Happening,
        now: Millis,
    ) {
        match happening {
            Happening::Started => self.tell(key, Kind::Started, "", now),
            Happening::Cleared => {
                self.close_all_calls(key);
                self.tell(key, Kind::Ended, "Cleared", now);
            }
            Happening::Prompted(prompt) => {
                self.close_calls(key, subagent, Closing::Unknown);
                if !prompt.is_empty() {
                    self.tell(key, Kind::Prompt, prompt, now);
                }
            }
            Happening::ToolStarted(call) => _ = self.begin_call(key, subagent, call, now),
            Happening::ToolEnded { call, error } => {
                self.tell_end_of_call(key, subagent, call, error.as_deref(), now);
            }
            Happening::BatchEnded => self.close_calls(key, subagent, Closing::Passed),
            Happening::Interrupted => self.close_calls(key, subagent, Closing::Interrupted),
            Happening::SubagentStopped if subagent.is_some() => {
                self.close_calls(key, subagent, Closing::Unknown);
            }
            Happening::Stopped { words, background } => {
                self.close_calls(key, subagent, Closing::Unknown);
                let words = words.as_deref().unwrap_or_default();
                if *background == 0 && subagent.is_none() {
                    self.tell_closing(key, words, now);
                } else {
                    self.tell(key, Kind::Message, words, now);
                }
            }
            Happening::Failed(error) => {
                self.close_calls(key, subagent, Closing::Unknown);
                self.tell(key, Kind::Failed, error, now);
            }
            _ => {}
        }
    }

    /// Hooks run side by side, so one can arrive after its session's end. Only a start, a prompt or
    /// a request shows that the session is back.
    fn is_straggler(&mut self, sender: &Sender, id: &str, happening: &Happening) -> bool {
        let is_it = |(old, old_id): &(Sender, String)| old_id == id && old.is_kin(sender);
        let is_known = |key| self.sessions[&key].id == id;
        match happening {
            Happening::Started | Happening::Prompted(_) | Happening::Asked { .. } => {
                self.departed.retain(|it| !is_it(it));
                false
            }
            Happening::Ended | Happening::Cleared if self.find(sender, id).is_none() => true,
            _ => self.departed.iter().any(is_it) && !self.find(sender, id).is_some_and(is_known),
        }
    }

    /// Requests carry no call id, so identical calls cannot be told apart: the one that ran is taken
    /// to be one that was allowed here, if there is such.
    fn retire_asker(&mut self, call: &str, of_thread: impl Fn(&Card) -> bool, now: Millis) {
        let twins = self.cards.iter().filter(|(_, it)| of_thread(it) && it.call == call);
        let rank = |card: &Card| match &card.view.sent {
            Some(sent) if sent.decision == "deny" => 2,
            None => 1,
            Some(_) => 0,
        };
        let ended = twins.map(|(&id, card)| (rank(card), id)).min();
        if let Some((_, id)) = ended {
            self.retire_one(id, now);
        }
    }
}

impl Session {
    fn follow(&mut self, happening: &Happening, now: Millis) {
        self.stirred_at = now;
        match happening {
            Happening::Started => self.enter(State::Idle),
            Happening::Cleared => {
                self.enter(State::Idle);
                self.say("");
                self.title = None;
                self.subagents.clear();
            }
            Happening::Prompted(prompt) => {
                self.enter(State::Thinking);
                if !prompt.is_empty() {
                    self.say(prompt);
                    self.prompt = Some(head(prompt, WORDS));
                }
            }
            Happening::ToolStarted(Call { tool, summary, .. }) => {
                (self.phase, self.tool) = (State::Tool, Some(head(tool, NAME)));
                self.running_tools += 1;
                self.say(if summary.is_empty() { tool } else { summary });
            }
            Happening::ToolEnded { .. } => self.end_tool(),
            Happening::BatchEnded => self.enter(State::Thinking),
            // The last of a message can arrive after Stop, which had all of it.
            Happening::Said { .. } if matches!(self.phase, State::Done | State::Error) => {}
            Happening::Said { message, text } => {
                let message = head(message, limits::ID_BYTES);
                if self.message != message {
                    self.words.clear();
                }
                self.words = tail(&(std::mem::take(&mut self.words) + text), WORDS);
                self.message = message;
            }
            Happening::Compacting => {
                self.enter(State::Thinking);
                self.say("Compacting the conversation");
            }
            Happening::Compacted => {
                self.enter(State::Idle);
                self.say("Compacted the conversation");
            }
            Happening::Stopped { words, background } => {
                self.enter(if *background == 0 { State::Done } else { State::Tool });
                if *background == 0 {
                    self.subagents.clear();
                }
                if let Some(words) = words {
                    self.say(words);
                }
            }
            Happening::Interrupted if self.phase.is_mid_turn() => self.enter(State::Idle),
            Happening::Failed(error) => {
                self.enter(State::Error);
                self.say(&without_colours(error));
            }
            _ => {}
        }
    }

    fn follow_subagent(&mut self, thread: &str, happening: &Happening) {
        let thread = head(thread, limits::ID_BYTES);
        match happening {
            Happening::SubagentStopped => _ = self.subagents.remove(&thread),
            Happening::SubagentStarted | Happening::ToolStarted(_)
                if self.subagents.len() < SUBAGENTS =>
            {
                self.subagents.insert(thread);
            }
            _ => {}
        }
    }
}
