//! Claude Code's hook system, as a library.
//!
//! A [`Session`] reads the same settings and plugins as Claude Code. Give it an [`Event`], and it
//! runs the hooks that Claude Code would run and returns Claude Code's verdict as an [`Outcome`].
//!
//! ```no_run
//! use serde_json::json;
//! use tenter_engine::{Environment, Event, Options, Trust, Verdict, blocking::Session};
//!
//! let session = Session::start(Options::new(".", Trust::Trusted, Environment::inherit()))?;
//! let outcome = session.dispatch(Event::tool_call("Bash", json!({"command": "rm -rf build"}))?)?;
//! match outcome.verdict {
//!     Verdict::Proceed | Verdict::ProceedThenHalt => { /* run it, with any `updated_input` */ }
//!     Verdict::Ask => { /* ask a person */ }
//!     _ => { /* refuse, and give the model `outcome.for_model` */ }
//! }
//! # Ok::<(), tenter_engine::Error>(())
//! ```
//!
//! The engine never prints or exits, and reads no environment but the one that it is given.
//!
//! # Features
//!
//! | Feature | Adds | Default |
//! |---|---|---|
//! | `http` | `http` hooks | yes |
//! | `mcp` | `mcp_tool` hooks | yes |
//! | `model` | `prompt` and `agent` hooks | yes |
//! | `watch` | Reloading of settings; ConfigChange and FileChanged | yes |
//! | `schema` | JSON Schemas of events, answers and the outcome | no |
//!
//! A hook whose feature is missing fails, and makes the outcome [unsure](Outcome::unsure).
//!
//! # Map of the crate
//!
//! An event passes through seven stages, one module each:
//!
//! 1. `load` reads settings, plugins, skills and agents into a configuration.
//! 2. `plan` chooses which hooks fire, and records why.
//! 3. `execute` runs their handlers side by side.
//! 4. `interpret` works out what each reply means.
//! 5. `combine` makes one decision of them all.
//! 6. `permission` applies the permission rules and the mode to a tool call.
//! 7. `wording` writes the text for the model and the person.
//!
//! `session` drives the stages and holds what outlives an event; `session/dispatch.rs` is the place
//! to start reading. What differs between events is one table, `event/table.rs`. [`event`] and
//! [`answer`] describe the JSON that hooks receive and send.

pub mod answer;
pub mod blocking;
mod combine;
mod environment;
mod error;
pub mod event;
mod execute;
mod finding;
mod hook;
mod interpret;
pub mod limits;
mod load;
mod notice;
mod options;
mod outcome;
mod packed;
#[cfg(feature = "watch")]
mod path_watcher;
mod permission;
mod plan;
mod rule_id;
#[cfg(feature = "schema")]
pub mod schema;
mod session;
mod shape;
mod storage;
mod template;
#[cfg(test)]
mod testing;
mod time_limits;
#[doc(hidden)]
pub mod tools;
mod wording;

pub use tenter_rules::{Permission, PermissionMode};
pub use tokio_util::sync::CancellationToken;

use tenter_base::{js, lock, nearest};

pub use self::environment::Environment;
pub use self::error::{Error, Result};
pub use self::event::{Event, EventKind};
pub use self::execute::{CallbackError, CallbackHook, StandIn};
#[cfg(feature = "model")]
pub use self::execute::{Model, ModelError};
pub use self::finding::Finding;
pub use self::notice::{BackgroundResult, Notice};
pub use self::options::{Options, Trust};
pub use self::outcome::{HookRun, Outcome, Status, Verdict};
pub use self::session::Session;
// `tools` is what Tenter's other crates use; it is not about tool calls. The engine's own modules
// import those names from the root.
use self::tools::*;

/// The types inside options, plans and outcomes. A host reads their fields, and seldom names them.
pub mod details {
    pub use tenter_rules::{Behavior, Condition, Ruling};

    pub use crate::execute::{Callback, StandIns, Unanswerable};
    pub use crate::finding::{Location, Severity};
    pub use crate::hook::{
        CommandHandler, Component, Handler, HandlerKind, Hook, HttpHandler, McpHandler,
        ModelHandler, Off, Plugin, Source,
    };
    pub use crate::options::SettingSources;
    pub use crate::outcome::{Extras, Unheard};
    pub use crate::plan::{Choice, Explanation, Firing, Matcher, Plan, Skip, Step, View};

    /// A JSON object, in the order of its keys.
    pub type Object = serde_json::Map<String, serde_json::Value>;
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct ManualExamples;
