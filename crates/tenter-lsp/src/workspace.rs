//! The files that are open, and what the latest checks found around each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_server::Notification;
use serde_json::{Value, json};
use tenter_check::{Change, CheckResult, Checker, Diagnostic, FixPlan, LintOptions};
use tenter_engine::tools::load::Drafts;
use tenter_engine::{Error, EventKind, Options, Result};

use crate::findings;
use crate::position::{path_of, uri_of};

struct OpenFile {
    /// As the editor spells it.
    uri: Value,
    version: Value,
    text: Arc<str>,
}

pub(crate) struct Workspace {
    checker: Checker,
    open: BTreeMap<PathBuf, OpenFile>,
    /// The files that have changed since the last check.
    changed: BTreeSet<PathBuf>,
    /// The latest check of each plugin, project or lone file that has something open.
    checks: BTreeMap<Vec<PathBuf>, CheckResult>,
    /// What the editor has been told of each file.
    published: BTreeMap<PathBuf, (Value, Vec<Value>)>,
    /// The last problem that the person was shown, which is not shown again at each keystroke.
    problem: Option<String>,
}

impl Workspace {
    pub(crate) fn new(options: Options) -> Self {
        let (open, changed, checks, published, problem) = Default::default();
        Self {
            checker: Checker::with_lasting_cache(options),
            open,
            changed,
            checks,
            published,
            problem,
        }
    }

    /// Takes note of what the editor says has happened.
    pub(crate) fn handle(&mut self, method: &str, params: &Value) {
        if matches!(method, "workspace/didChangeWatchedFiles" | "textDocument/didSave") {
            return self.changed.extend(self.open.keys().cloned());
        }
        let document = &params["textDocument"];
        let Some(path) = path_of(&document["uri"]) else { return };
        let text = match method {
            "textDocument/didOpen" => document["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|all| all.last()?["text"].as_str())
            }
            "textDocument/didClose" => None,
            _ => return,
        };
        if let Some(text) = text {
            let (uri, version) = (document["uri"].clone(), document["version"].clone());
            self.open.insert(path.clone(), OpenFile { uri, version, text: text.into() });
        } else {
            self.open.remove(&path);
        }
        self.changed.insert(path);
    }

    pub(crate) fn text(&self, file: &Path) -> Option<Arc<str>> {
        self.open.get(file).map(|open| Arc::clone(&open.text))
    }

    /// The findings that lie in a file, each once.
    pub(crate) fn findings(&self, file: &Path) -> Vec<&Diagnostic> {
        let all = self.checks.values().flat_map(|checked| &checked.diagnostics);
        let mut seen = BTreeSet::new();
        let own = all.filter(|found| *found.finding.location.file == *file);
        own.filter(|found| {
            seen.insert((
                found.finding.location.span.start,
                found.finding.rule,
                &found.finding.message,
            ))
        })
        .collect()
    }

    /// The events whose hooks run a script.
    pub(crate) fn events_of(&self, script: &Path) -> Vec<EventKind> {
        let uses = self.checks.values().flat_map(|checked| &checked.scripts);
        uses.filter(|(path, _)| path == script).map(|(_, event)| *event).collect()
    }

    /// Applies the one repair that is not an edit, if a finding offers it for this script.
    pub(crate) fn make_executable(&mut self, script: &Path) -> Result<()> {
        let diagnostics = self.checks.values().flat_map(|checked| &checked.diagnostics);
        let mut repairs = diagnostics.filter_map(|found| found.repair.as_ref());
        if !repairs
            .any(|repair| matches!(&repair.change, Change::MakeExecutable(path) if path == script))
        {
            return Err(Error::Options(format!(
                "no finding asks to make {} executable",
                script.display()
            )));
        }
        let mut fixed = FixPlan::default();
        fixed.executables.insert(script.to_owned());
        self.changed.extend(self.open.keys().cloned());
        fixed.save()
    }

    /// Checks again wherever a file has changed, and returns the notifications for the editor.
    pub(crate) fn catch_up(&mut self) -> Vec<Notification> {
        if self.changed.is_empty() {
            return Vec::new();
        }
        let changed = std::mem::take(&mut self.changed);
        let problem = self.check(&changed).err().map(|error| tenter_base::causes(&error));
        let mut notices = self.publish(&changed);
        if problem != self.problem
            && let Some(problem) = &problem
        {
            let params = json!({"type": 1, "message": format!("Tenter: {problem}")});
            notices.push(Notification::new("window/showMessage".to_owned(), params));
        }
        self.problem = problem;
        notices
    }

    fn check(&mut self, changed: &BTreeSet<PathBuf>) -> Result<()> {
        let mut drafts = Drafts::default();
        for (path, open) in &self.open {
            drafts.set(path, Arc::clone(&open.text));
        }
        // The linter's own settings are read from disk, since a half-typed draft would only be an
        // error.
        let options = LintOptions::load(&self.checker.options.project, &Drafts::default());
        let loaded_options = options.map(|options| self.checker.lint_options = options);

        let surroundings = |file: &PathBuf| (self.checker.surroundings(file), file.clone());
        let open: BTreeMap<_, _> = self.open.keys().map(surroundings).collect();
        let stale: Vec<_> = changed.iter().map(surroundings).collect();
        self.checks.retain(|place, checked| {
            // A hook can run a script that lies anywhere.
            let runs_changed = checked.scripts.iter().any(|(script, _)| changed.contains(script));
            open.contains_key(place)
                && !runs_changed
                && !stale.iter().any(|(other, _)| other == place)
        });
        for (place, file) in open {
            if !self.checks.contains_key(&place) {
                let mut checked = self.checker.check_around(&file, &drafts)?;
                checked.diagnostics.retain(|found| self.checker.lint_options.wants(&found.finding));
                self.checks.insert(place, checked);
            }
        }
        loaded_options
    }

    /// Publishes the findings of each file that was edited, or whose findings have changed.
    fn publish(&mut self, changed: &BTreeSet<PathBuf>) -> Vec<Notification> {
        let diagnostics = self.checks.values().flat_map(|checked| &checked.diagnostics);
        let faulty = diagnostics.map(|found| found.finding.location.file.to_path_buf());
        let files: BTreeSet<_> =
            faulty.chain(self.published.keys().chain(changed).cloned()).collect();
        let mut notices = Vec::new();
        for file in files {
            let (open, before) = (self.open.get(&file), self.published.remove(&file));
            let known_uri = open.map(|open| &open.uri).or(before.as_ref().map(|(uri, _)| uri));
            let Some(uri) = known_uri.cloned().or_else(|| uri_of(&file)) else { continue };
            let found: Vec<_> =
                self.findings(&file).into_iter().map(findings::diagnostic).collect();
            if changed.contains(&file)
                || before.map(|(_, found)| found).unwrap_or_default() != found
            {
                let mut params = json!({"uri": uri, "diagnostics": found});
                if let Some(open) = open {
                    params["version"] = open.version.clone();
                }
                notices
                    .push(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
            }
            if !found.is_empty() {
                self.published.insert(file, (uri, found));
            }
        }
        notices
    }
}
