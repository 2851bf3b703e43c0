//! The inventory in the form that `tenter hooks --json` prints.

use serde::Serialize;
use tenter_engine::tools::{Hook, Object};
use tenter_engine::{EventKind, Finding};

use super::{Inventory, Query};

/// The selected hooks, ready to be serialized.
#[derive(Serialize)]
pub struct JsonReport<'a> {
    hooks: Vec<HookReport<'a>>,
    events_without_hooks: Vec<EventKind>,
    session_end_budget: f64,
    /// The query does not filter these, because a broken file may hold the hook that it looks for.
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
    /// The report on the hooks that the query selects.
    pub fn report<'a>(&'a self, query: &'a Query) -> JsonReport<'a> {
        let hooks = self.matching(query).map(|entry| HookReport {
            event: entry.hook.event,
            hook: &entry.hook,
            options: entry.options(),
            timeout: entry.timeout.map(|time| time.as_secs_f64()),
            frontmatter: entry.scope().is_some(),
            off: entry.off.as_deref(),
            findings: &entry.findings,
        });
        JsonReport {
            hooks: hooks.collect(),
            events_without_hooks: self.empty_events(query),
            session_end_budget: self.session_end_budget.as_secs_f64(),
            findings: &self.findings,
        }
    }
}
