//! The shared library that `warm` loads into other programs. `build.rs` compiles it.
//!
//! It does what no script can: it takes a caller's streams at the gate (`gate`), it notices when
//! a shell or launcher starts an interpreter (`follow`), and it shortens a standby's exit (`ending`).
//! With `--cfg jq` it is jq's gate instead.

#![no_std]

#[cfg(all(target_env = "gnu", not(jq)))]
mod ending;
#[cfg(all(target_env = "gnu", not(jq)))]
mod follow;
mod gate;
#[cfg(all(target_env = "gnu", not(jq)))]
#[path = "../src/kind.rs"]
mod kind;
#[cfg(target_env = "gnu")]
mod setup;

use core::ffi::{c_int, c_void};

#[cfg_attr(target_env = "gnu", link(name = "c"), link(name = "dl"))]
#[cfg_attr(target_os = "macos", link(name = "System"))]
unsafe extern "C" {
    safe fn _exit(status: c_int) -> !;
    safe fn close(descriptor: c_int) -> c_int;
    #[cfg(target_env = "gnu")]
    safe fn getpid() -> c_int;
    #[cfg(target_env = "gnu")]
    fn read(descriptor: c_int, buffer: *mut c_void, length: usize) -> isize;
    #[cfg(target_env = "gnu")]
    fn dlsym(handle: isize, name: *const core::ffi::c_char) -> *mut c_void;
}

/// For `dlsym`: the definition that this library's own one hides.
#[cfg(target_env = "gnu")]
const NEXT: isize = -1;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}

/// Node calls this when its gate loads the library as an add-on.
#[cfg(not(jq))]
#[unsafe(no_mangle)]
extern "C" fn napi_register_module_v1(_node: *mut c_void, exports: *mut c_void) -> *mut c_void {
    #[cfg(target_env = "gnu")]
    ending::watch_node(_node);
    let _call = gate::take_streams();
    #[cfg(target_env = "gnu")]
    setup::set_call(&_call);
    exports
}

/// jq's `jv`, which it passes by value.
#[cfg(jq)]
#[repr(C)]
struct JqValue(u64, u64);

/// jq calls this to compile its filter, which takes most of its time. It reads no input before.
#[cfg(jq)]
#[unsafe(no_mangle)]
unsafe extern "C" fn jq_compile_args(jq: *mut c_void, text: *const u8, names: JqValue) -> c_int {
    type Compile = unsafe extern "C" fn(*mut c_void, *const u8, JqValue) -> c_int;
    // SAFETY: this is the signature in jq.h.
    let compiled = unsafe {
        let real: Option<Compile> = core::mem::transmute(dlsym(NEXT, c"jq_compile_args".as_ptr()));
        real.map_or(0, |real| real(jq, text, names))
    };
    if compiled == 0 {
        _exit(1);
    }
    gate::wait_with_nothing_to_learn();
    compiled
}
