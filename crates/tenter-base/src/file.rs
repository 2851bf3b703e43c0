//! Changing a user's file without ever leaving it half written.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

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
    ensure_writable(path)?;
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(existing) = fs::metadata(&target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}
