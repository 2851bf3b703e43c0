//! The calling end of a named pipe. Only an overlapped transfer can have a time limit.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_OVERLAPPED, ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{
    CancelIoEx, GetOverlappedResult, IO_STATUS_BLOCK, OVERLAPPED,
};
use windows_sys::Win32::System::Threading::CreateEventW;
use windows_sys::core::BOOL;

use crate::socket::SEND_TIMEOUT;
use crate::win32::{check, has_code, outlasts, owned, pipe};

/// The most that one transfer carries, so that the time limit is on progress and not on the whole.
const MAX_READ: usize = 64 * 1024;

pub(crate) struct Connection {
    pipe: File,
    /// Set when a transfer is over.
    event: OwnedHandle,
}

impl Connection {
    pub(crate) fn open(path: &Path, mut message: &[u8]) -> io::Result<Self> {
        let pipe = pipe::open(path, FILE_FLAG_OVERLAPPED, SEND_TIMEOUT)?;
        // SAFETY: the call takes no pointers, and its handle is new.
        let event = unsafe { owned(CreateEventW(null(), 1, 0, null())) }?;
        let connection = Self { pipe, event };
        while !message.is_empty() {
            let length = message.len().min(MAX_READ) as u32;
            // SAFETY: the bytes outlive the transfer.
            let sent = connection.transfer(SEND_TIMEOUT, |pipe, overlapped| unsafe {
                WriteFile(pipe, message.as_ptr(), length, null_mut(), overlapped)
            })?;
            message = &message[sent..];
        }
        Ok(connection)
    }

    pub(crate) fn receive(&mut self, reply: &mut Vec<u8>, silence: Duration) -> io::Result<()> {
        let mut part = [0; MAX_READ];
        // SAFETY: the buffer outlives the transfer.
        let count = self.transfer(silence, |pipe, overlapped| unsafe {
            ReadFile(pipe, part.as_mut_ptr(), MAX_READ as u32, null_mut(), overlapped)
        })?;
        if is_output_unread() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        reply.extend_from_slice(&part[..count]);
        Ok(())
    }

    /// A pipe has no queue of connections. So this waits for the listener to close this one, which
    /// it does when it has served the message.
    pub(crate) fn leave(mut self) {
        _ = self.receive(&mut Vec::new(), SEND_TIMEOUT);
    }

    /// Returns only when the transfer that `begin` starts is over, one way or another.
    fn transfer(
        &self,
        limit: Duration,
        begin: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        let mut record = OVERLAPPED { hEvent: self.event.as_raw_handle(), ..OVERLAPPED::default() };
        let (pipe, overlapped, mut count) = (self.pipe.as_raw_handle(), &raw mut record, 0);
        if let Err(error) = check(begin(pipe, overlapped))
            && !has_code(&error, ERROR_IO_PENDING)
        {
            return Err(error);
        }
        // SAFETY: the record is that of a transfer on this pipe, and the last call waits for its end.
        let ended = unsafe {
            if outlasts(&self.event, limit.as_millis() as u32) {
                CancelIoEx(pipe, overlapped);
            }
            check(GetOverlappedResult(pipe, overlapped, &raw mut count, 1))
        };
        match ended {
            Err(error) if has_code(&error, ERROR_OPERATION_ABORTED) => {
                Err(ErrorKind::TimedOut.into())
            }
            ended => ended.map(|()| count as usize),
        }
    }
}

/// Whether standard output is a pipe whose reader has gone.
fn is_output_unread() -> bool {
    let (mut block, mut about) =
        (IO_STATUS_BLOCK::default(), FILE_PIPE_LOCAL_INFORMATION::default());
    let (output, size) = (io::stdout().as_raw_handle(), size_of_val(&about) as u32);
    // SAFETY: the record is that of the class. For what is not a pipe, the call fails.
    let status = unsafe {
        let room = (&raw mut about).cast();
        NtQueryInformationFile(output, &raw mut block, room, size, FilePipeLocalInformation)
    };
    status >= 0 && about.NamedPipeState == FILE_PIPE_CLOSING_STATE
}
