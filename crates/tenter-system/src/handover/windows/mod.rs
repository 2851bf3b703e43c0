//! The handover on Windows.
//!
//! A running process cannot be given other standard streams here. So it keeps the pipes that it
//! started with, and the caller copies between those and its own.

mod files;
mod link;
mod process;
mod waiting;

pub use self::files::{FileStamp, can_load_code_from, is_executable, make_private_folder};
pub use self::link::{Link, Listener};
pub use self::process::{
    arguments_of_main, descriptor_holder, end_as, ignore_pipe_signal, inherited, is_running,
    parent_id, replace_with, restore_pipe_signal, signal_of, wait_for_end,
};
pub use self::waiting::{Adopted, Borrowed, Gate, Waiting};
