//! The files whose change calls for running the tests again.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tenter_engine::tools::{Config, Hook};
use tenter_scripts::Cache;

use super::TestRunner;

/// Folders watched under `.claude` and each plugin, at most.
const FOLDERS: usize = 1000;

/// What the tests depend on, as it was when they began.
#[derive(Default)]
pub struct Watched {
    /// The configuration, the tests, and the files that hooks' commands name.
    named: Vec<(PathBuf, Option<SystemTime>)>,
    /// Where the rest of the hooks' code is likely to be. Hooks write their logs here too.
    folders: Vec<PathBuf>,
}

impl Watched {
    /// These files, and what these runners depend on.
    pub fn new<'a>(
        files: impl IntoIterator<Item = PathBuf>,
        runners: impl Iterator<Item = &'a TestRunner>,
    ) -> Self {
        let (mut named, mut folders): (Vec<_>, Vec<_>) = (files.into_iter().collect(), Vec::new());
        for runner in runners {
            let project = &runner.config.places().project;
            let cache = Cache::default();
            let scripts: Vec<_> = runner
                .all_hooks()
                .flat_map(|hook| scripts(&hook, &runner.config, &cache))
                .collect();
            folders.extend(scripts.iter().filter_map(|script| Some(script.parent()?.to_owned())));
            let plugins = runner.config.plugins().iter().map(|plugin| plugin.root.clone());
            for root in plugins.chain([project.join(".claude")]) {
                let mut walk = ignore::WalkBuilder::new(root);
                let entries = walk.filter_entry(|entry| entry.file_name() != "worktrees").build();
                let paths = entries.flatten().map(ignore::DirEntry::into_path);
                folders.extend(paths.filter(|path| path.is_dir()).take(FOLDERS));
            }
            named.extend(runner.config.inputs().into_iter().chain(scripts));
        }
        let named = named.into_iter().map(|path| (modified(&path), path));
        Self { named: named.map(|(time, path)| (path, time)).collect(), folders }
    }

    /// What to give [`PathWatcher::follow`](tenter_engine::tools::PathWatcher::follow).
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.folders.iter().map(|folder| folder.join("*"));
        self.named.iter().map(|(path, _)| path.clone()).chain(folders)
    }

    /// Whether a file that no hook would write has changed since this was made.
    pub fn is_stale(&self) -> bool {
        self.named.iter().any(|(path, time)| modified(path) != *time)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(std::fs::Metadata::is_file)?.modified().ok()
}

/// The files of the project or the plugin that a hook runs, imports or names in its command.
pub(crate) fn scripts(hook: &Hook, config: &Config, cache: &Cache) -> Vec<PathBuf> {
    let project = &config.places().project;
    let plugin = tenter_scripts::plugin_root(hook).unwrap_or(project);
    let trace = tenter_scripts::read_hook(hook, config, cache);
    let arguments = trace.runs.iter().filter(|run| run.is_in_command).flat_map(|run| &run.words);
    let paths = arguments
        .map(|word| project.join(word))
        .chain(trace.files().into_iter().map(Path::to_owned));
    paths
        .filter(|path| path.is_file() && (path.starts_with(project) || path.starts_with(plugin)))
        .collect()
}
