//! What can be asked of a sandbox, and what comes back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenter_engine::Event;
use tenter_engine::tools::{PackedBackground, PackedOutcome};

use super::Setup;
use crate::test::live;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Gives nothing.
    Write(BTreeMap<PathBuf, String>),
    /// Gives the text of each file.
    Read(Vec<PathBuf>),
    /// Gives the new session's number.
    Open(Box<Setup>),
    /// Fires an event at the session with this number, and gives a [`FireReply`].
    Fire(usize, Box<Firing>),
    /// Gives the failures that the latest session to watch for them has noted.
    Failures,
    /// A part of `test --live`, with the session's configuration.
    Live(usize, Box<live::Step>),
}

/// An event, and how to fire it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Firing {
    /// If it names no transcript, it gets a short one.
    #[serde(with = "as_fields")]
    pub event: Event,
    /// The skills that have been invoked before it.
    pub skills: Vec<String>,
    /// The subagent in which it happens.
    pub agent: Option<String>,
    /// How long to wait afterwards for background hooks.
    pub background_wait: Duration,
}

impl Firing {
    /// Outside any skill or subagent, with no wait for background hooks.
    pub(crate) fn of(event: Event) -> Self {
        Self { event, skills: Vec::new(), agent: None, background_wait: Duration::ZERO }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct FireReply {
    /// As it was fired, in its subagent.
    #[serde(with = "as_fields")]
    pub(super) event: Event,
    pub(super) outcome: PackedOutcome,
    pub(super) background: Vec<PackedBackground>,
    /// Each command's process id, and its hook's place in the outcome.
    pub(super) processes: Vec<(u32, usize)>,
    /// The indices of the hooks that were not allowed to call their server or model.
    pub(super) withheld: Vec<usize>,
}

mod as_fields {
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::value::RawValue;
    use tenter_engine::Event;

    pub(super) fn serialize<S: Serializer>(
        event: &Event,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        event.serialize(serializer)
    }

    /// Read apart from the message around it, so that its own limit of nesting applies.
    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Event, D::Error> {
        Event::parse(Box::<RawValue>::deserialize(deserializer)?.get()).map_err(D::Error::custom)
    }
}
