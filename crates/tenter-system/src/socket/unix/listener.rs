//! The listening end of a Unix socket.
//!
//! A caller leaves without waiting, so the order of connections is the only order there is. One
//! thread keeps it: before it reads a new connection, it reads all that the older ones have sent.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use socket2::{Domain, SockAddr, Socket, Type};

use super::connection::wait;
use super::{Stream, with_short_path};
use crate::socket::{Caller, MAX_PARTIAL, MESSAGE_TIMEOUT};

/// The most that is read from one connection before it is asked whether its message is whole.
const MAX_READ: u64 = 128 << 20;

pub(crate) type Accepted = UnixStream;

pub(crate) struct Listener {
    stopper: UnixStream,
    thread: Option<JoinHandle<()>>,
}

struct Incoming {
    stream: UnixStream,
    bytes: Vec<u8>,
    since: Instant,
}

impl Listener {
    pub(crate) fn start(
        path: &Path,
        is_whole: fn(&[u8]) -> bool,
        serve: impl FnMut(&[u8], Accepted) + Send + 'static,
    ) -> io::Result<Self> {
        let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
        with_short_path(path, |path| socket.bind(&SockAddr::unix(path)?))?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        socket.listen(4096)?;
        socket.set_nonblocking(true)?;
        let listener = UnixListener::from(OwnedFd::from(socket));
        let (stopper, stop) = UnixStream::pair()?;
        let thread = std::thread::Builder::new().name("socket".into());
        let thread = thread.spawn(move || listen(&listener, &stop, is_whole, serve))?;
        Ok(Self { stopper, thread: Some(thread) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.stopper.shutdown(Shutdown::Both).is_ok() {
            _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

/// None for another user. A caller that cannot be named was let in by the folder's permissions.
pub(crate) fn admit(accepted: Accepted) -> Option<Caller> {
    let stream = Stream::from_std(accepted).ok()?;
    let peer = stream.peer_cred().ok();
    if peer.is_some_and(|peer| peer.uid() != rustix::process::geteuid().as_raw()) {
        return None;
    }
    Some(Caller { stream, pid: peer.and_then(|peer| peer.pid()).map(i32::cast_unsigned) })
}

fn listen(
    listener: &UnixListener,
    stop: &UnixStream,
    is_whole: fn(&[u8]) -> bool,
    mut serve: impl FnMut(&[u8], Accepted),
) {
    let mut partial: Vec<Incoming> = Vec::new();
    loop {
        let streams = partial.iter().map(|it| it.stream.as_fd());
        let all = [stop.as_fd(), listener.as_fd()].into_iter().chain(streams);
        let mut interests: Vec<_> =
            all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        _ = wait(&mut interests, MESSAGE_TIMEOUT);
        if !interests[0].revents().is_empty() {
            return;
        }
        match listener.accept() {
            Ok((stream, _)) if stream.set_nonblocking(true).is_ok() => {
                let bytes = Vec::with_capacity(4096);
                partial.push(Incoming { stream, bytes, since: Instant::now() });
            }
            // Out of descriptors, most likely: trying again at once would only spin.
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                std::thread::sleep(Duration::from_millis(50));
            }
            _ => {}
        }
        for mut incoming in std::mem::take(&mut partial) {
            let read = (&incoming.stream).take(MAX_READ).read_to_end(&mut incoming.bytes);
            let is_open = read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
            if is_whole(&incoming.bytes) {
                serve(&incoming.bytes, incoming.stream);
            } else if is_open && incoming.since.elapsed() < MESSAGE_TIMEOUT {
                partial.push(incoming);
            }
        }
        partial.drain(..partial.len().saturating_sub(MAX_PARTIAL));
    }
}
