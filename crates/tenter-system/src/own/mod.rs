//! This process itself: its signals, its limits and its input.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, StdinLock};
use std::process::Command;

use crate::process::Process;

/// Whether [`suspend`] does anything.
pub const CAN_SUSPEND: bool = cfg!(unix);

/// Starts listening at once for a request to end. The future gives the number of the signal, or on
/// Windows that of the signal which means the same. It needs a Tokio runtime.
pub fn interruption() -> io::Result<impl Future<Output = u8>> {
    system::interruption()
}

/// Asks another process to end, as SIGTERM does. On Windows it must await [`interruption`].
pub fn interrupt(process: Process) -> io::Result<()> {
    if !process.is_alive() {
        return Ok(());
    }
    system::interrupt(process)
}

/// Starts a program that outlives this process, out of its terminal's reach and with no window.
pub fn leave_running(command: &mut Command) -> io::Result<Process> {
    let pid = system::in_background(command).spawn()?.id();
    Process::find(pid).ok_or_else(|| io::Error::other("it ended at once"))
}

/// The number of the user that this process runs as. Windows does not number them.
pub fn user_number() -> Option<u32> {
    system::user_number()
}

/// Stops this process and its group, as Ctrl-Z does, and returns when they go on.
pub fn suspend() -> io::Result<()> {
    system::suspend()
}

/// Makes a read of the terminal fail while this is a background job. By default it would stop the job.
pub fn read_terminal_in_background() {
    system::read_terminal_in_background();
}

/// Raises a low limit on open files. With macOS's 256, a watcher takes only 21 folders.
pub fn allow_many_files() {
    system::allow_many_files();
}

/// On Linux, keeps the user's other processes from reading this one's memory or taking its
/// descriptors, and keeps it out of core dumps.
pub fn shield_memory() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Reads once from standard input, into the spare room of `buffer`.
pub fn read_input(stdin: &mut StdinLock, buffer: &mut Vec<u8>) -> io::Result<usize> {
    system::read_input(stdin, buffer)
}

/// On Linux, widens the pipe on standard input, so that its writer can get ahead while this process
/// is still starting. A refusal costs nothing but time.
pub fn widen_input() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointer, and fails cleanly if the input is not a pipe.
    unsafe {
        libc::fcntl(libc::STDIN_FILENO, libc::F_SETPIPE_SZ, 1 << 20);
    }
}

/// Prepares `buffer` for up to `most` bytes of input. On Linux it asks for huge pages, because a
/// fault for each ordinary page would cost more than the reading. A refusal costs nothing but time.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables, clippy::ptr_arg))]
pub fn expect_much_input(buffer: &mut Vec<u8>, most: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        /// The `libc` crate has this constant only for glibc.
        const MADV_COLLAPSE: libc::c_int = 25;
        // With the allocator's header this is a whole number of huge pages, which the kernel then
        // aligns. Only the pages that are written to take up memory.
        let capacity = most + 2 * HUGE_PAGE - 64;
        let mut large = Vec::<u8>::new();
        if large.try_reserve_exact(capacity).is_err() {
            return;
        }
        let first_page = large.as_mut_ptr().map_addr(|at| at & !0xfff);
        // SAFETY: neither call changes any contents, and the range is within the allocation's pages.
        unsafe {
            libc::madvise(first_page.cast(), capacity, libc::MADV_HUGEPAGE);
            // The allocator's header has already put an ordinary page at the start.
            libc::madvise(first_page.cast(), HUGE_PAGE, MADV_COLLAPSE);
        }
        large.extend_from_slice(buffer);
        *buffer = large;
    }
}
