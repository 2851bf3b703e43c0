//! Syntax trees that own their text, so that a function can outlive the parse of its file.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};

use tree_sitter::{
    InputEdit, Language as Grammar, ParseOptions, ParseState, Parser, Point, Tree, TreeCursor,
};

use crate::{Obstacle, Spot};

/// Deeper code is not read.
const DEPTH: usize = 100;

/// The parser gets its text in pieces of this size, so that its work can be counted.
const PIECE: usize = 512;

/// A language that can be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    /// Bash, and the shells like it.
    Shell,
    /// Python 3.
    Python,
    /// TypeScript too: its grammar reads both.
    JavaScript,
}

pub(crate) type Node = Arc<Syntax>;

#[derive(Debug)]
pub(crate) struct Syntax {
    pub(crate) kind: &'static str,
    field: Option<&'static str>,
    pub(crate) is_named: bool,
    pub(crate) spot: Spot,
    /// Without comments. Only shell code keeps all its punctuation.
    pub(crate) children: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Parsed {
    pub(crate) root: Node,
    /// Whether it is free of errors that could change its shape.
    pub(crate) is_sound: bool,
    /// The parser's own tree, for parsing the next version.
    pub(crate) tree: Option<Tree>,
}

/// `earlier` is another version of the same file. Only what differs from it is parsed again.
pub(crate) fn parse(
    source: &Spot,
    language: Language,
    earlier: Option<&Parsed>,
) -> Result<Parsed, Obstacle> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    static GRAMMARS: [OnceLock<Grammar>; 3] = [const { OnceLock::new() }; 3];
    let grammar = GRAMMARS[language as usize].get_or_init(|| match language {
        Language::Shell => tree_sitter_bash::LANGUAGE.into(),
        Language::Python => tree_sitter_python::LANGUAGE.into(),
        Language::JavaScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    });
    let text = source.text().as_bytes();
    // Recovery from an error depends on the earlier tree, and a result must depend on the text alone.
    let earlier = earlier.filter(|earlier| earlier.is_sound).and_then(|earlier| {
        let mut tree = earlier.tree.clone()?;
        tree.edit(&difference(earlier.root.spot.whole_text().as_bytes(), text));
        Some(tree)
    });
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar).ok()?;
        if language != Language::Shell {
            return parse_within_budget(parser, text, earlier.as_ref());
        }
        parse_within_budget(parser, &with_assignments_apart(source.text()), None)
    });
    let tree = tree.ok_or(Obstacle::Limit)?;
    let root =
        convert(&mut tree.walk(), grammar, source, language, DEPTH).ok_or(Obstacle::Limit)?;
    Ok(Parsed { root, is_sound: has_its_shape(tree.root_node()), tree: Some(tree) })
}

/// The Bash grammar stumbles over some expansions, such as `${text:$at:1}`. Their values are
/// unknown anyway, and the code around them is parsed rightly.
fn has_its_shape(node: tree_sitter::Node) -> bool {
    let is_on_one_line = node.start_position().row == node.end_position().row;
    if !node.has_error() || (node.kind().ends_with("expansion") && is_on_one_line) {
        return true;
    }
    let is_wrong = node.is_error() || node.is_missing() || node.child_count() == 0;
    !is_wrong && node.children(&mut node.walk()).all(has_its_shape)
}

/// The Bash grammar takes the line after `A=1 B=2` for the command that they are given to. It reads
/// `A=1;B=2` rightly, and that has the same length.
fn with_assignments_apart(text: &str) -> Vec<u8> {
    let is_assignment = |word: &String| {
        word.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        })
    };
    let (mut bytes, mut start) = (text.as_bytes().to_vec(), 0);
    for line in text.split_inclusive('\n') {
        let is_candidate = line.matches('=').nth(1).is_some()
            && !line.trim_end().ends_with('\\')
            && !line.contains(['(', '`', ';']);
        let words = if is_candidate { shlex::split(line).unwrap_or_default() } else { Vec::new() };
        if let [_, .., last] = &words[..]
            && words.iter().all(is_assignment)
        {
            let name = last.split('=').next().unwrap_or_default();
            if let Some(at) = line.rfind(&format!(" {name}=")) {
                bytes[start + at] = b';';
            }
        }
        start += line.len();
    }
    bytes
}

/// The grammars go back over some text again and again, such as a long run of comments or a long
/// line in a here-document. A budget in proportion to the text keeps the time so too.
fn parse_within_budget(parser: &mut Parser, text: &[u8], earlier: Option<&Tree>) -> Option<Tree> {
    let budget = Cell::new(10_000 + text.len() / 8);
    let spend = || budget.replace(budget.get().saturating_sub(1)) > 0;
    let mut piece_at = |at: usize, _| {
        if spend() { text.get(at..text.len().min(at + PIECE)).unwrap_or_default() } else { &[] }
    };
    let mut go_on =
        |_: &ParseState| if spend() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut go_on);
    let tree = parser.parse_with_options(&mut piece_at, earlier, Some(options));
    if budget.get() == 0 {
        parser.reset();
        return None;
    }
    tree
}

/// One edit that turns `old` into `new`.
fn difference(old: &[u8], new: &[u8]) -> InputEdit {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let same_end = ends.take_while(|(a, b)| a == b).count();
    let point = |before: &[u8]| Point {
        row: before.iter().filter(|byte| **byte == b'\n').count(),
        column: before.iter().rev().take_while(|byte| **byte != b'\n').count(),
    };
    let (old_end, new_end) = (old.len() - same_end, new.len() - same_end);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old_end]),
        new_end_position: point(&new[..new_end]),
    }
}

fn convert(
    cursor: &mut TreeCursor,
    grammar: &'static Grammar,
    source: &Spot,
    language: Language,
    depth: usize,
) -> Option<Node> {
    let node = cursor.node();
    let kind = grammar.node_kind_for_id(node.kind_id())?;
    let field = cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get()));
    let count = node.child_count() as usize;
    let mut children = Vec::with_capacity(count);
    if count > 0 && cursor.goto_first_child() {
        loop {
            let child = cursor.node();
            let is_comment = child.is_extra() && child.kind() == "comment";
            if !is_comment && (language == Language::Shell || !is_punctuation(&child, source)) {
                children.push(convert(cursor, grammar, source, language, depth.checked_sub(1)?)?);
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    let spot = source.at(node.byte_range());
    Some(Arc::new(Syntax { kind, field, is_named: node.is_named(), spot, children }))
}

/// A third of a program's nodes are these, and the shape of the tree says all that they do.
fn is_punctuation(node: &tree_sitter::Node, source: &Spot) -> bool {
    let bytes = source.whole_text().as_bytes().get(node.byte_range());
    matches!(bytes, Some([sign]) if b"(){}[];.:='\"`".contains(sign)) && !node.is_named()
}

impl Syntax {
    pub(crate) fn text(&self) -> &str {
        self.spot.text()
    }

    pub(crate) fn named(&self) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.children.iter().filter(|child| child.is_named)
    }

    pub(crate) fn fields<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.children.iter().filter(move |child| child.field == Some(name))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Node> {
        self.fields(name).next()
    }

    pub(crate) fn field_text(&self, name: &str) -> &str {
        self.field(name).map_or("", |child| child.text())
    }

    /// The named children that are not in this field.
    pub(crate) fn apart_from<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.named().filter(move |child| child.field != Some(name))
    }

    pub(crate) fn child(&self, kind: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    /// Calls `visit` on it and on everything beneath it.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }
}
