//! The parts of Claude Code, "the client", that Tenter uses besides its hooks.
//!
//! - [`transcript`] reads past sessions, for `tenter log`, `replay` and `profile`.
//! - [`roster`] numbers the hooks that those sessions can fire.
//! - [`headless`] runs Claude Code without a terminal.
//! - [`model`] serves it a scripted model.
//! - [`package`] finds the plugin that a folder belongs to.

pub mod headless;
pub mod model;
pub mod package;
pub mod roster;
pub mod transcript;
