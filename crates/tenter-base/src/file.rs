//! Changing a user's file without ever leaving it half written.
//!
//! The new text goes to a temporary file in the same folder, which is then renamed over the old
//! one. A reader, or a crash, therefore sees either all of the old text or all of the new.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Fails for a read-only file, which a rename would replace although its owner has protected it.
pub fn ensure_writable(path: &Path) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        let problem = "it is read-only, so nothing was written";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
    }
    Ok(())
}

/// Gives a file new text in one step. A link stays a link, and the file keeps its permissions.
/// A read-only file is refused.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    replace_bytes(path, text.as_bytes())
}

/// Replaces a file as [`replace_file`] does, with what `edit` makes of its bytes. A missing file is
/// read as empty. Concurrent updates take a lock in turn, so that none is lost.
pub fn update_file<E>(
    path: &Path,
    edit: impl FnOnce(Vec<u8>) -> Result<Vec<u8>, E>,
) -> io::Result<Result<(), E>> {
    let target = behind_links(path)?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    // The lock is on the folder, because a lock on the file would be lost when the file is
    // replaced. Windows cannot lock a folder, so there all updates share one lock file.
    let turn = if cfg!(windows) {
        fs::File::create(std::env::temp_dir().join("tenter-update.lock"))?
    } else {
        fs::File::open(folder)?
    };
    turn.lock()?;
    let before = match fs::read(&target) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    match edit(before) {
        Ok(after) => replace_bytes(&target, &after).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    }
}

/// The file that a write to `path` reaches. Unlike `canonicalize`, it need not exist.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut target = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let Ok(link) = target.read_link() else { return Ok(target) };
        target.pop();
        target.push(link);
    }
    Err(io::Error::other("it is a link that leads back to itself"))
}

fn replace_bytes(path: &Path, bytes: &[u8]) -> io::Result<()> {
    ensure_writable(path)?;
    let target = behind_links(path)?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(existing) = fs::metadata(&target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file().sync_all()?;
    // Windows refuses the rename for as long as a reader has the old file open, so it is retried.
    let mut tries = if cfg!(windows) { 50 } else { 1 };
    loop {
        tries -= 1;
        match file.persist(&target) {
            Err(refused)
                if tries > 0 && refused.error.kind() == io::ErrorKind::PermissionDenied =>
            {
                file = refused.file;
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            persisted => return Ok(persisted.map(drop)?),
        }
    }
}
