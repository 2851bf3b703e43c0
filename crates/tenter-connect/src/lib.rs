//! Installs the board's hooks in coding agents, takes them out again, and checks that they deliver.
//!
//! A [`Connection`] works out the [`Change`]s and writes nothing; [`apply`] makes them.

mod agent;
mod change;
mod check;
mod codex;
mod command;
mod connection;
mod document;
mod error;
mod hooks;
mod plugin;
#[cfg(test)]
mod tests;
mod variable;

pub use self::agent::Agent;
pub use self::change::{Change, apply};
pub use self::command::{Forwarder, Invocation};
pub use self::connection::Connection;
pub use self::error::{Error, Result};
pub use self::variable::SettingsVariable;
