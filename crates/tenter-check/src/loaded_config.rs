//! A group of configuration files that Claude Code would load together, and the running of every
//! rule on it.
//!
//! A project with its settings and enabled plugins is one such group, and a plugin that is checked
//! on its own is another. Rules compare hooks only within a group.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{
    ComponentKind, Document, Drafts, HttpPolicy, Loaded, Role, fenced,
};
use tenter_engine::tools::{Config, Hook, Location, RuleId, Severity, Source};
use tenter_engine::{Environment, Error, Finding, Result};
use tenter_scripts::Cache;

use crate::analyzed_hook::analyze_all;
use crate::programs::Programs;
use crate::regression::ConfigSummary;
use crate::rule::{Check, Reporter};
use crate::silence::remove_silenced;
use crate::{CheckResult, Diagnostic, LintOptions, Rule, Unread, parallel};

/// What every [`LoadedConfig`] of one check shares.
pub(crate) struct Context<'a> {
    /// Reads files. Unsaved or fixed text takes the place of what is on disk.
    pub(crate) drafts: &'a Drafts,
    /// The environment in which hooks would run.
    pub(crate) environment: &'a Environment,
    pub(crate) programs: Programs,
    pub(crate) cache: &'a Cache,
    pub(crate) lint_options: &'a LintOptions,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        drafts: &'a Drafts,
        environment: &'a Environment,
        cache: &'a Cache,
        lint_options: &'a LintOptions,
    ) -> Self {
        Self { drafts, environment, programs: Programs::new(environment), cache, lint_options }
    }
}

/// Configuration files that load together, and the hooks in them.
pub(crate) struct LoadedConfig<'a> {
    pub(crate) context: &'a Context<'a>,
    /// The project's folder. It is `None` for a plugin, which can be used in any project.
    pub(crate) project: Option<PathBuf>,
    pub(crate) hooks: Vec<Hook>,
    /// The mistakes that the engine found while it loaded the files.
    pub(crate) findings: Vec<Finding>,
    pub(crate) documents: Vec<(Role, Arc<Document>)>,
    pub(crate) http_policy: HttpPolicy,
    documents_by_path: HashMap<PathBuf, Arc<Document>>,
}

impl<'a> LoadedConfig<'a> {
    /// A group with no files yet.
    pub(crate) fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            project: None,
            hooks: Vec::new(),
            findings: Vec::new(),
            documents: Vec::new(),
            http_policy: HttpPolicy::default(),
            documents_by_path: HashMap::new(),
        }
    }

    /// Everything in the engine's configuration, and the skills and agents that a session would
    /// load only when it used them.
    pub(crate) fn from_config(context: &'a Context<'a>, config: &Config) -> Self {
        let mut all = Self::new(context);
        all.project = Some(config.places().project.clone());
        all.hooks.extend(config.hooks().iter().map(|hook| Hook::clone(hook)));
        all.findings.extend_from_slice(config.findings());
        all.http_policy = config.http_policy().clone();
        for (role, document) in config.documents().iter().cloned() {
            all.add_document(role, document);
        }
        for kind in [ComponentKind::Skill, ComponentKind::Agent] {
            let files: Vec<_> = config.component_files(kind).into_iter().collect();
            let load =
                |(owner, path): &(Source, PathBuf)| all.load_component(path, kind, owner.clone());
            for (mut loaded, (_, path)) in parallel::map(&files, load).into_iter().zip(&files) {
                if let Ok(loaded) = &mut loaded {
                    config.apply_policy(loaded);
                }
                all.add_result(loaded, path);
            }
        }
        all
    }

    pub(crate) fn add_document(&mut self, role: Role, document: Arc<Document>) {
        self.documents_by_path.insert(document.path().to_owned(), Arc::clone(&document));
        self.documents.push((role, document));
    }

    pub(crate) fn add(&mut self, loaded: Loaded) {
        self.hooks.extend(loaded.hooks);
        self.findings.extend(loaded.findings);
        for (role, document) in loaded.documents {
            self.add_document(role, document);
        }
    }

    /// Adds what was loaded from `path`, or a finding if it could not be loaded.
    pub(crate) fn add_result(&mut self, loaded: Result<Loaded>, path: &Path) {
        match loaded {
            Ok(loaded) => self.add(loaded),
            Err(error) => self.add_error(&error, path),
        }
    }

    /// Records an error as a finding, so that one bad file does not hide the mistakes in the others.
    pub(crate) fn add_error(&mut self, error: &Error, path: &Path) {
        let (location, message) = match error {
            Error::Unusable { location, problem } => {
                (location.clone(), format!("{problem}; Claude Code does not start with this file"))
            }
            Error::Io { path, source } => {
                (Location::start_of(path), format!("this cannot be read: {source}"))
            }
            _ => (Location::start_of(path), error.to_string()),
        };
        // The text is kept so that the finding can be shown with its line.
        if let Ok(Some(text)) = self.context.drafts.text(&location.file) {
            let document = Arc::new(Document::plain(&location.file, text));
            self.documents_by_path.insert(location.file.to_path_buf(), document);
        }
        self.findings.push(Finding::new(RuleId::ConfigShape, Severity::Error, location, message));
    }

    /// Loads the hooks in the frontmatter of a skill or an agent.
    pub(crate) fn load_component(
        &self,
        path: &Path,
        kind: ComponentKind,
        owner: Source,
    ) -> Result<Loaded> {
        let drafts = self.context.drafts;
        // Most skills have no hooks, and a text search shows that faster than parsing their YAML.
        if !drafts.text(path)?.is_some_and(|text| may_define_hooks(&text)) {
            return Ok(Loaded::default());
        }
        drafts.component(path, kind, owner)
    }

    pub(crate) fn document(&self, path: &Path) -> Option<&Arc<Document>> {
        self.documents_by_path.get(path)
    }

    /// Whether hooks get this variable from the environment or from `env` in a settings file.
    pub(crate) fn has_variable(&self, name: &str) -> bool {
        let mut roots = self.documents.iter().filter_map(|(_, document)| document.root());
        self.context.environment.get_os(name).is_some()
            || roots.any(|root| root.at(&["env", name]).is_some())
    }

    /// Reads each hook's code, and runs every rule.
    pub(crate) fn check(&self) -> CheckResult {
        let hooks = analyze_all(self);
        let mut diagnostics = Vec::new();
        for rule in Rule::all() {
            let mut reporter = Reporter::new(rule, &mut diagnostics);
            match rule.check {
                Check::Hook(check) => {
                    for hook in &hooks {
                        check(hook, reporter.for_hook(hook));
                    }
                }
                Check::Config(check) => check(self, &hooks, &mut reporter),
                Check::AtRunTime => {}
            }
        }
        let silenced = remove_silenced(self, &mut diagnostics);
        diagnostics.sort_by_cached_key(|Diagnostic { finding, .. }| {
            (Arc::clone(&finding.location.file), finding.location.span.start)
        });

        let mut result = CheckResult {
            diagnostics,
            hooks: self.hooks.len(),
            files: self.documents.len(),
            silenced,
            summary: ConfigSummary::of(self, &hooks),
            ..CheckResult::default()
        };
        for hook in &hooks {
            result.unread.extend(hook.trace.unread.iter().map(|code| Unread {
                hook: hook.location.clone(),
                code: code.what.clone(),
                reason: code.why,
            }));
            let files = hook.trace.files().into_iter();
            result.scripts.extend(files.map(|file| (file.to_owned(), hook.event)));
        }
        result
    }
}

/// A file with no frontmatter is searched whole, since `config-shape` reports hooks that were meant
/// to be in one.
fn may_define_hooks(markdown: &str) -> bool {
    let searched = fenced(markdown).unwrap_or(0..markdown.len());
    markdown[searched].contains("hooks")
}
