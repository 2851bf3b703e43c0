//! This process, on Windows. A process with no console receives no Ctrl-C, so an event stands in for
//! SIGTERM.

use std::io::{self, Read, StdinLock};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use tokio_util::sync::CancellationToken;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CreateEventW, EVENT_MODIFY_STATE, INFINITE, OpenEventW, SetEvent,
};

use crate::process::Process;
use crate::win32::user::OwnerOnly;
use crate::win32::{check, keep_streams_from_children, outlasts, owned, wide};

pub(super) fn interruption() -> io::Result<impl Future<Output = u8>> {
    let (mut interrupt, mut quit, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    let own = Process::find(std::process::id()).ok_or_else(io::Error::last_os_error)?;
    let (name, private) = (event_name(own), OwnerOnly::new()?);
    // SAFETY: the name ends in a zero, the descriptor outlives the call, and the handle is new.
    let event = unsafe { owned(CreateEventW(&private.attributes(), 1, 0, name.as_ptr())) }?;
    let asked = CancellationToken::new();
    let tell = asked.clone();
    std::thread::Builder::new().spawn(move || {
        outlasts(&event, INFINITE);
        tell.cancel();
    })?;
    Ok(async move {
        tokio::select! {
            _ = close.recv() => 1,
            _ = interrupt.recv() => 2,
            _ = quit.recv() => 3,
            () = asked.cancelled() => 15,
        }
    })
}

pub(super) fn interrupt(process: Process) -> io::Result<()> {
    // SAFETY: the name ends in a zero, and the handle is new.
    unsafe {
        let event = owned(OpenEventW(EVENT_MODIFY_STATE, 0, event_name(process).as_ptr()))?;
        check(SetEvent(event.as_raw_handle()))
    }
}

fn event_name(Process { pid, start }: Process) -> Vec<u16> {
    wide(format!(r"Local\tenter-end-{pid}-{}", start.unwrap_or_default()))
}

pub(super) fn in_background(command: &mut Command) -> &mut Command {
    keep_streams_from_children();
    command.creation_flags(CREATE_NO_WINDOW)
}

pub(super) fn user_number() -> Option<u32> {
    None
}

pub(super) fn suspend() -> io::Result<()> {
    Ok(())
}

pub(super) fn read_terminal_in_background() {}

pub(super) fn allow_many_files() {}

pub(super) fn read_input(stdin: &mut StdinLock, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut part = [0; 64 * 1024];
    let count = stdin.read(&mut part)?;
    buffer.extend_from_slice(&part[..count]);
    Ok(count)
}
