//! Unix sockets. The folder's permissions keep other users out.

mod connection;
mod listener;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

pub(super) use self::connection::Connection;
pub(super) use self::listener::{Accepted, Listener, admit};

/// A connection, as the listener holds it.
pub type Stream = tokio::net::UnixStream;
/// One end of what `socketpair` makes.
pub type PairEnd = std::os::unix::net::UnixStream;
/// A socket's number.
pub type RawSocket = std::os::fd::RawFd;

/// Calls `work` with a path for the socket `path`, which may be too long to be used as it is.
pub(crate) fn with_short_path<T>(
    path: &Path,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    /// The longest path that macOS takes for a socket. Linux takes four bytes more.
    const LONGEST: usize = 103;
    if path.as_os_str().len() <= LONGEST {
        return work(path);
    }
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return work(path);
    };
    let opened = File::open(folder)?;
    let by_descriptor = Path::new("/proc/self/fd").join(opened.as_raw_fd().to_string());
    if by_descriptor.exists() {
        return work(&by_descriptor.join(name));
    }
    // The link's own folder is private, so nobody can swap it. `TMPDIR` may itself be too long.
    let private = crate::files::private_scratch(Path::new("/tmp"))?;
    let link = private.path().join("f");
    std::os::unix::fs::symlink(std::path::absolute(folder)?, &link)?;
    work(&link.join(name))
}
