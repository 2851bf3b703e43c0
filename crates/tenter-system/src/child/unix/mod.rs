//! A child on Linux and macOS, which leads a session of its own.

mod exit_notice;
mod spawn;
mod warden;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions};
use tokio::net::UnixStream;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};
use tokio_util::task::TaskTracker;

use self::exit_notice::ExitNotice;
use self::warden::Warden;
use super::{Adopted, Launch, Started};
use crate::tree::{Tree, exit_status};

/// How long a tree that is dropped has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(250);

/// Our end of a child's input.
pub type Input = UnixStream;
/// Our end of a child's output or errors.
pub type Output = UnixStream;

/// The streams are sockets, as those of Node's children are. The difference shows: a program that
/// opens `/dev/stdin` works on a pipe and fails there.
pub(super) fn start(launch: &Launch, cleanup: &TaskTracker) -> io::Result<Started> {
    let [(stdin, their_stdin), (stdout, their_stdout), (stderr, their_stderr)] =
        [net::UnixStream::pair()?, net::UnixStream::pair()?, net::UnixStream::pair()?];
    let theirs = [their_stdin.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()];
    let mut leader = Leader::new(spawn::spawn(launch, theirs)?);
    if let Some(lease) = launch.lease {
        leader.warden = Some(Warden::start(leader.pid, lease)?);
    }
    supervise(leader, [stdin, stdout, stderr], cleanup)
}

pub(super) fn adopt(adopted: Adopted, cleanup: &TaskTracker) -> io::Result<Started> {
    supervise(Leader::new(adopted.id), adopted.streams, cleanup)
}

pub(super) fn make_room(input: &Input, bytes: usize) {
    /// About what a socket holds by default on Linux.
    const USUAL_BYTES: usize = 200 << 10;
    /// Bounds the kernel's memory for each hook. A longer event goes in several steps.
    const MOST_BYTES: usize = 1 << 20;
    if bytes > USUAL_BYTES {
        _ = socket2::SockRef::from(input).set_send_buffer_size(bytes.min(MOST_BYTES));
    }
}

fn supervise(
    leader: Leader,
    [stdin, stdout, stderr]: [net::UnixStream; 3],
    cleanup: &TaskTracker,
) -> io::Result<Started> {
    let child = Child {
        id: leader.pid.as_raw_pid().cast_unsigned(),
        leader: Some(leader),
        cleanup: cleanup.clone(),
        runtime: Handle::current(),
    };
    let register = |stream: net::UnixStream| {
        stream.set_nonblocking(true)?;
        UnixStream::from_std(stream)
    };
    Ok(Started {
        child: super::Child(child),
        stdin: register(stdin)?,
        stdout: register(stdout)?,
        stderr: register(stderr)?,
    })
}

pub(super) struct Child {
    pub(super) id: u32,
    /// None once it has been released.
    leader: Option<Leader>,
    cleanup: TaskTracker,
    runtime: Handle,
}

impl Child {
    pub(super) async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.leader.as_ref().ok_or_else(released)?.exited().await
    }

    pub(super) async fn end(mut self, grace: Duration) -> io::Result<ExitStatus> {
        self.leader.take().ok_or_else(released)?.end(grace).await
    }

    pub(super) fn release(&mut self) {
        if let Some(mut leader) = self.leader.take() {
            leader.tree = None;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(leader) = self.leader.take() {
            self.cleanup.spawn_on(leader.end(GRACE), &self.runtime);
        }
    }
}

fn released() -> io::Error {
    io::Error::other("the process has been released")
}

/// The first process of a session. It is reaped only on drop, so until then its id, which is also
/// that of its group and session, cannot be reused by another process.
struct Leader {
    pid: Pid,
    exit_notice: ExitNotice,
    /// What is still to be ended.
    tree: Option<Tree>,
    warden: Option<Warden>,
}

impl Leader {
    fn new(pid: Pid) -> Self {
        Self { pid, exit_notice: ExitNotice::new(pid), tree: Some(Tree::new(pid)), warden: None }
    }

    async fn exited(&self) -> io::Result<ExitStatus> {
        self.exit_notice.status(self.pid).await
    }

    async fn end(mut self, grace: Duration) -> io::Result<ExitStatus> {
        let pid = self.pid;
        if let Some(tree) = &mut self.tree {
            tree.signal(Signal::TERM);
            let is_running = || matches!(exit_status(pid), Ok(None));
            let end = Instant::now() + grace;
            while (is_running() || tree.has_survivors()) && Instant::now() < end {
                sleep(Duration::from_millis(2)).await;
            }
            tree.signal(Signal::KILL);
        }
        self.tree = None;
        // Waiting here also keeps the reaping from blocking a thread.
        self.exited().await
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        // The tree is still here if the runtime ended before `end` did.
        if let Some(tree) = &mut self.tree {
            tree.signal(Signal::KILL);
        }
        self.warden = None;
        let reap = || rustix::process::waitpid(Some(self.pid), WaitOptions::empty());
        _ = rustix::io::retry_on_intr(reap);
    }
}
