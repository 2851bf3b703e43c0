//! Files that the client would load together, and so can be checked against one another.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{ComponentKind, Document, Drafts, HttpPolicy, Loaded, Role};
use tenter_engine::tools::{Config, Hook, Location, Severity, Source};
use tenter_engine::{Environment, Error, Finding, Result};
use tenter_scripts::Cache;

use crate::harm::Standing;
use crate::programs::Programs;
use crate::rule::{Check, Report};
use crate::site::{self, Site};
use crate::{Checked, Choices, Diagnostic, Rule, Unread};

/// What all the units of one check have in common.
pub(crate) struct Context<'a> {
    pub(crate) drafts: &'a Drafts,
    pub(crate) environment: &'a Environment,
    pub(crate) programs: &'a Programs,
    pub(crate) cache: &'a Cache,
    pub(crate) choices: &'a Choices,
}

pub(crate) struct Unit<'a> {
    pub(crate) context: &'a Context<'a>,
    /// `None` for a plugin, which can be used in any project.
    pub(crate) project: Option<PathBuf>,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) documents: Vec<(Role, Arc<Document>)>,
    pub(crate) http_policy: HttpPolicy,
    by_path: HashMap<PathBuf, Arc<Document>>,
}

impl<'a> Unit<'a> {
    pub(crate) fn new(context: &'a Context<'a>, project: Option<PathBuf>) -> Self {
        let (hooks, findings, documents, http_policy, by_path) = Default::default();
        Self { context, project, hooks, findings, documents, http_policy, by_path }
    }

    pub(crate) fn of_config(context: &'a Context<'a>, config: &Config) -> Self {
        let mut unit = Self::new(context, Some(config.places().project.clone()));
        unit.hooks.extend(config.hooks().iter().map(|hook| Hook::clone(hook)));
        unit.findings.extend_from_slice(config.findings());
        config
            .documents()
            .iter()
            .cloned()
            .for_each(|(role, document)| unit.add_document(role, document));
        unit.http_policy = config.http_policy().clone();
        for kind in [ComponentKind::Skill, ComponentKind::Agent] {
            for (owner, path) in config.component_files(kind) {
                let mut loaded = unit.component(&path, kind, owner);
                loaded.iter_mut().for_each(|loaded| config.apply_policy(loaded));
                unit.add_or_report(loaded, &path);
            }
        }
        unit
    }

    pub(crate) fn add_document(&mut self, role: Role, document: Arc<Document>) {
        self.by_path.insert(document.path().to_owned(), Arc::clone(&document));
        self.documents.push((role, document));
    }

    pub(crate) fn add(&mut self, loaded: Loaded) {
        self.hooks.extend(loaded.hooks);
        self.findings.extend(loaded.findings);
        loaded.documents.into_iter().for_each(|(role, document)| self.add_document(role, document));
    }

    /// One file that cannot be read must not hide the faults of the others.
    pub(crate) fn add_or_report(&mut self, loaded: Result<Loaded>, path: &Path) {
        match loaded {
            Ok(loaded) => self.add(loaded),
            Err(error) => self.report(&error, path),
        }
    }

    pub(crate) fn report(&mut self, error: &Error, path: &Path) {
        let (location, message) = match error {
            Error::Unusable { location, problem } => {
                (location.clone(), format!("{problem}; the client does not start with this file"))
            }
            Error::Io { path, source } => {
                (Location::start_of(path), format!("this cannot be read: {source}"))
            }
            _ => (Location::start_of(path), error.to_string()),
        };
        if let Ok(Some(text)) = self.context.drafts.text(&location.file) {
            self.by_path.insert(
                location.file.to_path_buf(),
                Arc::new(Document::plain(&location.file, text)),
            );
        }
        self.findings.push(Finding::new("config-shape", Severity::Error, location, message));
    }

    /// Most skills have no hooks, and their YAML need not be parsed to see that.
    pub(crate) fn component(
        &self,
        path: &Path,
        kind: ComponentKind,
        owner: Source,
    ) -> Result<Loaded> {
        match self.context.drafts.text(path)?.is_some_and(|text| text.contains("hooks")) {
            true => self.context.drafts.component(path, kind, owner),
            false => Ok(Loaded::default()),
        }
    }

    pub(crate) fn document(&self, path: &Path) -> Option<&Arc<Document>> {
        self.by_path.get(path)
    }

    /// Whether hooks get this variable from the environment or from a settings file.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        let sets = |(_, document): &(_, Arc<Document>)| {
            document.root().and_then(|root| root.at(&["env", name])).is_some()
        };
        self.context.environment.get_os(name).is_some() || self.documents.iter().any(sets)
    }

    pub(crate) fn check(&self) -> Checked {
        let sites: Vec<Site> = site::all(self);
        let mut diagnostics = Vec::new();
        for rule in Rule::all() {
            let mut report = Report { rule, hook: None, diagnostics: &mut diagnostics };
            match rule.check {
                Check::Hook(check) => sites.iter().for_each(|site| check(site, report.about(site))),
                Check::Unit(check) => check(self, &sites, &mut report),
                Check::InARun => {}
            }
        }
        let silenced = crate::silence::remove_silenced(self, &mut diagnostics);
        let order = |it: &Diagnostic| {
            (Arc::clone(&it.finding.location.file), it.finding.location.span.start)
        };
        diagnostics.sort_by_cached_key(order);
        let unread = sites
            .iter()
            .flat_map(|site| {
                site.trace.unread.iter().map(|code| Unread {
                    hook: site.hook.location.clone(),
                    code: code.what.clone(),
                    reason: code.why,
                })
            })
            .collect();
        let scripts = sites.iter().flat_map(|site| {
            site.trace.files().into_iter().map(|file| (file.to_owned(), site.hook.event))
        });
        let standing = Standing::of(self, &sites);
        Checked {
            silenced,
            put_off: 0,
            foreign: Vec::new(),
            scripts: scripts.collect(),
            standing,
            diagnostics,
            hooks: self.hooks.len(),
            files: self.documents.len(),
            unread,
        }
    }
}
