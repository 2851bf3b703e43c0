//! Starting a process, and ending it with all that it started.

#[cfg(unix)]
mod exit_notice;
#[cfg(unix)]
mod spawn;
#[cfg(unix)]
mod unix;
#[cfg_attr(not(unix), path = "cold.rs")]
mod warm;
#[cfg(windows)]
mod windows;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub(super) use self::unix::{Child, Input, Output, start};
pub(crate) use self::warm::Standbys;
pub(super) use self::warm::start_warm;
#[cfg(windows)]
pub(super) use self::windows::{Child, Input, Output, start};
use crate::Environment;

/// A process to start.
pub(super) struct Launch<'a> {
    /// A path, or a name to look up on the child's `PATH`.
    pub(super) program: OsString,
    pub(super) args: Vec<String>,
    pub(super) cwd: &'a Path,
    pub(super) inherited: &'a Environment,
    /// Set on top of `inherited`.
    pub(super) own: Environment,
}

/// A running process. Dropping `child` before [`Child::release`] ends its whole tree.
pub(super) struct Started {
    pub(super) child: Child,
    pub(super) stdin: Input,
    pub(super) stdout: Output,
    pub(super) stderr: Output,
}

/// The process of a `tenter warm` hook, which is a standby if one was ready.
pub(super) struct Unwrapped {
    pub(super) started: Started,
    /// To be dropped when the process has ended.
    pub(super) call: Option<warm::Call>,
}

impl Launch<'_> {
    fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.inherited.iter().filter(|(name, _)| !self.own.has(name)).chain(self.own.iter())
    }

    fn executable(&self) -> io::Result<PathBuf> {
        let program = Path::new(&self.program);
        if cfg!(unix) && program.components().nth(1).is_some() {
            // Given a relative path and a new directory, macOS starts the program and still
            // reports that it is missing.
            let is_apple = cfg!(target_vendor = "apple");
            return Ok(if is_apple { self.cwd.join(program) } else { program.to_owned() });
        }
        let path = self
            .own
            .get_os("PATH")
            .or(self.inherited.get_os("PATH"))
            .unwrap_or("/usr/bin:/bin".as_ref());
        which::which_in(program, Some(path), self.cwd)
            .map(|found| self.cwd.join(found))
            .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "it is not on PATH"))
    }
}
