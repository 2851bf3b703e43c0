//! Filling a mirror: what is copied, what is linked, and what is left out.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::inventory::copy_file;
use super::{Layout, copy_of};
use crate::contain::repository::is_object_store;
use crate::files::real_path;

/// A larger project is refused.
const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 2 << 30;
/// What counts as small, for a folder that git ignores or that is outside the project.
const SMALL_FILES: usize = 1000;
const SMALL_BYTES: u64 = 64 << 20;
/// The files at the top of the home are settings, unless they are larger than this.
const SETTINGS_BYTES: u64 = 1 << 20;
/// Installed packages. Programs cannot run without them, so they are linked even with no sandbox.
const PACKAGES: [&str; 4] = ["node_modules", ".venv", "venv", "plugins"];

pub(super) struct Copier<'a> {
    layout: &'a Layout,
    root: &'a Path,
    files: usize,
    bytes: u64,
}

impl<'a> Copier<'a> {
    pub(super) fn new(layout: &'a Layout, root: &'a Path) -> Self {
        Self { layout, root, files: 0, bytes: 0 }
    }

    /// Makes `folder` and those above it real folders in the mirror, with links for what they hold.
    pub(super) fn open_up(&self, folder: &Path) -> io::Result<()> {
        let mut above: Vec<_> = folder.ancestors().collect();
        above.reverse();
        for folder in above {
            let copy = copy_of(self.root, folder);
            if copy.is_symlink() {
                remove_link(&copy)?;
            } else if copy.exists() {
                continue;
            }
            fs::create_dir_all(&copy)?;
            let is_packages = PACKAGES.iter().any(|name| folder.ends_with(name));
            if !self.layout.is_confined && !is_packages {
                continue;
            }
            for entry in entries(folder) {
                let (real, copy) = (entry.path(), copy.join(entry.file_name()));
                if real.is_symlink() {
                    unless_gone(self.copy_link(&real, &copy), &real)?;
                } else {
                    link(&real, &copy)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn copy_top_files(&mut self, folder: &Path) -> io::Result<()> {
        self.open_up(folder)?;
        for entry in entries(folder) {
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_file() && metadata.len() <= SETTINGS_BYTES {
                self.copy_entry(&entry.path(), &metadata)?;
            }
        }
        Ok(())
    }

    /// Copies all but the large folders that git ignores.
    pub(super) fn copy_project(&mut self, top: &Path) -> io::Result<()> {
        let mut walk = ignore::WalkBuilder::new(top);
        walk.hidden(false).ignore(false).git_global(false).require_git(false);
        // Other checkouts and stores of large files lie inside many projects, unignored.
        let in_background = [".claude/worktrees", ".git/lfs"];
        walk.filter_entry(move |entry| {
            !in_background.iter().any(|name| entry.path().ends_with(name))
                && !is_object_store(entry.path())
        });
        let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|it| it.is_dir());
        let folders = walk.build().flatten().filter(is_folder).map(ignore::DirEntry::into_path);
        let tracked: HashSet<_> = folders.collect();
        self.copy_folder(top, &|folder| tracked.contains(folder) || is_small(folder))
    }

    /// Copies a file or a small folder, or else the files at the top of a large one. A path that is
    /// not there is passed over.
    pub(super) fn copy_if_small(&mut self, path: &Path) -> io::Result<()> {
        let Ok(real) = real_path(path) else { return Ok(()) };
        let real = if cfg!(unix) { real } else { path.to_owned() };
        let (Some(folder), Ok(metadata)) = (real.parent(), real.metadata()) else { return Ok(()) };
        if !metadata.is_dir() {
            self.open_up(folder)?;
            self.copy_entry(&real, &metadata)?;
        } else if is_small(&real) {
            self.copy_folder(&real, &|_| true)?;
        } else {
            self.copy_top_files(&real)?;
        }
        // With no sandbox, the link by which it was named has not been mirrored.
        let named = copy_of(self.root, path);
        if let Some(folder) = named.parent()
            && named.symlink_metadata().is_err()
            && !self.layout.is_confined
        {
            fs::create_dir_all(folder)?;
            link(&copy_of(self.root, &real), &named)?;
        }
        Ok(())
    }

    fn copy_folder(&mut self, top: &Path, is_copied: &dyn Fn(&Path) -> bool) -> io::Result<()> {
        self.open_up(top.parent().unwrap_or(top))?;
        let mut pending = vec![top.to_owned()];
        while let Some(folder) = pending.pop() {
            let copy = copy_of(self.root, &folder);
            if copy.is_symlink() {
                remove_link(&copy)?;
            }
            fs::create_dir_all(&copy)?;
            if is_object_store(&folder) {
                // Git reads the real objects through this file, and writes new ones beside it.
                fs::create_dir_all(copy.join("info"))?;
                fs::write(copy.join("info/alternates"), format!("{}\n", folder.display()))?;
                continue;
            }
            for entry in entries(&folder) {
                let (real, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
                if self.root.parent() == Some(&real) {
                    continue;
                }
                if !metadata.is_dir() {
                    self.copy_entry(&real, &metadata)?;
                } else if is_object_store(&real) || is_copied(&real) {
                    pending.push(real);
                } else {
                    self.open_up(&real)?;
                }
            }
        }
        Ok(())
    }

    /// Copies what is not a folder, in the place of any link to it.
    fn copy_entry(&mut self, real: &Path, metadata: &fs::Metadata) -> io::Result<()> {
        let copy = copy_of(self.root, real);
        if copy.is_symlink() {
            remove_link(&copy)?;
        } else if copy.exists() {
            return Ok(());
        }
        self.files += 1;
        self.bytes += metadata.len();
        if self.files > MAX_FILES || self.bytes > MAX_BYTES {
            return Err(io::Error::other(format!(
                "the project is too large to copy: over {MAX_FILES} files or {} GiB",
                MAX_BYTES >> 30
            )));
        }
        let copied = if metadata.is_symlink() {
            self.copy_link(real, &copy)
        } else if is_git_pointer(real) {
            self.copy_git_pointer(real, &copy)
        } else if metadata.is_file() {
            copy_file(real, &copy)
        } else {
            Ok(())
        };
        unless_gone(copied, real)
    }

    /// A link must lead to the copy of its target, where there is one.
    fn copy_link(&self, real: &Path, copy: &Path) -> io::Result<()> {
        let written = real.read_link()?;
        let target = real.parent().unwrap_or(real).join(&written);
        let target = real_path(&target).unwrap_or(target);
        let is_in_project = target.starts_with(&self.layout.repository.top);
        let is_in_home = self.layout.home.as_ref().is_some_and(|home| target.starts_with(home));
        // Such as `~/.claude`, where that is a link to a folder outside the home.
        let is_copied = self.layout.copied.iter().any(|copied| copied == real);
        if written.is_relative() && (is_in_project || self.layout.is_confined) {
            link(&written, copy)
        } else if is_in_project || ((is_in_home || is_copied) && self.layout.is_confined) {
            link(&copy_of(self.root, &target), copy)
        } else {
            link(&target, copy)
        }
    }

    /// A worktree and its repository name each other by their whole paths.
    fn copy_git_pointer(&self, real: &Path, copy: &Path) -> io::Result<()> {
        let text = fs::read_to_string(real)?;
        let path = text.strip_prefix("gitdir:").unwrap_or(&text).trim();
        if Path::new(path).is_relative() {
            return copy_file(real, copy);
        }
        let moved = copy_of(self.root, path.as_ref());
        fs::write(copy, text.replace(path, &moved.to_string_lossy()))
    }
}

/// Turns a link to a folder into a folder of links.
pub(super) fn unfold(folder: &Path) -> io::Result<()> {
    let target = real_path(folder)?;
    remove_link(folder)?;
    fs::create_dir(folder)?;
    entries(&target).try_for_each(|entry| link(&entry.path(), &folder.join(entry.file_name())))
}

pub(super) fn is_git_pointer(path: &Path) -> bool {
    path.ends_with(".git") || (path.ends_with("gitdir") && path.with_file_name("HEAD").is_file())
}

fn is_small(folder: &Path) -> bool {
    let entries = WalkDir::new(folder).into_iter().flatten().take(SMALL_FILES + 1);
    let sizes: Vec<_> = entries.map(|entry| entry.metadata().map_or(0, |it| it.len())).collect();
    sizes.len() <= SMALL_FILES && sizes.iter().sum::<u64>() <= SMALL_BYTES
}

/// A folder that cannot be read is empty to the contained process as well.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// A file may vanish while the copy is made, and one that the user may not read is of no use.
fn unless_gone(result: io::Result<()>, path: &Path) -> io::Result<()> {
    use io::ErrorKind::{NotFound, PermissionDenied};
    match result {
        Err(error) if matches!(error.kind(), NotFound | PermissionDenied) => Ok(()),
        Err(error) => Err(io::Error::other(format!("cannot copy {}: {error}", path.display()))),
        Ok(()) => Ok(()),
    }
}

/// Windows takes a link to a folder for a folder.
fn remove_link(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}

#[cfg(unix)]
pub(super) fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(windows)]
pub(super) fn link(target: &Path, name: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, name) } else { symlink_file(target, name) }
}
