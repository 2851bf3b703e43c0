//! Editing JSON text in place, so that a user's file keeps its layout and comments.
//!
//! Removing what was added gives back exactly the original bytes. `jsonc-parser` has an editor of
//! its own, but it spreads whatever it touches over several lines, so only its parser is used.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

/// The byte order mark, with which some editors begin a file.
pub const BOM: char = '\u{feff}';

/// The path of the outermost value.
pub const ROOT: &[&str] = &[];

/// The text is not JSON, even with comments allowed.
#[derive(Debug, thiserror::Error)]
#[error("it is not JSON: {0}")]
pub struct NotJson(String);

impl NotJson {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

/// A JSON text, which may have comments.
///
/// A value is addressed by a path of keys, with indices into lists written as text. Every method
/// but [`Document::get`] panics if its path does not exist.
pub struct Document {
    text: String,
    /// The text with its comments and byte order mark replaced by spaces, so offsets are the same.
    bare: String,
    value: Value,
}

impl Document {
    /// Parses a text. Comments are the only departure from strict JSON that is accepted.
    pub fn parse(text: String) -> Result<Self, NotJson> {
        let mut bare = text.clone();
        if text.starts_with(BOM) {
            blank(&mut bare, 0..BOM.len_utf8());
        }
        let collect =
            CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
        let parsed = parse_to_ast(&bare, &collect, &ParseOptions::default());
        let tokens = parsed.map_err(NotJson::new)?.tokens;
        let comments: Vec<_> = (tokens.into_iter().flatten())
            .filter(|scanned| {
                matches!(scanned.token, Token::CommentLine(_) | Token::CommentBlock(_))
            })
            .map(|scanned| span(&scanned))
            .collect();
        for comment in comments {
            blank(&mut bare, comment);
        }
        let value = serde_json::from_str(&bare).map_err(NotJson::new)?;
        Ok(Self { text, bare, value })
    }

    /// The text, with the edits made so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether there is a comment anywhere in the text.
    pub fn has_comments(&self) -> bool {
        self.text.trim_start_matches(BOM).trim_start() != self.bare.trim_start()
    }

    /// Whether there is a comment inside the value at `path`.
    pub fn has_comments_at(&self, path: &[impl AsRef<str>]) -> bool {
        let whole = self.find(path).whole;
        self.text[whole.clone()] != self.bare[whole]
    }

    /// The value at `path`, if there is one.
    pub fn get(&self, path: &[impl AsRef<str>]) -> Option<&Value> {
        path.iter().try_fold(&self.value, |value, step| match value {
            Value::Array(items) => items.get(step.as_ref().parse::<usize>().ok()?),
            _ => value.get(step.as_ref()),
        })
    }

    /// Appends a member to an object or, with no key, an item to a list. It is written on one line.
    pub fn push(&mut self, path: &[impl AsRef<str>], key: Option<&str>, value: &Value) {
        let Place { value: container, last, .. } = self.find(path);
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let new = format!("{key}{}", one_line(value));
        let (open, close) = (container.start + 1, container.end - 1);
        // The new member goes after any trailing comment, which stays with what it describes.
        let end = self.text[..close].trim_end().len();
        let is_spread = self.text[end..close].contains('\n');
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let outer = self.indent_at(open);
        let deeper = || format!("{newline}{outer}{}{new}", self.indent_step());
        let edits = match last {
            Some(last) if is_spread => {
                let line = format!("{newline}{}{new}", self.indent_at(last.start));
                vec![(last.end..last.end, ",".to_owned()), (end..end, line)]
            }
            Some(last) => vec![(last.end..last.end, format!(", {new}"))],
            None if is_spread => vec![(end..end, deeper())],
            // An empty container in an indented file is opened up, to match its surroundings.
            None if path.is_empty() || !outer.is_empty() => {
                vec![(end..close, format!("{}{newline}{outer}", deeper()))]
            }
            None => vec![(end..end, new)],
        };
        self.edit(edits);
    }

    /// Replaces the value at `path`.
    pub fn replace(&mut self, path: &[impl AsRef<str>], value: &Value) {
        self.edit(vec![(self.find(path).value, one_line(value))]);
    }

    /// Removes the member or item at `path`, with its comma and the white space before it.
    pub fn remove(&mut self, path: &[impl AsRef<str>]) {
        let Range { start, end } = self.find(path).whole;
        let before = self.bare[..start].trim_end().len() - 1;
        let after = self.bare.len() - self.bare[end..].trim_start().len();
        let comma = [after, before].into_iter().find(|&at| self.bare.as_bytes()[at] == b',');
        let padded = self.text[..start].trim_end().len();
        let is_alone =
            comma.is_none() && padded == before + 1 && self.text[end..after].trim().is_empty();
        let follows_comment = padded != before + 1;
        let end_with_comma = if comma == Some(end) { end + 1 } else { end };
        let cut = if is_alone {
            padded..after
        } else if follows_comment && !self.ends_line(end_with_comma) {
            // The line break stays, or a `//` comment before it would swallow the rest of this line.
            start..end
        } else {
            padded..end
        };
        let mut edits = vec![(cut, String::new())];
        edits.extend(comma.map(|at| (at..at + 1, String::new())));
        edits.sort_by_key(|(range, _)| range.start);
        self.edit(edits);
    }

    /// Applies edits that are sorted by position, and parses the result.
    fn edit(&mut self, edits: Vec<(Range<usize>, String)>) {
        let mut text = std::mem::take(&mut self.text);
        for (range, new) in edits.into_iter().rev() {
            text.replace_range(range, &new);
        }
        *self = Self::parse(text).expect("an edit leaves valid JSON");
    }

    fn find(&self, path: &[impl AsRef<str>]) -> Place {
        let parsed = parse_to_ast(&self.bare, &CollectOptions::default(), &ParseOptions::default());
        let root =
            parsed.ok().and_then(|parsed| parsed.value).expect("parsed has been parsed before");
        let found = path.iter().try_fold((span(&root), &root), |(_, value), step| match value {
            ast::Value::Object(object) => {
                // Of two equal keys, the last counts.
                let member = object
                    .properties
                    .iter()
                    .rfind(|property| property.name.as_str() == step.as_ref());
                member.map(|member| (span(member), &member.value))
            }
            _ => {
                let item = value.as_array()?.elements.get(step.as_ref().parse::<usize>().ok()?);
                item.map(|item| (span(item), item))
            }
        });
        let (whole, value) = found.expect("the path exists");
        let last = match value {
            ast::Value::Object(object) => object.properties.last().map(span),
            ast::Value::Array(list) => list.elements.last().map(span),
            _ => None,
        };
        Place { whole, value: span(value), last }
    }

    fn indent_at(&self, at: usize) -> &str {
        indent(self.text[..at].rsplit('\n').next().unwrap_or_default())
    }

    fn indent_step(&self) -> &str {
        self.text.lines().map(indent).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn ends_line(&self, at: usize) -> bool {
        self.text[at..].lines().next().unwrap_or_default().trim().is_empty()
    }
}

/// Where a value is in the text.
struct Place {
    /// The value with its key, if it has one.
    whole: Range<usize>,
    value: Range<usize>,
    /// Its last member or item.
    last: Option<Range<usize>>,
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Replaces a range with spaces. Line breaks are kept, so that errors name the right line.
fn blank(text: &mut String, range: Range<usize>) {
    let spaces = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    let spaces: String = spaces.collect();
    text.replace_range(range, &spaces);
}

fn one_line(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(one_line).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(&**key), one_line(value))
            };
            format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn gap() -> impl Strategy<Value = &'static str> {
        prop::sample::select(vec!["", " ", "\n", "\r\n\t", " // é, }\n  ", "/* ] */", "\n\n    "])
    }

    /// An object of `count` members, with any spacing and comments between its tokens.
    fn object() -> impl Strategy<Value = (String, usize)> {
        (prop::collection::vec([gap(), gap(), gap()], 1..4), gap(), gap()).prop_map(
            |(gaps, first, last)| {
                let member =
                    |(at, [a, b, c]): (usize, &[&str; 3])| format!("{a}\"k{at}\":{b}[1]{c}");
                let members: Vec<_> = gaps.iter().enumerate().map(member).collect();
                (format!("{first}{{{}}}{last}", members.join(",")), members.len())
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn removing_undoes_pushing_to_the_byte((text, _) in object()) {
            let mut document = Document::parse(text.clone()).unwrap();
            document.push(ROOT, Some("new"), &json!({}));
            document.push(&["new"], Some("a"), &json!([{"b": "\"\\"}]));
            document.push(&["k0"], None, &json!(2));
            prop_assert_eq!(document.get(&["new"]), Some(&json!({"a": [{"b": "\"\\"}]})));
            prop_assert_eq!(document.get(&["k0"]), Some(&json!([1, 2])));
            for path in [&["k0", "1"][..], &["new", "a"], &["new"]] {
                document.remove(path);
            }
            prop_assert_eq!(document.text(), text);
        }

        #[test]
        fn removing_any_member_leaves_the_others((text, count) in object(), pick in 0..3_usize) {
            let mut document = Document::parse(text).unwrap();
            let (key, mut expected) = (format!("k{}", pick % count), document.value.clone());
            expected.as_object_mut().unwrap().remove(&key);
            document.remove(&[key]);
            prop_assert_eq!(document.value, expected);
        }
    }

    #[test]
    fn a_new_line_is_laid_out_like_its_neighbours() {
        let mut document = Document::parse("{\r\n\t\"a\": 1.50 // why\r\n}".into()).unwrap();
        document.push(ROOT, Some("b"), &json!({}));
        document.push(&["b"], Some("c"), &json!([1, 2]));
        let expected = "{\r\n\t\"a\": 1.50, // why\r\n\t\"b\": {\r\n\t\t\"c\": [1, 2]\r\n\t}\r\n}";
        assert_eq!(document.text(), expected);
    }
}
