//! Small wrappers round the Windows API that several modules need.

pub(crate) mod pipe;
pub(crate) mod user;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};

use windows_sys::Win32::Foundation::{
    HANDLE, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE, SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::System::Threading::{OpenProcess, WaitForSingleObject};
use windows_sys::core::BOOL;

pub(crate) fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For a call that returns its error.
pub(crate) fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

pub(crate) fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// Text as the API takes it.
pub(crate) fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// # Safety
///
/// `handle` must come straight from a call that makes a new one.
pub(crate) unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub(crate) fn open_process(id: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new.
    unsafe { owned(OpenProcess(access, 0, id)) }
}

/// Whether a process still runs, or an event is still unset, after this many milliseconds.
pub(crate) fn outlasts(object: &impl AsRawHandle, wait: u32) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(object.as_raw_handle(), wait) == WAIT_TIMEOUT }
}

pub(crate) fn streams() -> [RawHandle; 3] {
    [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
}

/// A child gets every handle that can be inherited. One that outlived this process would then hold
/// its streams open, and whoever reads them would go on waiting.
pub(crate) fn keep_streams_from_children() {
    for stream in streams() {
        // SAFETY: this changes one flag. A child that is meant to have a stream gets its own copy.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}
