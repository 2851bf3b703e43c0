//! Scheduled runs of Claude Code, whose requests for permission appear on the board.
//!
//! [`Tasks`] reads and changes tasks from any process. A [`Runner`] in the board's process starts
//! their runs and shows their requests. A [`Change`] that an agent wants goes through
//! [`Tasks::propose`], and is made by the board's process once a person has allowed it.
//!
//! The processes communicate only through a SQLite file and file locks.

mod change;
mod due;
mod error;
mod lease;
pub mod mcp;
mod name;
mod proposal;
mod routes;
mod run;
mod runner;
mod schedule;
pub mod service;
mod skill;
mod store;
mod strays;
mod task;
mod tasks;
#[cfg(test)]
mod testing;
mod worktree;

pub use self::change::{Applied, Change, Fields};
pub use self::error::{Error, Result};
pub use self::name::Name;
pub use self::proposal::Origin;
pub use self::routes::{PAGE, routes};
pub use self::run::{Run, Status, Trigger};
pub use self::runner::{Programs, Runner};
pub use self::schedule::Schedule;
pub use self::strays::Damaged;
pub use self::task::{Approval, Settings, TimeLimit};
pub use self::tasks::{Details, Summary, Tasks};
pub use self::worktree::Worktree;

/// The limits beyond which a task or a change is refused.
pub mod limits {
    /// Tasks in one store.
    pub const TASKS: usize = 1000;
    /// Bytes in a prompt that is given to Tenter, all of which a person may have to approve.
    pub const PROMPT_BYTES: usize = 256 << 10;
    /// Bytes in a description.
    pub const DESCRIPTION_BYTES: usize = 2000;
    /// Runs at work at once. Others queue, and those that wait for a person do not count.
    pub const WORKING_RUNS: usize = 4;
    /// Changes that wait for approval at once.
    pub const PROPOSALS: usize = 16;
}

/// `Display` and serde for a type that is checked as it is parsed.
macro_rules! as_text {
    ($type:ty, |$value:ident| $text:expr) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let $value = self;
                f.pad(&$text)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
use as_text;
