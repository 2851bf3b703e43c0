//! Every configured hook with what the engine knows of it: what `tenter hooks` shows, in any form.

mod entry;
#[cfg(test)]
pub(crate) mod fixture;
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

pub(crate) use self::entry::{Entry, Health, seconds};
pub(crate) use self::query::{Query, Search};
use crate::render::shorten;

pub(crate) struct Inventory {
    pub(crate) config: Config,
    /// By event, then in configuration order, with skills and agents last.
    pub(crate) entries: Vec<Entry>,
    /// The findings that belong to no hook, the worst first.
    pub(crate) findings: Vec<Finding>,
    pub(crate) session_end_budget: Duration,
}

impl Inventory {
    pub(crate) fn new(config: Config) -> Self {
        let checked = tenter_check::check_config(&config).into_iter();
        Self::annotated(config, checked.map(|found| (found.finding, found.hook)).collect())
    }

    /// Each finding comes with the place of the hook that it is about.
    fn annotated(config: Config, mut diagnostics: Vec<(Finding, Option<Location>)>) -> Self {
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
                Some(owners) => owners.iter().for_each(|&at| entries[at].add(finding.clone())),
                None => findings.push(finding),
            }
        }
        Self { session_end_budget: limits.session_end_budget(), config, entries, findings }
    }

    /// The engine's own words, with paths as a person would type them.
    pub(crate) fn short(&self, text: &impl ToString) -> String {
        shorten(&self.config, &text.to_string())
    }

    pub(crate) fn has_hooks(&self, event: EventKind) -> bool {
        self.entries.binary_search_by_key(&event, |entry| entry.hook.event).is_ok()
    }

    pub(crate) fn matching<'a>(&'a self, query: &'a Query) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| query.admits(entry))
    }

    /// The events that the query asks about and that have no hooks at all.
    pub(crate) fn empty_events(&self, query: &Query) -> Vec<EventKind> {
        let events = EventKind::ALL.iter().copied();
        events.filter(|&event| query.names(event) && !self.has_hooks(event)).collect()
    }

    /// Those of files, then those of hooks.
    pub(crate) fn all_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().chain(self.entries.iter().flat_map(|entry| &entry.findings))
    }

    /// The paths to watch: the configuration's, and the scripts in which something was found.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let files: HashSet<_> = self.all_findings().map(|own| &*own.location.file).collect();
        let on_disk = files.into_iter().filter(|file| file.is_absolute()).map(PathBuf::from);
        self.config.inputs().into_iter().chain(on_disk).collect()
    }
}
