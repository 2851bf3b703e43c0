//! A child on Windows, in a job object that holds its whole tree.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio_util::either::Either;
use tokio_util::task::TaskTracker;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::{Adopted, Launch, Started};

/// Our end of a child's input.
pub type Input = ChildStdin;
/// Our end of a child's output or errors.
pub type Output = Either<ChildStdout, ChildStderr>;

pub(super) fn start(launch: &Launch, _cleanup: &TaskTracker) -> io::Result<Started> {
    crate::win32::keep_streams_from_children();
    let mut command = CommandWrap::with_new(launch.folder.join(launch.file), |command| {
        command.args(&launch.arguments).current_dir(launch.folder);
        command.env_clear().envs(launch.variables.iter().copied());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    });
    command.wrap(CreationFlags(CREATE_NO_WINDOW));
    if launch.lease.is_some() {
        // The system then kills the job when our handle to it closes, as the lease's does.
        command.wrap(KillOnDrop);
    }
    let job = command.wrap(JobObject).spawn()?;
    let mut child = Child { id: job.id().unwrap_or_default(), job, is_released: false };
    let streams = (child.job.stdin().take(), child.job.stdout().take(), child.job.stderr().take());
    let (Some(stdin), Some(stdout), Some(stderr)) = streams else {
        return Err(io::Error::other("the process has no pipes"));
    };
    let (stdout, stderr) = (Either::Left(stdout), Either::Right(stderr));
    Ok(Started { child: super::Child(child), stdin, stdout, stderr })
}

pub(super) fn adopt(adopted: Adopted, _cleanup: &TaskTracker) -> io::Result<Started> {
    match adopted {}
}

pub(super) struct Child {
    pub(super) id: u32,
    job: Box<dyn ChildWrapper>,
    is_released: bool,
}

impl Child {
    pub(super) async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.job.inner_mut().wait().await
    }

    pub(super) async fn end(mut self, _grace: Duration) -> io::Result<ExitStatus> {
        self.job.start_kill()?;
        self.exited().await
    }

    pub(super) fn release(&mut self) {
        self.is_released = true;
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.is_released {
            // It fails only if the job is already gone.
            _ = self.job.start_kill();
        }
    }
}
