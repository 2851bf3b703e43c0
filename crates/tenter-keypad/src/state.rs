//! The states of a session. The board uses this type too, and depends on this crate for it.

use serde::{Deserialize, Serialize};

/// What a session is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The model has the turn.
    Thinking,
    /// A tool or a background task runs.
    Tool,
    /// It waits for an approval.
    Permission,
    /// It waits for an answer.
    Question,
    /// The turn ended.
    Done,
    /// The turn failed.
    Error,
    /// There is no turn.
    Idle,
}

impl State {
    /// Whether it needs a person.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Permission | Self::Question)
    }

    /// Its name in JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Thinking => "thinking",
            Self::Tool => "tool",
            Self::Permission => "permission",
            Self::Question => "question",
            Self::Done => "done",
            Self::Error => "error",
            Self::Idle => "idle",
        }
    }

    /// Whether a turn has begun and not ended.
    pub fn is_mid_turn(self) -> bool {
        !matches!(self, Self::Done | Self::Error | Self::Idle)
    }

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Thinking => "Thinking",
            Self::Tool => "Tool",
            Self::Permission => "Permission",
            Self::Question => "Question",
            Self::Done => "Done",
            Self::Error => "Error",
            Self::Idle => "Idle",
        }
    }
}
