//! What Tenter needs of the operating system, behind one interface.
//!
//! This crate knows nothing of hooks. Each module states its interface in `mod.rs`, and keeps the
//! code for one system in a file named after it, so that the crates above need not name a platform.

pub mod child;
pub mod contain;
pub mod files;
pub mod handover;
pub mod own;
mod platform;
pub mod process;
pub mod socket;
#[cfg(unix)]
mod tree;
#[cfg(windows)]
mod win32;

pub use self::platform::{
    CAN_PRELOAD, HAS_POSIX_SHELL, IS_STATIC, JOINS_SCRIPT_OPTIONS, LIST_SEPARATOR,
    PROGRAM_EXTENSIONS, STARTS_SCRIPTS, System, variable_key,
};
