//! `posix_spawn` into a new session.
//!
//! The standard library can ask for a new session only through `pre_exec`, which makes it `fork`:
//! that copies the host's page tables, and costs tens of milliseconds in a large host.

use std::ffi::{CString, OsStr, c_char, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::process::Pid;

use crate::child::Launch;

/// The number is `POSIX_SPAWN_SETSID` in XNU's `spawn.h`, which the `libc` crate lacks.
#[cfg(target_vendor = "apple")]
const OWN_SESSION: c_int = 0x0400 | libc::POSIX_SPAWN_CLOEXEC_DEFAULT;
#[cfg(not(target_vendor = "apple"))]
const OWN_SESSION: c_int = libc::POSIX_SPAWN_SETSID as c_int;

unsafe extern "C" {
    // In glibc 2.29, musl 1.1.24 and macOS 10.15; the `libc` crate lacks it on the last.
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        path: *const c_char,
    ) -> c_int;
}

/// Starts `launch` with these as its stdin, stdout and stderr.
pub(super) fn spawn(launch: &Launch, stdio: [BorrowedFd; 3]) -> io::Result<Pid> {
    // Given a relative path and a new folder, macOS starts the program and still reports that it is
    // missing.
    let program = if cfg!(target_vendor = "apple") {
        CString::new(launch.folder.join(launch.file).as_os_str().as_bytes())?
    } else {
        CString::new(launch.file.as_os_str().as_bytes())?
    };
    let cwd = CString::new(launch.folder.as_os_str().as_bytes())?;
    let (mut arguments, mut variables) = (Strings::default(), Strings::default());
    arguments.push(&[launch.name])?;
    for argument in &launch.arguments {
        arguments.push(&[argument])?;
    }
    for (name, value) in &launch.variables {
        variables.push(&[name, "=".as_ref(), value])?;
    }
    let (argv, envp) = (arguments.pointers(), variables.pointers());

    let mut actions = MaybeUninit::uninit();
    let mut attributes = MaybeUninit::uninit();
    let mut signals = MaybeUninit::uninit();
    let mut pid = 0;
    // SAFETY: each C object is initialised before any other use, stays where it is, and is
    // destroyed once by its guard. The strings and the null-ended pointer lists outlive the call.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions.as_mut_ptr()))?;
        let actions = Destroy(actions.as_mut_ptr(), libc::posix_spawn_file_actions_destroy);
        check(libc::posix_spawnattr_init(attributes.as_mut_ptr()))?;
        let attributes = Destroy(attributes.as_mut_ptr(), libc::posix_spawnattr_destroy);

        for (target, fd) in (0..).zip(stdio) {
            check(libc::posix_spawn_file_actions_adddup2(actions.0, fd.as_raw_fd(), target))?;
        }
        check(posix_spawn_file_actions_addchdir_np(actions.0, cwd.as_ptr()))?;

        // Signals that the host blocks or ignores (Rust and Python ignore SIGPIPE) are not passed on.
        libc::sigemptyset(signals.as_mut_ptr());
        check(libc::posix_spawnattr_setsigmask(attributes.0, signals.as_ptr()))?;
        libc::sigfillset(signals.as_mut_ptr());
        check(libc::posix_spawnattr_setsigdefault(attributes.0, signals.as_ptr()))?;
        let flags = OWN_SESSION | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        check(libc::posix_spawnattr_setflags(attributes.0, flags as c_short))?;

        check(libc::posix_spawn(
            &raw mut pid,
            program.as_ptr(),
            actions.0,
            attributes.0,
            argv.as_ptr(),
            envp.as_ptr(),
        ))?;
    }
    Pid::from_raw(pid).ok_or_else(|| io::Error::other("the system gave no process id"))
}

fn check(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

struct Destroy<T>(*mut T, unsafe extern "C" fn(*mut T) -> c_int);

impl<T> Drop for Destroy<T> {
    fn drop(&mut self) {
        // SAFETY: a guard is made only for an initialised object, with its own destructor.
        unsafe { (self.1)(self.0) };
    }
}

/// C strings in one allocation.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Strings {
    fn push(&mut self, parts: &[&OsStr]) -> io::Result<()> {
        self.starts.push(self.bytes.len());
        for part in parts {
            if part.as_bytes().contains(&0) {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    "an argument or variable holds a NUL",
                ));
            }
            self.bytes.extend_from_slice(part.as_bytes());
        }
        self.bytes.push(0);
        Ok(())
    }

    fn pointers(&self) -> Vec<*mut c_char> {
        let starts =
            self.starts.iter().map(|&start| self.bytes[start..].as_ptr().cast_mut().cast());
        starts.chain([std::ptr::null_mut()]).collect()
    }
}
