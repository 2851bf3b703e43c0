//! Translating between each agent's hook format and the board's own.
//!
//! A [`Dialect`] is two pure functions: one reads a hook's payload into a [`SessionReport`], and
//! one turns a person's [`Answer`] into what the hook prints. Elsewhere, `review/patch.rs` reads
//! Codex's patches, and `tenter-connect` knows each agent's settings. `CONTRIBUTING.md` has the
//! steps for adding an agent.

mod antigravity;
pub mod claude;
mod codex;
mod gemini;
#[cfg(test)]
mod recorded;
mod transcript;
mod zcode;

use std::collections::BTreeMap;

use serde_json::Value;
pub use tenter_base::Agent;

pub(crate) use self::transcript::TurnTranscript;
use crate::{Answer, Request, SessionReport, secret};

/// One agent's hook format.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The agent that it belongs to.
    pub agent: Agent,
    /// The event whose hook can carry an answer back, if the agent has one. `tenter hook` searches
    /// each payload for this text to decide whether to wait, which saves it parsing the payload.
    pub answerable_event: Option<&'static str>,
    /// Reads a payload. Returns `None` if it names no session or event.
    pub read: fn(&Delivery) -> Option<SessionReport>,
    /// What the hook is to print for an answer. `None` prints nothing.
    pub reply: fn(&Delivery, &Request, &Answer) -> Option<Value>,
}

/// The dialect of the agent with this name, as given to `tenter hook --agent`.
pub fn named(name: &str) -> Option<&'static Dialect> {
    Some(match Agent::named(name)? {
        Agent::Claude => &claude::DIALECT,
        Agent::Codex => &codex::DIALECT,
        Agent::Gemini => &gemini::DIALECT,
        Agent::Zcode => &zcode::DIALECT,
        Agent::Antigravity => &antigravity::DIALECT,
    })
}

/// What one run of a hook hands over.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// Its standard input.
    pub payload: Value,
    /// Its `--event`, for agents whose payloads do not say.
    pub event: Option<String>,
    /// Those of [`crate::local::VARIABLES`] that were set.
    pub variables: BTreeMap<String, String>,
}

impl Delivery {
    /// A field of the payload, if it is text.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.payload.get(field)?.as_str()
    }

    /// A variable of the hook's environment.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }
}

/// Identifies one tool call across hook events, whatever the order of its input's keys.
pub fn fingerprint(tool: &str, input: &Value) -> String {
    let mut input = input.clone();
    input.sort_all_objects();
    secret::hash(format!("{tool}\0{input}"))
}
