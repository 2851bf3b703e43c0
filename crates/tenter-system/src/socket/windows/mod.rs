//! Named pipes. A pipe is in no folder, so its name is random, and the file at the path holds it.

mod connection;
mod listener;

pub(super) use self::connection::Connection;
pub(super) use self::listener::{Accepted, Listener, admit};

/// A connection, as the listener holds it.
pub type Stream = tokio::net::windows::named_pipe::NamedPipeServer;
/// One end of a pair of sockets. There is no `socketpair`, so libraries connect two over loopback.
pub type PairEnd = std::net::TcpStream;
/// A socket's number.
pub type RawSocket = std::os::windows::io::RawSocket;
