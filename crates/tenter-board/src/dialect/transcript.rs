//! Finding the end of a turn in an agent's transcript.
//!
//! Codex and Gemini CLI run no hook when a turn ends in certain ways, so their tiles would show
//! them as working for ever. The `watch` module polls their transcripts during a turn.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde_json::Value;

use super::{Agent, Delivery, codex, gemini};
use crate::Event;

/// How much of a transcript's end is read.
const TAIL_BYTES: u64 = 64 * 1024;

/// Where to look for the end of the turn that a payload belongs to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TurnTranscript {
    path: PathBuf,
    turn: Turn,
}

/// What identifies this turn in the transcript. It is the agent's own data, so the board's clock
/// does not matter.
#[derive(Clone, Debug, PartialEq)]
enum Turn {
    Codex { id: String },
    Gemini { last_hook_at: String },
}

impl TurnTranscript {
    /// Returns `None` for an agent whose transcript the board has no need to read.
    pub(crate) fn of(agent: Agent, delivery: &Delivery) -> Option<Self> {
        let field = |name| delivery.text(name).filter(|text| text.len() <= 4096).map(str::to_owned);
        let turn = match agent {
            Agent::Codex => Turn::Codex { id: field("turn_id")? },
            Agent::Gemini => Turn::Gemini { last_hook_at: field("timestamp")? },
            Agent::Claude | Agent::Zcode | Agent::Antigravity => return None,
        };
        Some(Self { path: field("transcript_path")?.into(), turn })
    }

    /// How the turn ended, if it has. The formats are undocumented, so any failure gives `None`.
    pub(crate) fn ending(&self) -> Option<Event> {
        // Opening a pipe would wait for ever.
        let length = self.path.metadata().ok().filter(|found| found.is_file())?.len();
        let mut file = File::open(&self.path).ok()?;
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
        file.take(TAIL_BYTES).read_to_end(&mut tail).ok()?;
        let lines = tail.rsplit(|&byte| byte == b'\n').take(16);
        lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()).find_map(|record| {
            match &self.turn {
                Turn::Codex { id } => codex::ending(&record, id),
                Turn::Gemini { last_hook_at } => gemini::ending(&record, last_hook_at),
            }
        })
    }
}
