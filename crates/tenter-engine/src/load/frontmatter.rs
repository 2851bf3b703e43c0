//! The YAML at the head of a skill or an agent.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned};

use super::Document;
use super::node::{Data, Flaw, Node};

impl Document {
    /// Reads a Markdown file's frontmatter. Without one it has no root.
    pub fn frontmatter(path: &Path, text: Arc<str>) -> Self {
        let (root, error) =
            match fenced(&text).map(|range| parse_leniently(&text[range.clone()], range.start)) {
                None => (None, None),
                Some(Ok(root)) => (Some(root), None),
                Some(Err(flaw)) => (None, Some(flaw)),
            };
        Self::new(path, text, root, error)
    }
}

/// Where a Markdown file's frontmatter is: between a first line of `---` and the next.
pub fn fenced(text: &str) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let start =
        lines.next().filter(|line| line.trim_start_matches('\u{feff}').trim_end() == "---")?.len();
    let mut end = start;
    lines.find_map(|line| {
        end += line.len();
        (line.trim_end() == "---").then_some(start..end - line.len())
    })
}

/// Claude Code accepts a top-level value that is not valid YAML, such as `description: Use when:
/// testing`. So after an error the special characters in such values are replaced by `_`, which
/// keeps every offset, and parsing is tried again. Only `name` and `hooks` are ever read.
fn parse_leniently(yaml: &str, offset: usize) -> Result<Node, Flaw> {
    parse(yaml, offset).or_else(|flaw| {
        let forgiven = yaml.split_inclusive('\n').map(|line| match line.split_once(": ") {
            Some((key, value))
                if key != "hooks"
                    && key
                        .bytes()
                        .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)) =>
            {
                format!(
                    "{key}: {}",
                    value.replace(
                        [':', '{', '}', '[', ']', '*', '&', '#', '!', '%', '@', '`', '"', '\''],
                        "_"
                    )
                )
            }
            _ => line.to_owned(),
        });
        parse(&forgiven.collect::<String>(), offset).map_err(|_| flaw)
    })
}

fn parse(yaml: &str, offset: usize) -> Result<Node, Flaw> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    match serde_saphyr::from_str_with_options::<Spanned<Yaml>>(yaml, options) {
        Ok(root) => Ok(convert(root, offset)),
        Err(error) => {
            let at = error.location().map_or(0, |place| {
                yaml.chars().take(place.span().offset() as usize).map(char::len_utf8).sum()
            });
            Err(Flaw {
                span: offset + at..offset + at,
                problem: format!("the frontmatter is not YAML: {error}"),
            })
        }
    }
}

enum Yaml {
    Scalar(Data),
    List(Vec<Spanned<Yaml>>),
    Map(Vec<(Spanned<String>, Spanned<Yaml>)>),
}

fn span(location: &Location, offset: usize) -> Range<usize> {
    let start = offset + location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

fn convert(yaml: Spanned<Yaml>, offset: usize) -> Node {
    let data =
        match yaml.value {
            Yaml::Scalar(data) => data,
            Yaml::List(items) => {
                Data::List(items.into_iter().map(|item| convert(item, offset)).collect())
            }
            Yaml::Map(pairs) => Data::object(pairs.into_iter().map(|(key, value)| {
                (key.value, span(&key.defined, offset), convert(value, offset))
            })),
        };
    let mut node = Node { span: span(&yaml.defined, offset), data };
    // The parser gives only where a collection starts.
    let last = node
        .members()
        .map(|member| &member.value)
        .chain(node.items())
        .map(|child| child.span.end)
        .max();
    node.span.end = node.span.end.max(last.unwrap_or(0));
    node
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlVisitor)
    }
}

struct YamlVisitor;

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = Yaml;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Null))
    }

    fn visit_none<E>(self) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Null))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Bool(flag)))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Number(number as f64)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Number(number as f64)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Yaml, E> {
        Ok(Yaml::Scalar(Data::Text(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Yaml::Map)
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
        fn a_value_is_found_where_it_is_written(
            mark in "\u{feff}?", newline in "\r?\n", description in "[a-zé]{1,6}(: [a-z*]{1,4})?", command in "x[a-zé]{0,6}",
        ) {
            let lines = ["---", &format!("description: {description}"), "hooks:", &format!("  - command: {command}"), "---", "body"];
            let document = Document::frontmatter(Path::new("f"), format!("{mark}{}", lines.join(&newline)).into());
            let node = document.root().unwrap().get("hooks").unwrap().items()[0].get("command").unwrap();
            prop_assert_eq!(&document.text()[node.span.clone()], &command);
            prop_assert_eq!((document.locate(&node.span).line, node.as_str()), (4, Some(&*command)));
        }
    }
}
