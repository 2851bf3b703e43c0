//! Learning that a child on Unix has exited, without reaping it.

use std::io;
use std::os::fd::OwnedFd;
use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use rustix::process::Pid;
use tokio::io::unix::AsyncFd;
use tokio_util::sync::CancellationToken;

use crate::tree::{exit_status, wait_for_exit};

/// Made once for each child. Waiting on it holds nothing, so a wait can be dropped and begun again
/// any number of times.
pub(super) enum ExitNotice {
    /// Becomes readable when the process exits.
    Descriptor(AsyncFd<OwnedFd>),
    /// Cancelled by a thread that waits for this process alone. A shared pool of threads could run
    /// out, and then a guard that had answered would seem to time out.
    Thread(CancellationToken),
    /// No thread could be started.
    Polling,
}

const PAUSE: Duration = Duration::from_millis(5);

impl ExitNotice {
    pub(super) fn new(pid: Pid) -> Self {
        if let Some(descriptor) = descriptor(pid) {
            return Self::Descriptor(descriptor);
        }
        let exited = CancellationToken::new();
        let tell = exited.clone().drop_guard();
        let waiter = thread::Builder::new().stack_size(64 * 1024).spawn(move || {
            _ = wait_for_exit(pid);
            drop(tell);
        });
        if waiter.is_ok() { Self::Thread(exited) } else { Self::Polling }
    }

    pub(super) async fn status(&self, pid: Pid) -> io::Result<ExitStatus> {
        match self {
            Self::Descriptor(descriptor) => descriptor.readable().await?.retain_ready(),
            Self::Thread(exited) => exited.cancelled().await,
            Self::Polling => {}
        }
        loop {
            if let Some(status) = exit_status(pid)? {
                return Ok(status);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

#[cfg(target_os = "linux")]
fn descriptor(pid: Pid) -> Option<AsyncFd<OwnedFd>> {
    let opened = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()?;
    // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
    unsafe { AsyncFd::register_with_interest(opened, tokio::io::Interest::READABLE) }.ok()
}

#[cfg(not(target_os = "linux"))]
fn descriptor(_pid: Pid) -> Option<AsyncFd<OwnedFd>> {
    None
}
