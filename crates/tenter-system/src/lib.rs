//! What Tenter needs of the operating system, behind one interface.
//!
//! This crate knows nothing of hooks. Code for one system lives in a module named after it, so that
//! the crates above need not name a platform.

pub mod contain;
pub mod handover;
#[cfg(unix)]
pub mod tree;
