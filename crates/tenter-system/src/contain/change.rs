//! What a contained process would have done to the real files.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// More changes than this are not listed.
const MAX_CHANGES: usize = 10_000;
/// The text of a larger file is not kept, nor more than [`ALL_TEXT_BYTES`] in all.
const TEXT_BYTES: u64 = 1 << 20;
const ALL_TEXT_BYTES: u64 = 32 << 20;

/// One file, link or empty folder that differs from the real one.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// What happened to it.
    pub kind: ChangeKind,
    /// Its real path.
    pub path: PathBuf,
    /// Whether it is a folder.
    pub is_folder: bool,
    /// The real file's text, if it is a text file of no great size.
    pub before: Option<String>,
    /// The new file's text, on the same terms.
    pub after: Option<String>,
}

/// What can happen to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum ChangeKind {
    Created,
    Changed,
    Removed,
}

/// Gathers changes by comparing the container's files with the real ones.
#[derive(Default)]
pub(super) struct Changes {
    found: Vec<Change>,
    text_bytes: u64,
}

impl Changes {
    /// Notes that the container has `new`, which is no folder, in the place of `real`.
    pub(super) fn written(&mut self, real: &Path, new: &Path) {
        let Ok(new_metadata) = new.symlink_metadata() else { return };
        let kind = match real.symlink_metadata() {
            Err(_) => ChangeKind::Created,
            Ok(metadata) if metadata.is_dir() => {
                self.removed(real);
                ChangeKind::Created
            }
            Ok(metadata) if is_same((real, &metadata), (new, &new_metadata)) => return,
            Ok(_) => ChangeKind::Changed,
        };
        if self.found.len() < MAX_CHANGES {
            let (before, after) = (self.text(real), self.text(new));
            self.found.push(Change {
                kind,
                path: real.to_owned(),
                is_folder: false,
                before,
                after,
            });
        }
    }

    /// Notes that the container has the folder `new` in the place of `real`.
    pub(super) fn folder(&mut self, real: &Path, new: &Path) {
        if real.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return;
        }
        self.removed(real);
        // A new folder is listed only if it is empty, since its files imply it.
        if is_empty_folder(new) && self.found.len() < MAX_CHANGES {
            let (kind, path) = (ChangeKind::Created, real.to_owned());
            self.found.push(Change { kind, path, is_folder: true, before: None, after: None });
        }
    }

    /// Notes that `real`, and all that is in it, is gone from the container.
    pub(super) fn removed(&mut self, real: &Path) {
        for entry in WalkDir::new(real).follow_root_links(false).into_iter().flatten() {
            if self.found.len() >= MAX_CHANGES {
                return;
            }
            let is_folder = entry.file_type().is_dir();
            if !is_folder || is_empty_folder(entry.path()) {
                let (kind, before) = (ChangeKind::Removed, self.text(entry.path()));
                let path = entry.into_path();
                self.found.push(Change { kind, path, is_folder, before, after: None });
            }
        }
    }

    pub(super) fn into_sorted(mut self) -> Vec<Change> {
        self.found.sort_by(|one, other| one.path.cmp(&other.path));
        self.found
    }

    fn text(&mut self, path: &Path) -> Option<String> {
        let metadata = path.symlink_metadata().ok()?;
        if !metadata.is_file() || metadata.len() > TEXT_BYTES || self.text_bytes > ALL_TEXT_BYTES {
            return None;
        }
        self.text_bytes += metadata.len();
        fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
    }
}

fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// Opening a file for writing, or writing the same bytes again, changes nothing worth a report.
fn is_same((old, before): (&Path, &Metadata), (new, after): (&Path, &Metadata)) -> bool {
    if before.file_type() != after.file_type() || before.permissions() != after.permissions() {
        return false;
    }
    if before.is_symlink() {
        return old.read_link().ok() == new.read_link().ok();
    }
    !before.is_file() || (before.len() == after.len() && has_same_bytes(old, new).unwrap_or(false))
}

fn has_same_bytes(old: &Path, new: &Path) -> std::io::Result<bool> {
    let (mut old, mut new) = (File::open(old)?, File::open(new)?);
    let (mut old_bytes, mut new_bytes) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        let count = old.read(&mut old_bytes)?;
        new.read_exact(&mut new_bytes[..count])?;
        if old_bytes[..count] != new_bytes[..count] {
            return Ok(false);
        }
        if count == 0 {
            return Ok(true);
        }
    }
}
