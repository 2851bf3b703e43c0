//! The calling end of a Unix socket.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use socket2::{Domain, SockAddr, Socket, Type};

use super::with_short_path;
use crate::socket::SEND_TIMEOUT;

pub(crate) struct Connection(Socket);

impl Connection {
    pub(crate) fn open(path: &Path, mut message: &[u8]) -> io::Result<Self> {
        // Whoever can put a socket in the folder can answer for the listener.
        let folder = path.parent().unwrap_or(path).metadata()?;
        if folder.uid() != rustix::process::geteuid().as_raw() || folder.mode() & 0o022 != 0 {
            return Err(io::Error::other("another user can write to its folder"));
        }
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        // With a full backlog, this fails where it would have waited.
        socket.set_nonblocking(true)?;
        with_short_path(path, |path| socket.connect(&SockAddr::unix(path)?))?;
        while !message.is_empty() {
            match (&socket).write(message) {
                Ok(sent) => message = &message[sent..],
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    wait(&mut [PollFd::new(&socket, PollFlags::OUT)], SEND_TIMEOUT)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Self(socket))
    }

    pub(crate) fn receive(&mut self, reply: &mut Vec<u8>, silence: Duration) -> io::Result<()> {
        let output = io::stdout();
        // With no events, Linux wakes at a hang-up. macOS does not, and sees it at the next reply.
        let mut both =
            [PollFd::new(&self.0, PollFlags::IN), PollFd::new(&output, PollFlags::empty())];
        wait(&mut both, silence)?;
        if both[1].revents().contains(PollFlags::NVAL) {
            wait(&mut both[..1], silence)?;
        }
        if is_output_unread() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        let before = reply.len();
        match (&self.0).read_to_end(reply) {
            _ if reply.len() > before => Ok(()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(()),
            _ => Err(io::Error::other("it closed the connection")),
        }
    }

    /// The listener takes connections in their order, so there is nothing to wait for.
    pub(crate) fn leave(self) {}
}

/// This asks about writing. Asked for `POLLHUP` alone, XNU looks at the reading side, which a
/// parent that still listens may have shut.
fn is_output_unread() -> bool {
    let output = io::stdout();
    let mut writing = [PollFd::new(&output, PollFlags::OUT)];
    _ = wait(&mut writing, Duration::ZERO);
    writing[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}

/// Waits until one of `interests` is ready; `TimedOut` if none is.
pub(super) fn wait(interests: &mut [PollFd], limit: Duration) -> io::Result<()> {
    let limit = Timespec::try_from(limit).ok();
    match retry_on_intr(|| poll(interests, limit.as_ref()))? {
        0 => Err(ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}
