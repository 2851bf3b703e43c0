//! An event as a hook receives it: one line, with its newline. Its [long texts](super::long_texts)
//! are not copied into it.

use std::borrow::Cow;
use std::ops::Range;

use super::LongTexts;

#[derive(Default)]
pub(crate) struct Line {
    outline: String,
    texts: LongTexts,
    pieces: Vec<Piece>,
}

enum Piece {
    OfOutline(Range<usize>),
    OfTexts(Range<usize>),
}

impl Line {
    pub(super) fn new(outline: String, texts: LongTexts) -> Self {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (mark, text) in texts.marks_in(&outline) {
            pieces.extend([Piece::OfOutline(start..mark.start), Piece::OfTexts(text)]);
            start = mark.end;
        }
        pieces.push(Piece::OfOutline(start..outline.len()));
        Self { outline, texts, pieces }
    }

    fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().map(|piece| match piece {
            Piece::OfOutline(range) => &self.outline.as_bytes()[range.clone()],
            Piece::OfTexts(range) => &self.texts.json()[range.clone()],
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.pieces().map(<[u8]>::len).sum()
    }

    /// The next bytes to write after the first `skipped`, up to the end of their piece.
    pub(crate) fn after(&self, mut skipped: usize) -> &[u8] {
        for piece in self.pieces() {
            if skipped < piece.len() {
                return &piece[skipped..];
            }
            skipped -= piece.len();
        }
        &[]
    }

    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    pub(crate) fn text(&self) -> Cow<'_, str> {
        if self.texts.is_empty() {
            return self.outline.as_str().into();
        }
        let whole = self.pieces().collect::<Vec<_>>().concat();
        String::from_utf8(whole).expect("a long text has been checked").into()
    }
}
