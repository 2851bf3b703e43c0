//! Why the engine could not give a verdict. A hook that fails is a status in the outcome, never
//! an error.

use std::io;
use std::path::PathBuf;

use crate::Location;

/// The engine has no verdict. A host must not treat this as permission.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The event is not one that Claude Code could send.
    #[error("malformed event: {0}")]
    Event(String),

    /// Input is past one of the [`limits`](crate::limits).
    #[error("{0}")]
    Limit(String),

    /// An option names something that does not exist or cannot be used.
    #[error("{0}")]
    Options(String),

    /// Configuration with which Claude Code refuses to start.
    #[error("{location}: {problem}; Claude Code does not start with this file")]
    Unusable {
        /// Where the fault is.
        location: Location,
        /// What it is.
        problem: String,
    },

    /// A file or folder that the engine needs cannot be used.
    #[error("cannot use {}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },

    /// The session was shut down.
    #[error("the session is shut down")]
    Closed,
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

/// The engine's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;
