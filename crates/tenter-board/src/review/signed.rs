//! Reading and writing diffs as text, the form in which scripts and Codex give them. Each line
//! begins with `+`, `-` or a space, and any other line is a heading.

use similar::{Algorithm, ChangeTag};

use super::{Action, FileChange, Run, lines};

/// The text of a [`crate::Content::Diff`], with every line of both sides in it.
pub fn signed_diff(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| text.split_terminator('\n').collect::<Vec<_>>());
    let deadline = Some(lines::deadline());
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let lines = steps.iter().flat_map(|step| step.iter_changes(&old, &new)).map(|change| {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        format!("{sign}{}", change.value())
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The lines between two headings.
#[derive(Default)]
pub(super) struct Hunk<'a> {
    pub(super) heading: Option<&'a str>,
    pub(super) old: Vec<&'a str>,
    pub(super) new: Vec<&'a str>,
}

pub(super) fn hunks<'a>(lines: &[&'a str]) -> Vec<Hunk<'a>> {
    let mut hunks = Vec::new();
    let mut hunk = Hunk::default();
    for (at, &line) in lines.iter().enumerate() {
        let names_file = names_files(&lines[at..]) || names_files(&lines[at.saturating_sub(1)..]);
        match line.chars().next() {
            Some('-') if !names_file => hunk.old.push(&line[1..]),
            Some('+') if !names_file => hunk.new.push(&line[1..]),
            Some(' ') | None => {
                let kept = line.get(1..).unwrap_or_default();
                hunk.old.push(kept);
                hunk.new.push(kept);
            }
            _ => {
                let next = Hunk { heading: Some(line), ..Hunk::default() };
                hunks.push(std::mem::replace(&mut hunk, next));
            }
        }
    }
    hunks.push(hunk);
    hunks
}

/// Whether these begin with the two lines in which a unified diff names its files.
fn names_files(lines: &[&str]) -> bool {
    matches!(lines, [old, new, first_hunk, ..]
        if old.starts_with("--- ") && new.starts_with("+++ ") && first_hunk.starts_with("@@ -"))
}

/// The numbers in a heading such as `@@ -12,7 +14,8 @@`.
fn starts(heading: &str) -> Option<(usize, usize)> {
    let (old, new) = heading.strip_prefix("@@ -")?.split_once(" +")?;
    let number = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((number(old)?, number(new)?))
}

impl FileChange {
    /// Lays out a diff that was given as text.
    pub(crate) fn from_signed(path: &str, diff: &str) -> Self {
        Self::from_hunks(path, Action::Edit, &hunks(&lines::split(diff)))
    }

    pub(super) fn from_hunks(path: &str, action: Action, hunks: &[Hunk]) -> Self {
        let mut change = Self::of_part(path, action, "", "");
        let deadline = lines::deadline();
        for hunk in hunks {
            if let Some(text) = hunk.heading {
                change.runs.push(Run::Heading { text: text.to_owned(), starts: starts(text) });
            }
            change.runs.extend(lines::compare(&hunk.old, &hunk.new, deadline));
        }
        change
    }
}
