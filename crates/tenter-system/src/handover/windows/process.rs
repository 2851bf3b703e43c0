//! Starting, watching and standing in for processes. Windows has no `exec` and no signals.

use std::ffi::{OsString, c_char, c_int};
use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};

use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_STATISTICS, TokenStatistics};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess, GetPriorityClass, INFINITE,
    PROCESS_SYNCHRONIZE,
};

use super::super::{Program, Shape};
use crate::win32::user::own_token;
use crate::win32::{keep_streams_from_children, open_process, outlasts, streams};

impl Program {
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(self.arguments.iter().skip(1));
        command.env_clear().envs(self.environment.iter().cloned());
        command
    }

    /// Runs the program, and ends as it does. It returns only if the program cannot start.
    pub fn replace(&self) -> io::Error {
        replace_with(&mut self.command())
    }

    /// As [`Program::replace`], and calls `ended` with the program's status.
    ///
    /// # Safety
    ///
    /// None is needed here. Elsewhere this process must have one thread.
    pub unsafe fn replace_and_report(
        &self,
        _must_replace: bool,
        ended: impl FnOnce(Option<ExitStatus>),
    ) -> io::Error {
        match self.command().status() {
            Ok(status) => {
                ended(Some(status));
                end_as(status)
            }
            Err(error) => error,
        }
    }

    /// Starts the program with no streams, to outlive this process.
    pub fn detach(&self) -> io::Result<()> {
        keep_streams_from_children();
        let mut command = self.command();
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.creation_flags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP).spawn().map(drop)
    }
}

impl Shape {
    /// This process's shape, or why no other process can take its place.
    pub fn here() -> Result<Self, &'static str> {
        // SAFETY: this only asks about a handle.
        let is_pipe = |stream| unsafe { GetFileType(stream) } == FILE_TYPE_PIPE;
        if io::stdin().is_terminal() || !streams().into_iter().all(is_pipe) {
            return Err("its streams are not all pipes");
        }
        Ok(Self { is_seekable: [false; 3], is_leader: false })
    }
}

/// This process's logon, privileges and priority, in bytes that are only good for comparing.
pub fn inherited(_has_one_thread: bool) -> Vec<u8> {
    let (mut about, mut length) = (TOKEN_STATISTICS::default(), 0);
    // SAFETY: the record is that of the class.
    let priority = unsafe {
        if let Ok(token) = own_token() {
            let (size, room) = (size_of_val(&about) as u32, (&raw mut about).cast());
            GetTokenInformation(
                token.as_raw_handle(),
                TokenStatistics,
                room,
                size,
                &raw mut length,
            );
        }
        GetPriorityClass(GetCurrentProcess())
    };
    let logon = (about.AuthenticationId.HighPart, about.AuthenticationId.LowPart);
    format!("{:?}", (logon, about.GroupCount, about.PrivilegeCount, priority)).into_bytes()
}

/// Whether a process of this user's has the id.
pub fn is_running(id: u32) -> bool {
    open_process(id, PROCESS_SYNCHRONIZE).is_ok_and(|process| outlasts(&process, 0))
}

/// Waits until a process has ended.
pub fn wait_for_end(id: u32) {
    _ = open_process(id, PROCESS_SYNCHRONIZE).map(|process| outlasts(&process, INFINITE));
}

/// This process's own id, since a program that it starts is its child even when it runs cold.
pub fn parent_id() -> u32 {
    std::process::id()
}

/// Runs the command, and ends as it does. It returns only if the command cannot start.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.status().map_or_else(|error| error, |status| end_as(status))
}

/// Ends this process with another's status.
pub fn end_as(status: ExitStatus) -> ! {
    #[expect(clippy::exit, reason = "it stands for `exec`")]
    std::process::exit(status.code().unwrap_or(1))
}

/// A program cannot use a handle that it was not told of, so none matters here.
pub fn descriptor_holder(_agent: Option<u32>) -> Result<Option<u32>, &'static str> {
    Ok(None)
}

/// Always None.
pub fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

/// Does nothing here.
pub fn restore_pipe_signal() {}

/// Does nothing here.
pub fn ignore_pipe_signal() {}

/// This process's arguments, which a C `main` is not given in Unicode.
///
/// # Safety
///
/// None is needed here.
pub unsafe fn arguments_of_main(_count: c_int, _words: *const *const c_char) -> Vec<OsString> {
    std::env::args_os().collect()
}
