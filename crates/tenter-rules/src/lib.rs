//! Claude Code's permission rules, permission modes and hook `if` conditions.
//!
//! A [`ToolCall`] is analysed once. A [`Condition`] says whether a hook fires on it, and [`Rules`]
//! say what becomes of it once the hooks have answered. Where Claude Code's behaviour cannot be
//! known the answer is [`Permission::Ask`], marked [`Ruling::unsure`].
//!
//! The only I/O is to see where paths lead.
//!
//! | Module | Holds |
//! |---|---|
//! | `call` | A tool call, analysed on demand |
//! | `condition` | A hook's `if` |
//! | `rules` | Permission rules; `rules/decide.rs` combines them with the hooks and the mode |
//! | `shell` | Bash and PowerShell command lines, read as Claude Code reads them |
//! | `programs` | What Claude Code knows of single programs: which only read, and which paths they name |
//! | `pattern` | The patterns for commands, paths and domains |
//! | `location`, `links` | Normalized paths, and where their symbolic links lead |
//! | `tools`, `input` | The built-in tools and their input schemas |
//!
//! Many checks here look arbitrary. They copy what Claude Code was seen to do, quirks included,
//! because a more sensible rule would predict the wrong verdict.
//!
//! ```
//! use std::path::Path;
//! use tenter_rules::*;
//!
//! let project = Path::new("/code/app");
//! let places = Places {
//!     project: project.into(),
//!     home: "/home/ada".into(),
//!     config_dir: "/home/ada/.claude".into(),
//! };
//! let mut rules = Rules::default();
//! rules.add(Behavior::Deny, "Bash(git push *)", project, "settings.json:3".into())?;
//!
//! let input = serde_json::from_str(r#"{"command": "make && git push --force"}"#)?;
//! let call = ToolCall::new("Bash", &input, project, &places)?;
//!
//! assert!(Condition::parse("Bash(git *)").test(&call).fires());
//! let ruling = rules.decide(&call, PermissionMode::Default, HookVerdict::default());
//! assert_eq!(ruling.permission, Permission::Deny);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call;
mod condition;
mod input;
mod links;
mod location;
mod pattern;
mod permission;
mod programs;
mod rules;
mod shell;
mod tools;

pub use call::{LimitError, MAX_COMMAND_BYTES, Places, ToolCall};
pub use condition::{Condition, ConditionDefect, Fit};
pub use input::{InputError, accept_input, check_input, input_fields};
pub use links::with_link_cache;
pub use pattern::wildcard_match;
pub use permission::{Behavior, HookVerdict, Permission, PermissionMode, Ruling, UnknownMode};
pub use rules::{RuleError, Rules};
pub use shell::Opacity;
pub use tools::{BUILT_IN_TOOLS, canonical_tool, former_names};

/// Property tests run the same cases every time.
#[cfg(test)]
fn repeatable() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 1000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
