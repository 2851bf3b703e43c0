//! One check, from what is asked for to its findings.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use tenter_engine::tools::load::{Drafts, Role};
use tenter_engine::tools::{Config, Location, Source};
use tenter_engine::{Error, Options, Result};
use tenter_scripts::{Cache, Obstacle};

use crate::discover::{Search, Target};
use crate::harm::Standing;
use crate::programs::Programs;
use crate::unit::{Context, Unit};
use crate::{Diagnostic, Version};

/// What to check.
#[non_exhaustive]
pub struct Checker {
    /// The project, the environment and the other sources.
    pub options: Options,
    /// Files and folders to check in place of the project's whole configuration.
    pub paths: Vec<PathBuf>,
    /// The oldest client on which the hooks must work.
    pub target: Version,
    /// The scripts that have been read.
    pub(crate) cache: Cache,
}

/// Code that a hook runs, and that the check did not read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unread {
    /// Where the handler is.
    pub hook: Location,
    /// A file's path, or the name of a program or package.
    pub code: String,
    /// Why it was not read.
    pub reason: Obstacle,
}

/// The result of a check.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Checked {
    /// Every finding, advice included, once for each hook that it concerns.
    pub diagnostics: Vec<Diagnostic>,
    /// How many hooks were looked at.
    pub hooks: usize,
    /// How many configuration files were read.
    pub files: usize,
    /// The code that was not read, once for each hook that runs it.
    pub unread: Vec<Unread>,
    pub(crate) standing: Standing,
}

/// Checks everything that a configuration loads, with its skills and agents. Advice is included.
pub fn check_config(config: &Config) -> Vec<Diagnostic> {
    check_loaded(config, &Drafts::default(), &Cache::default(), Version::MODELLED).diagnostics
}

fn check_loaded(config: &Config, drafts: &Drafts, cache: &Cache, target: Version) -> Checked {
    let environment = config.hook_environment();
    let context =
        Context { drafts, environment, programs: &Programs::new(environment), cache, target };
    let unit = Unit::of_config(&context, config);
    let mut checked = unit.check();

    // An administrator's files, and the client's copies of installed plugins, are not ours to edit.
    let store = config.places().config_dir.join("plugins");
    let managed = config.settings_paths().iter().filter(|(source, _)| *source == Source::Managed);
    let managed: HashSet<_> = managed.map(|(_, path)| &**path).collect();
    for diagnostic in &mut checked.diagnostics {
        let mut places = diagnostic.hook.iter().chain([&diagnostic.finding.location]);
        if places.any(|it| {
            it.file.starts_with(&store) || managed.contains(&*it.file) || !it.file.is_absolute()
        }) {
            diagnostic.repair = None;
        }
    }
    checked
}

impl Checked {
    fn merge(mut self, other: Self) -> Self {
        self.diagnostics.extend(other.diagnostics);
        self.unread.extend(other.unread);
        self.standing.merge(other.standing);
        Self { hooks: self.hooks + other.hooks, files: self.files + other.files, ..self }
    }
}

impl Checker {
    /// Checks the project together with the user's and the managed sources.
    pub fn new(options: Options) -> Self {
        Self { options, paths: Vec::new(), target: Version::MODELLED, cache: Cache::default() }
    }

    /// Reads everything, and runs nothing.
    pub fn check(&self) -> Result<Checked> {
        self.check_drafts(&Drafts::default())
    }

    pub(crate) fn check_drafts(&self, drafts: &Drafts) -> Result<Checked> {
        let (given, environment) = (&self.options.project, &self.options.environment);
        let project = if cfg!(unix) { given.canonicalize() } else { std::path::absolute(given) };
        let project = project.map_err(|source| Error::Io { path: given.clone(), source })?;
        self.cache.refresh();
        let context = Context {
            drafts,
            environment,
            programs: &Programs::new(environment),
            cache: &self.cache,
            target: self.target,
        };

        let (mut checked, mut plugins) = (Checked::default(), Vec::new());
        match self.paths.is_empty().then(|| drafts.config(self.options.clone())) {
            None => {}
            Some(Ok(config)) => {
                checked = check_loaded(&config, drafts, &self.cache, self.target);
                let sources = config.documents().iter().filter_map(|(role, _)| match role {
                    Role::Manifest(plugin) | Role::PluginHooks(plugin) => Some(plugin),
                    _ => None,
                });
                plugins.extend(sources.chain(config.plugins()).map(Arc::clone));
            }
            Some(Err(error @ Error::Unusable { .. })) => {
                let mut unit = Unit::new(&context, None);
                unit.report(&error, &project);
                let rest = Target::ClaudeFolder(project.join(".claude")).load(&context, &project);
                checked = Checked { files: 1, ..unit.check() }.merge(rest.check());
            }
            Some(Err(error)) => return Err(error),
        }

        let mut search = Search::new(drafts, &plugins);
        if self.paths.is_empty() {
            search.package(&project);
        }
        self.paths.iter().try_for_each(|path| search.path(path))?;
        let results =
            crate::parallel::map(&search.targets, |it| it.load(&context, &project).check());
        Ok(results.into_iter().fold(checked, Checked::merge))
    }
}
