//! Writing each session's story, as records for the history.

use std::sync::Arc;

use super::session::NAME_CHARS;
use super::{Key, Model, Owner, Sender, WORDS_CHARS};
use crate::history::{CallStatus, Entry, Kind, Record, SessionInfo};
use crate::text::{closing_question, head, without_colours};
use crate::{Millis, limits, markdown, secret};

/// The key of a session's story. It is the same after a restart, and differs between owners.
pub(crate) fn story_key(sender: &Sender, id: &str) -> String {
    let owner = match &sender.owner {
        Owner::Hooks => "hooks",
        Owner::Shell => "shell",
        Owner::Token(id) => id,
        Owner::Program => "program",
        Owner::Demo => "demo",
    };
    secret::hash(format!("{owner}\0{}\0{id}", sender.agent))[..16].to_owned()
}

impl Model {
    /// Adds an entry to a session's story.
    pub(super) fn record(&mut self, key: Key, kind: Kind, text: &str, now: Millis) {
        let text = head(&without_colours(text), limits::MESSAGE_CHARS);
        self.add_entry(key, Entry::new(kind, text, now));
    }

    /// Adds a turn's closing message, and puts a question at its end on the tile.
    pub(super) fn record_closing(&mut self, key: Key, message: &str, now: Millis) {
        let question = closing_question(message);
        let kind = if question.is_some() { Kind::Question } else { Kind::Finished };
        self.record(key, kind, message, now);
        if !message.is_empty() {
            let session = self.session(key);
            let gist = without_colours(&head(question.unwrap_or(message), WORDS_CHARS));
            session.say(&markdown::words(&gist));
            session.ends_in_question = question.is_some();
        }
    }

    pub(super) fn add_entry(&mut self, key: Key, entry: Entry) -> u64 {
        self.last_entry += 1;
        self.versions.history = self.next_revision();
        if entry.kind.is_ending() || entry.kind == Kind::Prompt {
            self.versions.news = self.revision;
        }
        let session = &self.sessions[&key];
        let subject = Arc::new(SessionInfo {
            story: session.story.clone(),
            id: session.id.clone(),
            agent: session.sender.agent.clone(),
            name: session.name().to_owned(),
            cwd: session.cwd.clone(),
            host: session.sender.host.as_deref().map(|host| head(host, NAME_CHARS)),
            demo: session.sender.owner == Owner::Demo,
        });
        self.records.push(Record::Add { id: self.last_entry, subject, entry });
        self.last_entry
    }

    /// Updates the entry of a call.
    pub(super) fn update_call(&mut self, entry: u64, status: CallStatus) {
        self.versions.history = self.next_revision();
        self.records.push(Record::UpdateCall { id: entry, status });
    }

    /// The history changed from outside, so pages are to read it again.
    pub(crate) fn note_history_changed(&mut self) {
        self.versions.history = self.next_revision();
        self.versions.news = self.revision;
    }
}
