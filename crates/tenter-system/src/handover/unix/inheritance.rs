//! What a process hands down to its children, besides its arguments and variables.

use std::fs::{DirEntry, File};
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{Mode, SeekFrom};
use rustix::process::{self, Pid};

use super::super::{Shape, kernel};
use super::waiting::GATE_DESCRIPTOR;
use super::{FileStamp, signals};

/// This process's user, root, umask, limits, priority, descriptors, signals and confinement, in
/// bytes that are only good for comparing.
///
/// The umask can be read only by setting it for a moment, so it counts only if the process
/// `has_one_thread`.
pub fn inherited(has_one_thread: bool) -> Vec<u8> {
    let mut umask = Mode::empty();
    if has_one_thread {
        umask = process::umask(umask);
        process::umask(umask);
    }
    let users = [process::getuid().as_raw(), process::geteuid().as_raw()];
    let mut groups = vec![process::getgid().as_raw(), process::getegid().as_raw()];
    groups.extend(process::getgroups().unwrap_or_default().iter().map(|group| group.as_raw()));
    let root = FileStamp::of(Path::new("/")).map(|root| root.identity());
    let priority = process::getpriority_process(None).ok();
    let mut all = format!("{:?}", (umask.bits(), users, groups, root, priority)).into_bytes();
    for resource in 0..kernel::LIMITS {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the record is what the call fills in.
        unsafe { libc::getrlimit(resource as _, &raw mut limit) };
        all.extend([limit.rlim_cur, limit.rlim_max].into_iter().flat_map(|it| it.to_ne_bytes()));
    }
    for descriptor in extra_descriptors() {
        // SAFETY: the descriptor is open, and is only asked about.
        let file = rustix::fs::fstat(unsafe { BorrowedFd::borrow_raw(descriptor) });
        all.extend(format!("{:?}", (descriptor, file.map(|it| (it.st_dev, it.st_ino)))).bytes());
    }
    all.extend(signals::ignored_and_blocked());
    all.extend(kernel::confinement());
    all
}

impl Shape {
    /// This process's shape, or why no other process can take its place.
    pub fn here() -> Result<Self, &'static str> {
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [input.as_fd(), output.as_fd(), errors.as_fd()];
        if streams.iter().any(IsTerminal::is_terminal) || File::open("/dev/tty").is_ok() {
            return Err("it has a terminal");
        }
        if !(0..3).all(is_handed_down) {
            return Err("one of its standard streams is closed");
        }
        if signals::is_ignored(libc::SIGCHLD) {
            return Err("it ignores SIGCHLD");
        }
        Ok(Self {
            is_seekable: streams.map(|it| rustix::fs::seek(it, SeekFrom::Current(0)).is_ok()),
            is_leader: process::getpgrp() == process::getpid(),
        })
    }
}

/// Whether an owner may inherit this process's descriptors, and if so which process it must not
/// outlive. It may hold one that has merely leaked from the `agent`, or from whatever started this
/// session. One that was opened for this call, as by `9>lock`, must close when the call ends.
pub fn descriptor_holder(agent: Option<u32>) -> Result<Option<u32>, &'static str> {
    let extra: Vec<i32> = extra_descriptors().collect();
    if extra.is_empty() {
        return Ok(None);
    }
    let leader = process::getsid(None).ok().and_then(|it| tenter_base::Stat::of(it.as_raw_pid()));
    let starter = leader.and_then(|leader| leader.field(4));
    // Where there is no `/proc`, no other process is known to hold them.
    let target = |id: u32, number| std::fs::read_link(format!("/proc/{id}/fd/{number}")).ok();
    let holds_all = |&id: &u32| {
        let own = |number| target(std::process::id(), number);
        extra
            .iter()
            .all(|&it| it != GATE_DESCRIPTOR && own(it).is_some() && own(it) == target(id, it))
    };
    let holder = agent.into_iter().chain(starter).find(holds_all);
    holder.map(Some).ok_or("it has more descriptors than the three standard streams")
}

fn extra_descriptors() -> impl Iterator<Item = i32> {
    let number = |entry: DirEntry| entry.file_name().to_str()?.parse().ok();
    let open: Vec<i32> = match std::fs::read_dir("/dev/fd") {
        Ok(entries) => entries.flatten().filter_map(number).collect(),
        Err(_) => (0..1024).collect(),
    };
    open.into_iter().filter(|&descriptor| descriptor > 2 && is_handed_down(descriptor))
}

fn is_handed_down(descriptor: i32) -> bool {
    // SAFETY: this only asks about the number.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFD) };
    flags >= 0 && flags & libc::FD_CLOEXEC == 0
}

/// The id of this process's parent.
pub fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

/// Whether a process of this user's has the id.
pub fn is_running(id: u32) -> bool {
    pid(id).is_some_and(|pid| process::test_kill_process(pid).is_ok())
}

/// Waits until a process has ended. It returns at once where the system cannot tell.
pub fn wait_for_end(id: u32) {
    if let Some(watch) = pid(id).and_then(|pid| kernel::ExitWatch::new(pid).ok()) {
        watch.wait();
    }
}

pub(super) fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
