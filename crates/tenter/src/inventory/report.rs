//! The inventory as JSON.

use serde::Serialize;
use tenter_engine::tools::{Hook, Object};
use tenter_engine::{EventKind, Finding};

use super::{Inventory, Query};

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    hooks: Vec<HookReport<'a>>,
    events_without_hooks: Vec<EventKind>,
    session_end_budget: f64,
    /// Never narrowed: a file that cannot be read may hold the very hook that was looked for.
    findings: &'a [Finding],
}

#[derive(Serialize)]
struct HookReport<'a> {
    event: EventKind,
    #[serde(flatten)]
    hook: &'a Hook,
    options: Object,
    timeout: Option<f64>,
    frontmatter: bool,
    off: Option<&'a str>,
    findings: &'a [Finding],
}

impl Inventory {
    pub(crate) fn report<'a>(&'a self, query: &'a Query) -> Report<'a> {
        let hooks = self.matching(query).map(|entry| HookReport {
            event: entry.hook.event,
            hook: &entry.hook,
            options: entry.options(),
            timeout: entry.timeout.map(|time| time.as_secs_f64()),
            frontmatter: entry.scope().is_some(),
            off: entry.off.as_deref(),
            findings: &entry.findings,
        });
        Report {
            hooks: hooks.collect(),
            events_without_hooks: self.empty_events(query),
            session_end_budget: self.session_end_budget.as_secs_f64(),
            findings: &self.findings,
        }
    }
}
