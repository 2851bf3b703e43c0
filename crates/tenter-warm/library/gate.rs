//! Waiting at the gate. `src/standby.rs` describes what is said there.

use core::ffi::{c_int, c_void};
use core::ptr::null_mut;

use crate::{_exit, close};

const GATE: c_int = 250;
const GET_DESCRIPTOR_FLAGS: c_int = 1;
const SET_DESCRIPTOR_FLAGS: c_int = 2;
const SET_STATUS_FLAGS: c_int = 4;
const CLOSE_ON_EXEC: c_int = 1;
const NONBLOCKING: c_int = if cfg!(target_os = "linux") { 0o4000 } else { 4 };

#[cfg(target_os = "linux")]
type Length = usize;
#[cfg(not(target_os = "linux"))]
type Length = u32;

/// `struct msghdr`, with its one `struct iovec`.
#[repr(C)]
struct Message {
    name: *mut c_void,
    name_length: u32,
    parts: *mut Part,
    part_count: Length,
    control: *mut Control,
    control_length: Length,
    flags: c_int,
}

#[repr(C)]
struct Part(*mut u8, usize);

/// `struct cmsghdr`, with room for three descriptors.
#[repr(C)]
struct Control {
    length: Length,
    level: c_int,
    kind: c_int,
    descriptors: [c_int; 3],
}

unsafe extern "C" {
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn fcntl(descriptor: c_int, request: c_int, ...) -> c_int;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
}

/// Waits for a call, makes the caller's streams this process's own, and gives the call's name. It
/// ends the process if there will be no call.
pub(crate) fn take_streams() -> [u8; 16] {
    let mut call = [0; 16];
    let mut part = Part(call.as_mut_ptr(), call.len());
    let mut control = Control { length: 0, level: 0, kind: 0, descriptors: [-1; 3] };
    let mut message = Message {
        name: null_mut(),
        name_length: 0,
        parts: &raw mut part,
        part_count: 1,
        control: &raw mut control,
        control_length: size_of::<Control>() as Length,
        flags: 0,
    };
    // SAFETY: every pointer in the message is to a live local, and the requests take one integer.
    unsafe {
        if recvmsg(GATE, &raw mut message, 0) != 16 {
            _exit(1);
        }
        // A host sends no streams, since it holds the other ends of the present ones.
        if message.control_length != 0 {
            for (stream, received) in (0..).zip(control.descriptors) {
                let flags = fcntl(stream, GET_DESCRIPTOR_FLAGS);
                if dup2(received, stream) < 0 {
                    _exit(1);
                }
                fcntl(stream, SET_DESCRIPTOR_FLAGS, flags);
                close(received);
            }
        }
        fcntl(GATE, SET_DESCRIPTOR_FLAGS, CLOSE_ON_EXEC);
        fcntl(GATE, SET_STATUS_FLAGS, NONBLOCKING);
    }
    call
}

/// The whole conversation, for a program that has no gate script.
#[cfg(jq)]
pub(crate) fn wait_with_nothing_to_learn() {
    unsafe extern "C" {
        fn write(descriptor: c_int, bytes: *const u8, length: usize) -> isize;
    }
    let mut ignored = [0_u8; 16];
    // SAFETY: the buffer is as long as each read, and the text as long as each write.
    unsafe {
        let is_ready =
            crate::read(GATE, ignored.as_mut_ptr().cast(), 8) == 8 && write(GATE, &0, 1) == 1;
        if !is_ready {
            _exit(1);
        }
        take_streams();
        if crate::read(GATE, ignored.as_mut_ptr().cast(), 16) != 16 || write(GATE, &0, 1) != 1 {
            _exit(1);
        }
    }
    close(GATE);
}
