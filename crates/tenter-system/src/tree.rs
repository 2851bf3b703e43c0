//! Everything that one process has started.
//!
//! A process group is not enough: `timeout`, `set -m` and `setsid` all leave it. Where there is a
//! `/proc`, the tree also holds the rest of the session and every descendant of those.

use std::collections::{HashMap, HashSet};
use std::fs;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tenter_base::Stat;

/// The first process of a session, with all that it has started.
pub struct Tree {
    leader: Pid,
    group: Pid,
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
    /// `leader` must not have been reaped, or its id could be a stranger's.
    pub fn new(leader: Pid) -> Self {
        Self { leader, group: leader, members: HashSet::new() }
    }

    /// The tree of a process that may lead neither a session nor its `group`.
    pub(crate) fn in_group(leader: Pid, group: Pid) -> Self {
        let members =
            read(leader.as_raw_pid()).map(|process| process.identity).into_iter().collect();
        Self { leader, group, members }
    }

    /// Errors are ignored: they mean that a process is already gone, or is not ours to signal.
    pub fn signal(&mut self, signal: Signal) {
        let strays = self.find_strays();
        _ = kill_process_group(self.group, signal);
        for pid in strays {
            _ = kill_process(pid, signal);
        }
    }

    /// Whether any process that was signalled is still running.
    pub fn has_survivors(&self) -> bool {
        let is_alive = |identity: &Identity| {
            read(identity.0).is_some_and(|now| now.identity == *identity && !now.is_zombie)
        };
        self.members.iter().any(is_alive)
    }

    /// The id of every member, as of now.
    pub fn members(&mut self) -> Vec<i32> {
        self.find_strays();
        self.members.iter().map(|&(pid, _)| pid).collect()
    }

    /// Updates the members, and gives those that a signal to the group would miss.
    fn find_strays(&mut self) -> Vec<Pid> {
        let leader = self.leader.as_raw_nonzero().get();
        let group = self.group.as_raw_pid();
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let mut found = Vec::new();
        let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
        for process in entries.filter_map(|entry| read(entry.file_name().to_str()?.parse().ok()?)) {
            if process.session == leader
                || process.group == group
                || self.members.contains(&process.identity)
            {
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
            if process.group != group {
                strays.extend(Pid::from_raw(pid));
            }
        }
        strays
    }
}

fn read(pid: i32) -> Option<Process> {
    let stat = Stat::of(pid)?;
    Some(Process {
        identity: (pid, stat.field(22)?),
        is_zombie: stat.field(3) == Some('Z'),
        parent: stat.field(4)?,
        group: stat.field(5)?,
        session: stat.field(6)?,
    })
}
