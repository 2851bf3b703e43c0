//! The sentences and the grouping that the terminal and HTML forms of a drift report share.

use std::collections::BTreeMap;

use tenter_base::counted;
use tenter_drift::{Hunk, Moved, Reason, Report, Status, Summary, Touch};
use tenter_engine::tools::{Config, Severity};

use crate::render::shorten;

pub(super) const NEXT: (&str, &str) =
    ("To see what your hooks do on your installed Claude Code, run", "tenter test --live");

/// A report, with its changes regrouped by the hooks that they affect.
pub(super) struct View<'a> {
    pub(super) report: &'a Report,
    pub(super) touched: Vec<Touched<'a>>,
    /// The folder whose hooks they are.
    pub(super) project: String,
    hooks: usize,
    /// Whether the configuration has an error that may keep some hooks from loading.
    is_damaged: bool,
}

/// A hook that some change affects, with the reasons from every page.
pub(super) struct Touched<'a> {
    /// Its event and matcher.
    pub(super) title: String,
    pub(super) label: &'a str,
    pub(super) place: String,
    /// Each reason, with the index of its page in the report.
    pub(super) reasons: Vec<(usize, &'a Reason)>,
}

impl<'a> View<'a> {
    pub(super) fn new(report: &'a Report, config: &Config, hooks: usize) -> Self {
        let mut touched = BTreeMap::new();
        for (at, page) in report.pages.iter().enumerate() {
            for Touch { event, matcher, hook, location, reasons, .. } in &page.touches {
                let key = (event, &location.file, location.line, location.column);
                let entry = touched.entry(key).or_insert_with(|| Touched {
                    title: if matcher.is_empty() {
                        event.to_string()
                    } else {
                        format!("{event} · {matcher}")
                    },
                    label: hook,
                    place: shorten(config, &location.to_string()),
                    reasons: Vec::new(),
                });
                entry.reasons.extend(reasons.iter().map(|reason| (at, reason)));
            }
        }
        let is_damaged =
            config.findings().iter().any(|finding| finding.severity == Severity::Error);
        let project = config.places().project.display().to_string();
        Self { report, touched: touched.into_values().collect(), project, hooks, is_damaged }
    }

    pub(super) fn headline(&self) -> String {
        let Report { pages_moved, pages_read, .. } = *self.report;
        // A page that was removed has moved, and is not among those that were read.
        let pages = self.report.pages.iter();
        let removed = pages.filter(|page| matches!(page.status, Status::Removed)).count();
        format!("{} moved out of {}", counted(pages_moved, "page"), pages_read + removed)
    }

    pub(super) fn verdict(&self) -> String {
        let mut verdict = match (self.touched.len(), self.hooks) {
            (_, 0) => "This project has no hooks".to_owned(),
            (0, all) => format!("No change points to your {}", counted(all, "hook")),
            (some, all) => format!("The changes touch {some} of your {}", counted(all, "hook")),
        };
        if !self.report.unread.is_empty() {
            verdict += &format!(" ({} not compared)", counted(self.report.unread.len(), "page"));
        }
        verdict + if self.is_damaged { " (some may not load: run `tenter check`)" } else { "" }
    }

    /// Where a reason is, as in `hooks:120`.
    pub(super) fn place(&self, page: usize, reason: &Reason) -> String {
        let removed = if reason.removed { " (removed)" } else { "" };
        format!("{}:{}{removed}", self.report.pages[page].name, reason.line)
    }

    /// The pages with changes for hooks in general, each with its index in the report.
    pub(super) fn general(&self) -> impl Iterator<Item = (usize, &Moved)> {
        self.report.pages.iter().enumerate().filter(|(_, page)| !page.general.is_empty())
    }
}

pub(super) fn grounds(reason: &Reason) -> String {
    Vec::from_iter(reason.by.iter().map(String::as_str)).join(", ")
}

pub(super) fn status(page: &Moved) -> &'static str {
    match page.status {
        Status::Added => "added",
        Status::Removed => "removed",
        Status::Changed if page.significant => "changed",
        Status::Changed => "links or layout",
    }
}

/// The note that replaces the lines of a hunk in which only the spacing changed.
pub(super) fn respaced(hunk: &Hunk) -> Option<String> {
    let count = hunk.lines.iter().filter(|line| line.respaced && line.new.is_some()).count();
    (count > 0).then(|| format!("… and {} with new spacing", counted(count, "line")))
}

pub(super) fn capture(summary: &Summary) -> String {
    let time = summary.time.strftime("%-d %b %Y %H:%M UTC");
    format!("{time}  {}  {}", summary.corpus_hash, summary.source)
}
