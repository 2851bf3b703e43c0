//! The few helpers that several of Tenter's crates need.

mod file;
pub mod js;
mod stat;
mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::file::{ensure_writable, replace_file, update_file};
pub use self::js::parse_json;
pub use self::stat::Stat;
pub use self::words::{causes, counted, head, nearest};

/// Git sets these for its own hooks. They turn any other git command on that repository, whatever
/// its folder.
pub const GIT_PLACES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

/// Ignores poisoning: a panic in one dispatch or connection must not take the others with it, and
/// no lock guards data that one could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
