//! Splitting a block into sentences of plain words, without layout, markup or link targets.

use pulldown_cmark::{Event, Parser};

use crate::blocks::{Block, Kind, Outline, after_marker};

#[derive(Debug)]
pub(crate) struct Word {
    pub(crate) text: String,
    /// A code span is one word, and so is a line of code.
    pub(crate) is_code: bool,
}

/// A sentence, a heading, a short cell, or a line of code.
#[derive(Debug, Default)]
pub(crate) struct Sentence {
    pub(crate) words: Vec<Word>,
    /// The line of code, or the first of the block, from 0.
    pub(crate) line: usize,
}

impl Sentence {
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|word| &*word.text)
    }

    pub(crate) fn text(&self) -> String {
        Vec::from_iter(self.texts()).join(" ")
    }
}

pub(crate) fn sentences(outline: &Outline, block: &Block) -> Vec<Sentence> {
    let mut reader = Reader { line: block.lines.start, ..Reader::default() };
    let text = || Vec::from_iter(outline.text(block)).join(" ");
    match block.kind {
        Kind::Code => {
            for (line, code) in block.lines.clone().zip(outline.text(block)) {
                reader.line = line;
                // A line gains a comma when another is added after it.
                reader.code(code.trim_end_matches(','));
                reader.end_sentence();
            }
        }
        Kind::Row => {
            let row = text();
            let mut escaped = false;
            for cell in row.split(|c| !std::mem::replace(&mut escaped, c == '\\') && c == '|') {
                reader.prose(&cell.trim().replace("\\|", "|"));
            }
        }
        Kind::Tag => {
            let tag = text();
            let value = |name: &&str| tag.split_once(name)?.1.split('"').next();
            for text in [" title=\"", " label=\""].iter().filter_map(value) {
                reader.prose(text);
            }
        }
        Kind::Heading(level) => reader.prose(&text()[level..]),
        Kind::Item => {
            reader.may_have_label = true;
            reader.prose(after_marker(&text()).unwrap_or_default());
        }
        Kind::Paragraph => reader.prose(&text()),
    }
    reader.done
}

/// MDX writes a comment as `{/* … */}`.
fn without_comments(text: &str) -> String {
    text.split("{/*").map(|piece| piece.split_once("*/}").map_or(piece, |(_, rest)| rest)).collect()
}

#[derive(Default)]
struct Reader {
    done: Vec<Sentence>,
    words: Vec<Word>,
    line: usize,
    /// As in "Stop: the turn ends", whose first word stands alone like a row's first cell.
    may_have_label: bool,
}

impl Reader {
    fn prose(&mut self, markdown: &str) {
        // The leading full stop keeps the parser from reading the text as a list, a heading or the
        // like.
        let mut markdown = format!(". {markdown}");
        if markdown.contains("{/*") {
            markdown = without_comments(&markdown);
        }
        let mut plain = String::new();
        for event in Parser::new(&markdown) {
            match event {
                Event::Text(text) => plain.push_str(&text),
                Event::Code(code) => {
                    self.plain(&std::mem::take(&mut plain));
                    self.code(&code);
                }
                Event::InlineHtml(_) => plain.push(' '),
                _ => {}
            }
        }
        self.plain(&plain);
        self.end_sentence();
    }

    fn plain(&mut self, text: &str) {
        for written in text.split_whitespace() {
            let word = written.trim_matches(|c| ".,;:!?()\"“”".contains(c));
            if !word.is_empty() && !word.starts_with("https://") && !word.starts_with("http://") {
                self.words.push(Word { text: word.to_owned(), is_code: false });
            }
            let ends_label = self.may_have_label
                && self.done.is_empty()
                && self.words.len() == 1
                && written.ends_with(':');
            let is_short_form = matches!(word, "e.g" | "i.e" | "vs");
            if ends_label || (written.ends_with(['.', ';', '!', '?']) && !is_short_form) {
                self.end_sentence();
            }
        }
    }

    fn code(&mut self, code: &str) {
        let text = Vec::from_iter(code.split_whitespace()).join(" ");
        if !text.is_empty() {
            self.words.push(Word { text, is_code: true });
        }
    }

    fn end_sentence(&mut self) {
        if !self.words.is_empty() {
            self.done.push(Sentence { words: std::mem::take(&mut self.words), line: self.line });
        }
    }
}
