//! This crate's error. `routes` maps each kind to an HTTP status.

use std::io;
use std::path::{Path, PathBuf};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. Each message is written for the person or agent who asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name, schedule or setting that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// One field is at fault.
    #[error("{cause}")]
    InField {
        /// Its name in JSON.
        field: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// A change from the form would overwrite a value that the person has not seen.
    #[error("the {field} is not what the form showed, so nothing was changed")]
    Unseen {
        /// Its name in JSON.
        field: String,
        /// What it is now.
        current: String,
    },
    /// There is no such task or approval.
    #[error("{0}")]
    Missing(String),
    /// Something is in the way: a task of that name, its folder, or a run.
    #[error("{0}")]
    Conflict(String),
    /// A change that needed a person's approval did not get it.
    #[error("{0}")]
    NotApproved(String),
    /// Runs and approvals need the board's process.
    #[error("the board is not running: start it with `tenter board`")]
    BoardDown,
    /// The store was written by a later version.
    #[error(
        "{} has format {found}, and this Tenter reads format {}: upgrade Tenter",
        path.display(),
        crate::store::FORMAT
    )]
    NewerFormat {
        /// The store.
        path: PathBuf,
        /// Its format version.
        found: u32,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// The store could not be read or written.
    #[error("the store of tasks failed: {0}")]
    Store(String),
    /// Another program failed: the client, git or the service manager.
    #[error("{0}")]
    Program(String),
}

impl Error {
    pub(crate) fn in_field(field: &str) -> impl FnOnce(Self) -> Self {
        move |cause| Self::InField { field: field.to_owned(), cause: Box::new(cause) }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Store(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.to_string())
    }
}
