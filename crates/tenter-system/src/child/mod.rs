//! Starting a process, and ending it with all that it started.
//!
//! This is the one supervisor: hooks, MCP servers and the headless client are all a [`Child`]. It
//! needs a Tokio runtime.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use tokio_util::task::TaskTracker;

pub use self::system::{Input, Output};
use crate::handover::Adopted;

/// A process to start.
pub struct Launch<'a> {
    /// Its program. It is not looked up on `PATH`, and a relative path starts from `folder`.
    pub file: &'a Path,
    /// What it is told that its name is, where the system lets that differ from `file`.
    pub name: &'a OsStr,
    /// The arguments after that.
    pub arguments: Vec<&'a OsStr>,
    /// All its variables.
    pub variables: Vec<(&'a OsStr, &'a OsStr)>,
    /// Where it starts.
    pub folder: &'a Path,
    /// With a lease, the child is ended even if this process is killed outright. The lease is a
    /// locked file, and stays locked until then.
    pub lease: Option<&'a File>,
}

/// A running process, and the other ends of its standard streams.
pub struct Started {
    /// The process.
    pub child: Child,
    /// Shut it down to end the input: a process that the host has forked may hold a copy.
    pub stdin: Input,
    /// Its output.
    pub stdout: Output,
    /// Its errors.
    pub stderr: Output,
}

/// Starts a process out of the terminal's reach. If it is dropped, a task of `cleanup` ends it.
pub fn start(launch: &Launch, cleanup: &TaskTracker) -> io::Result<Started> {
    system::start(launch, cleanup)
}

/// Takes charge of a process that was started ahead of time.
pub fn adopt(adopted: Adopted, cleanup: &TaskTracker) -> io::Result<Started> {
    system::adopt(adopted, cleanup)
}

/// Asks for room to write this many bytes to a child without waiting for it to read them. The
/// system may give less, which costs nothing but time.
pub fn make_room(input: &Input, bytes: usize) {
    system::make_room(input, bytes);
}

/// A process with all that it starts. Dropping it before [`Child::release`] ends them all.
pub struct Child(system::Child);

impl Child {
    /// The process's id.
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// Waits for the process itself, and not for what it started. This is cancel-safe.
    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.0.exited().await
    }

    /// Tells what is left of the tree to end, kills it after `grace`, and gives the process's
    /// status. Windows has no way to tell a process to end, and kills at once.
    pub async fn end(self, grace: Duration) -> io::Result<ExitStatus> {
        self.0.end(grace).await
    }

    /// Lets go of a process that has exited. Whatever it started on purpose lives on.
    pub fn release(&mut self) {
        self.0.release();
    }
}

/// Whether a start failed because the file is no program, as a script without `#!` is not. The
/// standard library has no kind for that.
pub fn is_not_a_program(error: &io::Error) -> bool {
    // ERROR_BAD_EXE_FORMAT, or ENOEXEC.
    error.raw_os_error() == Some(if cfg!(windows) { 193 } else { 8 })
}
