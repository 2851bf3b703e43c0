//! The entry points of a check. [`Checker`] decides which files to load, has the rules run on each
//! group of them, and merges the results.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{Drafts, Role};
use tenter_engine::tools::{Config, Location, Plugin, Source};
use tenter_engine::{Error, Options, Result};
use tenter_scripts::Cache;

use crate::discover::{Search, is_plugin};
use crate::loaded_config::{Context, LoadedConfig};
use crate::target::Target;
use crate::{CheckResult, Diagnostic, LintOptions, parallel};

/// Checks a project's hooks, or chosen files. It can be used for many checks.
#[non_exhaustive]
pub struct Checker {
    /// The project, the environment and the other sources of hooks.
    pub options: Options,
    /// Files and folders to check instead of the project's whole configuration.
    pub paths: Vec<PathBuf>,
    /// Which findings to report, and where the hooks must work.
    pub lint_options: LintOptions,
    /// The scripts that have been read.
    pub(crate) cache: Cache,
}

/// Checks a configuration that is already loaded, with its skills and agents. The result has
/// findings of every severity.
pub fn check_config(config: &Config) -> Vec<Diagnostic> {
    check_loaded(config, &Drafts::default(), &Cache::default(), &LintOptions::default()).diagnostics
}

fn check_loaded(
    config: &Config,
    drafts: &Drafts,
    cache: &Cache,
    lint_options: &LintOptions,
) -> CheckResult {
    let context = Context::new(drafts, config.hook_environment(), cache, lint_options);
    let mut result = LoadedConfig::from_config(&context, config).check();

    // Tenter must not edit an administrator's files, or Claude Code's copies of installed plugins.
    // A location that is not an absolute path is not a file at all.
    let installed_plugins = config.places().config_dir.join("plugins");
    let managed = config.settings_paths().iter().filter(|(source, _)| *source == Source::Managed);
    let managed: HashSet<_> = managed.map(|(_, path)| &**path).collect();
    let is_off_limits = |Location { file, .. }: &Location| {
        file.starts_with(&installed_plugins) || managed.contains(&**file) || !file.is_absolute()
    };
    for diagnostic in &mut result.diagnostics {
        if diagnostic.locations().any(is_off_limits) {
            diagnostic.repair = None;
        }
    }
    result
}

impl Checker {
    /// A checker for the project, together with the user's and the managed settings.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            paths: Vec::new(),
            lint_options: LintOptions::default(),
            cache: Cache::default(),
        }
    }

    /// Like [`Checker::new`], for a program that checks repeatedly, such as the language server.
    /// A script is read again only when it has changed.
    pub fn with_lasting_cache(options: Options) -> Self {
        Self { cache: Cache::lasting(), ..Self::new(options) }
    }

    /// Checks the files as they are on disk. No hook is run.
    pub fn check(&self) -> Result<CheckResult> {
        self.check_drafts(&Drafts::default())
    }

    /// Like [`Checker::check`], but the text in `drafts` takes the place of the files on disk.
    pub(crate) fn check_drafts(&self, drafts: &Drafts) -> Result<CheckResult> {
        let whole_project = self.paths.is_empty();
        self.run(drafts, whole_project, |search, project| {
            if whole_project {
                search.add_package(project);
            }
            self.paths.iter().try_for_each(|path| search.add_path(path))
        })
    }

    /// Checks the hooks that `file` may configure or be a script of: those of the plugin that
    /// contains it, and of its project. `drafts` holds any unsaved text.
    pub fn check_around(&self, file: &Path, drafts: &Drafts) -> Result<CheckResult> {
        let project_folder = real_path(&self.options.project)?.join(".claude");
        let places = self.surroundings(file);
        self.run(drafts, places.contains(&project_folder), |search, _| {
            for place in places.iter().filter(|place| **place != project_folder) {
                if place.ends_with(".claude") {
                    search.add_path(place)?;
                } else if place != file {
                    search.add_plugin_only(place);
                } else if file.is_file() && search.may_hold_hooks(file) {
                    search.add_path(file)?;
                }
            }
            Ok(())
        })
    }

    /// The places that [`Checker::check_around`] checks for a file: `.claude` folders, a plugin's
    /// folder, or the file itself. One check serves all files with the same surroundings.
    pub fn surroundings(&self, file: &Path) -> Vec<PathBuf> {
        let is_configuration =
            file.extension().is_some_and(|extension| extension == "json" || extension == "md");
        let mut folders = file.ancestors().skip(1);
        let mut places = Vec::new();
        if let Some(folder) = folders.find(|it| it.ends_with(".claude") || is_plugin(it)) {
            places.push(folder.to_owned());
        } else if is_configuration {
            places.push(file.to_owned());
        }
        // A project's hooks can run a script from anywhere in the project.
        if let Ok(project) = real_path(&self.options.project)
            && file.starts_with(&project)
            && !is_configuration
        {
            places.push(project.join(".claude"));
        }
        places.dedup();
        places
    }

    /// Checks the files that `find` adds to the search. If `whole_project` is set, everything that a
    /// session in the project would load is checked first.
    fn run(
        &self,
        drafts: &Drafts,
        whole_project: bool,
        find: impl FnOnce(&mut Search, &Path) -> Result<()>,
    ) -> Result<CheckResult> {
        let project = real_path(&self.options.project)?;
        let lint_options = &self.lint_options;
        self.cache.refresh();
        let context = Context::new(drafts, &self.options.environment, &self.cache, lint_options);

        let (mut result, checked_plugins) = if whole_project {
            self.check_project(&context, &project)?
        } else {
            (CheckResult::default(), Vec::new())
        };
        let mut search = Search::new(drafts, &checked_plugins);
        find(&mut search, &project)?;
        for more in parallel::map(&search.targets, |target| target.load(&context, &project).check())
        {
            result.merge(more);
        }
        result.other_agents_files = search.other_agents_files;

        let is_excluded = |location: &Location| lint_options.excludes(&location.file);
        result.diagnostics.retain(|diagnostic| !diagnostic.locations().any(is_excluded));
        result.unread.retain(|unread| !is_excluded(&unread.hook));
        result.baselined =
            lint_options.baseline.remove_from(&mut result.diagnostics, &lint_options.root);
        Ok(result)
    }

    /// Checks everything that a session in the project would load. Also returns the plugins that
    /// this covered, so that they are not checked twice.
    fn check_project(
        &self,
        context: &Context,
        project: &Path,
    ) -> Result<(CheckResult, Vec<Arc<Plugin>>)> {
        match context.drafts.config(self.options.clone()) {
            Ok(config) => {
                let result = check_loaded(&config, context.drafts, &self.cache, &self.lint_options);
                let plugins_read = config.documents().iter().filter_map(|(role, _)| match role {
                    Role::Manifest(plugin) | Role::PluginHooks(plugin) => Some(plugin),
                    _ => None,
                });
                Ok((result, plugins_read.chain(config.plugins()).map(Arc::clone).collect()))
            }
            // Claude Code would not start with this file. The project's own files can still be checked.
            Err(error @ Error::Unusable { .. }) => {
                let mut broken = LoadedConfig::new(context);
                broken.add_error(&error, project);
                let mut result = CheckResult { files: 1, ..broken.check() };
                let own_files = Target::ClaudeFolder(project.join(".claude"));
                result.merge(own_files.load(context, project).check());
                Ok((result, Vec::new()))
            }
            Err(error) => Err(error),
        }
    }
}

/// Resolves a path in the same way as the engine, so that it can be compared with a finding's path.
pub fn real_path(given: &Path) -> Result<PathBuf> {
    tenter_system::files::whole_path(given)
        .map_err(|source| Error::Io { path: given.to_owned(), source })
}
