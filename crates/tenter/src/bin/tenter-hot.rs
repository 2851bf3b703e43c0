//! `tenter-hot`: the two commands that stand in front of every tool call, in a program that is
//! small enough to start in a fraction of a millisecond. It hands any other command to `tenter`.
//!
//! It has a C `main`, because Rust's would ignore SIGPIPE, and a hook must inherit that as it was.

#![no_main]

#[path = "../forwarder.rs"]
mod forwarder;
#[path = "../state.rs"]
mod state;

use std::env;
use std::ffi::{OsString, c_char, c_int};
use std::io::{self, Write};
use std::process::Command;

use tenter_system::handover;

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: these are the arguments of `main`, and no thread has been started.
    let (arguments, status) = unsafe {
        let arguments = handover::arguments_of_main(count, words);
        let status = tenter_warm::enter(&arguments, state::own_folder);
        (arguments, status)
    };
    if let Some(status) = status {
        return status.into();
    }
    // Only the full program can reach a remote board or explain a bad payload.
    let needs_more = ["TENTER_BOARD_URL", "TENTER_HOOK_DEBUG"].iter().any(|name| is_set(name));
    let words = forwarder::words(&arguments);
    if let Some(words) = words
        && !needs_more
    {
        handover::ignore_pipe_signal();
        forwarder::run(false, || forwarder::read(words)?.map_or(Ok(()), forwarder::send));
        return 0;
    }
    let error = hand_to_tenter(arguments.get(1..).unwrap_or_default());
    _ = writeln!(io::stderr(), "tenter-hot: `tenter` must be beside it: {error}");
    // `hook` must exit 0 even now, because an agent shows any other status as an error.
    words.is_none().into()
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| !value.is_empty())
}

fn hand_to_tenter(arguments: &[OsString]) -> io::Error {
    match env::current_exe() {
        Ok(own) => {
            let tenter = own.with_file_name(format!("tenter{}", env::consts::EXE_SUFFIX));
            handover::replace_with(Command::new(tenter).args(arguments))
        }
        Err(error) => error,
    }
}
