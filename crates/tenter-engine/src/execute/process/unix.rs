//! A child process on Unix.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitIdOptions};
use tenter_warm::Tree;
use tokio::net::UnixStream;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};
use tokio_util::task::TaskTracker;

use super::exit_notice::{ExitNotice, ending};
use super::{Launch, Started, spawn};

/// How long a tree has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(250);

pub(crate) type Input = UnixStream;
pub(crate) type Output = UnixStream;

/// The streams are sockets, as the client's are. The difference shows: a guard that opens
/// `/dev/stdin` works on a pipe and fails there.
pub(crate) fn start(launch: &Launch, cleanup: &TaskTracker) -> io::Result<Started> {
    let [(stdin, their_stdin), (stdout, their_stdout), (stderr, their_stderr)] =
        [net::UnixStream::pair()?, net::UnixStream::pair()?, net::UnixStream::pair()?];
    let pid =
        spawn::spawn(launch, [their_stdin.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()])?;
    adopt(pid, Ok([stdin, stdout, stderr]), cleanup)
}

/// Takes charge of a child, which is ended if its streams cannot be had.
pub(super) fn adopt(
    pid: Pid,
    streams: io::Result<[net::UnixStream; 3]>,
    cleanup: &TaskTracker,
) -> io::Result<Started> {
    let child = Child {
        leader: Some(Leader { pid, exit_notice: ExitNotice::new(pid), tree: Some(Tree::new(pid)) }),
        cleanup: cleanup.clone(),
        runtime: Handle::current(),
    };
    let [stdin, stdout, stderr] = streams?;
    let register = |stream: net::UnixStream| {
        stream.set_nonblocking(true)?;
        UnixStream::from_std(stream)
    };
    Ok(Started {
        child,
        stdin: register(stdin)?,
        stdout: register(stdout)?,
        stderr: register(stderr)?,
    })
}

pub(crate) struct Child {
    leader: Option<Leader>,
    cleanup: TaskTracker,
    runtime: Handle,
}

impl Child {
    pub(crate) fn id(&self) -> Option<u32> {
        Some(self.leader.as_ref()?.pid.as_raw_pid().cast_unsigned())
    }

    /// Waits for the process itself. Its status is `None` after a signal.
    pub(crate) async fn exited(&mut self) -> io::Result<Option<i32>> {
        match &self.leader {
            Some(leader) => leader.exited().await,
            None => Ok(None),
        }
    }

    /// Lets go of a process that has exited. Whatever it started on purpose lives on.
    pub(crate) fn release(&mut self) {
        if let Some(mut leader) = self.leader.take() {
            leader.tree = None;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(leader) = self.leader.take() {
            self.cleanup.spawn_on(leader.terminate(), &self.runtime);
        }
    }
}

/// The first process of a session. It is reaped only on drop, so until then its id, which is also
/// that of its group and session, cannot pass to a stranger.
struct Leader {
    pid: Pid,
    exit_notice: ExitNotice,
    /// What is still to be ended.
    tree: Option<Tree>,
}

impl Leader {
    async fn exited(&self) -> io::Result<Option<i32>> {
        self.exit_notice.code(self.pid).await
    }

    async fn terminate(mut self) {
        let pid = self.pid;
        if let Some(tree) = &mut self.tree {
            tree.signal(Signal::TERM);
            let is_running =
                || matches!(ending(pid, WaitIdOptions::NOWAIT | WaitIdOptions::NOHANG), Ok(None));
            let end = Instant::now() + GRACE;
            while (is_running() || tree.has_survivors()) && Instant::now() < end {
                sleep(Duration::from_millis(2)).await;
            }
            tree.signal(Signal::KILL);
        }
        self.tree = None;
        // The status no longer matters; waiting here keeps the reaping from blocking a thread.
        _ = self.exited().await;
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        // The tree is still here if the runtime ended before `terminate` did.
        if let Some(tree) = &mut self.tree {
            tree.signal(Signal::KILL);
        }
        _ = ending(self.pid, WaitIdOptions::empty());
    }
}
