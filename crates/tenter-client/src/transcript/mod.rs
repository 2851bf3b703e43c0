//! Reading Claude Code's transcripts as a stream of the events that hooks were sent.
//!
//! A session is `projects/FOLDER/ID.jsonl`, one record a line, and each of its subagents is
//! `ID/subagents/agent-ID.jsonl`. The format is the client's own and is not documented, so records
//! and fields that are not known here are passed over.
//!
//! `find` lists the files, and `reader` splits them into lines. `scan` and `record` pick out each
//! line's fields, and `thread` follows the conversation to make an [`Entry`] of each event.

mod event;
mod find;
mod moved;
mod note;
mod reader;
mod record;
mod scan;
mod seen;
#[cfg(test)]
mod tests;
mod thread;

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenter_engine::{EventKind, PermissionMode};

pub use self::event::main_input;
pub use self::find::{Transcript, find, of_project, sessions_of_project};
pub use self::moved::Move;
pub use self::note::{Note, NoteKind};
pub use self::reader::{LINE_BYTES, Reader};

/// One thing that happened in a session.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The transcript that records it.
    pub file: Arc<Path>,
    /// Its line there, from 1.
    pub line: u64,
    /// When it happened.
    pub at: Option<Timestamp>,
    /// The state of the session at that moment.
    pub setting: Arc<Setting>,
    /// What it was.
    pub happening: Happening,
    /// What the client noted of its hooks, if the [`Reader`] keeps that.
    pub notes: Vec<Note>,
    /// Whether the transcript ended before this entry was known to be complete.
    pub is_last: bool,
}

/// The state of a session at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// The session's id.
    pub session: String,
    /// The session's transcript, which is also what a subagent's hooks are given.
    pub transcript: String,
    /// The client's version.
    pub version: String,
    /// The directory in which the session began.
    pub start: String,
    /// The directory that it had moved to.
    pub cwd: String,
    /// The mode, if the transcript shows it.
    pub mode: Option<PermissionMode>,
    /// The subagent's id, or nothing.
    pub agent_id: String,
    /// The subagent's type, or nothing.
    pub agent_type: String,
    /// The skills that had been invoked.
    pub skills: Vec<String>,
}

/// What happened.
#[derive(Clone, Debug)]
pub enum Happening {
    /// The model called a tool.
    Call(Call),
    /// Another event, with the one field of its own that the transcript gives.
    Other(EventKind, Option<(&'static str, String)>),
}

/// A tool call, and what became of it.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its `tool_use_id`.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// Its input, as JSON.
    pub input: String,
    /// What the client decided.
    pub gate: Gate,
    /// Whether the person may have interrupted it, and its hooks, without being asked.
    pub was_interrupted: bool,
    /// PostToolUse or PostToolUseFailure, if it is known to have run.
    pub ending: Option<EventKind>,
    /// The tool's response as JSON, if it is short and the [`Reader`] keeps responses.
    pub response: Option<String>,
}

/// What the client decided about a call, as closely as its transcript tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// It ran, and nobody was asked.
    Allowed,
    /// A person was asked.
    Asked,
    /// A rule or the mode denied it.
    Denied,
    /// A PreToolUse hook denied it.
    DeniedByHook,
    /// It ran, whether or not anybody was asked.
    Ran,
    /// It did not run, whether or not anybody was asked.
    Refused,
    /// No result is recorded.
    Unknown,
}

/// What was read, and what was passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    /// Transcripts of sessions.
    pub sessions: usize,
    /// Transcripts of subagents.
    pub subagents: usize,
    /// Their size.
    pub bytes: u64,
    /// Lines that are not a whole JSON object.
    pub torn_lines: usize,
    /// Lines over [`LINE_BYTES`].
    pub long_lines: usize,
    /// Calls that a forked or resumed session had copied.
    pub repeated_calls: usize,
    /// Calls that the client threw out before any hook: an unknown tool, or input that it rejects.
    pub invalid_calls: usize,
}

/// How many of an event's occurrences transcripts show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Shown {
    All,
    Some,
    None,
}

impl Shown {
    /// How many occurrences of this event a transcript shows.
    pub fn of(event: EventKind) -> Self {
        use EventKind::*;
        match event {
            PreToolUse | PostToolUse | PostToolUseFailure | PostToolBatch | UserPromptSubmit
            | Stop | SubagentStart | SubagentStop | PreCompact | PostCompact => Self::All,
            SessionStart | UserPromptExpansion | PermissionRequest => Self::Some,
            _ => Self::None,
        }
    }
}

impl Entry {
    /// Its call, if it is one.
    pub fn call(&self) -> Option<&Call> {
        match &self.happening {
            Happening::Call(call) => Some(call),
            Happening::Other(..) => None,
        }
    }

    /// About how many bytes it holds.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + self.notes.iter().map(Note::weight).sum::<usize>()
            + match &self.happening {
                Happening::Call(call) => call.input.len() + call.id.len() + call.tool.len(),
                Happening::Other(_, field) => field.as_ref().map_or(0, |(_, text)| text.len()),
            }
    }
}
