//! Why an agent could not be connected.

use std::path::{Path, PathBuf};

use tenter_engine::limits;

use crate::Agent;

/// A result with this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, understood or written. It has not been changed.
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

/// What can be wrong with a settings file. Each message follows the file's path.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("it has just been changed by something else; try again")]
    ChangedMeanwhile,
    #[error("it is a link to nothing")]
    BrokenLink,
    #[error("it is not a file")]
    NotAFile,
    #[error("it is over the limit of {} MiB", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("it begins with a byte order mark; {} needs it saved without", .0.title())]
    ByteOrderMark(Agent),
    #[error("it has comments, and {} takes plain JSON", .0.title())]
    Comments(Agent),
    #[error("it has comments, so Claude Code ignores all of it")]
    CommentsInSettings,
    #[error("it is not a JSON object")]
    RootNotObject,
    #[error("`{0}` is not an object")]
    NotObject(String),
    #[error("`{0}` is not a list")]
    NotList(String),
    #[error("`{0}` is not a string")]
    NotString(String),
    #[error("`{0}` is of the wrong type")]
    WrongType(String),
    #[error(
        "its hooks are off, and turning them on would run your own too; set `hooks.enabled` to \
         true if you want that"
    )]
    OwnHooksOff,
    #[error("a skill or plugin that is not Tenter's is in the way")]
    NameTaken,
}

impl Error {
    /// For `map_err`: names the file that a problem is in.
    pub(crate) fn file<E: ToString>(path: &Path) -> impl Fn(E) -> Self {
        move |problem| Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}
