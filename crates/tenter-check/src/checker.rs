//! One check, from what is asked for to its findings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{Drafts, Role};
use tenter_engine::tools::{Config, Location, Source};
use tenter_engine::{Error, EventKind, Options, Result};
use tenter_scripts::{Cache, Obstacle};

use crate::discover::{Search, Target, is_plugin};
use crate::harm::Standing;
use crate::programs::Programs;
use crate::unit::{Context, Unit};
use crate::{Choices, Diagnostic};

/// What to check.
#[non_exhaustive]
pub struct Checker {
    /// The project, the environment and the other sources.
    pub options: Options,
    /// Files and folders to check in place of the project's whole configuration.
    pub paths: Vec<PathBuf>,
    /// Which findings matter, and where the hooks must work.
    pub choices: Choices,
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
    /// The files of other agents, each with its agent. They were not checked.
    pub foreign: Vec<(PathBuf, &'static str)>,
    /// Each script and module that a hook runs, with that hook's event.
    pub scripts: Vec<(PathBuf, EventKind)>,
    /// How many findings were silenced where they stand.
    pub silenced: usize,
    /// How many the baseline holds.
    pub put_off: usize,
    pub(crate) standing: Standing,
}

/// Checks everything that a configuration loads, with its skills and agents. Advice is included.
pub fn check_config(config: &Config) -> Vec<Diagnostic> {
    check_loaded(config, &Drafts::default(), &Cache::default(), &Choices::default()).diagnostics
}

fn check_loaded(config: &Config, drafts: &Drafts, cache: &Cache, choices: &Choices) -> Checked {
    let environment = config.hook_environment();
    let context =
        Context { drafts, environment, programs: &Programs::new(environment), cache, choices };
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
        self.scripts.extend(other.scripts);
        self.silenced += other.silenced;
        self.standing.merge(other.standing);
        Self { hooks: self.hooks + other.hooks, files: self.files + other.files, ..self }
    }
}

impl Checker {
    /// Checks the project together with the user's and the managed sources.
    pub fn new(options: Options) -> Self {
        Self { options, paths: Vec::new(), choices: Choices::default(), cache: Cache::default() }
    }

    /// The same, for a program that checks again and again. Only what changes is read again.
    pub fn lasting(options: Options) -> Self {
        Self { cache: Cache::lasting(), ..Self::new(options) }
    }

    /// Reads everything, and runs nothing.
    pub fn check(&self) -> Result<Checked> {
        self.check_drafts(&Drafts::default())
    }

    pub(crate) fn check_drafts(&self, drafts: &Drafts) -> Result<Checked> {
        self.run(drafts, self.paths.is_empty(), |search, project| {
            if self.paths.is_empty() {
                search.package(project);
            }
            self.paths.iter().try_for_each(|path| search.path(path))
        })
    }

    /// Checks the hooks that one file may be a part of, as their configuration or as their script:
    /// those of the plugin around it and of its project. `drafts` holds any unsaved text.
    pub fn check_around(&self, file: &Path, drafts: &Drafts) -> Result<Checked> {
        let (project, places) = (real_path(&self.options.project)?, self.surroundings(file));
        let projects = project.join(".claude");
        self.run(drafts, places.contains(&projects), |search, _| {
            for place in places.iter().filter(|place| **place != projects) {
                if place.ends_with(".claude")
                    || (place == file && file.is_file() && search.may_hold_hooks(file))
                {
                    search.path(place)?;
                } else if place != file {
                    search.plugin_alone(place);
                }
            }
            Ok(())
        })
    }

    /// What [`Checker::check_around`] checks for a file: `.claude` folders, a plugin's folder, or
    /// the file itself. Files with equal surroundings need one check between them.
    pub fn surroundings(&self, file: &Path) -> Vec<PathBuf> {
        let nearest = file
            .ancestors()
            .skip(1)
            .find(|folder| folder.ends_with(".claude") || is_plugin(folder));
        let is_configuration =
            file.extension().is_some_and(|ending| ending == "json" || ending == "md");
        let mut places =
            Vec::from_iter(nearest.or(is_configuration.then_some(file)).map(Path::to_owned));
        // A project's hooks can run a script that lies anywhere in it.
        if let Ok(project) = real_path(&self.options.project)
            && file.starts_with(&project)
            && !is_configuration
        {
            places.push(project.join(".claude"));
        }
        places.dedup();
        places
    }

    /// `with_project` takes in all that a session would load, and `find` adds to that.
    fn run(
        &self,
        drafts: &Drafts,
        with_project: bool,
        find: impl FnOnce(&mut Search, &Path) -> Result<()>,
    ) -> Result<Checked> {
        let (project, environment) = (real_path(&self.options.project)?, &self.options.environment);
        let (cache, choices) = (&self.cache, &self.choices);
        cache.refresh();
        let context =
            Context { drafts, environment, programs: &Programs::new(environment), cache, choices };

        let (mut checked, mut plugins) = (Checked::default(), Vec::new());
        match with_project.then(|| drafts.config(self.options.clone())) {
            None => {}
            Some(Ok(config)) => {
                checked = check_loaded(&config, drafts, cache, choices);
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
        find(&mut search, &project)?;
        let results =
            crate::parallel::map(&search.targets, |it| it.load(&context, &project).check());
        let mut checked = results.into_iter().fold(checked, Checked::merge);
        checked.foreign = search.foreign;
        checked.diagnostics.retain(|it| {
            !it.hook.iter().chain([&it.finding.location]).any(|place| choices.excludes(&place.file))
        });
        checked.unread.retain(|it| !choices.excludes(&it.hook.file));
        checked.put_off = choices.baseline.remove_from(&mut checked.diagnostics, &choices.root);
        Ok(checked)
    }
}

/// The path as the engine has it, so that the two can be compared.
pub fn real_path(given: &Path) -> Result<PathBuf> {
    tenter_system::files::whole_path(given)
        .map_err(|source| Error::Io { path: given.to_owned(), source })
}
