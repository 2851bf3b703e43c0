//! Applying repairs: in memory until none is left, then to each file once.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::load::Drafts;
use tenter_engine::{Error, Result, replace_file};

use crate::{Change, Checked, Checker, Diagnostic, Edit, Safety};

/// One repair can uncover another, but never this many times over.
const PASSES: usize = 50;

/// What fixing would do. Nothing is written until [`Fixed::save`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Fixed {
    /// The files that change.
    pub files: BTreeMap<PathBuf, FixedFile>,
    /// The scripts that are made executable.
    pub executables: BTreeSet<PathBuf>,
    /// How many repairs that is.
    pub repairs: usize,
    /// What a check finds afterwards.
    pub remaining: Checked,
}

/// A file's text, before and after.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct FixedFile {
    pub before: Arc<str>,
    pub after: Arc<str>,
}

impl Checker {
    /// Works out the repairs, up to this safety, of the findings that are `wanted`.
    pub fn fix(&self, safety: Safety, wanted: impl Fn(&Diagnostic) -> bool) -> Result<Fixed> {
        let (mut drafts, mut fixed) = (Drafts::default(), Fixed::default());
        for pass in 1.. {
            fixed.remaining = self.check_drafts(&drafts)?;
            let mut edits: BTreeMap<PathBuf, (Arc<str>, BTreeMap<usize, Edit>)> = BTreeMap::new();
            fixed.remaining.diagnostics.retain(|diagnostic| {
                let repair = diagnostic
                    .repair
                    .as_ref()
                    .filter(|it| it.safety <= safety && wanted(diagnostic));
                match (repair.map(|repair| &repair.change), &diagnostic.document) {
                    (Some(Change::MakeExecutable(path)), _) => {
                        fixed.repairs += usize::from(fixed.executables.insert(path.clone()));
                        return false;
                    }
                    (Some(Change::Text(own)), Some(document)) if pass < PASSES => {
                        let start = || (document.text().into(), BTreeMap::new());
                        let (_, taken) =
                            edits.entry(document.path().to_owned()).or_insert_with(start);
                        if own.iter().all(|edit| is_clear(taken, edit)) {
                            taken.extend(own.iter().map(|edit| (edit.span.start, edit.clone())));
                            fixed.repairs += 1;
                        }
                    }
                    _ => {}
                }
                true
            });
            if edits.is_empty() {
                break;
            }
            for (path, (before, edits)) in edits {
                let after: Arc<str> = apply(&before, edits.values()).into();
                drafts.set(&path, Arc::clone(&after));
                fixed.files.entry(path).or_insert(FixedFile { before, after: "".into() }).after =
                    after;
            }
        }
        Ok(fixed)
    }
}

/// Edits that so much as touch wait for the next pass.
fn is_clear(taken: &BTreeMap<usize, Edit>, edit: &Edit) -> bool {
    taken
        .range(..=edit.span.end)
        .next_back()
        .is_none_or(|(_, other)| other.span.end < edit.span.start)
}

fn apply<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> String {
    let (mut edited, mut at) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend([&text[at..edit.span.start], &edit.text]);
        at = edit.span.end;
    }
    edited + &text[at..]
}

impl Fixed {
    /// Writes each file in one step. If any is not UTF-8 or has changed since, none is written.
    pub fn save(&self) -> Result<()> {
        let at = |path: &Path| {
            let path = path.to_owned();
            move |source| Error::Io { path, source }
        };
        for (path, file) in &self.files {
            if std::fs::read(path).map_err(at(path))? != file.before.as_bytes() {
                let why = "it is not UTF-8, or it has just changed, so nothing was fixed";
                return Err(at(path)(io::Error::other(why)));
            }
        }
        self.files
            .iter()
            .try_for_each(|(path, file)| replace_file(path, &file.after).map_err(at(path)))?;
        self.executables.iter().try_for_each(|path| make_executable(path).map_err(at(path)))
    }
}

/// Whoever may read it may run it.
fn make_executable(path: &Path) -> io::Result<()> {
    let permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    let permissions = {
        use std::os::unix::fs::PermissionsExt;
        std::fs::Permissions::from_mode(permissions.mode() | (permissions.mode() & 0o444) >> 2)
    };
    std::fs::set_permissions(path, permissions)
}
