//! One configuration file: its text, and what it parses to.
//!
//! The parsed [`Node`]s keep their spans, so that every hook and finding can name its line and
//! column.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::line_index::LineIndex;
use super::node::{Data, Flaw, Node};
use crate::{Error, Finding, Location, Result, RuleId, Severity, js};

/// A configuration file.
#[derive(Debug)]
pub struct Document {
    path: Arc<Path>,
    text: Arc<str>,
    root: Option<Node>,
    pub(super) syntax_error: Option<Flaw>,
    index: OnceLock<LineIndex>,
}

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

impl Document {
    pub(super) fn new(
        path: &Path,
        text: Arc<str>,
        root: Option<Node>,
        syntax_error: Option<Flaw>,
    ) -> Self {
        Self { path: path.into(), text, root, syntax_error, index: OnceLock::new() }
    }

    /// Text that is not parsed, such as a script.
    pub fn plain(path: &Path, text: Arc<str>) -> Self {
        Self::new(path, text, None, None)
    }

    /// Reads JSON. A file with comments or stray commas is invalid, but still gets a root, so that
    /// a finding can say which hooks are lost with it.
    pub fn json(path: &Path, text: Arc<str>) -> Result<Self> {
        let mut source = js::without_lone_surrogates(&text);
        // Three spaces are as long as the byte order mark, so the spans stay right.
        if source.starts_with('\u{feff}') {
            source.to_mut().replace_range(..3, "   ");
        }
        let parse =
            |options: &ParseOptions| parse_to_ast(&source, &CollectOptions::default(), options);
        let parsed = parse(&ParseOptions::default());
        // `serde_json` decides validity, because `jsonc-parser` is laxer about white space. The
        // latter gives better positions and messages.
        let syntax_error = match serde_json::from_str::<serde::de::IgnoredAny>(&source) {
            Ok(_) => match &parsed {
                Ok(_) => None,
                Err(error) => {
                    return Err(Error::Limit(format!(
                        "{} is past Tenter's limits: {error}",
                        path.display()
                    )));
                }
            },
            Err(_) if js::trim(&source).is_empty() => None,
            Err(error) => Some(match parse(&STRICT) {
                Err(error) => (
                    error.range().start..error.range().end,
                    error.kind().to_string().to_lowercase(),
                ),
                Ok(_) => {
                    let line: usize = source
                        .split_inclusive('\n')
                        .take(error.line().saturating_sub(1))
                        .map(str::len)
                        .sum();
                    let at = source.floor_char_boundary((line + error.column()).saturating_sub(1));
                    (at..at, error.to_string())
                }
            }),
        };
        let syntax_error = syntax_error
            .map(|(span, why)| Flaw { span, problem: format!("this is not JSON: {why}") });
        let root = parsed.ok().and_then(|parsed| parsed.value).map(convert);
        Ok(Self::new(path, Arc::clone(&text), root, syntax_error))
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its text, to which spans refer.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its value, unless the file is empty or cannot be parsed even leniently.
    pub fn root(&self) -> Option<&Node> {
        self.root.as_ref()
    }

    /// The line and column of a span.
    pub fn locate(&self, span: &Range<usize>) -> Location {
        let (line, column) =
            self.index.get_or_init(|| LineIndex::new(&self.text)).place(&self.text, span.start);
        Location { file: Arc::clone(&self.path), line, column, span: span.clone() }
    }

    /// Why the file is not one object, if it is not.
    pub(super) fn top_level_flaw(&self) -> Option<Flaw> {
        let other = self.root().filter(|root| !root.is_object());
        self.syntax_error.clone().or_else(|| {
            other.map(|root| {
                Flaw::at(root, format!("the file holds {}, not an object", root.describe()))
            })
        })
    }

    /// The finding for a file that is not one JSON object, ending in `consequence`.
    pub fn damage(&self, consequence: &str) -> Option<Finding> {
        self.top_level_flaw().map(|flaw| self.finding(&flaw, consequence))
    }

    pub(super) fn finding(&self, flaw: &Flaw, consequence: &str) -> Finding {
        Finding::new(
            RuleId::ConfigShape,
            Severity::Error,
            self.locate(&flaw.span),
            format!("{}; {consequence}", flaw.problem),
        )
    }
}

fn convert(value: ast::Value) -> Node {
    let span = value.start()..value.end();
    let data = match value {
        ast::Value::NullKeyword(_) => Data::Null,
        ast::Value::BooleanLit(flag) => Data::Bool(flag.value),
        ast::Value::NumberLit(number) => Data::Number(number.value.parse().unwrap_or(f64::NAN)),
        ast::Value::StringLit(text) => Data::Text(text.value.into_owned()),
        ast::Value::Array(list) => Data::List(list.elements.into_iter().map(convert).collect()),
        ast::Value::Object(object) => Data::object(object.properties.into_iter().map(|property| {
            let key_span = property.name.start()..property.name.end();
            (property.name.into_string(), key_span, convert(property.value))
        })),
    };
    Node { span, data }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::testing::seeded;

    fn read(text: &str) -> Document {
        Document::json(Path::new("f"), text.into()).unwrap()
    }

    #[test]
    fn places_count_characters_and_skip_the_byte_order_mark() {
        let document = read("\u{feff}{\"é\": 1,\r\n \"é\": [2]}");
        let root = document.root().unwrap();
        let place =
            |node: &Node| (document.locate(&node.span).line, document.locate(&node.span).column);
        assert_eq!(place(root), (1, 1));
        assert_eq!(place(root.get("é").unwrap()), (2, 7));
    }

    #[test]
    fn a_near_miss_is_invalid_but_readable() {
        for text in ["{\"a\": 1,}", "// x\n{\"a\": 1}", "{\"a\":\u{a0}1}"] {
            let document = read(text);
            assert!(
                document.syntax_error.is_some() && document.root().unwrap().get("a").is_some(),
                "{text}"
            );
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn it_agrees_with_a_strict_parser(text in r#"(\{|\}|\[|\]|,|:|"a"|"é\\n"|1|true|null| |\n|/|'|é){0,10}"#) {
            let document = read(&text);
            match serde_json::from_str::<Value>(&text) {
                Ok(value) => prop_assert_eq!((document.syntax_error.is_none(), document.root().map(Node::to_value)), (true, Some(value))),
                Err(_) if text.trim().is_empty() => prop_assert!(document.root().is_none()),
                Err(_) => prop_assert!(document.locate(&document.syntax_error.as_ref().unwrap().span).span.end <= text.len()),
            }
        }
    }
}
