//! Paths in the form that rules compare: absolute, with `/`, and without `.` or `..`.

pub(crate) mod windows;

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::Places;

/// As on Linux; a longer chain of links is a loop.
const MAX_LINKS: usize = 40;
/// No system opens a longer path, so it holds no links worth reading.
const MAX_PATH_BYTES: usize = 4096;

/// A normalized path and, on demand, the place where its symbolic links lead.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    /// Empty for the root, so that joining and comparing need no special case.
    written: String,
    real: OnceLock<String>,
    is_on_windows: bool,
}

impl Location {
    pub(crate) fn of(path: &Path) -> Self {
        let path = path.to_string_lossy();
        let is_on_windows = windows::is_absolute(&path);
        Self { written: normalize("", &path, is_on_windows), real: OnceLock::new(), is_on_windows }
    }

    /// Where `path` leads from this folder.
    pub(crate) fn join(&self, path: &str) -> Self {
        let written = normalize(&self.written, path, self.is_on_windows);
        Self { written, real: OnceLock::new(), is_on_windows: self.is_on_windows }
    }

    pub(crate) fn is_on_windows(&self) -> bool {
        self.is_on_windows
    }

    /// Whether Windows may resolve it to something else, such as a device or another file.
    pub(crate) fn has_ambiguous_name(&self) -> bool {
        self.is_on_windows && windows::is_ambiguous(&self.written)
    }

    /// One of its [forms](Self::forms), in the system's own spelling.
    pub(crate) fn native<'f>(&self, form: &'f str) -> Cow<'f, str> {
        native(form, self.is_on_windows)
    }

    pub(crate) fn is_folder(&self) -> bool {
        !self.is_on_network() && Path::new(&*self.native(&self.written)).is_dir()
    }

    /// A network path is never opened, because Windows would sign in to its server.
    fn is_on_network(&self) -> bool {
        self.written.starts_with("//")
    }

    pub(crate) fn written(&self) -> &str {
        &self.written
    }

    pub(crate) fn real(&self) -> &str {
        self.real.get_or_init(|| {
            if self.is_on_network() {
                self.written.clone()
            } else if self.is_on_windows {
                follow_links(&windows::opened(&self.written), true)
            } else {
                follow_links(&self.written, false)
            }
        })
    }

    /// The path as written, then its target if that differs.
    pub(crate) fn forms(&self) -> impl Iterator<Item = &str> {
        let target = std::iter::once_with(|| self.real()).filter(|real| *real != self.written);
        std::iter::once(self.written()).chain(target)
    }

    /// The last component is itself a link.
    pub(crate) fn is_link(&self) -> bool {
        self.real() != self.written && Path::new(&*self.native(&self.written)).is_symlink()
    }

    /// `path` is this folder or lies beneath it.
    pub(crate) fn holds(&self, path: &str) -> bool {
        self.forms().any(|folder| beneath(folder, path).is_some())
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.native(if self.written.is_empty() { "/" } else { &self.written }))
    }
}

/// The folders of one call.
#[derive(Debug)]
pub(crate) struct Roots {
    /// Shared with `project` when they are the same, so that its links are read once.
    pub(crate) cwd: Arc<Location>,
    pub(crate) project: Arc<Location>,
    pub(crate) home: Location,
}

impl Roots {
    pub(crate) fn new(cwd: &Path, places: &Places) -> Self {
        let project = Arc::new(Location::of(&places.project));
        Self {
            cwd: if cwd == places.project {
                Arc::clone(&project)
            } else {
                Arc::new(Location::of(cwd))
            },
            project,
            home: Location::of(&places.home),
        }
    }

    /// Where `path` is when a tool is given it in the folder `from`.
    pub(crate) fn locate(&self, path: &str, from: &Location) -> Location {
        match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                self.home.join(rest.trim_start_matches('/'))
            }
            _ => from.join(path),
        }
    }
}

/// What follows `folder` in `path`: empty for the folder itself, `None` if it lies elsewhere.
pub(crate) fn beneath<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    match path.strip_prefix(folder)? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// As [`beneath`], ignoring case.
pub(crate) fn beneath_in_any_case<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let start = path.get(..folder.len())?;
    let rest = beneath(start, path)?;
    (start.to_lowercase() == folder.to_lowercase()).then_some(rest)
}

fn normalize(base: &str, path: &str, is_on_windows: bool) -> String {
    let (mut normal, rest) = if is_on_windows {
        windows::split_start(base, path)
    } else if path.starts_with('/') {
        (String::new(), path)
    } else {
        (base.to_owned(), path)
    };
    // On Windows, `..` leads no higher than the drive.
    let top = if is_on_windows { "/c".len() } else { 0 };
    for part in rest.split(|c| c == '/' || (is_on_windows && c == '\\')) {
        if part != ".." || normal.len() > top {
            step(&mut normal, part);
        }
    }
    normal
}

fn step(path: &mut String, part: &str) {
    match part {
        "" | "." => {}
        ".." => path.truncate(path.rfind('/').unwrap_or(0)),
        name => path.extend(["/", name]),
    }
}

fn native(path: &str, is_on_windows: bool) -> Cow<'_, str> {
    if is_on_windows { windows::native(path).into() } else { path.into() }
}

/// Unlike `canonicalize`, this works on paths that do not exist yet, and on dangling links.
fn follow_links(path: &str, is_on_windows: bool) -> String {
    if path.len() > MAX_PATH_BYTES {
        return path.to_owned();
    }
    let mut real = String::with_capacity(path.len());
    let mut pending: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
    let mut links = 0;
    // The length of a leading part that does not exist, so that nothing beneath it is looked up.
    let mut missing = usize::MAX;
    while let Some(part) = pending.pop() {
        step(&mut real, &part);
        if real.len() < missing {
            missing = usize::MAX;
        }
        if matches!(part.as_str(), "" | "." | "..") || links == MAX_LINKS || real.len() > missing {
            continue;
        }
        let target = match crate::links::read_link(&native(&real, is_on_windows)) {
            Ok(target) => target,
            Err(error) => {
                if error == ErrorKind::NotFound {
                    missing = real.len();
                }
                continue;
            }
        };
        links += 1;
        // The link's target replaces the link, and is resolved from the folder that holds it.
        step(&mut real, "..");
        let mut target = target.to_string_lossy().into_owned();
        if is_on_windows {
            target = normalize(&real, &target, true);
            if target.starts_with("//") {
                return target;
            }
        }
        if target.starts_with('/') {
            real.clear();
        }
        pending.extend(target.rsplit('/').map(str::to_owned));
    }
    real
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_made_normal() {
        assert_eq!(normalize("/p", "a/./b/../c/", false), "/p/a/c");
        assert_eq!(normalize("/p", "/../..", false), "");
        assert_eq!(normalize("/p", r"C:\a", false), r"/p/C:\a");
    }

    #[test]
    fn every_windows_spelling_has_one_normal_form() {
        let project = Location::of(Path::new(r"C:\p"));
        for spelling in [r"C:\p\a", "c:/p/a", "/c/p/a", r"\p\a", "C:a", r"\\?\C:\p\a", r"..\..\p\a"]
        {
            assert_eq!(project.join(spelling).written(), "/c/p/a", "{spelling}");
        }
        assert_eq!(project.join("a.::$DATA").real(), "/c/p/a");
        assert_eq!(project.join("a").to_string(), r"C:\p\a");
        assert!(project.join(r"\\c\p\a").is_on_network());
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_not_beneath() {
        assert_eq!(beneath("/p", "/p/a"), Some("a"));
        assert_eq!(beneath("/p", "/px/a"), None);
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_even_when_they_dangle_or_loop() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("gone/../new", root.join("dangling")).unwrap();
        std::os::unix::fs::symlink("loop", root.join("loop")).unwrap();
        let real = |name| Location::of(&root.join(name)).real().to_owned();
        assert_eq!(Path::new(&real("dangling/x")), root.join("new/x"));
        assert_eq!(Path::new(&real("loop")), root.join("loop"));
    }
}
