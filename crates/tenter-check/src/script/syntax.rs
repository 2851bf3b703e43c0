//! Syntax trees that own their text, so that a function can outlive the parse of its file.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use tree_sitter::{Language as Grammar, Parser, TreeCursor};

use crate::spot::Spot;

/// Deeper code is not read.
const DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Language {
    Shell,
    Python,
    /// TypeScript too: its grammar reads both.
    JavaScript,
}

pub(super) type Node = Rc<Syntax>;

#[derive(Debug)]
pub(crate) struct Syntax {
    pub(super) kind: &'static str,
    field: Option<&'static str>,
    pub(super) is_named: bool,
    pub(super) spot: Spot,
    /// Punctuation included, comments not.
    pub(super) children: Vec<Node>,
}

/// The tree, and whether it is free of errors.
pub(super) fn parse(source: &Spot, language: Language) -> Option<(Node, bool)> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    static GRAMMARS: [OnceLock<Grammar>; 3] = [const { OnceLock::new() }; 3];
    let grammar = GRAMMARS[language as usize].get_or_init(|| match language {
        Language::Shell => tree_sitter_bash::LANGUAGE.into(),
        Language::Python => tree_sitter_python::LANGUAGE.into(),
        Language::JavaScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    });
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(grammar).ok()?;
        parser.parse(source.text(), None)
    })?;
    Some((convert(&mut tree.walk(), grammar, source, DEPTH)?, !tree.root_node().has_error()))
}

fn convert(
    cursor: &mut TreeCursor,
    grammar: &'static Grammar,
    source: &Spot,
    depth: usize,
) -> Option<Node> {
    let node = cursor.node();
    let kind = grammar.node_kind_for_id(node.kind_id())?;
    let field = cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get()));
    let mut children = Vec::with_capacity(node.child_count() as usize);
    if cursor.goto_first_child() {
        loop {
            if cursor.node().kind() != "comment" {
                children.push(convert(cursor, grammar, source, depth.checked_sub(1)?)?);
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    let spot = source.at(node.byte_range());
    Some(Rc::new(Syntax { kind, field, is_named: node.is_named(), spot, children }))
}

impl Syntax {
    pub(super) fn text(&self) -> &str {
        self.spot.text()
    }

    pub(super) fn named(&self) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.children.iter().filter(|child| child.is_named)
    }

    pub(super) fn fields<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.children.iter().filter(move |child| child.field == Some(name))
    }

    pub(super) fn field(&self, name: &str) -> Option<&Node> {
        self.fields(name).next()
    }

    pub(super) fn field_text(&self, name: &str) -> &str {
        self.field(name).map_or("", |child| child.text())
    }

    /// The named children that are not in this field.
    pub(super) fn apart_from<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.named().filter(move |child| child.field != Some(name))
    }

    pub(super) fn child(&self, kind: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    /// Calls `visit` on it and on everything beneath it.
    pub(super) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.walk(visit));
    }
}
