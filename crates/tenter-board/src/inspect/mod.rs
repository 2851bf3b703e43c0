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

/// A folder on a network that hangs must not hang the board. The card then shows the call alone.
const PATIENCE: Duration = Duration::from_secs(2);

/// A call, and where it is made.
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
    /// What the session's settings are loaded from. None unless all of that is known.
    pub settings: Option<tenter_engine::Options>,
}

impl Inspection {
    /// The request with what could be learnt. This blocks, for two seconds at most.
    pub fn complete(self, request: Request) -> Request {
        if request.ensure_showable().is_err() {
            return request;
        }
        let (sender, finished) = mpsc::channel();
        let copy = request.clone();
        _ = std::thread::Builder::new().spawn(move || drop(sender.send(self.add_to(copy))));
        finished.recv_timeout(PATIENCE).unwrap_or(request)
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
