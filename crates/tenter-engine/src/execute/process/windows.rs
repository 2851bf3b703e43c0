//! A child process on Windows, in a job object that holds its whole tree.

use std::io;
use std::process::Stdio;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio_util::either::Either;
use tokio_util::task::TaskTracker;

use super::{Launch, Started};

pub(crate) type Input = ChildStdin;
pub(crate) type Output = Either<ChildStdout, ChildStderr>;

pub(crate) fn start(launch: &Launch, _cleanup: &TaskTracker) -> io::Result<Started> {
    let mut command = CommandWrap::with_new(launch.executable()?, |command| {
        command.args(&launch.args).current_dir(launch.cwd).env_clear().envs(launch.variables());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    });
    let mut child = Child { job: command.wrap(JobObject).spawn()?, released: false };
    let streams = (child.job.stdin().take(), child.job.stdout().take(), child.job.stderr().take());
    let (Some(stdin), Some(stdout), Some(stderr)) = streams else {
        return Err(io::Error::other("the process has no pipes"));
    };
    Ok(Started { child, stdin, stdout: Either::Left(stdout), stderr: Either::Right(stderr) })
}

pub(crate) struct Child {
    job: Box<dyn ChildWrapper>,
    released: bool,
}

impl Child {
    pub(crate) fn id(&self) -> Option<u32> {
        self.job.id()
    }

    /// Waits for the process itself, not for the rest of its job.
    pub(crate) async fn exited(&mut self) -> io::Result<Option<i32>> {
        Ok(self.job.inner_mut().wait().await?.code())
    }

    /// Lets go of a process that has exited. Whatever it started on purpose lives on.
    pub(crate) fn release(&mut self) {
        self.released = true;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.released {
            // It fails only if the job is already gone.
            _ = self.job.start_kill();
        }
    }
}
