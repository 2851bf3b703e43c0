//! Marking the words that differ between removed and added lines, so that the page can highlight
//! them.

use std::time::Instant;

use similar::{Algorithm, DiffTag};

use super::MarkedLine;

/// A larger block was rewritten, and marks would not help.
const MAX_BYTES: usize = 20_000;
/// If more than this percentage of a line changed, it is shown as a new line without marks.
const MAX_MARKED_PERCENT: usize = 65;

#[derive(PartialEq)]
enum Class {
    Word,
    Space,
    /// Kept together, so that `>` and `>=` are different words.
    Operator,
    Single,
}

fn class(character: char) -> Class {
    match character {
        '_' => Class::Word,
        ' ' | '\t' => Class::Space,
        _ if character.is_alphanumeric() => Class::Word,
        _ if "<>=!&|+-*/%^~".contains(character) => Class::Operator,
        _ => Class::Single,
    }
}

pub(super) fn mark(
    old: &[&str],
    new: &[&str],
    deadline: Instant,
) -> (Vec<MarkedLine>, Vec<MarkedLine>) {
    let size: usize = old.iter().chain(new).map(|line| line.len() + 1).sum();
    if old.is_empty() || new.is_empty() || size > MAX_BYTES {
        let unmarked = |lines: &[&str]| lines.iter().map(|line| vec![(*line).to_owned()]).collect();
        return (unmarked(old), unmarked(new));
    }
    let (old, new) = (old.join("\n"), new.join("\n"));
    let (old, new) = (words(&old), words(&new));
    let (mut old_changed, mut new_changed) = (vec![false; old.len()], vec![false; new.len()]);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
    {
        if step.tag() != DiffTag::Equal {
            old_changed[step.old_range()].fill(true);
            new_changed[step.new_range()].fill(true);
        }
    }
    (into_lines(&old, &old_changed), into_lines(&new, &new_changed))
}

fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match class(first) {
            Class::Single => first.len_utf8(),
            own => rest.find(|next| class(next) != own).unwrap_or(rest.len()),
        };
        let (word, after) = rest.split_at(length);
        words.push(word);
        rest = after;
    }
    words
}

fn into_lines(words: &[&str], changed: &[bool]) -> Vec<MarkedLine> {
    let mut lines = Vec::new();
    let mut line = vec![String::new()];
    for (&word, &is_changed) in words.iter().zip(changed) {
        if word == "\n" {
            lines.push(std::mem::replace(&mut line, vec![String::new()]));
            continue;
        }
        let is_in_mark = line.len().is_multiple_of(2);
        match line.last_mut() {
            Some(piece) if is_changed == is_in_mark => piece.push_str(word),
            _ => line.push(word.to_owned()),
        }
    }
    lines.push(line);
    lines.into_iter().map(unless_mostly_marked).collect()
}

fn unless_mostly_marked(line: MarkedLine) -> MarkedLine {
    let whole = line.concat();
    let marked: usize = line.iter().skip(1).step_by(2).map(|piece| piece.trim().len()).sum();
    if marked * 100 > whole.trim().len() * MAX_MARKED_PERCENT { vec![whole] } else { line }
}
