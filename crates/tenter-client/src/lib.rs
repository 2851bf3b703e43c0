//! What Tenter knows of the Claude Code client outside hooks.

pub mod headless;
pub mod model;
pub mod package;
pub mod roster;
pub mod transcript;
