//! Standing in for another process: passing signals on to it, and ending as it did.

use std::mem::zeroed;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{Resource, Rlimit};

use super::super::kernel;

static PROCESS: AtomicI32 = AtomicI32::new(0);
static GROUP: AtomicI32 = AtomicI32::new(0);
static OWNER: AtomicI32 = AtomicI32::new(-1);

/// From now on, signals that would end this process go to `process` and to its `group`, if it has
/// one of its own.
pub(super) fn forward_to(process: u32, group: Option<u32>) {
    PROCESS.store(process as i32, SeqCst);
    GROUP.store(group.unwrap_or(0) as i32, SeqCst);
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM] {
        // SAFETY: the handler makes only calls that are safe in one.
        unsafe { libc::signal(signal, forward as *const () as libc::sighandler_t) };
    }
}

extern "C" fn forward(signal: libc::c_int) {
    let (process, group) = (PROCESS.load(SeqCst), GROUP.load(SeqCst));
    let (owner, empty_message) = (OWNER.load(SeqCst), [0_u8; 4]);
    // SAFETY: the message is as long as is said, and the other calls take plain numbers.
    unsafe {
        if signal == SIGTERM
            && libc::send(owner, empty_message.as_ptr().cast(), 4, libc::MSG_NOSIGNAL) == 4
        {
            return;
        }
        // The process may have left the group, and must not get the signal twice if it has not.
        if libc::getpgid(process) != group {
            libc::kill(process, signal);
        }
        if group != 0 {
            libc::kill(-group, signal);
        }
    }
}

/// From now on, SIGTERM goes to the process's owner as an empty message. The owner can search for
/// the process's descendants, which a signal handler cannot safely do.
pub(super) fn end_through(owner: &UnixStream) {
    OWNER.store(owner.as_raw_fd(), SeqCst);
}

pub(super) fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: the record is plain numbers, and no new action is given.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// One byte for each signal.
pub(super) fn ignored_and_blocked() -> Vec<u8> {
    // SAFETY: a zeroed set is valid, and no new mask is given.
    let blocked = unsafe {
        let mut blocked: libc::sigset_t = zeroed();
        libc::sigprocmask(libc::SIG_BLOCK, null_mut(), &raw mut blocked);
        blocked
    };
    // SAFETY: the set is valid.
    let is_blocked = |signal| unsafe { libc::sigismember(&raw const blocked, signal) } == 1;
    let state = |signal| u8::from(is_ignored(signal)) + 2 * u8::from(is_blocked(signal));
    (1..kernel::SIGNALS).map(state).collect()
}

/// Undoes the ignoring of SIGPIPE with which Rust starts every `main`, and which children inherit.
pub fn restore_pipe_signal() {
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

/// Makes a write to a closed pipe an error, as it is under Rust's own `main`.
pub fn ignore_pipe_signal() {
    // SAFETY: ignoring needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

/// The signal that ended a process, if one did.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Ends this process with another's status, or by the signal that ended that one.
pub fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // The other process has left its own core, if any.
        let none = Rlimit { current: Some(0), maximum: Some(0) };
        _ = rustix::process::setrlimit(Resource::Core, none);
        // SAFETY: the default action needs no handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    // SAFETY: nothing is buffered.
    unsafe { libc::_exit(code.unwrap_or(1)) }
}
