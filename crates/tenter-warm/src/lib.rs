//! Starts hooks ahead of their events.
//!
//! Most of a hook's time goes to starting its interpreter. A *standby* is the hook, started early
//! and left waiting on standard input; it serves one event. A *pool* decides when to start one and
//! when to throw it away. `tenter warm` ([`run`]) keeps the pool in a *keeper* process, and a host
//! keeps it in a thread (`Standbys`).
//!
//! Standbys need Linux. Elsewhere every hook runs cold.

#[cfg(not(target_os = "linux"))]
mod elsewhere;
mod hook;
#[cfg(target_os = "linux")]
mod linux;
mod shell_prefix;
#[cfg(unix)]
mod tree;
mod words;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[cfg(not(target_os = "linux"))]
pub use self::elsewhere::{Folder, run, try_early};
pub use self::hook::{Hook, IF_INSTALLED, UsageError, wrap};
#[cfg(target_os = "linux")]
pub use self::linux::{Call, Folder, Launcher, Standby, Standbys, run, try_early};
pub use self::shell_prefix::{SHELL_PREFIX, behind_prefix};
#[cfg(unix)]
pub use self::tree::Tree;

/// Why a command is not started early.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each has its message")]
pub enum Unfit {
    #[error("it exits before it has its event")]
    Exits,
    #[error("it prints before it has its event")]
    Prints,
    #[error("it sets a timer before it has its event")]
    Timer,
    #[error("it takes a lock before it has its event")]
    Locks,
    #[error("its folders hold too many files to watch")]
    TooManyFiles,
    #[error("the path of its script is known only once it runs")]
    UnknownScript,
}

/// What a command does when it is started without an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Early {
    /// After this long it was waiting for its input, and it stayed silent.
    Waits(Duration),
    /// It cannot be kept waiting.
    Unfit(Unfit),
    /// It was not seen to read in the time given.
    Busy,
}

/// The state of one command's standbys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Where it runs.
    pub cwd: PathBuf,
    /// The process that keeps the standbys.
    pub keeper: u32,
    /// The first process of each standby.
    pub standbys: Vec<u32>,
    /// Calls that a standby served.
    pub warm: u64,
    /// Calls that started the command afresh.
    pub cold: u64,
    /// Why no standby is on its way, as a clause.
    pub why_cold: Option<String>,
}
