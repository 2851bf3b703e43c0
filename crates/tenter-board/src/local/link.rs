//! The caller's end of the board's socket: it sends one call, and may wait for one line in reply.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use tenter_system::socket::Connection;

use super::wire::{self, Call};
use crate::Error;

pub(super) const NAME: &str = "board.sock";
/// How often the board shows that it still holds a request.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a caller waits without a heartbeat before it takes the board to be stuck.
const SILENCE: Duration = Duration::from_secs(8);

pub(super) struct Link(Connection);

impl Link {
    /// Connects, and sends the call.
    pub(super) fn open(folder: &Path, call: &Call, payload: &[u8]) -> Result<Self, Error> {
        let opened = Connection::open(&folder.join(NAME), &wire::frame(call, payload));
        opened.map(Self).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Error::NotRunning,
            _ => Error::io("reach the board")(cause),
        })
    }

    /// Waits for the board's reply. A line that is cut short is an error.
    pub(super) fn reply(mut self) -> Result<String, Error> {
        let mut receive = || {
            let mut line = Vec::new();
            while !line.ends_with(b"\n") {
                self.0.receive(&mut line, SILENCE)?;
                // Heartbeats are empty lines.
                line.drain(..line.len() - line.trim_ascii_start().len());
            }
            String::from_utf8(line).map_err(io::Error::other)
        };
        receive().map_err(Error::io("get an answer from the board"))
    }

    /// Disconnects without waiting for a reply.
    pub(super) fn leave(self) {
        self.0.leave();
    }
}
