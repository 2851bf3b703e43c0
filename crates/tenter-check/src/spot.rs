//! Places in text, which may itself be written inside a string of another text.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use tenter_engine::tools::load::Document;

use crate::Edit;

/// A piece of a file, of a command in that file, or of a program in that command.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    source: Source,
    pub(crate) span: Range<usize>,
}

#[derive(Clone, Debug)]
enum Source {
    File(Arc<Document>),
    Quoted(Rc<Quoted>),
}

/// What a string literal stands for.
#[derive(Debug)]
struct Quoted {
    text: String,
    literal: Spot,
    quoting: Quoting,
}

/// The language of a string literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quoting {
    /// JSON or YAML.
    Setting,
    Shell,
}

impl Spot {
    pub(crate) fn new(document: &Arc<Document>, span: &Range<usize>) -> Self {
        Self { source: Source::File(Arc::clone(document)), span: span.clone() }
    }

    /// The whole of `text`, which is what this string literal stands for.
    pub(crate) fn unquoted(&self, text: &str, quoting: Quoting) -> Self {
        let quoted = Quoted { text: text.to_owned(), literal: self.clone(), quoting };
        Self { source: Source::Quoted(Rc::new(quoted)), span: 0..text.len() }
    }

    /// Another piece of the same text.
    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self { source: self.source.clone(), span }
    }

    /// The first place within it where `text` stands, or else all of it.
    pub(crate) fn narrowed_to(&self, text: &str) -> Self {
        let start = self.text().find(text).map(|at| self.span.start + at);
        self.at(start.map_or_else(|| self.span.clone(), |start| start..start + text.len()))
    }

    pub(crate) fn text(&self) -> &str {
        self.source_text(self.span.clone())
    }

    pub(crate) fn source_text(&self, span: Range<usize>) -> &str {
        let whole = match &self.source {
            Source::File(document) => document.text(),
            Source::Quoted(quoted) => &quoted.text,
        };
        whole.get(span).unwrap_or_default()
    }

    /// The file, and the bytes there that spell this piece.
    pub(crate) fn in_file(&self) -> (Arc<Document>, Range<usize>) {
        match &self.source {
            Source::File(document) => (Arc::clone(document), self.span.clone()),
            Source::Quoted(quoted) => {
                quoted.spelling(&self.span).unwrap_or_else(|| quoted.literal.clone()).in_file()
            }
        }
    }

    /// The edit that puts `text` here, if the quoting around it can be kept right.
    pub(crate) fn replace(&self, text: &str) -> Option<Edit> {
        let Source::Quoted(quoted) = &self.source else {
            return Some(Edit { span: self.span.clone(), text: text.to_owned() });
        };
        let literal = quoted.literal.text();
        let spelling = quoted.spelling(&self.span);
        match (quoted.quoting, literal.chars().next()?) {
            (Quoting::Setting, '"') => {
                let encoded = json_string(text);
                spelling?.replace(&encoded[1..encoded.len() - 1])
            }
            (Quoting::Setting, '\'') => spelling?.replace(&text.replace('\'', "''")),
            (Quoting::Setting, _) if quoted.is_block() => spelling?.replace(text),
            (Quoting::Setting, _) if literal == quoted.text => {
                let mut whole = quoted.text.clone();
                whole.replace_range(self.span.clone(), text);
                quoted.literal.replace(&json_string(&whole))
            }
            (Quoting::Shell, '\'')
                if literal.matches('\'').count() == 2 && !text.contains('\'') =>
            {
                spelling?.replace(text)
            }
            _ => None,
        }
    }
}

impl Quoted {
    /// A YAML block scalar, in which nothing is escaped. Its header stands on the line above.
    fn is_block(&self) -> bool {
        let before = self.literal.source_text(0..self.literal.span.start).trim_end();
        before.trim_end_matches(['-', '+']).ends_with(['|', '>'])
    }

    /// The part of the literal that spells `span`: each character is sought after the one before.
    fn spelling(&self, span: &Range<usize>) -> Option<Spot> {
        let literal = self.literal.text();
        let is_quoted = literal.starts_with(['"', '\'']) && !self.is_block();
        let has_escapes = is_quoted && literal.starts_with('"') && self.quoting == Quoting::Setting;
        let mut at = usize::from(is_quoted);
        let mut start = None;
        for (offset, wanted) in self.text.get(..span.end)?.char_indices() {
            let (from, length) = match literal.get(at..)? {
                rest if has_escapes && rest.starts_with("\\u") => (at, 6 * wanted.len_utf16()),
                rest if has_escapes && rest.starts_with('\\') => (at, 2),
                rest if wanted == crate::script::HOLE => (at, rest.len().min(1)),
                rest => (at + rest.find(wanted)?, wanted.len_utf8()),
            };
            start = start.or((offset == span.start).then_some(from));
            at = from + length;
        }
        let base = self.literal.span.start;
        literal.get(start.unwrap_or(at)..at)?;
        Some(self.literal.at(base + start.unwrap_or(at)..base + at))
    }
}

pub(crate) fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn an_edit_inside_a_json_string_changes_just_that_part(
            parts in prop::array::uniform4("[a\"\\\\\n\u{1}é😀 ]{0,5}"),
        ) {
            let [before, old, after, new] = parts;
            let value = format!("{before}{old}{after}");
            let mut file = json_string(&value).replace('😀', "\\ud83d\\ude00");
            let document = Arc::new(Document::plain(Path::new("f"), file.as_str().into()));
            let inner = Spot::new(&document, &(0..file.len())).unquoted(&value, Quoting::Setting);
            let edit = inner.at(before.len()..before.len() + old.len()).replace(&new).unwrap();
            file.replace_range(edit.span, &edit.text);
            let edited: String = serde_json::from_str(&file).unwrap();
            prop_assert_eq!(edited, format!("{before}{new}{after}"));
        }
    }
}
