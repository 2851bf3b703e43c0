//! Patterns for paths: a gitignore pattern, and the folder where it starts.

use super::gitignore::Glob;
use crate::location::{Location, Roots, beneath, beneath_in_any_case, windows};

/// What a pattern is for, which decides how widely it fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// An allow rule. On Windows, the folder where it starts must be spelled in the same case.
    Allowing,
    /// A hook's `if`.
    Condition,
    /// A deny or ask rule. Only here does `dir/**` find `dir` at any depth.
    Restricting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Start {
    Root,
    Home,
    Anchor,
    Cwd,
}

/// The specifier of `Read(...)` or `Edit(...)`.
#[derive(Clone, Debug)]
pub(crate) struct PathPattern {
    start: Start,
    purpose: Purpose,
    glob: Glob,
    /// It is spelled in a way that only Windows reads.
    needs_windows: bool,
    /// It ends in `/**`.
    is_folder: bool,
}

impl PathPattern {
    /// `None` if it has too many segments.
    pub(crate) fn new(text: &str, purpose: Purpose) -> Option<Self> {
        let starts =
            [("//", Start::Root), ("~/", Start::Home), ("/", Start::Anchor), ("./", Start::Cwd)];
        let respelled = from_windows_spelling(text);
        let text = respelled.as_deref().unwrap_or(text).trim_end();
        let (start, pattern) = starts
            .into_iter()
            .find_map(|(prefix, start)| Some((start, text.strip_prefix(prefix)?)))
            .unwrap_or((Start::Cwd, text));
        // `dir/**` names the folder itself as well.
        let folder = pattern.strip_suffix("/**");
        let anchored = start != Start::Cwd || (folder.is_some() && purpose != Purpose::Restricting);
        let glob = Glob::new(folder.unwrap_or(pattern), anchored)?;
        Some(Self {
            start,
            purpose,
            glob,
            needs_windows: respelled.is_some(),
            is_folder: folder.is_some(),
        })
    }

    /// The folders where the pattern starts. `/x` starts at `anchor`.
    fn starts<'r>(&self, anchor: &'r Location, roots: &'r Roots) -> impl Iterator<Item = &'r str> {
        let moved = roots.cwd.written() != roots.project.written();
        let folders = match self.start {
            Start::Root => [None, None],
            Start::Home => [Some(&roots.home), None],
            Start::Anchor => [Some(anchor), None],
            // Changing directory does not escape a deny or ask rule.
            Start::Cwd => [
                Some(&*roots.cwd),
                (moved && self.purpose == Purpose::Restricting).then_some(&*roots.project),
            ],
        };
        let root = (self.start == Start::Root).then_some("");
        folders.into_iter().flatten().flat_map(Location::forms).chain(root)
    }

    /// Whether a file of this name fits in some folder.
    pub(crate) fn may_name(&self, name: &str) -> bool {
        self.is_folder || self.glob.may_end_in(name)
    }

    pub(crate) fn fits(&self, path: &str, anchor: &Location, roots: &Roots) -> bool {
        self.fits_unless(path, anchor, roots, std::iter::empty())
    }

    /// As [`Self::fits`], where later `!` patterns may exempt what this one names. As in git, they
    /// cannot exempt a file whose folder is still named.
    pub(crate) fn fits_unless<'e>(
        &self,
        path: &str,
        anchor: &Location,
        roots: &Roots,
        exceptions: impl Iterator<Item = &'e Self> + Clone,
    ) -> bool {
        let is_on_windows = roots.project.is_on_windows();
        if self.needs_windows && !is_on_windows {
            return false;
        }
        let ignores_case = is_on_windows && self.purpose != Purpose::Allowing;
        let beneath = if ignores_case { beneath_in_any_case } else { beneath };
        self.starts(anchor, roots).filter_map(|folder| beneath(folder, path)).any(|path| {
            self.glob.depths(path).any(|depth| {
                let mut alike = exceptions.clone().filter(|other| other.start == self.start);
                !alike.any(|other| other.glob.depths(path).any(|other| other == depth))
            })
        })
    }
}

/// `C:\a\**` as `//c/a/**`, and `~\a` as `~/a`. In any other pattern a backslash is an escape.
fn from_windows_spelling(text: &str) -> Option<String> {
    let with_slashes = |rest: &str| rest.replace('\\', "/");
    match windows::split_drive(text) {
        Some((letter, rest)) if windows::is_absolute(text) => {
            Some(format!("//{letter}{}", with_slashes(rest)))
        }
        _ => text.starts_with(r"~\").then(|| with_slashes(text)),
    }
}
