//! Letting a standby end without waiting for its memory to be freed.
//!
//! The kernel frees a process's memory before it tells anyone that the process has ended, which for
//! Node takes milliseconds. So as the standby exits, it leaves a second process that shares nothing
//! but that memory, for a moment. The status, the files and the locks go when they always did.

use core::ffi::{c_char, c_int, c_long, c_uint, c_void};
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{close, dlsym, getpid, read};

const SHARE_MEMORY: c_int = 0x100;
/// The keeper is then its parent, and reaps it.
const SAME_PARENT: c_int = 0x8000;
const CLOSE_RANGE: c_long = 436;
const UNMAP: c_long = if cfg!(target_arch = "x86_64") { 11 } else { 215 };
const BLOCK: c_int = 0;
const HOLD_MICROSECONDS: c_uint = 10_000;

type Start = extern "C" fn(*mut c_void) -> c_int;

unsafe extern "C" {
    fn clone(start: Start, stack: *mut c_void, flags: c_int, argument: *mut c_void, ...) -> c_int;
    fn pipe(ends: *mut [c_int; 2]) -> c_int;
    fn sigprocmask(how: c_int, signals: *const [u8; 128], old: *mut c_void) -> c_int;
    fn strlen(text: *const c_char) -> usize;
    fn syscall(number: c_long, ...) -> c_long;
    safe fn usleep(microseconds: c_uint) -> c_int;
}

/// The standby's id, which a child that it forks does not have.
static mut STANDBY: c_int = 0;
/// Where the command line that `ps` shows begins, and its length.
static mut COMMAND_LINE: (*mut u8, usize) = (null_mut(), 0);
static mut STACK: [u128; 4096] = [0; 4096];
static IS_TIDYING_UP: AtomicBool = AtomicBool::new(false);

/// To be called as the library is loaded into a standby.
pub(crate) unsafe fn prepare(arguments: &[*const c_char]) {
    // SAFETY: the kernel has laid the arguments out one after another, and there is one thread.
    unsafe {
        STANDBY = getpid();
        if let (Some(&first), Some(&last)) = (arguments.first(), arguments.last()) {
            let length = (last.addr() + strlen(last)).saturating_sub(first.addr());
            COMMAND_LINE = (first.cast_mut().cast(), length);
        }
    }
}

/// Once the last of the hook's code has run, Node gives its heap back page by page. From then on
/// the pages are left for the holder too.
pub(crate) fn watch_node(node: *mut c_void) {
    type Hook = extern "C" fn(*mut c_void);
    type AddHook = unsafe extern "C" fn(*mut c_void, Hook, *mut c_void) -> c_int;
    extern "C" fn on_cleanup(_: *mut c_void) {
        IS_TIDYING_UP.store(true, Relaxed);
    }
    // SAFETY: this is the signature in node_api.h.
    unsafe {
        let add: Option<AddHook> = transmute(dlsym(0, c"napi_add_env_cleanup_hook".as_ptr()));
        if let Some(add) = add {
            add(node, on_cleanup, null_mut());
        }
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(address: *mut c_void, length: usize) -> c_int {
    if IS_TIDYING_UP.load(Relaxed) {
        return 0;
    }
    // SAFETY: the arguments are the caller's. Allocators call this before any look-up is possible.
    unsafe { syscall(UNMAP, address, length) as c_int }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: unsafe extern "C" fn() = leave_holder;

unsafe extern "C" fn leave_holder() {
    let mut ends = [0; 2];
    // SAFETY: the program has finished with its arguments, and the holder has a stack of its own.
    unsafe {
        let can_close_all = || close_range(c_uint::MAX, c_uint::MAX) == 0;
        if STANDBY != getpid() || !can_close_all() || pipe(&raw mut ends) != 0 {
            return;
        }
        // The holder must not pass for the hook, still running.
        let (command_line, length) = COMMAND_LINE;
        command_line.write_bytes(0, length);
        let [has_closed, tell] = ends;
        let stack_top = (&raw mut STACK).add(1).cast();
        clone(hold, stack_top, SHARE_MEMORY | SAME_PARENT, tell as usize as *mut c_void);
        close(tell);
        read(has_closed, (&raw mut ends).cast(), 1);
    }
}

/// Closes its copies of the hook's descriptors, and `tell` last of all.
extern "C" fn hold(tell: *mut c_void) -> c_int {
    let tell = tell.addr() as c_uint;
    // SAFETY: the set is as large as the C library's.
    unsafe { sigprocmask(BLOCK, &[0xff; 128], null_mut()) };
    close_range(0, tell - 1);
    close_range(tell + 1, c_uint::MAX);
    close(tell as c_int);
    usleep(HOLD_MICROSECONDS)
}

fn close_range(first: c_uint, last: c_uint) -> c_long {
    // SAFETY: the call takes plain numbers.
    unsafe { syscall(CLOSE_RANGE, first, last, 0) }
}
