//! The reducer, on a clock that the tests turn.

mod properties;
mod requests;
mod sessions;
mod stories;

use super::{Activity, Key, Model, Observation, Owner, Sender};
use crate::watch::Process;
use crate::{
    Answer, Answered, Call, Content, Event, Hold, Millis, Refusal, Request, RequestStatus,
    SessionReport, State, Subagent,
};

const WAITING: Activity = Activity::Waiting(State::Permission);

struct World {
    model: Model,
    sender: Sender,
    id: String,
    now: Millis,
}

fn client(pid: u32) -> Sender {
    Sender {
        process: Some(Process { pid, start: Some(1) }),
        config_dir: Some("/home/.claude".into()),
        runs_one_session: true,
        ..Sender::new(Owner::Hooks, "claude")
    }
}

fn asked(command: &str, hold: Hold) -> Event {
    let request = Request::new("Bash", Content::Command { command: command.into() });
    Event::Asked { request, call: command.into(), hold }
}

fn call(command: &str) -> Call {
    Call { id: None, fingerprint: command.into(), tool: "Bash".into(), summary: command.into() }
}

fn started(command: &str) -> Event {
    Event::ToolStarted(call(command))
}

fn ended(command: &str) -> Event {
    Event::ToolEnded { call: call(command), error: None }
}

fn stopped(background: usize) -> Event {
    Event::Stopped { words: Some("Finished".into()), background }
}

impl World {
    /// One Claude Code client in a turn, on a board that is in use.
    fn new() -> Self {
        let model = Model { hold_limit: Some(90_000), ..Model::new(0) };
        let mut world = Self { model, sender: client(1), id: "s".into(), now: 1_000_000 };
        world.record(Event::Prompted("Go".into()));
        world
    }

    fn tell_as(&mut self, subagent: Option<&str>, event: Event) -> Option<Key> {
        let subagent = subagent.map(|id| Subagent { id: id.into(), kind: "Explore".into() });
        let (session, cwd) = (self.id.clone(), Some("/work/shop".into()));
        let report = SessionReport { session, cwd, title: None, subagent, event };
        self.model.report(&self.sender, report, self.now)
    }

    fn record(&mut self, event: Event) -> Option<Key> {
        self.tell_as(None, event)
    }

    fn ask(&mut self, command: &str, hold: Hold) -> Key {
        self.record(asked(command, hold)).unwrap()
    }

    fn answer(&mut self, card: Key, answer: Answer) -> Result<(), Refusal> {
        let digest = self.model.cards.get(&card).map(|it| it.view.digest.clone());
        let answered = Answered { answer, device: "phone".into() };
        let (id, digest) = (super::key_to_id(card), digest.unwrap_or_default());
        self.model.answer(&id, &digest, answered, self.now, |_, _, _| Ok(()))
    }

    /// Lets time pass, with the registry saying the same throughout.
    fn pass(&mut self, time: Millis, activity: Option<Activity>) {
        for _ in 0..time / 100 {
            self.now += 100;
            self.model.tick(self.now);
            let seen = Observation { name: None, activity, changed_at: None, at: self.now };
            for session in self.model.watched() {
                self.model.observe(session.key, &seen, self.now);
            }
        }
    }

    fn states(&self) -> Vec<State> {
        self.model.update(None, self.now).sessions.iter().map(|it| it.state).collect()
    }

    fn words(&self) -> String {
        self.model.update(None, self.now).sessions[0].words.clone()
    }

    fn status(&self, card: Key) -> Option<RequestStatus> {
        self.model.cards.get(&card).map(|it| it.view.status)
    }
}
