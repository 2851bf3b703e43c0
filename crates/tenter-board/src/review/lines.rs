//! Comparing two texts line by line, to make the runs of a [`super::FileChange`].

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::{Run, words};

/// After this long, the comparison settles for a diff that is correct but not the shortest.
const TIMEOUT: Duration = Duration::from_millis(250);
const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) fn deadline() -> Instant {
    Instant::now() + TIMEOUT
}

/// The runs, and a remark for each difference that they cannot show.
pub(super) fn compare_texts(old: &str, new: &str) -> (Vec<Run>, Vec<String>) {
    let (old, new) = match (old.strip_prefix(BYTE_ORDER_MARK), new.strip_prefix(BYTE_ORDER_MARK)) {
        (Some(old), Some(new)) => (old, new),
        _ => (old, new),
    };
    let mut remarks = Vec::new();
    if old.contains('\n') && new.contains('\n') {
        match (is_crlf(old), is_crlf(new)) {
            (true, false) => remarks.push("The old lines end in CRLF, and the new ones do not."),
            (false, true) => remarks.push("The new lines end in CRLF, and the old ones do not."),
            _ => {}
        }
    }
    if !old.is_empty() && !new.is_empty() {
        match (old.ends_with('\n'), new.ends_with('\n')) {
            (true, false) => remarks.push("The line break at the end is removed."),
            (false, true) => remarks.push("A line break is added at the end."),
            _ => {}
        }
    }
    let runs = compare(&split(old), &split(new), deadline());
    (runs, remarks.into_iter().map(str::to_owned).collect())
}

/// Whether every line break is CRLF.
pub(crate) fn is_crlf(text: &str) -> bool {
    text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
}

/// A carriage return stays in its line, where it is shown, unless all lines end in one.
pub(super) fn split(text: &str) -> Vec<&str> {
    text.split_terminator(if is_crlf(text) { "\r\n" } else { "\n" }).collect()
}

/// Lines are matched without their indentation, so that a block that moves in or out stays
/// together. A space inside a line is a change like any other: `/tmp/x` is not `/ tmp/x`.
pub(super) fn compare(old: &[&str], new: &[&str], deadline: Instant) -> Vec<Run> {
    let (old_keys, new_keys) = (without_spacing(old), without_spacing(new));
    let steps = similar::capture_diff_slices_deadline(
        Algorithm::Patience,
        &old_keys,
        &new_keys,
        Some(deadline),
    );
    let mut runs = Vec::new();
    for step in steps {
        let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
        if step.tag() == DiffTag::Equal {
            old.iter().zip(new).for_each(|(old, new)| push_match(&mut runs, old, new));
        } else {
            let (removed, added) = words::mark(old, new, deadline);
            runs.push(Run::Changed { removed, added });
        }
    }
    runs
}

fn without_spacing<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().map(|line| line.trim_matches([' ', '\t'])).collect()
}

fn push_match(runs: &mut Vec<Run>, old: &str, new: &str) {
    let is_same = old == new;
    match runs.last_mut() {
        Some(Run::Kept { lines }) if is_same => lines.push(new.to_owned()),
        Some(Run::Spacing { lines }) if !is_same => lines.push((old.to_owned(), new.to_owned())),
        _ if is_same => runs.push(Run::Kept { lines: vec![new.to_owned()] }),
        _ => runs.push(Run::Spacing { lines: vec![(old.to_owned(), new.to_owned())] }),
    }
}
