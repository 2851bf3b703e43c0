//! The diff that a report shows: the changed lines of a page, and the changed words in them.

use std::hash::Hash;
use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput, Interner};
use serde::Serialize;

/// Unchanged lines around a change. A line is often a whole paragraph.
const CONTEXT: usize = 1;
/// A longer run of replaced lines is a rewrite, in which marks would cost much and show little.
const MAX_MARKED_LINES: usize = 200;

/// So is a run with more words than this. The time to compare them can grow with their square.
const MAX_MARKED_WORDS: usize = 20_000;

/// Changes that lie close together.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Hunk {
    /// The heading above its first change.
    pub section: Option<String>,
    /// Whether more than links, markup or layout changed in it.
    pub significant: bool,
    /// Its lines, the removed before the added.
    pub lines: Vec<Line>,
}

/// A line that was removed, added or kept.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// Its number in the earlier version, from 1, unless it was added.
    pub old: Option<usize>,
    /// Its number in the later version, unless it was removed.
    pub new: Option<usize>,
    /// Without its line end.
    pub text: String,
    /// Whether it differs from the other version only in spacing, as when a table is realigned.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub respaced: bool,
    /// The bytes of the changed words, where it takes the place of a line like it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Range<usize>>,
}

impl Line {
    /// Its text in pieces, each with whether it is marked.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let edges = || self.marks.iter().flat_map(|mark| [mark.start, mark.end]);
        let spans = [0].into_iter().chain(edges()).zip(edges().chain([self.text.len()]));
        let pieces =
            spans.enumerate().map(|(at, (start, end))| (&self.text[start..end], at % 2 == 1));
        pieces.filter(|(text, _)| !text.is_empty())
    }
}

/// Each run of old items, with the run of new ones that takes its place. The algorithm is Git's, so
/// the counts are too.
pub(crate) fn replacements<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<[Range<usize>; 2]> {
    let interner = Interner::new(old.len() + new.len());
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let wide = |run: Range<u32>| run.start as usize..run.end as usize;
    diff.hunks().map(|hunk| [wide(hunk.before), wide(hunk.after)]).collect()
}

/// The lines of each hunk.
pub(crate) fn hunks(old: &[&str], new: &[&str]) -> Vec<Vec<Line>> {
    let line = |text: &str, old: Option<usize>, new: Option<usize>| Line {
        old: old.map(|at| at + 1),
        new: new.map(|at| at + 1),
        text: text.trim_end_matches('\n').to_owned(),
        respaced: false,
        marks: Vec::new(),
    };
    let kept = |(a, b): (usize, usize)| line(new[b], Some(a), Some(b));
    let hunk = |group: &[[Range<usize>; 2]]| {
        let mut next = group[0].each_ref().map(|run| run.start.saturating_sub(CONTEXT));
        let mut lines = Vec::new();
        for [before, after] in group {
            lines.extend((next[0]..before.start).zip(next[1]..).map(kept));
            let mut removed =
                Vec::from_iter(before.clone().map(|at| line(old[at], Some(at), None)));
            let mut added = Vec::from_iter(after.clone().map(|at| line(new[at], None, Some(at))));
            if !removed.is_empty() && !added.is_empty() {
                mark(&mut removed, &mut added);
            }
            lines.extend(removed.into_iter().chain(added));
            next = [before.end, after.end];
        }
        lines.extend((next[0]..old.len()).zip(next[1]..).take(CONTEXT).map(kept));
        lines
    };
    replacements(old, new)
        .chunk_by(|[a, _], [b, _]| b.start - a.end <= 2 * CONTEXT)
        .map(hunk)
        .collect()
}

/// Marks the words that differ. They are compared across line ends, so that a reflow marks nothing.
fn mark(removed: &mut [Line], added: &mut [Line]) {
    let keys = [&*removed, &*added].map(|lines| Vec::from_iter(lines.iter().map(unspaced)));
    for line in removed.iter_mut().chain(&mut *added) {
        line.respaced = !line.text.trim().is_empty();
    }
    for [before, after] in replacements(&keys[0], &keys[1]) {
        for line in removed[before].iter_mut().chain(&mut added[after]) {
            line.respaced = false;
        }
    }
    if removed.iter().chain(&*added).filter(|line| !line.respaced).count() > MAX_MARKED_LINES {
        return;
    }
    let [(old_words, old_places), (new_words, new_places)] = [&*removed, &*added].map(words);
    if old_words.len() + new_words.len() > MAX_MARKED_WORDS {
        return;
    }
    for [before, after] in replacements(&old_words, &new_words) {
        mark_run(removed, &old_places[before]);
        mark_run(added, &new_places[after]);
    }
}

/// A line with its spacing normalised. A table's rule also loses its dashes, which grow with the
/// padding.
fn unspaced(line: &Line) -> String {
    let is_rule = line.text.bytes().all(|byte| b"|:- ".contains(&byte));
    let text = Vec::from_iter(line.text.split_ascii_whitespace()).join(" ");
    if is_rule { text.replace(['-', ' '], "") } else { text }
}

/// The index of a line, and a range of bytes in it.
type Place = (usize, Range<usize>);

/// Runs of letters and digits, and each other sign by itself.
fn words(lines: &[Line]) -> (Vec<&str>, Vec<Place>) {
    let mut places: Vec<Place> = Vec::new();
    for (number, line) in lines.iter().enumerate().filter(|(_, line)| !line.respaced) {
        let mut in_word = false;
        for (at, c) in line.text.char_indices() {
            let is_letter = c.is_alphanumeric() || matches!(c, '_' | '-' | '\'');
            match places.last_mut() {
                Some((_, word)) if in_word && is_letter => word.end += c.len_utf8(),
                _ if c.is_whitespace() => {}
                _ => places.push((number, at..at + c.len_utf8())),
            }
            in_word = is_letter;
        }
    }
    (places.iter().map(|(line, word)| &lines[*line].text[word.clone()]).collect(), places)
}

fn mark_run(lines: &mut [Line], run: &[Place]) {
    for words in run.chunk_by(|a, b| a.0 == b.0) {
        lines[words[0].0].marks.push(words[0].1.start..words[words.len() - 1].1.end);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_changed_words_are_marked() {
        let hunks =
            hunks(&["Waits 30 seconds,\n", "then ends.\n"], &["Waits a café hour, then ends.\n"]);
        let pieces = hunks[0].iter().flat_map(Line::pieces);
        let marked =
            Vec::from_iter(pieces.filter_map(|(text, is_marked)| is_marked.then_some(text)));
        assert_eq!(marked, ["30 seconds", "a café hour"]);
    }

    #[test]
    fn a_row_that_is_only_padded_anew_is_told_apart() {
        let old = ["| a | b |\n", "| - | - |\n", "| c | d |\n"];
        let new = ["| a | b   |\n", "| - | --- |\n", "| c | d e |\n"];
        let respaced = Vec::from_iter(hunks(&old, &new)[0].iter().map(|line| line.respaced));
        assert_eq!(respaced, [true, true, false, true, true, false]);
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn the_lines_left_alone_are_the_same_in_both(old in "[aé .\n]{0,60}", new in "[aé .\n]{0,60}") {
            let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
            let lines = Vec::from_iter(hunks(&old, &new).into_iter().flatten());
            let kept_old = (1..=old.len()).filter(|&n| !lines.iter().any(|l| l.old == Some(n) && l.new.is_none()));
            let kept_new = (1..=new.len()).filter(|&n| !lines.iter().any(|l| l.new == Some(n) && l.old.is_none()));
            prop_assert!(kept_old.map(|n| old[n - 1]).eq(kept_new.map(|n| new[n - 1])));
            for line in &lines {
                for (number, version) in [(line.old, &old), (line.new, &new)] {
                    prop_assert!(number.is_none_or(|n| version[n - 1].trim_end_matches('\n') == line.text));
                }
                prop_assert_eq!(&line.pieces().map(|(text, _)| text).collect::<String>(), &line.text);
            }
        }
    }
}
