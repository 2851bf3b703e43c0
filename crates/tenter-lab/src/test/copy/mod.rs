//! A scratch copy of a project, for tests that need other files or another path.

mod inventory;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use tenter_engine::Environment;
use tenter_engine::tools::rules::Places;

use self::inventory::{Inventory, copy_file};
use super::{Error, Result};

/// What is copied at most.
const FILES: usize = 200_000;
const BYTES: u64 = 2 << 30;
/// Installed packages: too many to copy, needed by hooks, and easily installed again.
pub(super) const LINKED: [&str; 3] = ["node_modules", ".venv", "venv"];
/// Any other folder that git ignores is copied if it is within these, and otherwise left empty.
const IGNORED_FILES: usize = 1000;
const IGNORED_BYTES: u64 = 64 << 20;

/// The copy is deleted when this is dropped.
pub(super) struct Copy {
    pub(super) project: PathBuf,
    /// The folder that it was put in.
    pub(super) folder: &'static str,
    inventory: Inventory,
    _scratch: TempDir,
}

/// What a copy is made from.
pub(super) struct Original {
    pub(super) places: Places,
    pub(super) environment: Environment,
    /// The files that hooks name, which are copied wherever they are.
    pub(super) scripts: Vec<PathBuf>,
}

impl Copy {
    /// Copies the project, with the rest of its repository, to a path that has `folder` in it.
    pub(super) fn of(original: &Original, folder: &'static str) -> Result<Self> {
        let Places { project, home, .. } = &original.places;
        let scratch = TempDir::with_prefix("tenter-").map_err(Error::io(std::env::temp_dir()))?;
        let real = scratch.path().canonicalize().map_err(Error::io(scratch.path()))?;
        // A home that is a repository holds dotfiles, not the project.
        let mut above = project.ancestors().take_while(|folder| folder != home);
        let repository = above.find(|folder| folder.join(".git").exists());
        let top = repository.unwrap_or(project);
        let new_top = real.join(folder).join(top.file_name().unwrap_or("project".as_ref()));
        let moved =
            |path: &Path| Some(new_top.iter().chain(path.strip_prefix(top).ok()?).collect());
        if repository.is_some() {
            clone(top, &new_top, &original.environment);
        }
        fs::create_dir_all(&new_top).map_err(Error::io(&new_top))?;
        copy_tree(top, &new_top, project, &real)?;
        for script in &original.scripts {
            let Some(new) = moved(script).filter(|new: &PathBuf| !new.exists()) else { continue };
            let made = fs::create_dir_all(new.parent().unwrap_or(&new_top));
            made.and_then(|()| copy_file(script, &new)).map_err(Error::io(script))?;
        }
        let inventory = Inventory::take(top, &new_top).map_err(Error::io(&new_top))?;
        Ok(Self {
            project: moved(project).unwrap_or_default(),
            folder,
            inventory,
            _scratch: scratch,
        })
    }

    /// The copy as it was made, unless too much has happened to it.
    pub(super) fn restored(mut self) -> Option<Self> {
        self.inventory.restore().is_ok().then_some(self)
    }

    /// Writes a test's `files`. One that begins with `#!` is executable.
    pub(super) fn add(&self, files: &BTreeMap<String, String>) -> Result<()> {
        for (name, text) in files {
            let path = self.project.join(name);
            self.write(&path, text).map_err(Error::io(name))?;
        }
        Ok(())
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        // Writing through a link would change the original.
        let mut above: Vec<_> = path.ancestors().skip(1).collect();
        above.retain(|folder| folder.starts_with(&self.project));
        for folder in above.into_iter().rev().filter(|folder| folder.is_symlink()) {
            unfold(folder)?;
        }
        fs::create_dir_all(path.parent().unwrap_or(&self.project))?;
        if path.symlink_metadata().is_ok() {
            fs::remove_file(path)?;
        }
        fs::write(path, text)?;
        #[cfg(unix)]
        if text.starts_with("#!") {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(())
    }
}

/// Turns a link to a folder into a folder of links.
fn unfold(folder: &Path) -> io::Result<()> {
    let target = folder.canonicalize()?;
    fs::remove_file(folder).or_else(|_| fs::remove_dir(folder))?;
    fs::create_dir(folder)?;
    fs::read_dir(target)?.try_for_each(|entry| {
        let entry = entry?;
        link(&entry.path(), &folder.join(entry.file_name()))
    })
}

/// A repository of the copy's own, with the same commits and index and no remote. Without git, the
/// copy is a plain folder.
fn clone(from: &Path, to: &Path, environment: &Environment) {
    let git = |folder: &Path, args: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().envs(environment.iter()).current_dir(folder).args(args);
        git.stdin(Stdio::null()).stderr(Stdio::null());
        git
    };
    let cloned = git(from, &["clone", "--shared", "--no-checkout", "--", "."]).arg(to).output();
    if cloned.is_ok_and(|cloned| cloned.status.success()) {
        if let Ok(index) = git(from, &["rev-parse", "--git-path", "index"]).output() {
            let index = from.join(String::from_utf8_lossy(&index.stdout).trim_end());
            _ = fs::copy(index, to.join(".git/index"));
        }
        _ = git(to, &["remote", "remove", "origin"]).output();
    }
}

fn is_small(folder: &Path) -> bool {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let sizes: Vec<_> = entries
        .take(IGNORED_FILES + 1)
        .filter_map(|entry| Some(entry.metadata().ok()?.len()))
        .collect();
    sizes.len() <= IGNORED_FILES && sizes.iter().sum::<u64>() <= IGNORED_BYTES
}

fn copy_tree(from: &Path, to: &Path, project: &Path, scratch: &Path) -> Result<()> {
    let own = project.join(".claude");
    let skipped = [from.join(".git"), own.join("worktrees"), scratch.to_owned()];
    let mut walk = ignore::WalkBuilder::new(from);
    walk.hidden(false).ignore(false).git_global(false).require_git(false);
    let is_wanted = skipped.clone();
    walk.filter_entry(move |entry| !is_wanted.iter().any(|path| path == entry.path()));
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let kept: HashSet<_> =
        walk.build().flatten().filter(is_folder).map(ignore::DirEntry::into_path).collect();

    let (mut files, mut bytes) = (0, 0);
    let mut folders = vec![(from.to_owned(), to.to_owned())];
    while let Some((source, target)) = folders.pop() {
        // A folder that cannot be read is empty to the hooks as well.
        for entry in fs::read_dir(&source).into_iter().flatten().flatten() {
            let (old, new) = (entry.path(), target.join(entry.file_name()));
            let Ok(about) = entry.metadata() else { continue };
            (files, bytes) = (files + 1, bytes + about.len());
            if files > FILES || bytes > BYTES {
                return Err(Error::Other(format!(
                    "the project is too large to copy: over {FILES} files or {} GiB",
                    BYTES >> 30
                )));
            }
            let is_needed = || old.starts_with(&own) || own.starts_with(&old);
            let done = match about.file_type() {
                // A nested `.git` may point into the original's.
                _ if skipped.contains(&old) || entry.file_name() == ".git" => Ok(()),
                kind if kind.is_dir()
                    && !kept.contains(&old)
                    && LINKED.iter().any(|name| entry.file_name() == *name) =>
                {
                    link(&old, &new)
                }
                kind if kind.is_dir() => {
                    if kept.contains(&old) || is_needed() || is_small(&old) {
                        folders.push((old.clone(), new.clone()));
                    }
                    fs::create_dir(&new)
                }
                kind if kind.is_symlink() => copy_link(&old, &new, from, to),
                kind if kind.is_file() => copy_file(&old, &new),
                _ => Ok(()),
            };
            match done {
                // Another test's hook may have just removed it.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                done => done.map_err(Error::io(&old))?,
            }
        }
    }
    Ok(())
}

/// A link into the project points into the copy, and any other where it did.
fn copy_link(old: &Path, new: &Path, from: &Path, to: &Path) -> io::Result<()> {
    let target = old.canonicalize().or_else(|_| old.read_link())?;
    link(&target.strip_prefix(from).map_or_else(|_| target.clone(), |inside| to.join(inside)), new)
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(windows)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, name) } else { symlink_file(target, name) }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn writing_to_the_copy_never_reaches_the_original() {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap();
        let files = [
            (".gitignore", "venv\n.env\ndist\nbuild\n"),
            (".env", "1"),
            ("venv/lib/a", "2"),
            ("venv/b", "3"),
            ("dist/c", "4"),
            ("build/guard", "5"),
        ];
        let many = (0..IGNORED_FILES).map(|number| (format!("build/{number}"), ""));
        for (name, text) in
            files.map(|(name, text)| (name.to_owned(), text)).into_iter().chain(many)
        {
            fs::create_dir_all(project.join(&name).parent().unwrap()).unwrap();
            fs::write(project.join(name), text).unwrap();
        }
        link(&project.join(".env"), &project.join("alias")).unwrap();

        let places = Places { project: project.clone(), home: "/".into(), config_dir: "/".into() };
        let scripts = vec![project.join("build/guard")];
        let original = Original { places, environment: Environment::default(), scripts };
        let copy = Copy::of(&original, "x y").unwrap();
        assert!(copy.project.join("venv").is_symlink() && !copy.project.join("build/0").exists());
        fs::write(copy.project.join("alias"), "new").unwrap();
        fs::remove_file(copy.project.join("dist/c")).unwrap();
        copy.add(&[("venv/lib/a".to_owned(), "new".to_owned())].into()).unwrap();

        let read = |root: &Path, name: &str| fs::read_to_string(root.join(name)).unwrap();
        let texts =
            [".env", "venv/lib/a", "venv/b", "build/guard"].map(|name| read(&copy.project, name));
        assert_eq!(texts, ["new", "new", "3", "5"]);
        assert!(copy.restored().is_none());

        let copy = Copy::of(&original, "").unwrap();
        copy.add(&[("a/b".to_owned(), "new".to_owned())].into()).unwrap();
        fs::write(copy.project.join(".env"), "9").unwrap();
        let copy = copy.restored().unwrap();
        assert!(read(&copy.project, ".env") == "1" && !copy.project.join("a").exists());
        drop(copy);
        files.iter().for_each(|(name, text)| assert_eq!(read(&project, name), *text));
    }
}
