//! The few helpers that several of Tenter's crates need. This crate depends on none of the others.
//!
//! - [`replace_file`] and [`update_file`] change a file atomically.
//! - [`json_edit`] edits JSON text and keeps its layout.
//! - [`js`] trims, measures and parses as JavaScript does.
//! - [`git`] runs git on a given folder, whatever the environment says.
//! - [`is_hidden`] recognises the characters that must be spelt out for a reader.
//! - [`Agent`] names the coding agents that the board works with.
//! - [`Stat`] reads a process's entry in `/proc`.
//! - The remaining functions prepare text for people and for shells.

mod agent;
mod file;
pub mod git;
mod hidden;
pub mod js;
pub mod json_edit;
mod stat;
mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::agent::Agent;
pub use self::file::{ensure_writable, replace_file, update_file};
pub use self::hidden::is_hidden;
pub use self::js::parse_json;
pub use self::stat::Stat;
pub use self::text::{causes, counted, head, nearest, shell_quote};

/// Locks a mutex, and ignores poisoning.
///
/// A panic in one dispatch or connection must not take the others with it, and no lock in Tenter
/// guards data that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
