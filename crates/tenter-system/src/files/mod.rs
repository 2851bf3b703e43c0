//! What differs between the systems' files: owners, links, and what makes one a program.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

/// The variable that names the user's home folder.
pub const HOME_VARIABLE: &str = system::HOME_VARIABLE;

/// The variable that names the temporary folder, and the folder to use without it.
pub const TEMPORARY_FOLDER: (&str, &str) = system::TEMPORARY_FOLDER;

/// The path as a process that was started there would know it. Unix resolves its links, and so it
/// must exist. Windows keeps its spelling.
pub fn whole_path(path: &Path) -> io::Result<PathBuf> {
    system::whole_path(path)
}

/// Each way in which programs here write the path, in a fixed order. On Windows, `C:\a` is also
/// `C:/a`, and `/c/a` in Git's bash.
pub fn spellings(path: &Path) -> Vec<String> {
    system::spellings(path.components().collect::<PathBuf>().to_string_lossy().into_owned())
}

/// The path with no link in it. Unlike `canonicalize`, it does not give `\\?\C:\…` on Windows,
/// which most programs cannot use.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// Makes the folder if need be, and closes it to all other users.
pub fn keep_private(folder: &Path) -> io::Result<()> {
    system::keep_private(folder)
}

/// A new folder in `parent` for this user alone, which goes when it is dropped.
pub fn private_scratch(parent: &Path) -> io::Result<tempfile::TempDir> {
    system::private_scratch().prefix("tenter-").tempdir_in(parent)
}

/// Options that make a new file for this user alone. On Windows, its folder decides that.
pub fn private_file() -> OpenOptions {
    system::private_file()
}

/// Whether two paths belong to one user. Where that is not asked, on Windows, they are taken to.
pub fn have_one_owner(first: &Path, second: &Path) -> bool {
    system::have_one_owner(first, second)
}

/// Whether the file is known to be this user's. On Windows, none is.
pub fn is_own(file: &Metadata) -> bool {
    system::is_own(file)
}

/// Whether the path names a program just as it stands. On Windows it may still lack its suffix.
pub fn needs_no_suffix(program: &Path) -> bool {
    system::needs_no_suffix(program)
}

/// Whether it is a file that somebody may run. On Windows, any file is.
pub fn is_marked_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && system::is_marked_executable(&file))
}

/// Renames `new` to `program`, even while that is running.
pub fn replace_program(new: &Path, program: &Path) -> io::Result<()> {
    system::replace_program(new, program)
}

/// Lets everyone run the file.
pub fn mark_executable(path: &Path) -> io::Result<()> {
    system::mark_executable(path)
}

/// Makes `name` a symbolic link to `target`. Windows allows that only in its developer mode.
pub fn link(target: &Path, name: &Path) -> io::Result<()> {
    system::link(target, name)
}
