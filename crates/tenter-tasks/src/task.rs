//! A task, as the store holds it. `Settings` and `Cursor` are stored as JSON, so the names of their
//! fields must not change.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tenter_engine::PermissionMode;

use crate::{Error, Name, Schedule};

#[derive(Clone, Debug)]
pub(crate) struct Task {
    /// Never used twice, so a new task of an old name inherits nothing.
    pub(crate) id: i64,
    pub(crate) settings: Settings,
    pub(crate) cursor: Cursor,
}

/// How far a task's schedule has been followed. Every time up to here has had its run or its skip.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Cursor {
    pub(crate) time: Timestamp,
    /// The local time at that moment. It is unset until a scheduled time has passed.
    pub(crate) shown: Option<DateTime>,
}

impl Cursor {
    pub(crate) fn new(time: Timestamp) -> Self {
        Self { time, shown: None }
    }
}

impl Task {
    /// The cursor's time in this zone. A computer that travels west passes the same local times
    /// again, and they must not run twice.
    pub(crate) fn counted_until(&self, zone: &TimeZone) -> Timestamp {
        let Cursor { time, shown } = self.cursor;
        if !self.settings.schedule.names_local_hours() {
            return time;
        }
        let again = shown.and_then(|local| zone.to_timestamp(local).ok());
        again.map_or(time, |again| again.max(time))
    }

    /// When its next run starts, the delay included. In the past if one is overdue.
    pub(crate) fn next_start(&self, zone: &TimeZone) -> Option<Timestamp> {
        let Settings { name, schedule, paused, .. } = &self.settings;
        if *paused {
            return None;
        }
        let due = schedule.next_after(self.counted_until(zone), zone)?;
        due.checked_add(name.delay()).ok()
    }
}

/// Everything about a task except its prompt and description, which are in its `SKILL.md`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Its name.
    pub name: Name,
    /// When it runs.
    pub schedule: Schedule,
    /// A paused task runs only when asked to.
    pub paused: bool,
    /// Where it runs.
    pub folder: PathBuf,
    /// The mode that each run starts in.
    pub permission_mode: PermissionMode,
    /// Without one, Claude Code chooses.
    pub model: Option<String>,
    /// Whether each run gets a git worktree of its own.
    pub worktree: bool,
    /// How long a run may work.
    pub time_limit: TimeLimit,
    /// Its `SKILL.md`.
    pub prompt_file: PathBuf,
}

impl Settings {
    /// Labels and values, for people.
    pub fn rows(&self) -> [(&'static str, String); 7] {
        let yes_or_no = |flag| if flag { "yes" } else { "no" }.to_owned();
        let mode = match self.permission_mode {
            PermissionMode::Default => "manual",
            other => other.as_str(),
        };
        [
            ("Schedule", self.schedule.to_string()),
            ("Paused", yes_or_no(self.paused)),
            ("Folder", self.folder.display().to_string()),
            ("Permission mode", mode.to_owned()),
            ("Model", self.model.as_deref().unwrap_or("default").to_owned()),
            ("Worktree", yes_or_no(self.worktree)),
            ("Time limit", self.time_limit.to_string()),
        ]
    }
}

/// How long a run may work. Time spent waiting for a person does not count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeLimit(SignedDuration);

impl TimeLimit {
    pub(crate) fn duration(self) -> Duration {
        self.0.unsigned_abs()
    }
}

impl Default for TimeLimit {
    fn default() -> Self {
        Self(SignedDuration::from_hours(1))
    }
}

impl FromStr for TimeLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(7 * 24);
        match text.trim().parse() {
            Ok(limit) if allowed.contains(&limit) => Ok(Self(limit)),
            _ => Err(Error::Invalid(
                "a time limit has a unit, as in 90s, 30m or 2h, and is 168h at most".into(),
            )),
        }
    }
}

crate::as_text!(TimeLimit, |limit| format!("{:#}", limit.0));

/// A permission rule that "always allow" saved for one task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Approval {
    /// What to revoke it by.
    pub id: i64,
    /// As in a settings file, such as `Bash(npm test *)`.
    pub rule: String,
    /// When it was given.
    pub granted_at: Timestamp,
    /// The device that it was given on.
    pub device: String,
}
