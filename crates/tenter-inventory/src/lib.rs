//! The list of every configured hook, with its timeout, its findings, and the reason if it is off.
//!
//! `tenter hooks` shows an [`Inventory`] as a table, as JSON or in a browser. A [`Query`] narrows
//! it to one event or to a search. No hook is run.

mod entry;
#[cfg(any(test, feature = "fixture"))]
pub mod fixture;
mod names;
mod query;
mod report;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tenter_engine::tools::{Config, Location, TimeLimits, obstacles};
use tenter_engine::{EventKind, Finding};

pub use self::entry::{Entry, Health, seconds};
pub use self::names::{label, shorten};
pub use self::query::{Query, Search};
pub use self::report::JsonReport;

/// Every hook of a configuration, those of skills and agents included.
pub struct Inventory {
    /// The configuration that the hooks come from.
    pub config: Config,
    /// The hooks, sorted by event, then in configuration order, with skills and agents last.
    pub entries: Vec<Entry>,
    /// The findings that belong to no hook, the worst first.
    pub findings: Vec<Finding>,
    /// The time that all SessionEnd hooks share.
    pub session_end_budget: Duration,
}

impl Inventory {
    /// Lists a configuration's hooks, and runs the linter on them.
    pub fn new(config: Config) -> Self {
        let checked = tenter_check::check_config(&config).into_iter();
        Self::with_findings(config, checked.map(|found| (found.finding, found.hook)).collect())
    }

    /// Each finding comes with the place of the hook that it is about.
    fn with_findings(config: Config, mut diagnostics: Vec<(Finding, Option<Location>)>) -> Self {
        let components = config.components();
        let mut hooks = config.hooks().to_vec();
        hooks.extend(components.hooks.into_iter().map(Arc::new));
        hooks.sort_by_key(|hook| hook.event);

        let limits = TimeLimits::new(&config, config.hooks().iter().map(|hook| &**hook));
        let reasons = obstacles(&hooks);
        let mut entries: Vec<_> = (hooks.into_iter().zip(reasons))
            .map(|(hook, off)| Entry::new(hook, off, &limits, &config))
            .collect();

        let key = |place: &Location| (Arc::clone(&place.file), place.line, place.column);
        // A skill that does not load has no hooks to show, so its fault must not be missed.
        let known: HashSet<_> = diagnostics.iter().map(|(own, _)| key(&own.location)).collect();
        let unknown =
            components.findings.into_iter().filter(|own| !known.contains(&key(&own.location)));
        diagnostics.extend(unknown.map(|finding| (finding, None)));
        diagnostics.sort_by_key(|(finding, _)| Reverse(finding.severity));
        let mut by_place: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, entry) in entries.iter().enumerate() {
            by_place.entry(key(&entry.hook.location)).or_default().push(index);
        }
        let mut findings = Vec::new();
        for (finding, hook) in diagnostics {
            match hook.and_then(|place| by_place.get(&key(&place))) {
                Some(owners) => {
                    for &index in owners {
                        entries[index].add(finding.clone());
                    }
                }
                None => findings.push(finding),
            }
        }
        Self { session_end_budget: limits.session_end_budget(), config, entries, findings }
    }

    /// Shortens the paths in a text, as [`shorten`] does.
    pub fn short(&self, text: &impl ToString) -> String {
        shorten(&self.config, &text.to_string())
    }

    fn has_hooks(&self, event: EventKind) -> bool {
        self.entries.binary_search_by_key(&event, |entry| entry.hook.event).is_ok()
    }

    /// The hooks that the query selects.
    pub fn matching<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| query.matches(entry))
    }

    /// The events that the query asks about and that have no hooks at all.
    pub fn empty_events(&self, query: &Query) -> Vec<EventKind> {
        let events = EventKind::ALL.iter().copied();
        events.filter(|&event| query.asks_about(event) && !self.has_hooks(event)).collect()
    }

    /// The findings about files, then the findings about hooks.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().chain(self.entries.iter().flat_map(|entry| &entry.findings))
    }

    /// The paths to watch: the configuration's, and the scripts in which something was found.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let files: HashSet<_> = self.all_findings().map(|own| &*own.location.file).collect();
        let on_disk = files.into_iter().filter(|file| file.is_absolute()).map(PathBuf::from);
        self.config.inputs().into_iter().chain(on_disk).collect()
    }
}
