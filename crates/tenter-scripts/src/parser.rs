//! Runs tree-sitter on a text, within a budget, and works around a fault of its Bash grammar.
//!
//! `syntax.rs` turns the result into the trees that the readers walk.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::OnceLock;

use tree_sitter::{InputEdit, Language as Grammar, ParseOptions, ParseState, Parser, Point, Tree};

use crate::{Language, UnreadReason};

/// The parser gets its text in pieces of this size, so that its work can be counted.
const PIECE_BYTES: usize = 512;

pub(crate) fn grammar(language: Language) -> &'static Grammar {
    static GRAMMARS: [OnceLock<Grammar>; 3] = [const { OnceLock::new() }; 3];
    GRAMMARS[language as usize].get_or_init(|| match language {
        Language::Shell => tree_sitter_bash::LANGUAGE.into(),
        Language::Python => tree_sitter_python::LANGUAGE.into(),
        Language::JavaScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    })
}

/// `previous` is another version of the text with its tree. Only what differs is parsed again.
pub(crate) fn parse(
    text: &str,
    language: Language,
    previous: Option<(&str, &Tree)>,
) -> Result<Tree, UnreadReason> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar(language)).ok()?;
        if language == Language::Shell {
            return parse_within_budget(parser, &with_assignments_apart(text), None);
        }
        let edited_tree = previous.map(|(old_text, old_tree)| {
            let mut tree = old_tree.clone();
            tree.edit(&difference(old_text.as_bytes(), text.as_bytes()));
            tree
        });
        parse_within_budget(parser, text.as_bytes(), edited_tree.as_ref())
    });
    tree.ok_or(UnreadReason::Limit)
}

/// The Bash grammar takes the line after `A=1 B=2` for the command that they are given to. It reads
/// `A=1;B=2` rightly, and that has the same length.
fn with_assignments_apart(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        if let Some(space) = space_before_last_assignment(line) {
            bytes[line_start + space] = b';';
        }
        line_start += line.len();
    }
    bytes
}

/// For a line of two or more assignments and nothing else, the place of the space before the last.
fn space_before_last_assignment(line: &str) -> Option<usize> {
    let has_two_signs = line.matches('=').nth(1).is_some();
    if !has_two_signs || line.trim_end().ends_with('\\') || line.contains(['(', '`', ';']) {
        return None;
    }
    let words = shlex::split(line)?;
    let names: Vec<_> = words.iter().map(|word| assigned_name(word)).collect::<Option<_>>()?;
    let [_, .., last] = names[..] else { return None };
    line.rfind(&format!(" {last}="))
}

fn assigned_name(word: &str) -> Option<&str> {
    let (name, _) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some(name)
}

/// The grammars go back over some text again and again, such as a long run of comments or a long
/// line in a here-document. A budget in proportion to the text keeps the time in proportion too.
fn parse_within_budget(parser: &mut Parser, text: &[u8], old_tree: Option<&Tree>) -> Option<Tree> {
    let budget = Cell::new(10_000 + text.len() / 8);
    let spend_one = || {
        let left = budget.get();
        budget.set(left.saturating_sub(1));
        left > 0
    };
    let mut piece_at = |start: usize, _| {
        if !spend_one() {
            return &[][..];
        }
        text.get(start..text.len().min(start + PIECE_BYTES)).unwrap_or_default()
    };
    let mut on_progress = |_: &ParseState| {
        if spend_one() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut on_progress);
    let tree = parser.parse_with_options(&mut piece_at, old_tree, Some(options));
    if budget.get() == 0 {
        parser.reset();
        return None;
    }
    tree
}

/// One edit that turns `old` into `new`.
fn difference(old: &[u8], new: &[u8]) -> InputEdit {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let from_the_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let same_at_end = from_the_end.take_while(|(a, b)| a == b).count();
    let point_after = |text: &[u8]| Point {
        row: text.iter().filter(|byte| **byte == b'\n').count(),
        column: text.iter().rev().take_while(|byte| **byte != b'\n').count(),
    };
    let (old_end, new_end) = (old.len() - same_at_end, new.len() - same_at_end);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point_after(&old[..start]),
        old_end_position: point_after(&old[..old_end]),
        new_end_position: point_after(&new[..new_end]),
    }
}
