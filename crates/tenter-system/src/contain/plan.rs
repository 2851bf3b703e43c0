//! What a container's first process is told, and how it gets inside.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Mechanism, system};

/// The first argument of a container's process. The second is for [`enter`].
pub const VERB: &str = "__contained";

/// It travels as JSON in an argument, which anyone on the machine can read: it holds only paths.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) mechanism: Mechanism,
    /// The container's own folder. Under Landlock and Seatbelt nothing else is writable.
    pub(super) scratch: PathBuf,
    /// The file to which refusals are added, one a line.
    pub(super) refusals: PathBuf,
    /// The top of the project's repository.
    pub(super) project: PathBuf,
    /// The folders that get an overlay.
    pub(super) covered: Vec<PathBuf>,
    /// A second path at which the project's overlay appears.
    pub(super) project_alias: Option<PathBuf>,
    pub(super) network: bool,
    pub(super) loopback: bool,
    pub(super) loopback_port: u16,
    /// The process is only to show that it can get inside.
    pub(super) is_probe: bool,
}

/// What a contained process needs to know of its container.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inside {
    /// The port on which it may serve its children. With 0, the system chooses one.
    pub loopback_port: u16,
}

/// Puts this process in the container that `plan`, its second argument, describes. None means that
/// it has no work to do there, and should exit with status 0.
///
/// Call it before any thread is started. On Linux it returns in a child process, while the caller's
/// own stays behind to watch over it.
pub fn enter(plan: &OsStr) -> io::Result<Option<Inside>> {
    let plan: Plan = serde_json::from_slice(plan.as_encoded_bytes())?;
    system::enter(&plan)?;
    if plan.is_probe {
        return Ok(None);
    }
    Ok(Some(Inside { loopback_port: plan.loopback_port }))
}
