//! The private folders that hold a container's own files and its copy of the project.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{private_scratch, real_path};

/// A folder that is removed when it is dropped, whatever a contained process has left in it.
pub(super) struct Scratch(PathBuf);

impl Scratch {
    /// Its path has no link in it, since the mechanisms compare real paths.
    pub(super) fn new() -> io::Result<Self> {
        let temp = std::env::temp_dir();
        let named = |error: io::Error| io::Error::other(format!("{}: {error}", temp.display()));
        let real = real_path(&temp).map_err(named)?;
        Ok(Self(private_scratch(&real).map_err(named)?.keep()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.0).is_err() {
            #[cfg(unix)]
            unlock_folders(&self.0);
            _ = fs::remove_dir_all(&self.0);
        }
    }
}

/// Nothing can be removed from a read-only folder, such as Go makes for its modules. Links are not
/// followed, since they lead to the real files.
#[cfg(unix)]
fn unlock_folders(top: &Path) {
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}
