//! The caller's side: a waiting process takes this one's place.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use super::super::kernel::ExitWatch;
use super::inheritance::pid;
use super::{Gate, Link, signals};

/// A process that its owner has lent. Dropping it has the owner kill the process.
pub struct Borrowed {
    owner: Link,
    gate: Gate,
    id: u32,
    group: u32,
    /// For the status, should the owner be killed.
    watch: Option<ExitWatch>,
    /// Whether each standard stream was set not to block, before the process had it.
    was_nonblocking: [bool; 3],
}

impl Borrowed {
    /// Waits for the owner's answer to a request. None if it lends nothing.
    pub fn receive(owner: Link, timeout: Duration) -> Option<Self> {
        let (message, gate) = owner.receive_with(Some(timeout)).ok()?;
        let ([id, group], _) = message.as_chunks::<4>() else { return None };
        let (id, group) = (u32::from_ne_bytes(*id), u32::from_ne_bytes(*group));
        let (gate, watch) = (Gate(gate?.into()), ExitWatch::new(pid(id)?).ok());
        Some(Self { owner, gate, id, group, watch, was_nonblocking: [false; 3] })
    }

    /// Gives the process this one's standard streams, and tells it to go on. If this is false, it
    /// has not touched them, and never will.
    pub fn release(&mut self, message: &[u8]) -> bool {
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [input.as_fd(), output.as_fd(), errors.as_fd()];
        let is_nonblocking = |it| fcntl_getfl(it).is_ok_and(|it| it.contains(OFlags::NONBLOCK));
        self.was_nonblocking = streams.map(is_nonblocking);
        self.gate.open(message, &streams)
    }

    /// Passes signals on until the process ends. None if its status was lost with its owner.
    ///
    /// Some programs put their streams' blocking mode back as they end, but only on the streams that
    /// they started with. With `restores_blocking` that is done for them.
    pub fn wait(self, restores_blocking: bool) -> Option<ExitStatus> {
        signals::end_through(&self.owner.0);
        signals::forward_to(self.id, Some(self.group));
        // A stream that the process closes must then be seen to close.
        if !restores_blocking && let Ok(null) = File::open("/dev/null") {
            // SAFETY: nothing owns the standard streams.
            (0..2).for_each(|stream| _ = unsafe { libc::dup2(null.as_raw_fd(), stream) });
        }
        let told = self.owner.receive(None).ok().and_then(|message| message.try_into().ok());
        let status = told.map(|bytes| ExitStatus::from_raw(i32::from_ne_bytes(bytes)));
        let status = status.or_else(|| self.watch.as_ref()?.status());
        if restores_blocking {
            self.restore_blocking();
        }
        status
    }

    fn restore_blocking(&self) {
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [input.as_fd(), output.as_fd(), errors.as_fd()];
        for (stream, was_nonblocking) in streams.into_iter().zip(self.was_nonblocking) {
            if let Ok(mut flags) = fcntl_getfl(stream) {
                flags.set(OFlags::NONBLOCK, was_nonblocking);
                _ = fcntl_setfl(stream, flags);
            }
        }
    }
}
