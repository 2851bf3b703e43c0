//! Keeps interpreters ready for hooks, without running any of a hook's own code before its event.
//!
//! Most of a hook's time goes to starting Python or Node. A *standby* is that interpreter, started
//! early with the hook's own command line and held at a *gate* before the hook's first instruction.
//! It serves one event. A *pool* starts the standbys of one command. `tenter warm` ([`enter`]) keeps
//! each pool in a *keeper* process, and a host keeps them itself (`Standbys`).
//!
//! The gates are in `gates/`. The shared library of `library/` follows a hook through shells and
//! launchers to the interpreters that they start. A call runs *cold*, as it would without
//! Tenter, unless a standby is known to behave exactly as a new interpreter would.

mod assets;
mod caller;
mod calls;
mod cold;
mod entry;
mod folder;
mod follow;
mod hook;
mod hosted;
mod inputs;
mod interpreter;
mod keeper;
mod kind;
mod pool;
mod prefix;
mod resolve;
mod shell_prefix;
mod standby;
mod words;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::calls::CallRecord;
pub use self::entry::{enter, hot_program_beside};
pub use self::folder::Folder;
pub use self::hook::{Hook, IF_INSTALLED, UsageError, wrap};
pub use self::hosted::{Call, Standbys};
pub use self::prefix::{PREFIX_PROGRAM, PrefixSetup};
pub use self::shell_prefix::{SHELL_PREFIX, behind_prefix};

/// The state of one command's standbys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The interpreter and its arguments.
    pub command: Vec<String>,
    /// Where it runs.
    pub cwd: PathBuf,
    /// The process that keeps the standbys.
    pub keeper: u32,
    /// The process of each standby that is ready.
    pub standbys: Vec<u32>,
    /// Calls that a standby served.
    pub warm: u64,
    /// Calls that started the command afresh.
    pub cold: u64,
    /// Why no standby is on its way, as a clause.
    pub why_cold: Option<String>,
}
