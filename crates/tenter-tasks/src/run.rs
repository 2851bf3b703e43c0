//! An entry in a task's history. Its JSON is stored in `tasks.db`, so its names must not change.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Worktree;

/// A run, or one or more times that were skipped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Counts up across all tasks.
    pub id: i64,
    /// Where it stands.
    pub status: Status,
    /// What called for it.
    pub trigger: Trigger,
    /// The time in the schedule, or when it was asked for. For a skip, the first time skipped.
    pub due: Timestamp,
    /// For a skip, the end of the stretch that it covers.
    pub until: Option<Timestamp>,
    /// For a skip, how many times it covers. Those over seven days old are not counted.
    pub times: Option<usize>,
    /// When it started.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// Why it was skipped or did not succeed.
    pub reason: Option<String>,
    /// The model's last message.
    pub result: Option<String>,
    /// The cost, as Claude Code reports it.
    pub cost_usd: Option<f64>,
    /// For `claude --resume`.
    pub session_id: Option<String>,
    /// The client's process, while it runs.
    pub pid: Option<u32>,
    /// Its worktree, until that is removed.
    pub worktree: Option<Worktree>,
}

impl Run {
    pub(crate) fn end(&mut self, status: Status, reason: impl Into<String>) {
        self.status = status;
        self.reason = Some(reason.into());
        self.pid = None;
    }
}

/// What called for a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// Its time came.
    #[default]
    Schedule,
    /// Its time was missed.
    CatchUp,
    /// Someone asked.
    Manual,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It starts as soon as there is room.
    #[default]
    Queued,
    /// It is at work.
    Running,
    /// It is stalled until a person answers.
    Waiting,
    /// The model finished its turn.
    Succeeded,
    /// The client could not start, or ended with an error.
    Failed,
    /// It reached the task's time limit.
    TimedOut,
    /// Someone stopped it.
    Stopped,
    /// The board's process ended during the run.
    Interrupted,
    /// It never started.
    Skipped,
}

impl Status {
    /// Whether the run has not ended yet.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }

    /// The status as it is shown to people.
    pub fn word(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Stopped => "stopped",
            Self::Interrupted => "interrupted",
            Self::Skipped => "skipped",
        }
    }
}
