//! `tenter drift`: what changed in Claude Code's documentation, and which of your hooks it affects.
//!
//! [`capture`] reads the Markdown pages of a [`Source`] into a [`Store`]. [`compare`] takes two
//! captures and gives a [`Report`].
//!
//! A changed page is split into `blocks` and then `sentences`. `edits` finds the sentences that
//! differ, and `touches` matches those with hooks. `diff` makes the lines that are shown.

mod blocks;
mod capture;
mod diff;
mod edits;
mod report;
mod sentences;
mod store;
mod touches;

use std::io;
use std::path::PathBuf;

pub use self::capture::{Source, capture};
pub use self::diff::{Hunk, Line};
pub use self::report::{Moved, Report, Status, compare};
pub use self::store::{Capture, Store, Summary, Unread};
pub use self::touches::{Reason, Touch};

/// Why there is no capture or no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("cannot {action} {}", path.display())]
    #[allow(missing_docs, reason = "the message shows each field")]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// The source gave nothing to store.
    #[error("{0}")]
    Source(String),
    /// A capture is missing, damaged or too new.
    #[error("{0}")]
    Store(String),
}

impl Error {
    fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }
}

/// The result of anything that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;
