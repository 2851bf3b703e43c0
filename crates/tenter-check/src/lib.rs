//! The linter behind `tenter check`. It finds the mistakes in hooks that Claude Code does not report.
//!
//! It loads configuration with [`tenter_engine`], reads each hook's shell, Python or JavaScript
//! with [`tenter_scripts`], and runs nothing.
//!
//! ```no_run
//! use tenter_check::Checker;
//! use tenter_engine::{Environment, Options, Trust};
//!
//! let checker = Checker::new(Options::new(".", Trust::Trusted, Environment::inherit()));
//! for diagnostic in checker.check()?.diagnostics {
//!     println!("{}: {}", diagnostic.finding.location, diagnostic.finding.message);
//! }
//! # Ok::<(), tenter_engine::Error>(())
//! ```
//!
//! A check passes through these modules in order:
//!
//! | Module | Step |
//! |-|-|
//! | `checker` | Decides what to check, and merges the results |
//! | `discover`, `target` | Find the configuration files under a path, and load them |
//! | `loaded_config` | Holds files that load together, and runs every rule on them |
//! | `analyzed_hook` | Joins each hook with its source text and with what its code can do |
//! | `rules` | Report findings; `rule` defines what a rule is |
//! | `silence`, `baseline` | Remove the findings that the project has accepted |
//! | `fix` | Applies the repairs that come with the findings |

mod analyzed_hook;
mod answer;
mod baseline;
mod change_command;
mod checker;
mod diagnostic;
mod discover;
mod fix;
mod fix_plan;
mod hook_code;
mod json_edit;
mod lint_options;
mod loaded_config;
mod other_agents;
mod parallel;
mod programs;
mod regression;
mod result;
mod rule;
mod rules;
mod silence;
mod target;
mod version;

pub use tenter_scripts::Edit;
pub use tenter_system::System;

pub use self::baseline::Baseline;
pub use self::checker::{Checker, check_config, real_path};
pub use self::diagnostic::{Change, Diagnostic, Repair, Safety, grouped};
pub use self::fix_plan::{FixPlan, FixedFile};
pub use self::hook_code::{HookCode, hook_code};
pub use self::lint_options::LintOptions;
pub use self::result::{CheckResult, Unread};
pub use self::rule::Rule;
pub use self::rules::launcher_of;
pub use self::silence::ignore_comment;
pub use self::version::Version;
