//! The handover on Linux and macOS, where a socket can carry descriptors.

mod borrowed;
mod command_line;
mod files;
mod inheritance;
mod link;
mod program;
mod signals;
mod waiting;

pub use self::borrowed::Borrowed;
pub use self::files::{FileStamp, is_executable, make_private_folder};
pub use self::inheritance::{descriptor_holder, inherited, is_running, parent_id, wait_for_end};
pub use self::link::{Link, Listener};
pub use self::program::{arguments_of_main, replace_with};
pub use self::signals::{end_as, ignore_pipe_signal, restore_pipe_signal, signal_of};
pub use self::waiting::{Adopted, Gate, Waiting};
pub use super::kernel::can_load_code_from;
