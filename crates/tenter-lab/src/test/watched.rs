//! The files whose change calls for running the tests again.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tenter_engine::tools::{Handler, Hook};

use super::Rig;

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
    /// These files, and what these rigs depend on.
    pub fn new<'a>(
        files: impl IntoIterator<Item = PathBuf>,
        rigs: impl Iterator<Item = &'a Rig>,
    ) -> Self {
        let (mut named, mut folders): (Vec<_>, Vec<_>) = (files.into_iter().collect(), Vec::new());
        for rig in rigs {
            let project = &rig.config.places().project;
            let scripts: Vec<_> =
                rig.all_hooks().flat_map(|hook| scripts(&hook, project)).collect();
            folders.extend(scripts.iter().filter_map(|script| Some(script.parent()?.to_owned())));
            let plugins = rig.config.plugins().iter().map(|plugin| plugin.root.clone());
            for root in plugins.chain([project.join(".claude")]) {
                let mut walk = ignore::WalkBuilder::new(root);
                let entries = walk.filter_entry(|entry| entry.file_name() != "worktrees").build();
                let paths = entries.flatten().map(ignore::DirEntry::into_path);
                folders.extend(paths.filter(|path| path.is_dir()).take(FOLDERS));
            }
            named.extend(rig.config.inputs().into_iter().chain(scripts));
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

/// The files that a hook's command names, but for those that it redirects into.
pub(crate) fn scripts(hook: &Hook, project: &Path) -> Vec<PathBuf> {
    let Handler::Command(handler) = &hook.handler else { return Vec::new() };
    let words = match &handler.args {
        Some(args) => [std::slice::from_ref(&handler.command), args].concat(),
        None => {
            shlex::split(handler.command.split('>').next().unwrap_or_default()).unwrap_or_default()
        }
    };
    let plugin = hook.source.plugin().map_or(project, |plugin| &plugin.root);
    let expand = |word: String| {
        [("CLAUDE_PROJECT_DIR", project), ("CLAUDE_PLUGIN_ROOT", plugin)].iter().fold(
            word,
            |word, (name, path)| {
                let path = path.to_string_lossy();
                word.replace(&format!("${{{name}}}"), &path).replace(&format!("${name}"), &path)
            },
        )
    };
    let paths = words.into_iter().map(|word| project.join(expand(word)));
    paths
        .filter(|path| path.is_file() && (path.starts_with(project) || path.starts_with(plugin)))
        .collect()
}
