//! Messages between a caller and an owner, over a named pipe.
//!
//! A pipe's name is not in any folder. So it is random, and a file in the private folder holds it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tenter_base::lock;
use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_FIRST_PIPE_INSTANCE;
use windows_sys::Win32::System::Pipes::{ConnectNamedPipe, PeekNamedPipe};

use crate::win32::check;
use crate::win32::pipe::{self, new_instance, new_name};

/// How long a caller waits while the owner is busy letting another in.
const TURN: Duration = Duration::from_millis(100);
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
        let next = Mutex::new(new_instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?);
        tenter_base::replace_file(path, &name)?;
        Ok(Some(Self { name, next }))
    }

    /// Waits for the next caller.
    pub fn accept(&self) -> io::Result<Link> {
        let mut next = lock(&self.next);
        // SAFETY: the handle is a pipe's, and the call is not overlapped.
        let connected = check(unsafe { ConnectNamedPipe(next.as_raw_handle(), null_mut()) });
        let pipe = std::mem::replace(&mut *next, new_instance(&self.name, 0)?);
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
        pipe::open(path, 0, TURN).map(Self)
    }

    /// Sends one message.
    pub fn send(&self, message: &[u8]) -> io::Result<()> {
        (&self.0).write_all(&[&(message.len() as u32).to_ne_bytes(), message].concat())
    }

    /// Waits for one message, for ever if there is no `timeout`.
    pub fn receive(&self, timeout: Option<Duration>) -> io::Result<Vec<u8>> {
        if let Some(timeout) = timeout {
            wait_for_bytes(&self.0, timeout)?;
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

/// How many bytes wait in a pipe. It fails if the other end is not, or no longer, open.
pub(super) fn unread(pipe: &File) -> io::Result<usize> {
    let (handle, mut count) = (pipe.as_raw_handle(), 0);
    // SAFETY: only the count is asked for.
    check(unsafe { PeekNamedPipe(handle, null_mut(), 0, null_mut(), &raw mut count, null_mut()) })?;
    Ok(count as usize)
}

/// Such a pipe cannot be read with a time limit, so this looks again and again: at first without
/// sleeping, since a sleep can take 15 ms.
pub(super) fn wait_for_bytes(pipe: &File, timeout: Duration) -> io::Result<()> {
    const EAGER: Duration = Duration::from_millis(3);
    let start = Instant::now();
    loop {
        match unread(pipe) {
            Ok(1..) => return Ok(()),
            Err(error) => return Err(error),
            _ if start.elapsed() > timeout => return Err(io::ErrorKind::TimedOut.into()),
            _ if start.elapsed() < EAGER => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}
