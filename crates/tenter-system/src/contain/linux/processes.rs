//! Which processes are inside the container. The keeper is the ancestor of exactly those.

use std::fs;

use tenter_base::Stat;

/// Fields of `/proc/PID/stat`.
const PARENT: usize = 4;
const GROUP: usize = 5;
const SESSION: usize = 6;

fn keeper() -> i32 {
    rustix::process::getpid().as_raw_pid()
}

fn parent_of(process: i32) -> Option<i32> {
    Stat::of(process)?.field(PARENT).filter(|&parent| parent > 0)
}

/// The process or thread itself, then its parent, and so on.
fn ancestry(process: i32) -> impl Iterator<Item = i32> {
    std::iter::successors(Some(process), |&process| parent_of(process))
}

pub(super) fn is_inside(process: i32) -> bool {
    ancestry(process).skip(1).any(|ancestor| ancestor == keeper())
}

pub(super) fn all() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// A group lies within one session, so any member shows whether all of it is inside.
pub(super) fn member_of_group(group: i32) -> Option<i32> {
    let is_member =
        |process: &i32| Stat::of(*process).and_then(|it| it.field(GROUP)) == Some(group);
    [group].into_iter().chain(all()).find(is_member)
}

pub(super) fn session_of(process: i32) -> Option<i32> {
    Stat::of(process)?.field(SESSION)
}

/// The child of `worker` from which `thread` descends. An orphan is known by its session, which is
/// that child's if it began one.
pub(super) fn child_behind(thread: i32, worker: i32) -> Option<i32> {
    let child = ancestry(thread).find(|&process| parent_of(process) == Some(worker));
    // A thread has its process's parent, but an id of its own. The session has the process's.
    session_of(child.unwrap_or(thread)).filter(|&session| session != keeper())
}
