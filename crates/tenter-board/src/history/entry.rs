//! The types that the model hands to the history. Their JSON is stored in `history.db`, so the
//! names of their fields and variants must not change.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Millis;

/// The session that a story is about, as it was last known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SessionInfo {
    /// Names the story, and is the same after a restart.
    pub(crate) story: String,
    /// The agent's own id.
    pub(crate) id: String,
    pub(crate) agent: String,
    pub(crate) name: String,
    pub(crate) cwd: String,
    pub(crate) host: Option<String>,
    pub(crate) demo: bool,
}

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) at: Millis,
    pub(crate) kind: Kind,
    /// The prompt, message or error; of a call, its command, path or the like.
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) subagent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Started,
    Prompt,
    /// A call, or a script's request. It has a [`CallStatus`].
    Call,
    /// The last message of a turn that left work running.
    Message,
    /// The closing message.
    Finished,
    /// A closing message that ends in a question.
    Question,
    Failed,
    /// A remark of the board's own.
    Warning,
    Ended,
}

impl Kind {
    /// Whether someone who comes back should be told.
    pub(crate) fn is_ending(self) -> bool {
        matches!(self, Self::Finished | Self::Question | Self::Failed)
    }
}

/// How a call was decided and how it ended. In an update, a `None` leaves the stored value alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct CallStatus {
    pub(crate) outcome: Option<Outcome>,
    /// Why it failed.
    pub(crate) error: Option<String>,
    /// None if it never asked.
    pub(crate) verdict: Option<Verdict>,
    /// Where it was answered, if on the board.
    pub(crate) device: Option<String>,
    /// The rule, reason or answers; or why it could not be answered here.
    pub(crate) note: Option<String>,
}

/// How a call ended. Until then, its row says `running`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Ran,
    Failed,
    NotRun,
    Interrupted,
    /// No event said how it ended.
    Unknown,
}

/// How a call's request was decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Waiting,
    Allow,
    Always,
    Deny,
    Answers,
    AllowedInTerminal,
    RefusedInTerminal,
    /// It stopped waiting, and nothing shows that anyone answered.
    Withdrawn,
}

/// A change to the history, which the model hands to the store.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Add { id: u64, subject: Arc<SessionInfo>, entry: Entry },
    UpdateCall { id: u64, status: CallStatus },
}

impl Entry {
    pub(crate) fn new(kind: Kind, text: String, at: Millis) -> Self {
        Self { at, kind, text, tool: None, subagent: None }
    }
}
