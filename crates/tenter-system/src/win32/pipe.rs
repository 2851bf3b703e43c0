//! Named pipes that only this user can open.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;
use windows_sys::Win32::Storage::FileSystem::{PIPE_ACCESS_DUPLEX, SECURITY_IDENTIFICATION};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, WaitNamedPipeW,
};

use super::user::{self, OwnerOnly};
use super::{has_code, owned, wide};

const START: &str = r"\\.\pipe\tenter-";
const BUFFER: u32 = 1 << 20;

/// A name that no other user can have guessed and taken first.
pub(crate) fn new_name() -> String {
    let [first, second] = [0, 1].map(|part| RandomState::new().hash_one((part, Instant::now())));
    format!("{START}{first:016x}{second:016x}")
}

/// One more instance that a caller can open.
pub(crate) fn new_instance(name: &str, flags: u32) -> io::Result<File> {
    let (name, private) = (wide(name), OwnerOnly::new()?);
    // SAFETY: the name ends in a zero, the descriptor outlives the call, and the handle is new.
    let pipe = unsafe {
        owned(CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER,
            BUFFER,
            0,
            &private.attributes(),
        ))
    };
    pipe.map(File::from)
}

/// Opens the pipe whose name is in the file at `path`, waiting a while if no instance is free.
pub(crate) fn open(path: &Path, flags: u32, timeout: Duration) -> io::Result<File> {
    let name = fs::read_to_string(path)?;
    let is_random = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_hexdigit());
    if !name.strip_prefix(START).is_some_and(is_random) {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    let mut options = File::options();
    // The other end may learn who this is, but may not act as them.
    options.read(true).write(true).custom_flags(flags).security_qos_flags(SECURITY_IDENTIFICATION);
    let start = Instant::now();
    let pipe = loop {
        match options.open(&name) {
            Err(error) if has_code(&error, ERROR_PIPE_BUSY) && start.elapsed() < timeout => {
                // SAFETY: the name ends in a zero.
                unsafe { WaitNamedPipeW(wide(&name).as_ptr(), 50) };
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(ErrorKind::ConnectionRefused.into());
            }
            opened => break opened?,
        }
    };
    // Anyone can list the pipes, and take the name of one whose listener has been killed.
    if !user::owns(&pipe)? {
        return Err(io::Error::other("its pipe belongs to another user"));
    }
    Ok(pipe)
}
