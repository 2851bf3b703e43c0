//! Finding a hook's program, and starting it.

mod warm;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use tenter_system::child;
pub(super) use tenter_system::child::{Child, Input, Output, Started};
use tokio_util::task::TaskTracker;

pub(crate) use self::warm::Standbys;
pub(super) use self::warm::start_warm;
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

/// The process of a hook that begins with `tenter warm`, started without that wrapper. It is a
/// standby if one was ready.
pub(super) struct Unwrapped {
    pub(super) started: Started,
    /// To be dropped when the process has ended.
    pub(super) call: Option<warm::Call>,
}

pub(super) fn start(launch: &Launch, cleanup: &TaskTracker) -> io::Result<Started> {
    let whole = child::Launch {
        file: &launch.executable()?,
        name: &launch.program,
        arguments: launch.args.iter().map(OsStr::new).collect(),
        variables: launch.variables().collect(),
        folder: launch.cwd,
        lease: None,
    };
    child::start(&whole, cleanup)
}

impl Launch<'_> {
    fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.inherited.iter().filter(|(name, _)| !self.own.has(name)).chain(self.own.iter())
    }

    fn executable(&self) -> io::Result<PathBuf> {
        let program = Path::new(&self.program);
        let is_path = program.components().nth(1).is_some();
        if is_path && tenter_system::files::needs_no_suffix(&self.cwd.join(program)) {
            return Ok(program.to_owned());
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
