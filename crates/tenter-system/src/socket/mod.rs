//! A socket that only this user can reach: a Unix socket, or on Windows a named pipe.
//!
//! It is known by a path in a folder that [`keep_private`](crate::files::keep_private) has made. A
//! caller sends one message on a [`Connection`], and may then wait for a reply. The [`Listener`]
//! hands the messages on in the order in which they were sent, even if their callers have gone.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
pub(crate) mod system;
#[cfg(test)]
mod tests;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::system::{PairEnd, RawSocket, Stream};

/// How many connections may be waiting to send the rest of their message.
const MAX_PARTIAL: usize = 64;
/// How long one may take to send it.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a caller waits for a listener that takes nothing from it.
const SEND_TIMEOUT: Duration = Duration::from_millis(500);

/// The calling end. It needs no runtime, and no step of it waits for ever on a listener that hangs.
pub struct Connection(system::Connection);

impl Connection {
    /// Connects, and sends the message. If nobody listens, the error is `NotFound` or
    /// `ConnectionRefused`. A socket that another user could have put there is refused.
    pub fn open(path: &Path, message: &[u8]) -> io::Result<Self> {
        system::Connection::open(path, message).map(Self)
    }

    /// Waits for more of the reply, and adds it to `reply`. It fails after that much `silence`, at
    /// the reply's end, and when nobody reads this process's standard output any more: a killed
    /// parent sends no signal, but its end of that hangs up.
    pub fn receive(&mut self, reply: &mut Vec<u8>, silence: Duration) -> io::Result<()> {
        self.0.receive(reply, silence)
    }

    /// Leaves without a reply, once a later message can no longer overtake this one.
    pub fn leave(self) {
        self.0.leave();
    }
}

/// The listener's end of one connection.
pub struct Caller {
    /// For the reply.
    pub stream: Stream,
    /// The caller's id, as this process sees it. macOS cannot name one that has already left.
    pub pid: Option<u32>,
}

/// Listens until it is dropped.
pub struct Listener {
    path: PathBuf,
    _thread: system::Listener,
}

impl Listener {
    /// Takes the place of any socket at `path`, so the caller must hold a lock on its folder.
    ///
    /// Bytes are gathered until `is_whole` says so, which must put a limit on them. Then `serve` is
    /// called, on the listener's own thread and within the present runtime.
    pub fn start(
        path: &Path,
        is_whole: fn(&[u8]) -> bool,
        mut serve: impl FnMut(&[u8], Caller) + Send + 'static,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Handle::current();
        let serve = move |message: &[u8], caller: system::Accepted| {
            let _entered = runtime.enter();
            if let Some(caller) = system::admit(caller) {
                // A panic over one message must not end the listener's thread.
                _ = catch_unwind(AssertUnwindSafe(|| serve(message, caller)));
            }
        };
        _ = std::fs::remove_file(path);
        let thread = system::Listener::start(path, is_whole, serve)?;
        Ok(Self { path: path.to_owned(), _thread: thread })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

/// Takes over one end of a pair of sockets that another language's library made.
///
/// # Safety
///
/// The socket must be open, and have no other owner.
pub unsafe fn adopt(socket: RawSocket) -> PairEnd {
    // SAFETY: the caller has promised that.
    unsafe {
        cfg_select! {
            windows => std::os::windows::io::FromRawSocket::from_raw_socket(socket),
            _ => std::os::fd::FromRawFd::from_raw_fd(socket),
        }
    }
}

/// Has a TCP connection fail once what was sent has gone unacknowledged for this long. Only Linux
/// has the option.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn limit_unacknowledged(socket: &socket2::Socket, limit: Duration) {
    #[cfg(target_os = "linux")]
    let _ = socket.set_tcp_user_timeout(Some(limit));
}
