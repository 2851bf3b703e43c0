//! Patterns for paths: a gitignore pattern, and the folder where it starts.

use super::gitignore::Glob;
use crate::location::{Location, Roots, beneath};

/// Where `dir/**` finds `dir`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Allow rules and conditions.
    TopLevel,
    /// Deny and ask rules.
    AnyDepth,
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
    reach: Reach,
    glob: Glob,
}

impl PathPattern {
    /// `None` if it has too many segments.
    pub(crate) fn new(text: &str, reach: Reach) -> Option<Self> {
        let starts =
            [("//", Start::Root), ("~/", Start::Home), ("/", Start::Anchor), ("./", Start::Cwd)];
        let text = text.trim_end();
        let (start, pattern) = starts
            .into_iter()
            .find_map(|(prefix, start)| Some((start, text.strip_prefix(prefix)?)))
            .unwrap_or((Start::Cwd, text));
        // `dir/**` names the folder itself as well.
        let folder = pattern.strip_suffix("/**");
        let anchored = start != Start::Cwd || (folder.is_some() && reach == Reach::TopLevel);
        Some(Self { start, reach, glob: Glob::new(folder.unwrap_or(pattern), anchored)? })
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
                (moved && self.reach == Reach::AnyDepth).then_some(&*roots.project),
            ],
        };
        let root = (self.start == Start::Root).then_some("");
        folders.into_iter().flatten().flat_map(Location::forms).chain(root)
    }

    pub(crate) fn fits(&self, path: &str, anchor: &Location, roots: &Roots) -> bool {
        self.fits_unless(path, anchor, roots, std::iter::empty())
    }

    /// Like `fits`, where later `!` patterns may take back what this one names. As in git, they
    /// cannot take back a file whose folder stays named.
    pub(crate) fn fits_unless<'e>(
        &self,
        path: &str,
        anchor: &Location,
        roots: &Roots,
        exceptions: impl Iterator<Item = &'e Self> + Clone,
    ) -> bool {
        self.starts(anchor, roots).filter_map(|folder| beneath(folder, path)).any(|path| {
            self.glob.depths(path).any(|depth| {
                let mut alike = exceptions.clone().filter(|other| other.start == self.start);
                !alike.any(|other| other.glob.depths(path).any(|other| other == depth))
            })
        })
    }
}
