//! Messages between a caller and an owner, over a socket in a private folder.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rustix::io::{FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

use crate::socket::system::with_short_path;

/// More than a command line and an environment can hold.
const LONGEST_MESSAGE: usize = 16 << 20;
/// A caller does not ignore SIGPIPE, so without this a standby that had died would kill it before
/// the hook had run. macOS has had the flag since version 11, but rustix does not name it there.
const SEND_FLAGS: SendFlags = SendFlags::from_bits_retain(libc::MSG_NOSIGNAL as u32);

/// The owner's end of a socket.
pub struct Listener(UnixListener);

impl Listener {
    /// Listens at `path`. None if another process already does.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        // Without the lock, one of two owners that start together could remove the other's socket.
        let folder = File::open(path.parent().unwrap_or(path))?;
        folder.lock()?;
        if Link::connect(path).is_ok() {
            return Ok(None);
        }
        _ = fs::remove_file(path);
        with_short_path(path, |path| UnixListener::bind(path)).map(|socket| Some(Self(socket)))
    }

    /// Waits for the next caller.
    pub fn accept(&self) -> io::Result<Link> {
        self.0.accept().map(|(socket, _)| Link(socket))
    }
}

/// One connection, on which whole messages travel.
pub struct Link(pub(super) UnixStream);

impl Link {
    /// Connects to the owner that listens at `path`.
    pub fn connect(path: &Path) -> io::Result<Self> {
        with_short_path(path, |path| UnixStream::connect(path)).map(Self)
    }

    /// Sends one message.
    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        self.send_with(message, &[])
    }

    /// Waits for one message, for ever if there is no `timeout`.
    pub fn receive(&self, timeout: Option<Duration>) -> io::Result<Vec<u8>> {
        self.receive_with(timeout).map(|(message, _)| message)
    }

    pub(super) fn send_with(&self, message: &[u8], descriptors: &[BorrowedFd]) -> io::Result<()> {
        let length = (message.len() as u32).to_ne_bytes();
        send_all(&self.0, &[&length, message].concat(), descriptors)
    }

    pub(super) fn receive_with(
        &self,
        timeout: Option<Duration>,
    ) -> io::Result<(Vec<u8>, Option<OwnedFd>)> {
        // macOS refuses this once the peer has gone, though its last message can still be read.
        _ = self.0.set_read_timeout(timeout);
        let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut room);
        let mut length = [0; 4];
        let read = retry_on_intr(|| {
            let mut parts = [IoSliceMut::new(&mut length)];
            rustix::net::recvmsg(&self.0, &mut parts, &mut control, RecvFlags::empty())
        })?;
        let descriptor = match control.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(mut descriptors)) => descriptors.next(),
            _ => None,
        };
        if let Some(descriptor) = &descriptor {
            rustix::io::fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
        }
        (&self.0).read_exact(&mut length[read.bytes..])?;
        let length = u32::from_ne_bytes(length) as usize;
        if length > LONGEST_MESSAGE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut message = vec![0; length];
        (&self.0).read_exact(&mut message)?;
        Ok((message, descriptor))
    }
}

/// Sends bytes, with up to three descriptors attached to the first.
pub(super) fn send_all(
    socket: &UnixStream,
    mut bytes: &[u8],
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = SendAncillaryBuffer::new(&mut room);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    while !bytes.is_empty() {
        let parts = [IoSlice::new(bytes)];
        let sent =
            retry_on_intr(|| rustix::net::sendmsg(socket, &parts, &mut control, SEND_FLAGS))?;
        control.clear();
        bytes = &bytes[sent..];
    }
    Ok(())
}
