//! What Tenter's own tools need of the engine, beyond what a host does. It changes with them, and
//! is no part of the engine's interface.

pub use tenter_rules as rules;
pub use tenter_warm::Report as WarmReport;

pub use crate::details::*;
#[cfg(feature = "http")]
pub use crate::execute::http_client;
pub use crate::interpret::sounds_like_a_refusal;
pub use crate::load::Config;
pub use crate::packed::{PackedBackground, PackedOutcome};
#[cfg(feature = "watch")]
pub use crate::path_watcher::{Following, PathWatcher};
pub use crate::plan::{MatcherForm, TooCostly, obstacles};
pub use crate::rule_id::RuleId;
pub use crate::time_limits::TimeLimits;
pub use crate::wording::caps::TEXT as TEXT_CAP;

/// Configuration, as it is read.
pub mod load {
    pub use crate::load::*;
}

/// The shapes that events and answers must have.
pub mod shape {
    pub use crate::shape::*;
}
