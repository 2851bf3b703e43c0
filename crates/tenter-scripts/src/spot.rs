//! Places in text, which may itself be written inside a string of another text.
//!
//! Python can stand in a shell word, in a command, in a JSON string. A [`Spot`] in that Python can
//! be traced back through each layer of quoting, so that a finding points into the settings file
//! and a fix is escaped rightly there.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tenter_base::lock;
use tenter_engine::tools::load::Document;

use crate::variables::Scope;

/// New text for a piece of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The bytes that are replaced.
    pub span: Range<usize>,
    /// What replaces them.
    pub text: String,
}

/// A piece of a file, of a command in that file, or of a program in that command.
#[derive(Clone, Debug)]
pub struct Spot {
    source: Source,
    /// Its bytes in that text.
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
enum Source {
    File(Arc<Document>),
    Quoted(Arc<Quoted>),
}

/// What a string literal stands for.
#[derive(Debug)]
struct Quoted {
    text: String,
    /// It moves when the settings around a command are edited.
    literal: Mutex<Spot>,
    quoting: Quoting,
}

/// The language of a string literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    /// JSON or YAML.
    Setting,
    /// A word of the shell.
    Shell,
}

impl Spot {
    /// These bytes of a file.
    pub fn new(document: &Arc<Document>, span: &Range<usize>) -> Self {
        Self { source: Source::File(Arc::clone(document)), span: span.clone() }
    }

    pub(crate) fn whole(document: &Arc<Document>) -> Self {
        Self::new(document, &(0..document.text().len()))
    }

    /// The path of the file that it is written in.
    pub fn file(&self) -> Cow<'_, Path> {
        match &self.source {
            Source::File(document) => Cow::Borrowed(document.path()),
            Source::Quoted(quoted) => Cow::Owned(PathBuf::from(quoted.literal().file())),
        }
    }

    /// Whether both are the same piece of the same text.
    pub fn is_same(&self, other: &Self) -> bool {
        self.scope() == other.scope() && self.span == other.span
    }

    /// The whole of the text that it is a piece of.
    pub fn whole_text(&self) -> &str {
        match &self.source {
            Source::File(document) => document.text(),
            Source::Quoted(quoted) => &quoted.text,
        }
    }

    /// The names that code in this text shares. The text's address tells it from all others.
    pub(crate) fn scope(&self) -> Scope {
        match &self.source {
            Source::File(document) => Scope(Arc::as_ptr(document).addr()),
            Source::Quoted(quoted) => Scope(Arc::as_ptr(quoted).addr()),
        }
    }

    /// Makes every piece of this string point into an equal string, which stands elsewhere.
    pub(crate) fn move_to(&self, other: &Self) {
        if let (Source::Quoted(old), Source::Quoted(new)) = (&self.source, &other.source) {
            let place = new.literal();
            *lock(&old.literal) = place;
        }
    }

    /// The whole of `text`, which is what this string literal stands for.
    pub fn unquoted(&self, text: &str, quoting: Quoting) -> Self {
        let quoted = Quoted { text: text.to_owned(), literal: Mutex::new(self.clone()), quoting };
        Self { source: Source::Quoted(Arc::new(quoted)), span: 0..text.len() }
    }

    /// Another piece of the same text.
    pub fn at(&self, span: Range<usize>) -> Self {
        Self { source: self.source.clone(), span }
    }

    /// The first place within it where `text` stands, or else all of it.
    pub fn narrowed_to(&self, text: &str) -> Self {
        let start = self.text().find(text).map(|at| self.span.start + at);
        self.at(start.map_or_else(|| self.span.clone(), |start| start..start + text.len()))
    }

    /// Its text.
    #[inline]
    pub fn text(&self) -> &str {
        self.source_text(self.span.clone())
    }

    /// Other bytes of the same text.
    pub fn source_text(&self, span: Range<usize>) -> &str {
        self.whole_text().get(span).unwrap_or_default()
    }

    /// The file, and the bytes there that spell this piece.
    pub fn in_file(&self) -> (Arc<Document>, Range<usize>) {
        match &self.source {
            Source::File(document) => (Arc::clone(document), self.span.clone()),
            Source::Quoted(quoted) => {
                quoted.spelling(&self.span).unwrap_or_else(|| quoted.literal()).in_file()
            }
        }
    }

    /// The edit that puts `text` here, if the quoting around it can be kept right.
    pub fn replace(&self, text: &str) -> Option<Edit> {
        let Source::Quoted(quoted) = &self.source else {
            return Some(Edit { span: self.span.clone(), text: text.to_owned() });
        };
        let place = quoted.literal();
        let literal = place.text();
        let spelling = quoted.spelling(&self.span);
        match (quoted.quoting, literal.chars().next()?) {
            (Quoting::Setting, '"') => {
                let encoded = json_string(text);
                spelling?.replace(&encoded[1..encoded.len() - 1])
            }
            (Quoting::Setting, '\'') => spelling?.replace(&text.replace('\'', "''")),
            (Quoting::Setting, _) if quoted.is_block() => spelling?.replace(text),
            // A bare YAML scalar. The new text may need quotes, so all of it is written afresh.
            (Quoting::Setting, _) if literal == quoted.text => {
                let mut whole = quoted.text.clone();
                whole.replace_range(self.span.clone(), text);
                place.replace(&json_string(&whole))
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
    fn literal(&self) -> Spot {
        lock(&self.literal).clone()
    }

    /// A YAML block scalar, in which nothing is escaped. Its header stands on the line above.
    fn is_block(&self) -> bool {
        let place = self.literal();
        let before = place.source_text(0..place.span.start).trim_end();
        before.trim_end_matches(['-', '+']).ends_with(['|', '>'])
    }

    /// The part of the literal that spells `span`. Each character is looked for after the one
    /// before it, which skips quotes and indentation without knowing the language's rules.
    fn spelling(&self, span: &Range<usize>) -> Option<Spot> {
        let place = self.literal();
        let literal = place.text();
        let is_quoted = literal.starts_with(['"', '\'']) && !self.is_block();
        let has_escapes = is_quoted && literal.starts_with('"') && self.quoting == Quoting::Setting;
        let mut at = usize::from(is_quoted);
        let mut start = None;
        for (offset, wanted) in self.text.get(..span.end)?.char_indices() {
            let (from, length) = match literal.get(at..)? {
                rest if has_escapes && rest.starts_with("\\u") => (at, 6 * wanted.len_utf16()),
                rest if has_escapes && rest.starts_with('\\') => (at, 2),
                rest if wanted == crate::HOLE => (at, rest.len().min(1)),
                rest => (at + rest.find(wanted)?, wanted.len_utf8()),
            };
            if offset == span.start {
                start = Some(from);
            }
            at = from + length;
        }
        let (start, base) = (start.unwrap_or(at), place.span.start);
        // A wrong guess about an escape can land inside a character.
        literal.get(start..at)?;
        Some(place.at(base + start..base + at))
    }
}

/// Text as a string of JSON, quotes included.
pub fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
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
