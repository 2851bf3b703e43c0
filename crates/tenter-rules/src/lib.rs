//! Claude Code's permission rules, permission modes and hook `if` conditions.
//!
//! A [`ToolCall`] is analysed once. A [`Condition`] says whether a hook fires on it, and [`Rules`]
//! say what becomes of it once the hooks have answered. Where the client's behaviour cannot be
//! known the answer is [`Permission::Ask`], marked [`Ruling::unsure`].
//!
//! The only I/O is to see where paths lead.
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
pub use links::with_links_at_rest;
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
