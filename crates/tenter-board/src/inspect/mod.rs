//! What the board can learn about a request on this machine: the file as it is on disk, the
//! branch, and why the call asks. It reads files, and never runs anything.

mod branch;
mod disk;
pub(crate) mod hooked;
mod why;

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

pub(crate) use self::branch::branch;
pub use self::why::{Part, Why};
use crate::{Content, Request};

/// How long an inspection may take, so that a stalled network folder cannot stall the board. After
/// that, the card shows the call alone.
const TIMEOUT: Duration = Duration::from_secs(2);

/// A tool call to inspect, and the session in which it is made.
#[derive(Clone)]
pub struct Inspection {
    /// The tool's name.
    pub tool: String,
    /// Its input.
    pub input: Value,
    /// The working directory.
    pub cwd: PathBuf,
    /// The session's permission mode, if it is known.
    pub mode: Option<String>,
    /// How to load the session's settings, if all their sources are known.
    pub settings: Option<tenter_engine::Options>,
}

impl Inspection {
    /// Returns the request with whatever could be learnt added. This blocks for two seconds at
    /// most.
    pub fn complete(self, request: Request) -> Request {
        if request.ensure_showable().is_err() {
            return request;
        }
        let (sender, finished) = mpsc::channel();
        let copy = request.clone();
        _ = std::thread::Builder::new().spawn(move || drop(sender.send(self.add_to(copy))));
        finished.recv_timeout(TIMEOUT).unwrap_or(request)
    }

    fn add_to(self, mut request: Request) -> Request {
        request.branch = branch(&self.cwd);
        if let Some(files) = disk::compare(&self.tool, &self.input, &self.cwd) {
            request.content = Content::Files { files };
        }
        if !matches!(request.content, Content::Plan { .. } | Content::Questions { .. }) {
            request.why = why::explain(&self).map(Box::new);
        }
        request
    }
}
