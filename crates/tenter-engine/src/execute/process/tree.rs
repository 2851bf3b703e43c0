//! Everything that one hook has started.
//!
//! A process group is not enough: `timeout`, `set -m` and `setsid` all leave it. Where there is a
//! `/proc`, the tree also holds the rest of the session and every descendant of those.

use std::collections::{HashMap, HashSet};
use std::fs;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

pub(super) struct Tree {
    leader: Pid,
    /// Members outside the leader's group are remembered: once their parent dies, nothing else
    /// ties them to the tree.
    members: HashSet<Identity>,
}

/// A process id and its start time, which together are never reused.
type Identity = (i32, u64);

struct Process {
    identity: Identity,
    is_zombie: bool,
    parent: i32,
    group: i32,
    session: i32,
}

impl Tree {
    pub(super) fn new(leader: Pid) -> Self {
        Self { leader, members: HashSet::new() }
    }

    /// Errors are ignored: they mean that a process is already gone, or is not ours to signal.
    pub(super) fn signal(&mut self, signal: Signal) {
        let strays = self.find_strays();
        _ = kill_process_group(self.leader, signal);
        for pid in strays {
            _ = kill_process(pid, signal);
        }
    }

    pub(super) fn has_survivors(&self) -> bool {
        let is_alive = |identity: &Identity| {
            read(identity.0).is_some_and(|now| now.identity == *identity && !now.is_zombie)
        };
        self.members.iter().any(is_alive)
    }

    /// Updates the members, and gives those that a signal to the group would miss.
    fn find_strays(&mut self) -> Vec<Pid> {
        let leader = self.leader.as_raw_nonzero().get();
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut found = Vec::new();
        let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
        for process in entries.filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?)) {
            if process.session == leader || self.members.contains(&process.identity) {
                found.push(process);
            } else {
                children.entry(process.parent).or_default().push(process);
            }
        }
        let mut strays = Vec::new();
        while let Some(process) = found.pop() {
            let (pid, _) = process.identity;
            self.members.insert(process.identity);
            found.extend(children.remove(&pid).unwrap_or_default());
            strays.extend(Pid::from_raw(pid).filter(|_| process.group != leader));
        }
        strays
    }
}

/// See proc_pid_stat(5). The name in brackets may hold anything, so fields count from its end.
fn read(pid: i32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let after_name = str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
    let fields: Vec<_> = after_name.split_ascii_whitespace().take(20).collect();
    Some(Process {
        identity: (pid, fields.get(19)?.parse().ok()?),
        is_zombie: fields[0] == "Z",
        parent: fields[1].parse().ok()?,
        group: fields[2].parse().ok()?,
        session: fields[3].parse().ok()?,
    })
}
