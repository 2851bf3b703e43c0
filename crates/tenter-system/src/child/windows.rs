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
    let extension = launch.file.extension().unwrap_or_default();
    let is_script = ["cmd", "bat"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    let mut command = CommandWrap::with_new(launch.folder.join(launch.file), |command| {
        for argument in &launch.arguments {
            // The arguments of a script are left to the standard library, which knows `cmd.exe`.
            match argument.to_str().filter(|text| text.contains('"') && !is_script) {
                Some(text) => command.raw_arg(quoted(text)),
                None => command.arg(argument),
            };
        }
        command.current_dir(launch.folder);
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

/// A word with a quote in it goes inside quotes, as Node puts it. The standard library would leave
/// one with no space bare, and Git Bash misreads that.
fn quoted(word: &str) -> String {
    let (mut text, mut backslashes) = (String::from('"'), 0);
    for character in word.chars() {
        if character == '"' {
            text.push_str(&"\\".repeat(backslashes + 1));
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        text.push(character);
    }
    text + &"\\".repeat(backslashes) + "\""
}

/// A pipe's size is fixed when it is made.
pub(super) fn make_room(_input: &Input, _bytes: usize) {}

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
