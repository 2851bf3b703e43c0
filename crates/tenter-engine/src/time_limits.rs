//! How long hooks may run.

use std::time::Duration;

use crate::{Config, EventKind, Handler, Hook};

/// The most that hooks' own timeouts can stretch SessionEnd.
const MAX_SESSION_END_BUDGET: Duration = Duration::from_secs(60);

/// The time limits of a set of hooks. SessionEnd's share a budget, so each depends on the others.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimits {
    /// For a SessionEnd hook without a `timeout`.
    usual: Duration,
    budget: Duration,
}

impl TimeLimits {
    /// `hooks` are those in force. Any but a plugin's can raise the budget with its `timeout`.
    pub fn new<'a>(config: &Config, hooks: impl IntoIterator<Item = &'a Hook>) -> Self {
        let set = config.environment.get("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS");
        let set =
            set.and_then(|ms| ms.parse().ok()).filter(|&ms| ms > 0).map(Duration::from_millis);
        let usual = set.unwrap_or(EventKind::SessionEnd.spec().timeout);
        let raised = hooks
            .into_iter()
            .filter(|hook| hook.event.spec().shares_budget)
            .filter(|hook| hook.off.is_none() && hook.source.plugin().is_none())
            .filter_map(|hook| hook.timeout)
            .fold(usual, Duration::max);
        Self { usual, budget: set.unwrap_or(raised.min(MAX_SESSION_END_BUDGET)) }
    }

    /// The time that all of SessionEnd's hooks share.
    pub fn session_end_budget(&self) -> Duration {
        self.budget
    }

    /// When a hook is stopped. `None` for an `async` one, which never is.
    pub fn enforced(&self, hook: &Hook) -> Option<Duration> {
        let is_endless =
            matches!(&hook.handler, Handler::Command(run) if run.background && !run.rewake);
        (!is_endless).then(|| self.of(hook))
    }

    pub(crate) fn of(&self, hook: &Hook) -> Duration {
        if hook.event.spec().shares_budget {
            hook.timeout.unwrap_or(self.usual).min(self.budget)
        } else {
            hook.time_limit()
        }
    }
}
