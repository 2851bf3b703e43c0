//! Starting, watching and standing in for processes. Windows has no `exec` and no signals.

use std::ffi::{OsString, c_char, c_int};
use std::io::{self, IsTerminal};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT};
use windows_sys::Win32::Security::{
    GetTokenInformation, TOKEN_QUERY, TOKEN_STATISTICS, TokenStatistics,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess, GetPriorityClass, INFINITE,
    OpenProcess, OpenProcessToken, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::super::{Program, Shape};
use super::check;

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
        // A child gets every handle that can be inherited, and would hold the agent's pipes open.
        for stream in streams() {
            // SAFETY: this changes one flag of a handle. Later children get copies of their own.
            unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
        }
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

fn streams() -> [RawHandle; 3] {
    [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
}

/// This process's logon, privileges and priority, in bytes that are only good for comparing.
pub fn inherited(_has_one_thread: bool) -> Vec<u8> {
    let (mut token, mut about, mut length) = (std::ptr::null_mut(), TOKEN_STATISTICS::default(), 0);
    // SAFETY: each call fills in the local that it is given, and the token's handle is new.
    let priority = unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token) != 0 {
            let (size, room) = (size_of_val(&about) as u32, (&raw mut about).cast());
            GetTokenInformation(token, TokenStatistics, room, size, &raw mut length);
            drop(OwnedHandle::from_raw_handle(token));
        }
        GetPriorityClass(GetCurrentProcess())
    };
    let logon = (about.AuthenticationId.HighPart, about.AuthenticationId.LowPart);
    format!("{:?}", (logon, about.GroupCount, about.PrivilegeCount, priority)).into_bytes()
}

pub(super) fn open(id: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: a handle that is not null is new.
    unsafe {
        let process = OpenProcess(access, 0, id);
        check((!process.is_null()).into()).map(|()| OwnedHandle::from_raw_handle(process))
    }
}

/// Whether the process is still running after a wait of this many milliseconds.
pub(super) fn outlasts(process: &impl AsRawHandle, wait: u32) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), wait) == WAIT_TIMEOUT }
}

/// Whether a process of this user's has the id.
pub fn is_running(id: u32) -> bool {
    open(id, PROCESS_SYNCHRONIZE).is_ok_and(|process| outlasts(&process, 0))
}

/// Waits until a process has ended.
pub fn wait_for_end(id: u32) {
    _ = open(id, PROCESS_SYNCHRONIZE).map(|process| outlasts(&process, INFINITE));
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
