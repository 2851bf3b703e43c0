//! Running git on the repository that a folder is in.
//!
//! [`command`] prepares the process and [`stdout`] reads its result. The caller runs it in between,
//! since some callers block and others do not.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// Variables that git sets for its own hooks. If Tenter is started from such a hook, they would
/// point every git command at that repository, whichever folder it ran in.
pub const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

/// Git exited with an error. This holds what it wrote to standard error.
#[derive(Debug, thiserror::Error)]
#[error("git: {0}")]
pub struct Failed(String);

/// A git command for `folder`, with no input, and with `environment` less the
/// [`REPOSITORY_VARIABLES`].
pub fn command(
    folder: &Path,
    environment: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).stdin(Stdio::null()).env_clear().envs(environment);
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    git
}

/// What a git command printed, if it succeeded.
pub fn stdout(output: &Output) -> Result<String, Failed> {
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else {
        Err(Failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}
