//! What a contained process asked for and did not get.

use serde::{Deserialize, Serialize};

/// One thing that was refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Refusal {
    /// What sort of thing.
    pub kind: RefusalKind,
    /// The path, address, host name, process or call.
    pub target: String,
    /// Which child of the container's first process asked, by itself or through its own children.
    /// None if that cannot be told.
    pub child: Option<u32>,
    /// It would have failed outside a container too, as when nothing listens on the port.
    pub fails_anyway: bool,
}

/// The sorts of thing that a container refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    /// A write that could not be kept in_background from the real file.
    Write,
    /// Reaching a host, or a port on loopback.
    Network,
    /// Reaching a daemon by its Unix socket.
    Socket,
    /// Listening on one of the machine's real ports.
    Listen,
    /// Signalling or adjusting a process outside.
    Signal,
    /// A system call that reaches outside in some other way.
    SystemCall,
}
