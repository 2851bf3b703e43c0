//! Applying repairs: in memory until none is left, then to each file once.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_base::{ensure_writable, replace_file};
use tenter_engine::tools::load::{Document, Drafts};
use tenter_engine::{Error, Result};

use crate::harm::place;
use crate::{Change, Checked, Checker, Diagnostic, Edit, Repair, Safety};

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

/// The edits of one repair.
struct Candidate<'a> {
    /// Which finding it cures.
    finding: usize,
    document: &'a Document,
    edits: &'a [Edit],
}

impl Checker {
    /// Works out the repairs, up to this safety, of the findings that are `wanted`. One that would
    /// lose a hook or a file, double a key, or make a hook run twice is left out.
    pub fn fix(&self, safety: Safety, wanted: impl Fn(&Diagnostic) -> bool) -> Result<Fixed> {
        let (mut drafts, mut fixed) = (Drafts::default(), Fixed::default());
        let mut checked = self.check_drafts(&drafts)?;
        let is_due = |it: &Diagnostic| {
            it.repair.as_ref().is_some_and(|repair| repair.safety <= safety) && wanted(it)
        };
        for pass in 1.. {
            self.keep_copies_equal(&mut checked, &drafts, is_due)?;
            checked.diagnostics.retain(|diagnostic| match &diagnostic.repair {
                Some(Repair { change: Change::MakeExecutable(path), .. }) if is_due(diagnostic) => {
                    fixed.repairs += usize::from(fixed.executables.insert(path.clone()));
                    false
                }
                _ => true,
            });
            let candidates = candidates(&checked.diagnostics, |it| pass < PASSES && is_due(it));
            let (mut taken, mut refused, mut next) = (Vec::new(), Vec::new(), None);
            // All are tried at once, and a batch that does harm is halved.
            let mut batches = vec![&candidates[..]];
            while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
                let files = edited(taken.iter().copied().chain(batch));
                let mut trial = drafts.clone();
                files.iter().for_each(|(path, file)| trial.set(path, Arc::clone(&file.after)));
                let after = self.check_drafts(&trial)?;
                match batch {
                    _ if !after.standing.is_worse_than(&checked.standing) => {
                        taken.extend(batch);
                        next = Some((files, trial, after));
                    }
                    [only] => refused.push(only.finding),
                    _ => {
                        let (first, second) = batch.split_at(batch.len() / 2);
                        batches.extend([second, first]);
                    }
                }
            }
            fixed.repairs += taken.len();
            let Some((files, trial, after)) = next else {
                refused.into_iter().for_each(|at| checked.diagnostics[at].repair = None);
                break;
            };
            for (path, file) in files {
                let after = Arc::clone(&file.after);
                fixed.files.entry(path).or_insert(file).after = after;
            }
            (drafts, checked) = (trial, after);
        }
        Ok(Fixed { remaining: checked, ..fixed })
    }

    /// Withholds quotes from a hook whose equal copy would not get them.
    fn keep_copies_equal(
        &self,
        checked: &mut Checked,
        drafts: &Drafts,
        is_due: impl Fn(&Diagnostic) -> bool,
    ) -> Result<()> {
        let quotes = |it: &Diagnostic| {
            it.hook
                .as_ref()
                .filter(|_| it.finding.rule == "unquoted-placeholder" && is_due(it))
                .map(place)
        };
        let quoted = checked.diagnostics.iter().filter_map(quotes).collect();
        let parted = checked.standing.parted_from_a_copy(&quoted, &self.options, drafts)?;
        for diagnostic in &mut checked.diagnostics {
            if quotes(diagnostic).is_some_and(|hook| parted.contains(&hook)) {
                diagnostic.repair = None;
                diagnostic.finding.fix.iter_mut().for_each(|cure| {
                    *cure += ", here and in this hook's equal copy in other settings, or both will run"
                });
            }
        }
        Ok(())
    }
}

/// The repairs of text that are due and can be made together.
fn candidates(
    diagnostics: &[Diagnostic],
    is_due: impl Fn(&Diagnostic) -> bool,
) -> Vec<Candidate<'_>> {
    let (mut all, mut taken) = (Vec::new(), BTreeMap::new());
    for (finding, diagnostic) in diagnostics.iter().enumerate().filter(|(_, it)| is_due(it)) {
        let change = diagnostic.repair.as_ref().map(|repair| &repair.change);
        let (Some(Change::Text(edits)), Some(document)) = (change, &diagnostic.document) else {
            continue;
        };
        let taken = taken.entry(document.path()).or_default();
        if edits.iter().all(|edit| is_clear(taken, edit)) {
            taken.extend(edits.iter().map(|edit| (edit.span.start, edit)));
            all.push(Candidate { finding, document, edits });
        }
    }
    all
}

fn edited<'a>(repairs: impl Iterator<Item = &'a Candidate<'a>>) -> BTreeMap<PathBuf, FixedFile> {
    let mut files = BTreeMap::new();
    for Candidate { document, edits, .. } in repairs {
        let (_, all) = files.entry(document.path()).or_insert((document.text(), BTreeMap::new()));
        all.extend(edits.iter().map(|edit| (edit.span.start, edit)));
    }
    let files = files.into_iter().map(|(path, (before, edits))| {
        let after = apply(before, edits.into_values()).into();
        (path.to_owned(), FixedFile { before: before.into(), after })
    });
    files.collect()
}

/// Edits that so much as touch wait for the next pass.
fn is_clear(taken: &BTreeMap<usize, &Edit>, edit: &Edit) -> bool {
    taken
        .range(..=edit.span.end)
        .next_back()
        .is_none_or(|(_, other)| other.span.end < edit.span.start)
}

pub(crate) fn apply<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> String {
    let (mut edited, mut at) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        edited.extend([&text[at..edit.span.start], &edit.text]);
        at = edit.span.end;
    }
    edited + &text[at..]
}

impl Fixed {
    /// Writes each file in one step. If any is read-only, is not UTF-8 or has changed since, none
    /// is written.
    pub fn save(&self) -> Result<()> {
        let at = |path: &Path| {
            let path = path.to_owned();
            move |source| Error::Io { path, source }
        };
        for (path, file) in &self.files {
            ensure_writable(path).map_err(at(path))?;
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
