//! A [`Diagnostic`] is one reported mistake, with its automatic repair if it has one.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tenter_base::counted;
use tenter_engine::Finding;
use tenter_engine::tools::load::Document;
use tenter_engine::tools::{Location, Severity};

use crate::{Edit, Rule};

/// A finding, together with what is needed to show it and to fix it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The rule, severity, message and location. The location may be in a script.
    pub finding: Finding,
    /// Where the hook that it is about is configured, if it is about one hook.
    pub hook: Option<Location>,
    /// The file that the finding points into.
    pub document: Option<Arc<Document>>,
    /// The automatic fix, if there is one.
    pub repair: Option<Repair>,
    /// Other places in the file with the same mistake. Only [`grouped`] fills it.
    pub also: Vec<Location>,
}

/// A fix that Tenter can apply by itself.
#[derive(Clone, Debug)]
pub struct Repair {
    /// Whether `--fix` applies it, or only `--unsafe-fixes`.
    pub safety: Safety,
    /// What it does.
    pub change: Change,
}

/// Whether a repair can change behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// It cannot change what a working hook does.
    Safe,
    /// It turns on a hook that never ran, or otherwise changes what runs.
    Unsafe,
}

/// What a repair does.
#[derive(Clone, Debug)]
pub enum Change {
    /// Edits to the finding's file. They are sorted, and do not overlap.
    Text(Vec<Edit>),
    /// Sets this file's execute bits.
    MakeExecutable(PathBuf),
}

impl Diagnostic {
    pub(crate) fn new(finding: Finding, document: Option<Arc<Document>>) -> Self {
        Self { finding, hook: None, document, repair: None, also: Vec::new() }
    }

    /// Replaces the rule's default severity.
    pub(crate) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.finding.severity = severity;
        self
    }

    /// Offers these edits as the automatic fix.
    ///
    /// The functions that build an edit return `None` when they cannot. If any edit is `None`, no
    /// fix is offered, because half of a fix could break the file.
    pub(crate) fn repair(&mut self, safety: Safety, edits: impl IntoIterator<Item = Option<Edit>>) {
        let Some(mut edits) = edits.into_iter().collect::<Option<Vec<_>>>() else { return };
        if !edits.is_empty() {
            edits.sort_by_key(|edit| edit.span.start);
            self.repair = Some(Repair { safety, change: Change::Text(edits) });
        }
    }

    /// The location of the hook, if there is one, and of the finding.
    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> {
        self.hook.iter().chain([&self.finding.location])
    }
}

/// Shortens a list of diagnostics for people to read.
///
/// A mistake in a script that several hooks run is listed once. For some rules, such as the one for
/// unquoted paths, equal findings in one file become one finding with [`Diagnostic::also`] set.
pub fn grouped(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    let mut first_of_group: HashMap<_, usize> = HashMap::new();
    let mut kept: Vec<Diagnostic> = Vec::new();
    for diagnostic in diagnostics {
        let Finding { rule, location, message, severity, .. } = &diagnostic.finding;
        let identity = (*rule, Arc::clone(&location.file), location.span.clone(), message.clone());
        if !seen.insert(identity) {
            continue;
        }
        if Rule::with_id(*rule).is_some_and(|rule| rule.is_grouped) {
            let group = (*rule, Arc::clone(&location.file), *severity as u8, message.clone());
            if let Some(&first) = first_of_group.get(&group) {
                kept[first].also.push(diagnostic.finding.location);
                continue;
            }
            first_of_group.insert(group, kept.len());
        }
        kept.push(diagnostic);
    }
    for Diagnostic { finding, also, .. } in kept.iter_mut().filter(|it| !it.also.is_empty()) {
        finding.message += &format!(" (and {} in this file)", counted(also.len(), "more place"));
    }
    kept
}
