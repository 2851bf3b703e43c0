//! Gives the shell's words their values: quotes, escapes, `$(...)` and the splitting of fields.

use std::borrow::Cow;
use std::ops::Range;

use crate::command_line::Word;
use crate::machine::Machine;
use crate::syntax::Node;
use crate::value::Value;

/// Removes the backslashes that stand before any of `special`, or before anything if that is `None`.
/// A backslash before a line end joins the two lines.
fn unescape<'t>(text: &'t str, special: Option<&str>) -> Cow<'t, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let is_special = |c: &char| *c == '\n' || special.is_none_or(|special| special.contains(*c));
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next_if(is_special) } else { None };
        match escaped {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(c),
        }
    }
    Cow::Owned(plain)
}

impl Machine<'_> {
    /// The words of a command, which the shell splits where they are not quoted.
    pub(super) fn words<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>) -> Vec<Word> {
        let mut words = Vec::new();
        for node in nodes {
            let value = self.word(node);
            if self.is_in_command() {
                self.note_unquoted_parts(node, &value);
            }
            let word = |value: Value| Word { value, spot: node.spot.clone() };
            // This is `"$@"`. Where it may have been rewritten, the known arguments are followed.
            if let Some(items) = value.first_list() {
                words.extend(items.iter().cloned().map(word));
            } else if let Value::Text(text) = &value
                && node.kind.ends_with("expansion")
                && !text.contains('/')
            {
                // `$RUNNER script.py`, where the variable holds `uv run`.
                words.extend(text.split_whitespace().map(Value::text).map(word));
            } else {
                words.push(word(value));
            }
        }
        words
    }

    /// The value of one word, or of a part of one.
    pub(super) fn word(&mut self, node: &Node) -> Value {
        let text = node.text();
        let is_literal = node.named().next().is_none() && node.kind != "variable_name";
        if is_literal {
            self.note_text(text);
        }
        self.step(|machine| match node.kind {
            "word" | "number" => machine.bare_word(text),
            "raw_string" => {
                Value::text(text.get(1..text.len().saturating_sub(1)).unwrap_or_default())
            }
            "string" if text == "\"$@\"" => machine.get("@").unwrap_or_default(),
            "string" => {
                let span = &node.spot.span;
                let between_quotes = span.start + 1..span.end.saturating_sub(1);
                machine.interpolate(node, between_quotes, "$`\\\"")
            }
            "concatenation" => {
                let pieces: Vec<_> = node.children.iter().map(|part| machine.word(part)).collect();
                Value::concatenate(&pieces)
            }
            "simple_expansion" | "expansion" => {
                machine.note_newer_bash(node);
                machine.expansion(node)
            }
            "command_substitution" => machine.command_substitution(node),
            "process_substitution" => {
                machine.capture(|machine| {
                    machine.process(&node.spot, |machine| machine.sequence(&node.children));
                });
                Value::Unknown
            }
            "arithmetic_expansion" => machine.arithmetic(node),
            _ => {
                for child in node.named() {
                    machine.word(child);
                }
                Value::Unknown
            }
        })
    }

    fn bare_word(&self, text: &str) -> Value {
        let plain = unescape(text, None);
        if !text.starts_with("~/") {
            return Value::text(&plain);
        }
        let home = self.known_variable("HOME").map_or(Value::Unknown, Value::text);
        Value::concatenate(&[home, Value::text(&plain[1..])])
    }

    fn command_substitution(&mut self, node: &Node) -> Value {
        let output = self.capture(|machine| {
            machine.substitution_status =
                machine.process(&node.spot, |machine| match node.child("file_redirect") {
                    Some(only) => machine.bare_redirection(std::slice::from_ref(only), &node.spot),
                    None => machine.sequence(&node.children),
                });
        });
        output.map(|value| match value {
            Value::Text(text) => Value::text(text.trim_end_matches('\n')),
            _ => value.clone(),
        })
    }

    /// The text of `span`, with the expansions among the node's children filled in. A backslash
    /// there escapes only the characters in `special`.
    pub(super) fn interpolate(&mut self, node: &Node, span: Range<usize>, special: &str) -> Value {
        let literal = |range| {
            let text = unescape(node.spot.source_text(range), Some(special));
            (!text.is_empty()).then(|| Value::text(&text))
        };
        let mut pieces = Vec::new();
        let mut literal_start = span.start;
        for expansion in node.named().filter(|child| !child.kind.ends_with("content")) {
            // The parser counts a space before an expansion as a part of it.
            let start = expansion.spot.span.end - expansion.text().trim_start().len();
            pieces.extend(literal(literal_start..start));
            pieces.push(self.word(expansion));
            literal_start = expansion.spot.span.end;
        }
        pieces.extend(literal(literal_start..span.end));
        let text = Value::concatenate(&pieces);
        self.note_text(&text.to_text());
        text
    }
}
