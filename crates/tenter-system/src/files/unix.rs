//! Files on Linux and macOS, which have an owner and a mode.

use std::fs::{self, DirBuilder, Metadata, OpenOptions, Permissions};
use std::io;
pub(super) use std::os::unix::fs::symlink as link;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub(super) const HOME_VARIABLE: &str = "HOME";
pub(super) const TEMPORARY_FOLDER: (&str, &str) = ("TMPDIR", "/tmp");

pub(super) fn whole_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub(super) fn spellings(path: String) -> Vec<String> {
    vec![path]
}

pub(super) fn is_own(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw()
}

pub(super) fn needs_no_suffix(_program: &Path) -> bool {
    true
}

pub(super) fn keep_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if !is_own(&folder.metadata()?) {
        return Err(io::Error::other("it belongs to another user"));
    }
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

pub(super) fn private_scratch() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o700));
    builder
}

pub(super) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub(super) fn have_one_owner(first: &Path, second: &Path) -> bool {
    let owner = |path: &Path| path.metadata().ok().map(|file| file.uid());
    owner(first) == owner(second)
}

pub(super) fn is_marked_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

pub(super) fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    fs::rename(new, program)
}

pub(super) fn mark_executable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}
