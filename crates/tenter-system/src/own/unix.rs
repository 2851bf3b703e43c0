//! This process, on Linux and macOS.

use std::io::{self, StdinLock};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use crate::process::Process;

pub(super) fn interruption() -> io::Result<impl Future<Output = u8>> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut quit = signal(SignalKind::quit())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = hangup.recv() => 1,
            _ = interrupt.recv() => 2,
            _ = quit.recv() => 3,
            _ = terminate.recv() => 15,
        }
    })
}

pub(super) fn interrupt(process: Process) -> io::Result<()> {
    let pid = Pid::from_raw(process.pid.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process(pid, Signal::TERM)?)
}

pub(super) fn in_background(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub(super) fn user_number() -> Option<u32> {
    Some(rustix::process::getuid().as_raw())
}

pub(super) fn suspend() -> io::Result<()> {
    Ok(rustix::process::kill_current_process_group(Signal::TSTP)?)
}

pub(super) fn read_terminal_in_background() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGTTIN, libc::SIG_IGN) };
}

/// Children inherit the limit, so one that is enough is left as it is.
pub(super) fn allow_many_files() {
    const ENOUGH: u64 = 1024;
    /// macOS's `OPEN_MAX`, above which its older versions refuse.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < ENOUGH) {
        let current = Some(maximum.map_or(WANTED, |maximum| maximum.min(WANTED)));
        _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

pub(super) fn read_input(stdin: &mut StdinLock, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(stdin, rustix::buffer::spare_capacity(buffer))?)
}
