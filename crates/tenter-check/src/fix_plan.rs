//! A [`FixPlan`] holds changes to files in memory, so that they can be shown as a diff or saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tenter_base::{ensure_writable, replace_file};
use tenter_engine::{Error, Result};

use crate::{CheckResult, Edit};

/// What fixing would do. Nothing is written until [`FixPlan::save`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct FixPlan {
    /// The files whose text changes.
    pub files: BTreeMap<PathBuf, FixedFile>,
    /// The scripts to make executable.
    pub executables: BTreeSet<PathBuf>,
    /// How many repairs the plan makes.
    pub repairs: usize,
    /// What a check would find after the repairs.
    pub remaining: CheckResult,
}

/// The change to one file.
#[derive(Debug)]
pub struct FixedFile {
    /// The text when the file was read.
    pub before: Arc<str>,
    /// The text with every edit made.
    pub after: Arc<str>,
}

impl FixedFile {
    /// Applies `edits`, which must not overlap, to `before`.
    pub(crate) fn new(before: &str, mut edits: Vec<&Edit>) -> Self {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let mut after = String::with_capacity(before.len());
        let mut copied_up_to = 0;
        for edit in edits {
            after += &before[copied_up_to..edit.span.start];
            after += &edit.text;
            copied_up_to = edit.span.end;
        }
        after += &before[copied_up_to..];
        Self { before: before.into(), after: after.into() }
    }
}

impl FixPlan {
    /// Replaces each file atomically. No file is written if any of them is read-only, is not UTF-8,
    /// or has changed since it was read.
    pub fn save(&self) -> Result<()> {
        let error = |path: &Path, source| Error::Io { path: path.to_owned(), source };
        for (path, file) in &self.files {
            ensure_replaceable(path, &file.before).map_err(|source| error(path, source))?;
        }
        for (path, file) in &self.files {
            replace_file(path, &file.after).map_err(|source| error(path, source))?;
        }
        for path in &self.executables {
            make_executable(path).map_err(|source| error(path, source))?;
        }
        Ok(())
    }
}

fn ensure_replaceable(path: &Path, expected: &str) -> io::Result<()> {
    ensure_writable(path)?;
    // Invalid UTF-8 was replaced when the file was read, so such a file differs here too.
    if fs::read(path)? != expected.as_bytes() {
        return Err(io::Error::other(
            "it is not UTF-8, or it has just changed, so nothing was fixed",
        ));
    }
    Ok(())
}

/// Gives execute permission to everyone who has read permission.
fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        let read_bits = permissions.mode() & 0o444;
        fs::Permissions::from_mode(permissions.mode() | (read_bits >> 2))
    };
    fs::set_permissions(path, permissions)
}
