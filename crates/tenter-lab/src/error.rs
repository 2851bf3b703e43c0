//! Why a test, a profile or a replay could not be done.

use std::io;
use std::path::{Path, PathBuf};

/// A failure of Tenter's own job. A hook that fails is a status in an outcome, never one of these.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Error {
    /// A fault at this line of the tests' file.
    #[error("{}:{line}: {problem}", file.display())]
    Invalid { file: PathBuf, line: u64, problem: String },
    /// This file or folder could not be read or written.
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    /// The engine has no verdict.
    #[error(transparent)]
    Engine(#[from] tenter_engine::Error),
    /// Anything else, in words.
    #[error("{0}")]
    Other(String),
}

impl Error {
    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { path: path.as_ref().to_owned(), error }
    }

    pub(crate) fn other(error: impl ToString) -> Self {
        Self::Other(error.to_string())
    }
}

/// This crate's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;
