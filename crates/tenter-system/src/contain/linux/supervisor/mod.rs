//! Judging the system calls that the filter holds, and writing down those that are refused.

mod caller;
mod dns;
mod files;
mod listeners;
mod renames;
mod signals;
mod sockets;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::process::Pid;

use super::calls::{self, Meaning};
use super::filter::{Answer, Call};
use super::overlay::Covered;
use super::processes;
use crate::contain::plan::Plan;
use crate::contain::{Refusal, RefusalKind};

/// No more distinct refusals than this are recorded for one child.
const MAX_REFUSALS_PER_CHILD: usize = 50;

/// Where the container's processes may write.
pub(super) enum Writable {
    /// Wherever a mount is not read-only.
    Overlays(Vec<Covered>),
    /// Beneath this folder.
    Folder(PathBuf),
}

pub(super) struct Supervisor {
    meanings: HashMap<libc::c_long, Meaning>,
    writable: Writable,
    has_network: bool,
    worker: i32,
    sockets: sockets::Known,
    log: File,
    logged: HashMap<Option<u32>, HashSet<Refusal>>,
}

impl Supervisor {
    pub(super) fn new(plan: &Plan, writable: Writable, worker: Pid, log: File) -> Self {
        Self {
            meanings: calls::watched().iter().map(|call| (call.number, call.meaning)).collect(),
            writable,
            has_network: plan.network,
            worker: worker.as_raw_pid(),
            sockets: sockets::Known::default(),
            log,
            logged: HashMap::new(),
        }
    }

    pub(super) fn judge(&mut self, call: &Call) -> Answer {
        let meaning = call.number.and_then(|number| self.meanings.get(&number).copied());
        let judged = match meaning.unwrap_or(Meaning::Forbidden("a 32-bit program")) {
            Meaning::File(action, arguments) => self.judge_file(call, action, arguments),
            Meaning::Rename { from, to, flags } => self.judge_rename(call, from, to, flags),
            Meaning::Socket(action) => self.judge_socket(call, action),
            Meaning::Process(argument) => self.judge_process(call, argument),
            Meaning::Forbidden(what) => {
                self.note(call, RefusalKind::SystemCall, what);
                Err(Errno::PERM)
            }
        };
        if matches!(judged, Err(caller::UNREADABLE)) {
            self.note(call, RefusalKind::SystemCall, "a program that hides its memory");
        }
        judged.unwrap_or_else(Answer::Fail)
    }

    fn note(&mut self, call: &Call, kind: RefusalKind, target: impl Into<String>) {
        self.write_down(call, kind, target.into(), false);
    }

    /// The line is written before the caller has its answer, so it is there when the caller ends.
    fn write_down(&mut self, call: &Call, kind: RefusalKind, target: String, fails_anyway: bool) {
        let child = processes::child_behind(call.thread, self.worker).map(i32::cast_unsigned);
        let refusal = Refusal { kind, target, child, fails_anyway };
        let logged = self.logged.entry(child).or_default();
        if logged.len() < MAX_REFUSALS_PER_CHILD && logged.insert(refusal.clone()) {
            // A full disk must not stop the keeper from refusing.
            _ = self.log.write_all(format!("{}\n", serde_json::json!(refusal)).as_bytes());
        }
    }
}
