//! A copy of the project and of part of the home, for the mechanisms that have no overlay.
//!
//! The copy mirrors the whole file system under one folder, so `/home/me/app` becomes
//! `SCRATCH/copy/home/me/app`, and relative paths between folders keep their meaning. Only what is
//! likely to be written to is really copied. Where a sandbox refuses writes through links, all the
//! rest is there as links, and so can still be read.

mod copier;
mod inventory;

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use walkdir::WalkDir;

use self::copier::Copier;
use self::inventory::Inventory;
use super::Change;
use super::attributes::copy_attributes;
use super::change::Changes;
use super::repository::Repository;
use super::scratch::Scratch;
use crate::files::real_path;

/// The folder that puts a space in a project's path.
pub(super) const SPACED_FOLDER: &str = "my projects";

/// Programs make their own folders in these, so each must be a real folder and not a link.
const HOME_FOLDERS: [&str; 5] =
    [".cache", ".config", ".local/share", ".local/state", "Library/Caches"];

/// What a mirror holds.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub(super) repository: Repository,
    pub(super) home: Option<PathBuf>,
    /// Files and folders to copy, as far as they are small.
    pub(super) copied: Vec<PathBuf>,
    /// Paths that something is going to write to. They need not exist.
    pub(super) writable: Vec<PathBuf>,
    pub(super) space_in_path: bool,
    /// Whether a sandbox refuses writes that would go through a link to the real files.
    pub(super) is_confined: bool,
}

pub(super) struct Mirror {
    pub(super) layout: Layout,
    /// Stands for the root of the file system.
    root: PathBuf,
    inventory: Inventory,
    /// It has been changed for one container, and so is of no use to the next.
    is_special: bool,
    scratch: Scratch,
}

impl Mirror {
    pub(super) fn new(layout: Layout) -> io::Result<Self> {
        let scratch = Scratch::new()?;
        let root = scratch.path().join(if layout.space_in_path { SPACED_FOLDER } else { "copy" });
        fs::create_dir(scratch.path().join("tmp"))?;

        let mut copier = Copier::new(&layout, &root);
        if let Some(home) = &layout.home {
            copier.copy_top_files(home)?;
            for folder in HOME_FOLDERS.map(|name| home.join(name)) {
                copier.open_up(&real_path(&folder).unwrap_or_else(|_| home.clone()))?;
            }
            if layout.space_in_path {
                // Only the project's path is to have the space.
                copier::link(&copy_of(&root, home), &scratch.path().join("home"))?;
            }
        }
        let top = &layout.repository.top;
        if !layout.home.as_ref().is_some_and(|home| home.starts_with(top)) {
            copier.copy_project(top)?;
        }
        if let Some(git_folder) = &layout.repository.git_folder {
            copier.copy_project(git_folder)?;
        }
        for path in &layout.copied {
            copier.copy_if_small(path)?;
            for entry in fs::read_dir(path).into_iter().flatten().flatten() {
                copier.copy_if_small(&entry.path())?;
            }
        }
        for path in &layout.writable {
            // Its neighbours are likely to be written to next.
            if let Some(folder) = path.ancestors().skip(1).find(|folder| folder.is_dir()) {
                copier.copy_if_small(folder)?;
            }
            copier.copy_if_small(path)?;
        }
        match_folders_and_links(&root)?;
        Ok(Self { inventory: Inventory::take(&root)?, layout, root, is_special: false, scratch })
    }

    /// Makes sure that writing these files cannot go through a link to a real folder.
    pub(super) fn detach(&mut self, files: &[PathBuf]) -> io::Result<()> {
        for file in files {
            let copy = self.copy_of(file);
            let mut above: Vec<_> =
                copy.ancestors().skip(1).take_while(|it| *it != self.root).collect();
            above.reverse();
            for folder in above {
                if folder.is_symlink() && !real_path(folder)?.starts_with(&self.root) {
                    copier::unfold(folder)?;
                    self.is_special = true;
                }
            }
        }
        if self.is_special {
            self.inventory = Inventory::take(&self.root)?;
        }
        Ok(())
    }

    /// The folder that holds all of it.
    pub(super) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub(super) fn copy_of(&self, real: &Path) -> PathBuf {
        copy_of(&self.root, real)
    }

    pub(super) fn home(&self) -> Option<PathBuf> {
        let home = self.layout.home.as_ref()?;
        Some(if self.layout.space_in_path {
            self.folder().join("home")
        } else {
            self.copy_of(home)
        })
    }

    pub(super) fn temp(&self) -> PathBuf {
        self.folder().join("tmp")
    }

    pub(super) fn changes(&self) -> Vec<Change> {
        let mut changes = Changes::default();
        let differences = self.inventory.differences();
        for copy in differences.new.iter().chain(&differences.changed) {
            let real = original_of(&self.root, copy);
            if copy.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                changes.folder(&real, copy);
            } else {
                changes.written(&real, copy);
            }
        }
        for copy in &differences.gone {
            changes.removed(&original_of(&self.root, copy));
        }
        temporary_files(&self.temp(), &mut changes);

        // Git rewrites its index merely because the files are copies.
        let mut changes = changes.into_sorted();
        let is_gits = |change: &&Change| change.path.iter().any(|name| name == ".git");
        if changes.iter().filter(is_gits).all(|change| change.path.ends_with("index")) {
            changes.retain(|change| !is_gits(&change));
        }
        changes
    }

    /// The mirror as it was made, unless so much has happened to it that a new one is simpler.
    pub(super) fn restored(mut self) -> Option<Self> {
        if self.is_special {
            return None;
        }
        fs::remove_dir_all(self.temp()).and_then(|()| fs::create_dir(self.temp())).ok()?;
        self.inventory.restore(|copy| original_of(&self.root, copy)).ok()?;
        match_folders_and_links(&self.root).ok()?;
        Some(self)
    }
}

/// Gives each folder and link the mode and time of the one that it is a copy of.
fn match_folders_and_links(root: &Path) -> io::Result<()> {
    for entry in WalkDir::new(root).min_depth(1).contents_first(true).into_iter().flatten() {
        if !entry.file_type().is_file()
            && let Ok(real) = original_of(root, entry.path()).symlink_metadata()
            && real.file_type() == entry.file_type()
        {
            copy_attributes(&real, entry.path())?;
        }
    }
    Ok(())
}

/// Notes all that is in `temp`, which began empty, as written to the real temporary folder.
pub(super) fn temporary_files(temp: &Path, changes: &mut Changes) {
    for entry in WalkDir::new(temp).min_depth(1).into_iter().flatten() {
        let Ok(inside) = entry.path().strip_prefix(temp) else { continue };
        let real = std::env::temp_dir().join(inside);
        if entry.file_type().is_dir() {
            changes.folder(&real, entry.path());
        } else {
            changes.written(&real, entry.path());
        }
    }
}

/// A drive's letter becomes a folder of that name.
fn copy_of(root: &Path, real: &Path) -> PathBuf {
    let mut copy = root.to_owned();
    for part in real.components() {
        match part {
            Component::Prefix(prefix) => {
                if let Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) = prefix.kind() {
                    copy.push(char::from(letter).to_string());
                }
            }
            Component::Normal(name) => copy.push(name),
            Component::ParentDir if copy != root => _ = copy.pop(),
            _ => {}
        }
    }
    copy
}

fn original_of(root: &Path, copy: &Path) -> PathBuf {
    let mut parts = copy.strip_prefix(root).unwrap_or(copy).iter();
    let drive = if cfg!(windows) { parts.next() } else { None };
    let top = drive.map_or("/".to_owned(), |letter| format!("{}:\\", letter.display()));
    Path::new(&top).join(parts.as_path())
}

// They need symbolic links and modes.
#[cfg(all(test, unix))]
mod tests;
