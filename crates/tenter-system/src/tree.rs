//! Everything that one process on Unix has started.
//!
//! A process group is not enough: `timeout`, `set -m` and `setsid` all leave it. So the tree also
//! holds the rest of the session, and every descendant of those.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};

use crate::process::{Entry, Process, table};

/// The first process of a session, with all that it has started.
pub(crate) struct Tree {
    leader: Pid,
    group: Pid,
    /// Members outside the leader's group are remembered: once their parent dies, nothing else
    /// ties them to the tree.
    members: HashSet<Process>,
}

impl Tree {
    /// `leader` must not have been reaped, or another process could have its id.
    pub(crate) fn new(leader: Pid) -> Self {
        Self { leader, group: leader, members: HashSet::new() }
    }

    /// The tree of a process that may lead neither a session nor its `group`.
    pub(crate) fn in_group(leader: Pid, group: Pid) -> Self {
        Self { leader, group, members: Process::find(number(leader)).into_iter().collect() }
    }

    /// Errors are ignored: they mean that a process is already gone, or is not ours to signal.
    pub(crate) fn signal(&mut self, signal: Signal) {
        let strays = self.find_strays();
        _ = kill_process_group(self.group, signal);
        for pid in strays {
            _ = kill_process(pid, signal);
        }
    }

    /// Whether any process that was signalled is still running.
    pub(crate) fn has_survivors(&self) -> bool {
        self.members.iter().any(|member| member.is_alive())
    }

    /// Updates the members, and gives those that a signal to the group would miss.
    fn find_strays(&mut self) -> Vec<Pid> {
        let (leader, group) = (number(self.leader), number(self.group));
        let mut found = Vec::new();
        let mut children: HashMap<Option<u32>, Vec<Entry>> = HashMap::new();
        for entry in table::ids().into_iter().filter_map(table::entry) {
            if entry.session == leader
                || entry.group == group
                || self.members.contains(&entry.process)
            {
                found.push(entry);
            } else {
                children.entry(entry.parent).or_default().push(entry);
            }
        }
        let mut strays = Vec::new();
        while let Some(entry) = found.pop() {
            self.members.insert(entry.process);
            found.extend(children.remove(&Some(entry.process.pid)).unwrap_or_default());
            if entry.group != group {
                strays.extend(Pid::from_raw(entry.process.pid.cast_signed()));
            }
        }
        strays
    }
}

/// How a child ended, if it has. It is not reaped, so its id stays its own.
pub(crate) fn exit_status(child: Pid) -> io::Result<Option<ExitStatus>> {
    peek_status(child, WaitIdOptions::NOHANG)
}

/// Waits for a child's end, and does not reap it.
pub(crate) fn wait_for_exit(child: Pid) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = peek_status(child, WaitIdOptions::empty())? {
            return Ok(status);
        }
        // On macOS the wait also returns for a child that has only been stopped.
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn peek_status(child: Pid, options: WaitIdOptions) -> io::Result<Option<ExitStatus>> {
    let options = options | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let found = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(child), options))?;
    // These are the forms that `wait` gives.
    let raw =
        found.and_then(|it| it.exit_status().map(|code| code << 8).or(it.terminating_signal()));
    Ok(raw.map(ExitStatus::from_raw))
}

fn number(pid: Pid) -> u32 {
    pid.as_raw_pid().cast_unsigned()
}
