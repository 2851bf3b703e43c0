//! A project's hook tests: reading them, running them on the engine, under faults, and on the
//! real client.

mod case;
mod copy;
mod doubt;
mod expect;
pub mod faults;
mod file;
pub(crate) mod init;
mod junit;
pub mod live;
mod report;
mod rig;
mod save;
mod stand_in;
mod watched;

use std::io;
use std::path::{Path, PathBuf};

pub use self::case::Test;
pub use self::expect::Mismatch;
pub use self::file::{Suite, TESTS_FILE};
pub use self::init::first_tests;
pub use self::report::{Report, Status, TestReport};
pub use self::rig::{Rig, Trial};
pub use self::save::save;
pub use self::watched::Watched;

/// Why tests could not be read or run.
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
    fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io { path: path.as_ref().to_owned(), error }
    }
}

/// The result of working with tests.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// "`word` is not `what`", with the nearest of `known`, or else all of them.
fn unknown<'a>(word: &str, what: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match tenter_base::nearest(word, known.iter().copied()) {
        Some(near) => format!("`{word}` is not {what} (did you mean `{near}`?)"),
        None => format!("`{word}` is not {what}: use {}", known.join(", ")),
    }
}
