//! Markdown, parsed into steps from which the page builds elements.
//!
//! A plan is approved as a whole, so none of its words may be hidden. What a renderer would drop (a
//! link's address, a comment, a definition) is kept as an aside, and nothing becomes a link or an
//! image.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::Serialize;

/// With more steps than this, the elements would stall a phone, and the text is shown as typed.
const MAX_STEPS: usize = 30_000;

/// One step in building the elements. The list is flat, so that no depth of nesting can overflow.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Begins an element of this name.
    Open(&'static str),
    /// Begins a list that counts from this number.
    Count(u64),
    /// Ends the latest element.
    Close(()),
    /// Prose.
    Text(String),
    /// Source that draws nothing in Markdown, as it was typed.
    Aside(String),
}

/// Parses `source`.
pub fn parse(source: &str) -> Vec<Step> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut builder = Builder { source, steps: Vec::new(), shown_until: 0, literal: Vec::new() };
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        builder.take(event, range);
        if builder.steps.len() > MAX_STEPS {
            return vec![Step::Open("pre"), Step::Text(source.to_owned()), Step::Close(())];
        }
    }
    builder.catch_up(source.len());
    builder.steps
}

/// The words of `source` without its marks, for a tile or a line in a list.
pub(crate) fn words(source: &str) -> String {
    let pieces = parse(source).into_iter().filter_map(|step| match step {
        Step::Text(text) => Some(text),
        Step::Open("p" | "li" | "td" | "h4" | "h5" | "pre") => Some("\n".to_owned()),
        _ => None,
    });
    pieces.collect::<String>().trim().to_owned()
}

struct Builder<'a> {
    source: &'a str,
    steps: Vec<Step>,
    /// The source before this has been shown, or was only punctuation.
    shown_until: usize,
    /// For each open emphasis, its marks if they are shown as text instead.
    literal: Vec<Option<&'a str>>,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => {
                self.catch_up(range.start);
                self.open(&tag, range);
            }
            Event::End(tag) => self.close(tag, range),
            leaf => {
                self.catch_up(range.start);
                self.shown_until = self.shown_until.max(range.end);
                self.leaf(leaf, range);
            }
        }
    }

    fn leaf(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Text(text) => self.text(&text),
            Event::Code(code) => {
                let code = Step::Text(code.into_string());
                self.steps.extend([Step::Open("code"), code, Step::Close(())]);
            }
            Event::SoftBreak | Event::HardBreak => self.text("\n"),
            Event::Rule => self.steps.extend([Step::Open("hr"), Step::Close(())]),
            Event::TaskListMarker(is_done) => self.text(if is_done { "☑ " } else { "☐ " }),
            _ => self.text(&self.source[range]),
        }
    }

    fn open(&mut self, tag: &Tag, range: Range<usize>) {
        let typed = &self.source[range.clone()];
        let name = match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => "h4",
            Tag::Heading { .. } => "h5",
            Tag::Paragraph | Tag::HtmlBlock => "p",
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) => {
                // The words after a fence go above the code.
                if typed.starts_with(['`', '~']) {
                    self.catch_up(range.start + typed.find('\n').unwrap_or(typed.len()));
                }
                "pre"
            }
            Tag::List(Some(first)) => return self.steps.push(Step::Count(*first)),
            Tag::List(None) => "ul",
            Tag::Item => {
                let rest = typed.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
                self.shown_until = self.shown_until.max(range.end - rest.len());
                "li"
            }
            Tag::Table(_) => "table",
            Tag::TableHead | Tag::TableRow => "tr",
            Tag::TableCell => "td",
            Tag::Emphasis => return self.emphasise("em", 1, range),
            Tag::Strong => return self.emphasise("strong", 2, range),
            Tag::Strikethrough => {
                return self.emphasise("s", if typed.starts_with("~~") { 2 } else { 1 }, range);
            }
            _ => "span",
        };
        self.steps.push(Step::Open(name));
    }

    /// The marks in `src/**/a/**`, `2*3*4` and `__init__.py` are part of a name, and stay.
    fn emphasise(&mut self, name: &'static str, width: usize, range: Range<usize>) {
        let (marks, inside) = self.source[range.start..].split_at(width);
        let (before, after) = (&self.source[..range.start], &self.source[range.end..]);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '/';
        let is_literal = before.ends_with(is_in_name)
            || inside.starts_with(['/', '.'])
            || after.trim_start_matches('.').starts_with(is_in_name);
        if is_literal {
            self.literal.push(Some(marks));
            self.text(marks);
        } else {
            self.literal.push(None);
            self.steps.push(Step::Open(name));
        }
    }

    fn close(&mut self, tag: TagEnd, range: Range<usize>) {
        self.catch_up(range.end);
        let is_emphasis = matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough);
        if is_emphasis && let Some(Some(marks)) = self.literal.pop() {
            self.text(marks);
        } else {
            self.steps.push(Step::Close(()));
        }
    }

    fn text(&mut self, text: &str) {
        match self.steps.last_mut() {
            Some(Step::Text(last)) => last.push_str(text),
            _ => self.steps.push(Step::Text(text.to_owned())),
        }
    }

    /// Shows the source that the parser skipped on its way to `place`, unless it is only
    /// punctuation.
    fn catch_up(&mut self, place: usize) {
        let Some(passed) = self.source.get(self.shown_until..place) else { return };
        self.shown_until = place;
        let is_mark = |c: char| c.is_ascii_punctuation() || c.is_ascii_whitespace();
        if passed == "\\" {
            self.text(passed);
        } else if !passed.chars().all(is_mark) {
            let aside = passed.trim().trim_start_matches([']', '`', '~']).trim_start();
            self.steps.push(Step::Aside(aside.to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn drawn(source: &str) -> String {
        let draw = |step| match step {
            Step::Open(name) => format!("<{name} "),
            Step::Count(first) => format!("<ol{first} "),
            Step::Close(()) => ">".to_owned(),
            Step::Text(text) => text,
            Step::Aside(text) => format!("{{{text}}}"),
        };
        parse(source).into_iter().map(draw).collect()
    }

    #[test]
    fn marks_are_drawn_and_nothing_else_is_dropped() {
        for (source, expected) in [
            ("# A *b*\n\n---", "<h4 A <em b>><hr >"),
            ("3. **a**.\n4. `b`", "<ol3 <li <strong a>.><li <code b>>>"),
            ("|a|\n|-|\n|b|extra|", "<table <tr <td a>><tr <td b>{|extra|}>>"),
            ("[a](http://b)", "<p <span a{(http://b)}>>"),
            ("[//]: # (push too)", "{[//]: # (push too)}"),
            ("``` sh too\nls\n```", "{sh too}<pre ls\n>"),
            ("rm a/**/b/** __init__.py C:\\.x", "<p rm a/**/b/** __init__.py C:\\.x>"),
        ] {
            assert_eq!(drawn(source), expected);
        }
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn every_letter_is_shown_once(
            source in "(Z|é| |\n|\n\n|[*_~`|#>\\[\\]()!<:\\\\-]|1\\. |```|\\[Z\\]: |\\|-\\|\n|<!--){0,30}",
        ) {
            let letters = |text: &str| text.matches(['Z', 'é']).count();
            prop_assert_eq!(letters(&drawn(&source)), letters(&source));
        }
    }
}
