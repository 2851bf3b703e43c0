//! Installs the board's hooks in coding agents, takes them out again, and checks that they deliver.
//!
//! A [`Connection`] works out the [`Change`]s and writes nothing; [`apply`] makes them.
//!
//! | Module | Holds |
//! |-|-|
//! | `agent` | Where each agent keeps its hooks, and which events it has |
//! | `command` | The command line that a hook runs |
//! | `hooks` | Our handlers among the user's own, in one file |
//! | `plugin` | The plugin that carries the hooks for Claude Code |
//! | `connection`, `change` | Planning the changes, and writing them |
//! | `check`, `codex` | Why an agent would not run the hooks |
//! | `variable` | A variable in Claude Code's settings, which `tenter warm --on` sets |

mod agent;
mod change;
mod check;
mod codex;
mod command;
mod connection;
mod error;
mod hooks;
mod plugin;
#[cfg(test)]
mod tests;
mod variable;

pub use tenter_base::Agent;

pub use self::agent::next_step;
pub use self::change::{Change, apply};
pub use self::command::{Forwarder, Invocation};
pub use self::connection::Connection;
pub use self::error::{Error, Result};
pub use self::variable::SettingsVariable;
