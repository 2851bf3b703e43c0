//! From an offset to a line and column, quickly even in a file that is one long line.

/// Bytes between the places whose column is remembered.
const STRIDE: usize = 1024;

/// The start of each line, and every [`STRIDE`] bytes of a long one.
#[derive(Debug)]
pub(super) struct LineIndex(Vec<Mark>);

#[derive(Debug)]
struct Mark {
    offset: usize,
    line: usize,
    column: usize,
}

impl LineIndex {
    pub(super) fn new(text: &str) -> Self {
        let mut offset = if text.starts_with('\u{feff}') { 3 } else { 0 };
        let mut marks = Vec::new();
        for (mut rest, line) in text[offset..].split('\n').zip(1..) {
            let mut column = 1;
            while rest.len() > STRIDE {
                marks.push(Mark { offset, line, column });
                let (piece, after) = rest.split_at(rest.floor_char_boundary(STRIDE));
                (offset, column, rest) =
                    (offset + piece.len(), column + piece.chars().count(), after);
            }
            marks.push(Mark { offset, line, column });
            offset += rest.len() + 1;
        }
        Self(marks)
    }

    /// Both count from 1; the column is in characters.
    pub(super) fn place(&self, text: &str, offset: usize) -> (usize, usize) {
        let mark = &self.0[self.0.partition_point(|mark| mark.offset <= offset).saturating_sub(1)];
        (
            mark.line,
            mark.column + text.get(mark.offset..offset).map_or(0, |before| before.chars().count()),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_agrees_with_counting(pieces in prop::collection::vec(("[aé😀\n]", 0usize..700), 0..6), at: prop::sample::Index) {
            let text: String = pieces.iter().map(|(piece, count)| piece.repeat(*count)).collect();
            let before = &text[..text.floor_char_boundary(at.index(text.len() + 1))];
            let counted = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
            prop_assert_eq!(LineIndex::new(&text).place(&text, before.len()), counted);
        }
    }
}
