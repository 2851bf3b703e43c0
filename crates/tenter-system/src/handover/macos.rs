//! What macOS does its own way: chiefly, watching a process through a kernel queue.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};

use rustix::process::Pid;

/// One more than the highest signal number.
pub(super) const SIGNALS: i32 = 32;
/// The number of resource limits.
pub(super) const LIMITS: i32 = 9;

/// macOS has no public way to ask for a process's sandbox profile.
pub(super) fn confinement() -> Vec<u8> {
    Vec::new()
}

/// Always false: the system's own shells drop the variable that would load a library into them.
pub fn can_load_code_from(_folder: &Path) -> bool {
    false
}

/// Waits for the end of a process that is not a child.
pub(super) struct ExitWatch(OwnedFd);

impl ExitWatch {
    pub(super) fn tells_status() -> bool {
        true
    }

    pub(super) fn new(process: Pid) -> io::Result<Self> {
        // SAFETY: the call takes nothing.
        let queue = unsafe { libc::kqueue() };
        if queue < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let watch = Self(unsafe { OwnedFd::from_raw_fd(queue) });
        let change = libc::kevent {
            ident: process.as_raw_pid() as usize,
            filter: libc::EVFILT_PROC,
            flags: libc::EV_ADD,
            fflags: libc::NOTE_EXIT | libc::NOTE_EXITSTATUS,
            data: 0,
            udata: null_mut(),
        };
        // SAFETY: one change is given, and no event is asked for.
        if unsafe { libc::kevent(queue, &raw const change, 1, null_mut(), 0, null()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(watch)
    }

    pub(super) fn wait(&self) {
        self.status();
    }

    /// Waits, and gives the status.
    pub(super) fn status(&self) -> Option<ExitStatus> {
        loop {
            // SAFETY: the record is plain numbers, and there is room for the one event asked for.
            let (count, event) = unsafe {
                let mut event: libc::kevent = std::mem::zeroed();
                (libc::kevent(self.0.as_raw_fd(), null(), 0, &raw mut event, 1, null()), event)
            };
            if count == 1 {
                return Some(ExitStatus::from_raw(event.data as i32));
            }
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
    }
}
