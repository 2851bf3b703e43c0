//! Finding the sentences that one version of a page has and the other lacks.
//!
//! Comparing sentences instead of lines tells a change of meaning from a change of layout.

use std::collections::HashMap;

use tenter_engine::EventKind;

use crate::blocks::{Kind, Outline};
use crate::diff::replacements;
use crate::sentences::{Sentence, sentences};

/// One version's side of a change.
#[derive(Default)]
pub(crate) struct Side {
    /// The blocks whose words changed or moved, in order.
    pub(crate) blocks: Vec<Reworded>,
}

pub(crate) struct Reworded {
    /// Its place among the page's blocks.
    pub(crate) at: usize,
    pub(crate) sentences: Vec<Sentence>,
    /// For each sentence, whether the other version lacks it in the same section and row.
    pub(crate) differs: Vec<bool>,
}

/// The old side and the new. Both are empty if only links, markup or layout changed.
pub(crate) fn edits(outlines: [&Outline; 2]) -> [Side; 2] {
    let texts = outlines.map(|outline| {
        let blocks = outline.blocks.iter();
        Vec::from_iter(blocks.map(|block| &outline.lines[block.lines.clone()]))
    });
    let mut sides = <[Side; 2]>::default();
    for [before, after] in replacements(&texts[0], &texts[1]) {
        let read = |outline: &Outline, at: usize| {
            let sentences = sentences(outline, &outline.blocks[at]);
            Reworded { at, differs: vec![true; sentences.len()], sentences }
        };
        let old = Vec::from_iter(before.map(|at| read(outlines[0], at)));
        let new = Vec::from_iter(after.map(|at| read(outlines[1], at)));
        if !words(&old).eq(words(&new)) {
            sides[0].blocks.extend(old);
            sides[1].blocks.extend(new);
        }
    }
    ignore_moved_sentences(&mut sides, outlines);
    sides
}

fn words(blocks: &[Reworded]) -> impl Iterator<Item = &str> {
    let sentences = blocks.iter().flat_map(|block| &block.sentences);
    sentences.flat_map(Sentence::texts).flat_map(|text| text.split(' '))
}

/// Clears `differs` for the sentences that only moved within their section.
fn ignore_moved_sentences(sides: &mut [Side; 2], outlines: [&Outline; 2]) {
    let mut places: HashMap<_, [Vec<(usize, usize)>; 2]> = HashMap::new();
    for (version, outline) in outlines.into_iter().enumerate() {
        for (index, block) in sides[version].blocks.iter().enumerate() {
            let own = &outline.blocks[block.at];
            let section = own.section.map(|at| outline.lines[outline.blocks[at].lines.start]);
            let row =
                if own.kind == Kind::Row { block.sentences.first().map(row_name) } else { None };
            for (number, sentence) in block.sentences.iter().enumerate() {
                let key = (section, row.clone(), sentence.text());
                places.entry(key).or_default()[version].push((index, number));
            }
        }
    }
    for [old, new] in places.into_values() {
        for pair in old.into_iter().zip(new) {
            for (side, (index, number)) in sides.iter_mut().zip(<[_; 2]>::from(pair)) {
                side.blocks[index].differs[number] = false;
            }
        }
    }
}

/// Identifies a row by its first cell. A list of events goes by its first event, so that the row is
/// still recognised when the list grows.
fn row_name(cell: &Sentence) -> String {
    let first = cell.texts().find(|text| EventKind::named(text).is_some());
    first.map_or_else(|| cell.text(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn is_significant(old: &str, new: &str) -> bool {
        edits([&Outline::new(old), &Outline::new(new)]).iter().any(|side| !side.blocks.is_empty())
    }

    #[test]
    fn links_markup_and_layout_are_not_significant() {
        for (old, new) in [
            ("See [this](/a#b).", "See [this](https://x.test/a_(b).md)."),
            ("See the guide.", "See [the **guide**](/g)."),
            ("Go to https://a.test now", "Go to <https://b.test> now"),
            ("[a]: /one", "[a]: /two"),
            ("New{/* since 2.1 */} here", "New here"),
            ("| a | b |\n|-|-|", "| a    | b   |\n| :--- | --- |"),
            ("* one two", "- one\n  two\n"),
            ("One. Two.", "One.\n\nTwo."),
            ("use tool\\_name", "use `tool_name`"),
            ("```json\n{}\n```", "```json theme={null}\n  {}\n```"),
            ("<img src=\"a.png\" />", "<img src=\"b.png\" />"),
        ] {
            assert!(!is_significant(old, new), "{old:?} to {new:?}");
        }
    }

    #[test]
    fn words_numbers_order_and_code_are_significant() {
        for (old, new) in [
            ("It can block.", "It can't block."),
            ("Waits 1.5 s", "Waits 15 s"),
            ("1. deny\n2. allow", "1. allow\n2. deny"),
            ("Use `Bash(a:*)`", "Use `Bash(a *)`"),
            ("```\ncurl https://a.test\n```", "```\ncurl https://b.test\n```"),
            ("<Tab title=\"Linux\">", "<Tab title=\"Windows\">"),
        ] {
            assert!(is_significant(old, new), "{old:?} to {new:?}");
        }
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn no_reflow_is_significant(words in prop::collection::vec(("[a-cé]{1,3}[.,]?", "[ \n]", "[ \n]"), 1..30)) {
            let old: String = words.iter().map(|(word, gap, _)| format!("{word}{gap}")).collect();
            let new: String = words.iter().map(|(word, _, gap)| format!("{word}{gap}")).collect();
            prop_assert!(!is_significant(&old, &new));
            prop_assert!(is_significant(&old, &(new + "more")));
        }
    }
}
