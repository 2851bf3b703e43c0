//! Tests, replays and profiles Claude Code hooks.

mod error;
pub mod history;
pub mod profile;
pub mod replay;
pub mod sandbox;
pub mod staging;
pub mod test;

pub use self::error::{Error, Result};

/// Whether code holds this file name, and not merely a longer one.
fn names_file(code: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    code.match_indices(name).any(|(at, _)| {
        !code[..at].ends_with(is_in_name) && !code[at + name.len()..].starts_with(is_in_name)
    })
}
