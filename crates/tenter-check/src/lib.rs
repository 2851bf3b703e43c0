//! Finds the faults in Claude Code hooks that the client passes over in silence.
//!
//! It reads configuration through [`tenter_engine`], follows each command into its shell, Python or
//! JavaScript, and runs nothing.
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

mod baseline;
mod checker;
mod choices;
mod diagnostic;
mod discover;
mod fix;
mod foreign;
mod harm;
mod json_edit;
mod parallel;
mod programs;
mod reword;
mod rule;
mod rules;

mod silence;
mod site;

mod study;
mod unit;
mod version;

pub use tenter_scripts::Edit;
pub use tenter_system::System;

pub use self::baseline::Baseline;
pub use self::checker::{Checked, Checker, Unread, check_config, real_path};
pub use self::choices::Choices;
pub use self::diagnostic::{Change, Diagnostic, Repair, Safety, grouped};
pub use self::fix::{Fixed, FixedFile};
pub use self::rule::Rule;
pub use self::rules::launcher_of;
pub use self::silence::silencing_words;
pub use self::study::{Study, study};
pub use self::version::Version;
