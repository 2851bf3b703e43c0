//! The files that an interpreter read before its gate, and whether they are still the same.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tenter_system::handover::FileStamp;

use crate::cold::ColdReason;

/// Files and folders, or the lack of them, as they were at one moment.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    stamps: Vec<(PathBuf, Option<FileStamp>)>,
    /// Paths whose meaning includes where their links lead, with that place.
    real_paths: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Inputs {
    pub(crate) fn add(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        let stamp = FileStamp::of(&path);
        self.stamps.push((path, stamp));
    }

    pub(crate) fn add_with_real_path(&mut self, path: &Path) {
        self.add(path);
        self.real_paths.push((path.to_owned(), path.canonicalize().ok()));
    }

    /// Adds a list in which a zero ends each path. A relative one counts from `folder`.
    pub(crate) fn add_list(&mut self, list: &[u8], folder: &Path) -> Result<(), ColdReason> {
        let list = std::str::from_utf8(list).map_err(|_| ColdReason::FileNameNotText)?;
        let paths = list.split('\0').filter(|path| !path.is_empty());
        paths.for_each(|path| self.add(folder.join(path)));
        Ok(())
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.stamps.extend_from_slice(&other.stamps);
        self.real_paths.extend_from_slice(&other.real_paths);
    }

    pub(crate) fn are_unchanged(&self) -> bool {
        self.stamps.iter().all(|(path, stamp)| FileStamp::of(path) == *stamp)
            && self.real_paths.iter().all(|(path, real)| path.canonicalize().ok() == *real)
    }

    /// Whether the stamps show what a process that began at `start` has read, and would show any
    /// later change. A file's time moves in ticks, so one that changed just before is in doubt too.
    pub(crate) fn were_settled_at(&self, start: SystemTime) -> bool {
        const TICK: Duration = Duration::from_millis(20);
        const COARSE_TICK: Duration = Duration::from_secs(2);
        self.stamps.iter().filter_map(|(_, stamp)| *stamp).all(|stamp| {
            let since_epoch = stamp.changed.duration_since(SystemTime::UNIX_EPOCH);
            let is_coarse = since_epoch.is_ok_and(|time| time.subsec_nanos() == 0);
            let tick = if is_coarse { COARSE_TICK } else { TICK };
            stamp.changed + tick < start
        })
    }
}
