//! What a check gives.

use std::collections::{HashMap, HashSet};

use std::path::PathBuf;
use std::sync::Arc;

use tenter_base::counted;
use tenter_engine::Finding;
use tenter_engine::tools::load::Document;
use tenter_engine::tools::{Location, Severity};

use crate::{Edit, Rule};

/// A finding, the hook that it is about, and the edits that cure it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The fault. It may lie in a script.
    pub finding: Finding,
    /// The location of the handler that it concerns, if it concerns one.
    pub hook: Option<Location>,
    /// The file that the finding points into.
    pub document: Option<Arc<Document>>,
    /// The cure, where a program can apply it.
    pub repair: Option<Repair>,
    /// Other places in the file with the same fault. Only [`grouped`] fills it.
    pub also: Vec<Location>,
}

/// A cure that can be applied.
#[derive(Clone, Debug)]
pub struct Repair {
    /// What it may change.
    pub safety: Safety,
    /// What it does.
    pub change: Change,
}

/// What a repair may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// It cannot change what a working hook does.
    Safe,
    /// It turns a dead hook on, or otherwise changes what runs.
    Unsafe,
}

/// What a repair does.
#[derive(Clone, Debug)]
pub enum Change {
    /// Edits to the finding's file, in order and apart from one another.
    Text(Vec<Edit>),
    /// Sets this file's execute bits.
    MakeExecutable(PathBuf),
}

impl Diagnostic {
    pub(crate) fn new(finding: Finding, document: Option<Arc<Document>>) -> Self {
        Self { finding, hook: None, document, repair: None, also: Vec::new() }
    }

    pub(crate) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.finding.severity = severity;
        self
    }

    /// Adds a repair, if every one of its edits could be made.
    pub(crate) fn repair(&mut self, safety: Safety, edits: impl IntoIterator<Item = Option<Edit>>) {
        let edits: Option<Vec<_>> = edits.into_iter().collect();
        self.repair = edits.filter(|edits| !edits.is_empty()).map(|mut edits| {
            edits.sort_by_key(|edit| edit.span.start);
            Repair { safety, change: Change::Text(edits) }
        });
    }
}

/// For a list that people read: a fault that several hooks share is given once, and a habit that
/// fills a file, such as unquoted paths, is one finding for that file.
pub fn grouped(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let (mut seen, mut firsts) = (HashSet::new(), HashMap::new());
    let mut kept: Vec<Diagnostic> = Vec::new();
    for diagnostic in diagnostics {
        let Finding { rule, location, message, severity, .. } = &diagnostic.finding;
        if !seen.insert((*rule, Arc::clone(&location.file), location.span.clone(), message.clone()))
        {
            continue;
        }
        if Rule::named(rule).is_some_and(|rule| rule.is_grouped) {
            let key = (*rule, Arc::clone(&location.file), *severity as u8, message.clone());
            let first = *firsts.entry(key).or_insert(kept.len());
            if let Some(first) = kept.get_mut(first) {
                first.also.push(diagnostic.finding.location);
                continue;
            }
        }
        kept.push(diagnostic);
    }
    for Diagnostic { finding, also, .. } in kept.iter_mut().filter(|it| !it.also.is_empty()) {
        finding.message += &format!(" (and {} in this file)", counted(also.len(), "more place"));
    }
    kept
}
