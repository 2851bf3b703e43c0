//! Giving a copied folder or link the mode and time of the real one. `fs::copy` knows only files.

use std::fs::Metadata;
use std::io;
use std::path::Path;

/// Call it once a folder has been filled: that changes its time, and it may become read-only.
#[cfg(unix)]
pub(super) fn copy_attributes(real: &Metadata, copy: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};

    if real.is_dir() {
        // The user owns the copy, and may have been reading the real folder as one of its group.
        std::fs::set_permissions(copy, PermissionsExt::from_mode(real.mode() | 0o500))?;
    }
    let time = Timespec { tv_sec: real.mtime(), tv_nsec: real.mtime_nsec() as _ };
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(utimensat(CWD, copy, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

#[cfg(not(unix))]
pub(super) fn copy_attributes(_real: &Metadata, _copy: &Path) -> io::Result<()> {
    Ok(())
}
