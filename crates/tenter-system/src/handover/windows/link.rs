//! Messages between a caller and an owner, over a named pipe.
//!
//! A pipe's name is not in any folder. So it is random, and a file in the private folder holds it.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tenter_base::lock;
use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::PIPE_ACCESS_DUPLEX;
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
    PeekNamedPipe,
};

use super::check;

const BUFFER: u32 = 1 << 20;
/// More than a command line and an environment can hold.
const LONGEST_MESSAGE: usize = 16 << 20;

/// The owner's end of a pipe.
pub struct Listener {
    name: String,
    /// There is always one instance that a caller can open.
    next: Mutex<File>,
}

impl Listener {
    /// Listens, and says so at `path`. None if another process already does.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        let turn = File::create(path.with_file_name("claim.lock"))?;
        turn.lock()?;
        if Link::connect(path).is_ok() {
            return Ok(None);
        }
        let name = new_name();
        let next = Mutex::new(new_instance(&name)?);
        tenter_base::replace_file(path, &name)?;
        Ok(Some(Self { name, next }))
    }

    /// Waits for the next caller.
    pub fn accept(&self) -> io::Result<Link> {
        let mut next = lock(&self.next);
        // SAFETY: the handle is a pipe's, and the call is not overlapped.
        let connected = check(unsafe { ConnectNamedPipe(next.as_raw_handle(), null_mut()) });
        let pipe = std::mem::replace(&mut *next, new_instance(&self.name)?);
        // A quick caller may have come, or even gone, before the wait began.
        let was_quick = |code: i32| [ERROR_PIPE_CONNECTED, ERROR_NO_DATA].contains(&(code as u32));
        match connected {
            Err(error) if !error.raw_os_error().is_some_and(was_quick) => Err(error),
            _ => Ok(Link(pipe)),
        }
    }
}

/// One connection, on which whole messages travel.
pub struct Link(pub(super) File);

impl Link {
    /// Connects to the owner that listens at `path`.
    pub fn connect(path: &Path) -> io::Result<Self> {
        match File::options().read(true).write(true).open(fs::read_to_string(path)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(io::ErrorKind::ConnectionRefused.into())
            }
            opened => opened.map(Self),
        }
    }

    /// Sends one message.
    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        (&self.0).write_all(&[&(message.len() as u32).to_ne_bytes(), message].concat())
    }

    /// Waits for one message, for ever if there is no `patience`.
    pub fn receive(&self, patience: Option<Duration>) -> io::Result<Vec<u8>> {
        if let Some(patience) = patience {
            wait_for_bytes(&self.0, patience)?;
        }
        let mut length = [0; 4];
        (&self.0).read_exact(&mut length)?;
        let length = u32::from_ne_bytes(length) as usize;
        if length > LONGEST_MESSAGE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut message = vec![0; length];
        (&self.0).read_exact(&mut message).map(|()| message)
    }
}

pub(super) fn new_name() -> String {
    let [first, second] = [0, 1].map(|part| RandomState::new().hash_one((part, Instant::now())));
    format!(r"\\.\pipe\tenter-{first:016x}{second:016x}")
}

/// By default only this user may write to it, so only this user can open it both ways.
pub(super) fn new_instance(name: &str) -> io::Result<File> {
    let name: Vec<u16> = name.encode_utf16().chain([0]).collect();
    let (access, mode) = (PIPE_ACCESS_DUPLEX, PIPE_REJECT_REMOTE_CLIENTS);
    // SAFETY: the name ends in a zero, and the handle is new.
    unsafe {
        let most = PIPE_UNLIMITED_INSTANCES;
        match CreateNamedPipeW(name.as_ptr(), access, mode, most, BUFFER, BUFFER, 0, null()) {
            INVALID_HANDLE_VALUE => Err(io::Error::last_os_error()),
            pipe => Ok(File::from_raw_handle(pipe)),
        }
    }
}

/// How many bytes wait in a pipe. It fails if the other end is not, or no longer, open.
pub(super) fn unread(pipe: &File) -> io::Result<usize> {
    let (handle, mut count) = (pipe.as_raw_handle(), 0);
    // SAFETY: only the count is asked for.
    check(unsafe { PeekNamedPipe(handle, null_mut(), 0, null_mut(), &raw mut count, null_mut()) })?;
    Ok(count as usize)
}

/// Such a pipe cannot be read with a time limit, so this looks again and again: at first without
/// sleeping, since a sleep can take 15 ms.
pub(super) fn wait_for_bytes(pipe: &File, patience: Duration) -> io::Result<()> {
    const EAGER: Duration = Duration::from_millis(3);
    let start = Instant::now();
    loop {
        match unread(pipe) {
            Ok(1..) => return Ok(()),
            Err(error) => return Err(error),
            _ if start.elapsed() > patience => return Err(io::ErrorKind::TimedOut.into()),
            _ if start.elapsed() < EAGER => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}
