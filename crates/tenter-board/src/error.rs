//! The two kinds of failure. An [`Error`] is the board's own, and a [`Refusal`] is its reply to a
//! request or an answer that it will not accept.

use std::io;
use std::path::PathBuf;

/// Why the board could not do a job.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing listens on the private socket.
    #[error("the board is not running: start it with `tenter board`")]
    NotRunning,
    /// Another process has this folder.
    #[error("a board is already running from {}", .0.display())]
    AlreadyRunning(PathBuf),
    /// The database was written by a newer version of Tenter.
    #[error("{} is in format {found}, from a newer Tenter; this one reads format {known}", path.display())]
    NewerStore {
        /// The database.
        path: PathBuf,
        /// Its format.
        found: i64,
        /// The newest format that this version reads.
        known: i64,
    },
    /// The database failed.
    #[error("cannot use the board's database: {0}")]
    Database(rusqlite::Error),
    /// The system failed.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried.
        action: String,
        /// What the system said.
        cause: io::Error,
    },
    /// Something given cannot be used; the text says why.
    #[error("{0}")]
    Invalid(String),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database(cause)
    }
}

impl Error {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }
}

/// Why a request or an answer was turned down. The text is for the person who tried.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The request has ended, or never existed.
    #[error("This request is over: it was answered elsewhere or withdrawn.")]
    Gone,
    /// It was already answered, on the device with this name.
    #[error("This request was already answered on {0}.")]
    Answered(String),
    /// The digest is not this request's.
    #[error("The answer is for other content than this request has.")]
    Changed,
    /// The request is shown, but only its terminal can answer it.
    #[error("This request can only be answered in its terminal.")]
    Unanswerable,
    /// The session is on another host.
    #[error("A session on another host is shown, but cannot ask.")]
    Remote,
    /// The request or answer is malformed; the text says how.
    #[error("{0}")]
    Invalid(String),
    /// A limit is reached.
    #[error("The board has as many {0} as it can show.")]
    Full(&'static str),
    /// A decision that cannot be recorded is not sent.
    #[error("The audit log cannot be written, so nothing was sent ({0}).")]
    Unrecorded(String),
}

impl Refusal {
    pub(crate) fn invalid(why: impl Into<String>) -> Self {
        Self::Invalid(why.into())
    }
}
