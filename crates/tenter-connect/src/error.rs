//! Why an agent could not be connected.

use std::path::{Path, PathBuf};

/// A result with this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, understood or written. It is as it was.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// There is no telling where the agent's settings are.
    #[error("cannot find the agent's settings: HOME is not set")]
    NoHome,
    /// A path has to go into a settings file, which holds only text.
    #[error("{} is not UTF-8, so no hook can name it", .0.display())]
    NotText(PathBuf),
    /// Claude Code's configuration cannot be loaded.
    #[error(transparent)]
    Engine(#[from] tenter_engine::Error),
}

impl Error {
    pub(crate) fn file<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |problem| Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}
