//! What a mirror held when it was new, so that it can be compared and put back.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::copier::is_git_pointer;

/// Two writes that are further in_background than this get different times.
const CLOCK_TICK: Duration = Duration::from_millis(20);

pub(super) struct Inventory {
    root: PathBuf,
    stamps: HashMap<PathBuf, Stamp>,
}

#[derive(PartialEq)]
enum Stamp {
    Folder(Permissions),
    Link(PathBuf),
    File { bytes: u64, modified: SystemTime, permissions: Permissions },
}

/// Paths in the mirror. A folder comes before what is in it.
#[derive(Default)]
pub(super) struct Differences {
    pub(super) new: Vec<PathBuf>,
    pub(super) changed: Vec<PathBuf>,
    /// Without those inside a folder that is gone.
    pub(super) gone: Vec<PathBuf>,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = path.symlink_metadata()?;
        let permissions = metadata.permissions();
        Ok(if metadata.is_dir() {
            Self::Folder(permissions)
        } else if metadata.is_symlink() {
            Self::Link(path.read_link()?)
        } else {
            Self::File { bytes: metadata.len(), modified: metadata.modified()?, permissions }
        })
    }
}

/// Copies a file with its time, made old enough that any later write shows.
pub(super) fn copy_file(real: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(real, copy)?;
    let modified = real.metadata()?.modified()?.min(SystemTime::now() - CLOCK_TICK);
    // Windows sets a time only through a handle that may write, which a read-only file refuses.
    match File::options().read(true).write(cfg!(windows)).open(copy) {
        Ok(file) => file.set_modified(modified),
        Err(_) => Ok(()),
    }
}

fn paths(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    WalkDir::new(root).into_iter().flatten().map(walkdir::DirEntry::into_path)
}

impl Inventory {
    pub(super) fn take(root: &Path) -> io::Result<Self> {
        let stamps = paths(root).map(|path| Ok((path.clone(), Stamp::of(&path)?)));
        Ok(Self { root: root.to_owned(), stamps: stamps.collect::<io::Result<_>>()? })
    }

    pub(super) fn differences(&self) -> Differences {
        let mut differences = Differences::default();
        let mut present = HashSet::new();
        for path in paths(&self.root) {
            // A process that is still running may have just removed it.
            let Ok(stamp) = Stamp::of(&path) else { continue };
            match self.stamps.get_key_value(&path) {
                None => differences.new.push(path),
                Some((known, before)) => {
                    present.insert(known.as_path());
                    if *before != stamp {
                        differences.changed.push(path);
                    }
                }
            }
        }
        for path in self.stamps.keys().filter(|path| !present.contains(path.as_path())) {
            if path.parent().is_some_and(|folder| present.contains(folder)) {
                differences.gone.push(path.clone());
            }
        }
        differences
    }

    /// Removes what is new, and copies changed files again. It fails if more than that is needed.
    pub(super) fn restore(&mut self, original_of: impl Fn(&Path) -> PathBuf) -> io::Result<()> {
        let Differences { new, changed, gone } = self.differences();
        for path in new.iter().rev() {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path))?;
        }
        for path in changed.into_iter().chain(gone) {
            let was_plain_copy = matches!(self.stamps[&path], Stamp::File { .. })
                && !is_git_pointer(&path)
                && !path.ends_with("info/alternates");
            if !was_plain_copy {
                return Err(io::ErrorKind::InvalidData.into());
            }
            // Copying onto a link would write to its target.
            if path.symlink_metadata().is_ok() {
                fs::remove_file(&path)?;
            }
            copy_file(&original_of(&path), &path)?;
            let stamp = Stamp::of(&path)?;
            self.stamps.insert(path, stamp);
        }
        Ok(())
    }
}
