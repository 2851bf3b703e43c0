//! The keeper's main loop: answering the filter, reaping orphans, and leaving no process behind.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};

use super::filter::Listener;
use super::processes;
use super::supervisor::Supervisor;

/// Serves until the worker ends or standard input is closed. Exits with 0 if the worker did.
pub(super) fn watch_over(worker: Pid, channel: &UnixStream, supervisor: Supervisor) -> ! {
    let succeeded = serve(worker, channel, supervisor).unwrap_or(false);
    end_all(worker);
    // SAFETY: the keeper has nothing to flush, and must not go back into its caller's code.
    unsafe { libc::_exit(i32::from(!succeeded)) }
}

fn serve(worker: Pid, channel: &UnixStream, mut supervisor: Supervisor) -> io::Result<bool> {
    let mut child_signals = child_signals()?;
    let Some(listener) = Listener::receive(channel)? else {
        // The worker is about to say why it has no filter.
        wait(WaitOptions::empty())?;
        return Ok(false);
    };
    let input = io::stdin();
    loop {
        let mut waiting = [
            PollFd::new(&listener, PollFlags::IN),
            PollFd::new(&child_signals, PollFlags::IN),
            // The input is the worker's to read. A hang-up is reported without being asked for.
            PollFd::from_borrowed_fd(input.as_fd(), PollFlags::empty()),
        ];
        rustix::io::retry_on_intr(|| poll(&mut waiting, None))?;
        let [call, child_ended, hang_up] = waiting.map(|it| it.revents());
        if !hang_up.is_empty() {
            return Ok(true);
        }
        if call.contains(PollFlags::IN) {
            listener.answer_next(|call| supervisor.judge(call));
        }
        if !child_ended.is_empty() {
            child_signals.read_exact(&mut [0; size_of::<libc::signalfd_siginfo>()])?;
            while let Some((child, status)) = wait(WaitOptions::NOHANG)? {
                if child == worker {
                    return Ok(status.exit_status() == Some(0));
                }
            }
        }
    }
}

/// A descriptor that becomes readable when a child ends.
fn child_signals() -> io::Result<File> {
    // SAFETY: the set is initialised before it is read, and the new descriptor has no other owner.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&raw mut set);
        libc::sigaddset(&raw mut set, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_BLOCK, &raw const set, std::ptr::null_mut());
        match libc::signalfd(-1, &raw const set, libc::SFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// The container's writes are thrown away, so its processes are killed with no time to tidy up.
fn end_all(worker: Pid) {
    // Usually only the worker is left, and the search through every process can be spared.
    if processes::is_inside(worker.as_raw_pid()) {
        _ = kill_process(worker, Signal::KILL);
        _ = rustix::process::waitpid(Some(worker), WaitOptions::empty());
    }
    while !matches!(wait(WaitOptions::NOHANG), Err(Errno::CHILD)) {
        for process in processes::all().filter(|&process| processes::is_inside(process)) {
            if let Some(process) = Pid::from_raw(process) {
                _ = kill_process(process, Signal::KILL);
            }
        }
        _ = wait(WaitOptions::empty());
    }
}
