//! What Tenter needs of the operating system, behind one interface.
//!
//! This crate knows nothing of hooks. Each module states its interface in `mod.rs`, and keeps the
//! code for one system in a file named after it, so that the crates above need not name a platform.

pub mod child;
pub mod contain;
pub mod files;
pub mod handover;
pub mod own;
pub mod process;
pub mod socket;
#[cfg(unix)]
mod tree;
#[cfg(windows)]
mod win32;

/// Whether every program here can count on a POSIX shell at `/bin/sh`.
pub const HAS_POSIX_SHELL: bool = cfg!(unix);
