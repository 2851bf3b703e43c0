//! Breaking text into lines that fit a key, without hiding any of it.
//!
//! A line that ends in `¶` ended there in the text, one that ends in `↩` runs straight on, and any
//! other is followed by one space. So `/tmp/x` and `/ tmp/x` never look alike.

use crate::font;

/// Characters in a line, its end mark included.
pub(crate) const COLUMNS: usize = 14;
/// Lines on a key.
pub(crate) const ROWS: usize = 7;

const WIDTH: usize = COLUMNS - 1;

/// The second half of a character that is two cells wide.
const FILLER: char = '\0';
const TAB: char = '»';
/// Signs that are common in prose, and cannot be mistaken for anything else.
const SIGNS: &str = "–—…•‘’“”←→↑↓↔⇒€£¥°±×÷≈≠≤≥§©®¿¡";

/// Where the keys are drawn, which decides the characters that they can show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Display {
    /// With the one font that is built in.
    #[default]
    Device,
    /// With fonts for Chinese, Japanese and Korean too.
    Browser,
}

fn is_wide(c: char) -> bool {
    matches!(c,
        '\u{3001}'..='\u{3029}' | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30ff}'
        | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' | '\u{ff01}'..='\u{ff5e}')
}

/// As much of the start of `text` as fits in `cells`.
fn start(text: &str, cells: usize) -> String {
    let mut used = 0;
    let fits = |c: &char| {
        used += if is_wide(*c) { 2 } else { 1 };
        used <= cells
    };
    text.chars().take_while(fits).collect()
}

impl Display {
    /// All of `text`, with whatever cannot be shown plainly spelt as `<U+200B>`.
    ///
    /// This lists what the keys can show, and so is stricter than the page or the terminal.
    pub(crate) fn exact(self, text: &str) -> Vec<String> {
        let line = |cells: &[char], mark: Option<char>| {
            cells.iter().copied().filter(|&c| c != FILLER).chain(mark).collect()
        };
        let mut lines = Vec::new();
        let mut paragraphs = text.split('\n').peekable();
        while let Some(paragraph) = paragraphs.next() {
            let cells = self.spelt(paragraph);
            let mut rest = cells.as_slice();
            while rest.len() > WIDTH {
                let space = rest[..=WIDTH].iter().rposition(|&c| c == ' ').filter(|&at| at > 0);
                let (length, mark, used) = match space {
                    Some(at) => (at, None, at + 1),
                    None if rest[WIDTH] == FILLER => (WIDTH - 1, Some('↩'), WIDTH - 1),
                    None => (WIDTH, Some('↩'), WIDTH),
                };
                lines.push(line(&rest[..length], mark));
                rest = &rest[used..];
            }
            lines.push(line(rest, paragraphs.peek().map(|_| '¶')));
        }
        lines
    }

    fn spelt(self, paragraph: &str) -> Vec<char> {
        let mut cells = Vec::new();
        for c in paragraph.chars() {
            match c {
                '\t' => cells.push(TAB),
                ' '..='~' => cells.push(c),
                _ if self == Self::Browser && is_wide(c) => cells.extend([c, FILLER]),
                _ if SIGNS.contains(c) => cells.push(c),
                _ if c.is_alphanumeric() && font::is_drawable(c) => cells.push(c),
                _ => cells.extend(format!("<U+{:04X}>", u32::from(c)).chars()),
            }
        }
        cells
    }

    /// The start of `text` as prose, in at most `rows` lines.
    pub(crate) fn preview(self, text: &str, rows: usize) -> Vec<String> {
        let opening: String = text.chars().take(2 * rows * COLUMNS).collect();
        let mut lines = self.exact(&opening.split_whitespace().collect::<Vec<_>>().join(" "));
        lines.retain(|line| !line.is_empty());
        let is_cut = lines.len() > rows || opening.len() < text.len();
        lines.truncate(rows);
        if is_cut && let Some(last) = lines.last_mut() {
            *last = start(last, WIDTH) + "…";
        }
        lines
    }
}

/// `name` on one line.
pub(crate) fn title(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    if start(&name, WIDTH) == name { name } else { start(&name, WIDTH - 1) + "…" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn exact(text: &str) -> Vec<String> {
        Display::Device.exact(text)
    }

    fn preview(text: &str, rows: usize) -> Vec<String> {
        Display::Device.preview(text, rows)
    }

    #[test]
    fn a_browser_shows_japanese_two_cells_wide() {
        assert_eq!(Display::Browser.exact("日本語のテキストです"), ["日本語のテキ↩", "ストです"]);
        assert_eq!(exact("日"), ["<U+65E5>"]);
    }

    #[test]
    fn a_space_at_a_break_differs_from_none() {
        assert_eq!(exact("rm -rf /aaaaaaaaaaaa/b"), ["rm -rf", "/aaaaaaaaaaaa↩", "/b"]);
        assert_eq!(exact("rm -rf /aaaaaaaaaaaa /b"), ["rm -rf", "/aaaaaaaaaaaa", "/b"]);
        assert_eq!(exact("a\nb"), ["a¶", "b"]);
    }

    #[test]
    fn what_cannot_be_seen_is_spelt() {
        for (text, shown) in [
            ("\u{202e}", "<U+202E>"),
            ("a\u{a0}b", "a<U+00A0>b"),
            ("\r", "<U+000D>"),
            ("\u{3164}", "<U+3164>"),
            ("¶", "<U+00B6>"),
            ("café Жук", "café Жук"),
            ("“a” → 5 €", "“a” → 5 €"),
        ] {
            assert_eq!(exact(text), [shown]);
        }
    }

    #[test]
    fn the_font_has_every_mark() {
        let marks = SIGNS.chars().chain(['¶', '↩', TAB]);
        assert_eq!(marks.filter(|&c| !font::is_drawable(c)).collect::<String>(), "");
    }

    #[test]
    fn a_preview_says_that_it_is_cut() {
        assert_eq!(
            preview("All\n\ntests pass on every system", 2),
            ["All tests", "pass on every…"]
        );
        assert_eq!(preview("", 2), [""; 0]);
        assert_eq!(title("a rather long name"), "a rather lon…");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn the_text_can_be_read_back(text in "[a-c /\n\t]{0,90}") {
            let lines = exact(&text);
            prop_assert!(lines.iter().all(|line| line.chars().count() <= COLUMNS));
            let mut read: String = lines
                .iter()
                .map(|line| match line.chars().last() {
                    Some('↩' | '¶') => line.replace('↩', "").replace('¶', "\n"),
                    _ => format!("{line} "),
                })
                .collect();
            read.pop();
            prop_assert_eq!(read.replace(TAB, "\t"), text);
        }
    }
}
