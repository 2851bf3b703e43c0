//! Tests, replays and profiles Claude Code hooks: the tools that run hooks outside a real session.
//!
//! | Module | Holds |
//! |---|---|
//! | [`sandbox`] | Firing events at real hooks without letting them do harm. The three tools share it |
//! | [`test`](mod@test) | `tenter test`: a project's hook tests, also under faults and on Claude Code itself |
//! | [`replay`] | `tenter replay`: past tool calls put through a configuration, or through two |
//! | [`profile`] | `tenter profile`: what hooks cost, and faster ways to write them |
//! | [`history`] | The transcripts that the replay and the profiler read |
//! | [`staging`] | Giving a made-up event the skills, subagent and transcript of a real one |
//!
//! Each tool returns a report as data. The `tenter` crate renders it.

mod error;
pub mod history;
pub mod profile;
pub mod replay;
pub mod sandbox;
pub mod staging;
pub mod test;

pub use self::error::{Error, Result};

/// Whether `code` contains this file name on its own, and not just as part of a longer name.
fn names_file(code: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    code.match_indices(name).any(|(at, _)| {
        !code[..at].ends_with(is_in_name) && !code[at + name.len()..].starts_with(is_in_name)
    })
}
