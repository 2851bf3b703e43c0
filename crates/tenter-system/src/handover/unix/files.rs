//! Private folders, and telling whether a file has changed.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Makes the folder if need be, and fails unless it is this user's alone.
pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    let found = fs::metadata(folder).or_else(|_| {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        fs::metadata(folder)
    })?;
    let is_ours = found.uid() == rustix::process::geteuid().as_raw();
    if !found.is_dir() || !is_ours || found.mode() & 0o077 != 0 {
        let why = format!("{} is not private to this user", folder.display());
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, why));
    }
    Ok(())
}

/// Whether the path leads to a file that this process may run.
pub fn is_executable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok() && path.is_file()
}

/// Which file a path leads to, and which version of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    identity: (u64, u64),
    size: u64,
    /// When anything about the file last changed. Unlike the time of writing, it cannot be set back.
    pub changed: SystemTime,
}

impl FileStamp {
    /// None if the path leads nowhere.
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let changed = SystemTime::UNIX_EPOCH + since_epoch;
        Some(Self { identity: (file.dev(), file.ino()), size: file.size(), changed })
    }

    /// What tells this file from every other, whatever it holds.
    pub fn identity(&self) -> (u64, u64) {
        self.identity
    }
}
