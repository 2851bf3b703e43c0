//! Hearing of changes to files that may not exist yet.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tenter_system::files::real_path;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::load::ANY_ENTRY;
use crate::{Error, Result, lock};

/// Calls back when one of a set of paths may have changed. It reads no file and runs no hook.
pub struct PathWatcher {
    system: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    /// What matters in those folders. A home or project folder is busy with much else.
    entries: Arc<Mutex<HashSet<PathBuf>>>,
}

/// What came of [`PathWatcher::follow`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Following {
    /// Whether something is watched that was not before, so that a change may have been missed.
    pub is_wider: bool,
    /// A folder that the system refuses to watch, and why.
    pub failure: Option<String>,
}

impl PathWatcher {
    /// How long to let a burst of writes go on before looking.
    pub const SETTLE: Duration = Duration::from_millis(50);

    /// `wake` is called on another thread.
    pub fn new(wake: impl Fn() + Send + 'static) -> Result<Self> {
        let entries = Arc::<Mutex<HashSet<PathBuf>>>::default();
        let wanted = Arc::clone(&entries);
        let system = notify::recommended_watcher(move |change: notify::Result<notify::Event>| {
            if change.ok().is_none_or(|change| matters(&change, &lock(&wanted))) {
                wake();
            }
        });
        let system = system
            .map_err(|error| Error::Options(format!("cannot watch the settings files: {error}")))?;
        Ok(Self { system, folders: BTreeSet::new(), entries })
    }

    /// Watches the nearest existing folder above each path, and above a link's target. A path that
    /// ends in `*` stands for all that its folder holds. Call it again after every change, as
    /// folders come and go. It blocks for as long as notices come faster than they are read.
    pub fn follow(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Following {
        let mut entries = HashSet::new();
        for path in paths {
            let path = path.as_ref();
            let target = || Some(path.parent()?.join(path.read_link().ok()?));
            let target = target().map(|target| real_path(&target).unwrap_or(target));
            entries.extend(target.as_deref().into_iter().chain([path]).filter_map(nearest_entry));
        }
        let folders: BTreeSet<_> =
            entries.iter().filter_map(|entry| entry.parent().map(Path::to_owned)).collect();
        entries.extend(folders.iter().cloned());
        let is_wider = !entries.is_subset(&lock(&self.entries));
        *lock(&self.entries) = entries;

        for stale in self.folders.difference(&folders) {
            // A folder that was removed is no longer watched anyway.
            _ = self.system.unwatch(stale);
        }
        let mut failure = None;
        // Watching again is harmless, and needed if a folder was replaced.
        for folder in &folders {
            if let Err(error) = self.system.watch(folder, RecursiveMode::NonRecursive) {
                failure = Some(format!("cannot watch {}: {error}", folder.display()));
            }
        }
        self.folders = folders;
        Following { is_wider, failure }
    }
}

/// The entry to watch for `path`: its nearest ancestor (or itself) whose parent exists, spelled as
/// the system's notices will spell it.
fn nearest_entry(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let entry = path.ancestors().find(|entry| entry.parent().is_some_and(Path::is_dir))?;
    Some(real_path(entry.parent()?).ok()?.join(entry.file_name()?))
}

fn matters(change: &notify::Event, entries: &HashSet<PathBuf>) -> bool {
    let is_wanted = |path: &PathBuf| {
        entries.contains(path) || entries.contains(&path.with_file_name(ANY_ENTRY))
    };
    // Accesses are ignored, because reading a file after a change would otherwise wake the watcher
    // again.
    change.need_rescan() || (!change.kind.is_access() && change.paths.iter().any(is_wanted))
}
