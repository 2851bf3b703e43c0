//! The owner's side: a process that waits at its gate.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Child;
use std::sync::Mutex;
use std::time::Duration;

use rustix::process::{self, Pid, Signal, WaitOptions};
use tenter_base::lock;

use super::super::{Program, Shape};
use super::command_line::HiddenCommandLine;
use super::link::{Link, send_all};
use super::program::Image;
use crate::tree::{Tree, exit_status, wait_for_exit};

/// Where a waiting process finds its gate. It is high, so that the process's own descriptors get the
/// numbers that they always did, and below the lowest usual limit.
pub(super) const GATE_DESCRIPTOR: i32 = 250;
const GATE_BUFFER: usize = 200_000;
/// How long a process may take over each step of getting ready.
const PREPARE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long it may take to answer once it is told to go on.
const OPEN_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a process's descendants have between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);

/// The channel to a waiting process. The process ends if this closes before it is opened.
pub struct Gate(pub(super) UnixStream);

impl Gate {
    /// Tells the process to go on, with `streams` for its own if any are given. If this is false,
    /// the process has not gone on, and never will.
    pub(super) fn open(&self, message: &[u8], streams: &[BorrowedFd]) -> bool {
        let has_answered = || (&self.0).read_exact(&mut [0]).is_ok();
        _ = self.0.set_read_timeout(Some(OPEN_TIMEOUT));
        if send_all(&self.0, message, streams).is_err() {
            return false;
        }
        // Once the gate is shut the process cannot answer, and it does not go on without having.
        has_answered() || (self.0.shutdown(Shutdown::Both).is_ok() && has_answered())
    }

    /// What the process wrote after it went on. It does not wait for more.
    pub fn notes(&self) -> Vec<u8> {
        let mut notes = Vec::new();
        if self.0.set_nonblocking(true).is_ok() {
            _ = (&self.0).take(GATE_BUFFER as u64).read_to_end(&mut notes);
        }
        notes
    }
}

impl Read for &Gate {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0).read(buffer)
    }
}

impl Write for &Gate {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        send_all(&self.0, bytes, &[]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A process at its gate. Dropping it kills the process.
pub struct Waiting {
    process: OwnedProcess,
    gate: Gate,
    /// Our ends of the streams that the process has until it is given others.
    streams: [File; 3],
    hidden: Option<HiddenCommandLine>,
}

/// A process that has gone on with the streams that it started with. Its new owner must reap it.
pub struct Adopted {
    /// The process, which leads a session.
    pub id: Pid,
    /// The other ends of its standard streams.
    pub streams: [UnixStream; 3],
}

struct OwnedProcess {
    /// None once it has been reaped or given away.
    child: Option<Child>,
    id: Pid,
    /// If this is not `id`, it is a child that made the group and ended at once.
    group: Pid,
}

impl Waiting {
    /// Starts the program in `folder`, with streams and a process group of the given shape.
    ///
    /// A process started `for_host` does not inherit that this one ignores SIGPIPE.
    pub fn start(
        program: &Program,
        folder: &Path,
        shape: Shape,
        for_host: bool,
    ) -> io::Result<Self> {
        let (gate, their_gate) = UnixStream::pair()?;
        for end in [&gate, &their_gate] {
            _ = rustix::net::sockopt::set_socket_send_buffer_size(end, GATE_BUFFER);
            _ = rustix::net::sockopt::set_socket_recv_buffer_size(end, GATE_BUFFER);
        }
        gate.set_read_timeout(Some(PREPARE_TIMEOUT))?;
        gate.set_write_timeout(Some(PREPARE_TIMEOUT))?;
        let [input, output, errors] = shape.is_seekable.map(stand_in_stream);
        let (input, output, errors) = (input?, output?, errors?);

        let mut image = Image::of(program)?;
        if for_host {
            image = image.with_default_pipe_signal();
        }
        let mut command = image.command(move || {
            if shape.is_leader {
                process::setsid()?;
            }
            // SAFETY: in the child, nothing else will use this number.
            let is_placed = unsafe {
                libc::dup2(their_gate.as_raw_fd(), GATE_DESCRIPTOR) >= 0
                    && libc::fcntl(GATE_DESCRIPTOR, libc::F_SETFD, 0) >= 0
            };
            if is_placed { Ok(()) } else { Err(io::Error::last_os_error()) }
        });
        command.current_dir(folder).stdin(input.1).stdout(output.1).stderr(errors.1);
        let group = if shape.is_leader { None } else { Some(new_group()?) };
        if let Some(group) = group {
            command.process_group(group.as_raw_pid());
        }
        let child = command.spawn();
        if let Some(group) = group {
            _ = process::kill_process(group, Signal::KILL);
        }
        let child = child.inspect_err(|_| group.into_iter().for_each(reap_group))?;
        let id = Pid::from_child(&child);
        let process = OwnedProcess { child: Some(child), id, group: group.unwrap_or(id) };
        let streams = [input.0, output.0, errors.0];
        Ok(Self { process, gate: Gate(gate), streams, hidden: None })
    }

    /// Blanks the command line that `ps` shows until the process goes on, where the system allows
    /// it. A script that asks `pgrep` whether it is already running must not find this process.
    pub fn hide(&mut self) {
        self.hidden = HiddenCommandLine::of(self.process.id);
    }

    /// The process's id.
    pub fn id(&self) -> u32 {
        self.process.id.as_raw_pid() as u32
    }

    /// The channel to the process.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Whether the process has ended.
    pub fn has_ended(&self) -> bool {
        !matches!(exit_status(self.process.id), Ok(None))
    }

    /// The start of what the process has written to its standard output and error.
    pub fn printed(&self) -> Vec<u8> {
        let mut printed = Vec::new();
        for mut stream in &self.streams[1..] {
            if stream.rewind().is_ok() || rustix::io::ioctl_fionread(stream).is_ok_and(|it| it > 0)
            {
                let mut start = [0; 1024];
                let length = stream.read(&mut start).unwrap_or(0);
                printed.extend(&start[..length]);
            }
        }
        printed
    }

    /// Lends the process to the caller on `link`, and tells it how the process ends.
    /// If the caller goes first, the process and its tree are killed. Gives the process's notes.
    pub fn lend(self, link: &Link) -> Vec<u8> {
        let Self { mut process, gate, hidden, .. } = self;
        let (id, group) = (process.id, process.group);
        let ids = [id, group].map(|id| id.as_raw_pid().to_ne_bytes()).concat();
        if !hidden.is_none_or(HiddenCommandLine::restore)
            || link.send_with(&ids, &[gate.0.as_fd()]).is_err()
        {
            return Vec::new();
        }
        let running = Mutex::new(process.child.take());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut tree = Tree::in_group(id, group);
                // The caller speaks only to pass SIGTERM on, which ends the whole tree.
                let mut was_told_to_end = false;
                while link.receive(None).is_ok() {
                    was_told_to_end = true;
                    tree.signal(Signal::TERM);
                }
                if was_told_to_end && lock(&running).is_none() {
                    std::thread::sleep(GRACE);
                }
                let running = lock(&running);
                if running.is_some() || was_told_to_end {
                    tree.signal(Signal::KILL);
                }
                if running.is_some() {
                    _ = process::kill_process(id, Signal::KILL);
                }
            });
            // It is reaped only under the lock, so that the thread above never signals a reused id.
            _ = wait_for_exit(id);
            let child = lock(&running).take();
            match child.map(|mut child| child.wait()) {
                Some(Ok(status)) => _ = link.send(&status.into_raw().to_ne_bytes()),
                _ => _ = link.0.shutdown(Shutdown::Both),
            }
        });
        // The process may have left another child of ours to free its memory.
        reap_group(id);
        gate.notes()
    }

    /// Tells the process to go on with the streams that it has. None if it did not. The gate is for
    /// its notes.
    pub fn adopt(self, message: &[u8]) -> Option<(Adopted, Gate)> {
        let Self { mut process, gate, streams, hidden } = self;
        if !hidden.is_none_or(HiddenCommandLine::restore) || !gate.open(message, &[]) {
            return None;
        }
        process.child = None;
        let streams = streams.map(|stream| OwnedFd::from(stream).into());
        Some((Adopted { id: process.id, streams }, gate))
    }
}

impl Drop for OwnedProcess {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            _ = process::kill_process_group(self.group, Signal::KILL);
            _ = child.kill();
            _ = child.wait();
            reap_group(self.id);
        }
        if self.group != self.id {
            reap_group(self.group);
        }
    }
}

/// Our end and the process's end of a stream.
fn stand_in_stream(is_seekable: bool) -> io::Result<(File, OwnedFd)> {
    if is_seekable {
        let file = tempfile::tempfile()?;
        return Ok((file.try_clone()?, file.into()));
    }
    let (ours, theirs) = UnixStream::pair()?;
    Ok((OwnedFd::from(ours).into(), theirs.into()))
}

/// Makes a process group for another process to join. One that led its own could not call `setsid`.
/// The caller kills the child that leads it, and reaps that only when the id may be used again.
fn new_group() -> io::Result<Pid> {
    // SAFETY: the child makes system calls only, and never returns.
    let id = unsafe {
        let id = libc::fork();
        if id == 0 {
            (0..=GATE_DESCRIPTOR).for_each(|descriptor| _ = libc::close(descriptor));
            libc::sleep(5);
            libc::_exit(0);
        }
        id
    };
    let id = Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?;
    _ = process::setpgid(Some(id), Some(id));
    Ok(id)
}

/// Waits for each of this process's own children in the group.
fn reap_group(group: Pid) {
    while rustix::io::retry_on_intr(|| process::waitpgid(group, WaitOptions::empty())).is_ok() {}
}
