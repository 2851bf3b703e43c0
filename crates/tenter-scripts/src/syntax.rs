//! The syntax trees that the readers walk.
//!
//! They are copies of tree-sitter's trees that own their text, so that a function can be kept as a
//! value after its file has been read. Kinds and fields have the names of tree-sitter's grammars.

use std::sync::Arc;

use tree_sitter::{Tree, TreeCursor};

use crate::parser::grammar;
use crate::{Spot, UnreadReason};

/// Code that is nested more deeply is not read.
const MAX_DEPTH: usize = 100;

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
    /// Its role in its parent, such as `"condition"`.
    field: Option<&'static str>,
    /// False for keywords, operators and punctuation.
    pub(crate) is_named: bool,
    pub(crate) spot: Spot,
    /// Without comments. Only shell code keeps all its punctuation.
    pub(crate) children: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Parsed {
    pub(crate) root: Node,
    /// Whether it is free of errors that could change its shape.
    pub(crate) is_well_formed: bool,
}

impl Parsed {
    /// `tree` must have been parsed from the text of `source`.
    pub(crate) fn from_tree(
        tree: &Tree,
        source: &Spot,
        language: Language,
    ) -> Result<Self, UnreadReason> {
        let root =
            convert(&mut tree.walk(), source, language, MAX_DEPTH).ok_or(UnreadReason::Limit)?;
        Ok(Self { root, is_well_formed: is_well_formed(tree.root_node()) })
    }
}

fn is_well_formed(node: tree_sitter::Node) -> bool {
    if !node.has_error() {
        return true;
    }
    // The Bash grammar stumbles over some expansions, such as `${text:$at:1}`. Their values are
    // unknown anyway, and the code around them is parsed rightly.
    let is_on_one_line = node.start_position().row == node.end_position().row;
    if node.kind().ends_with("expansion") && is_on_one_line {
        return true;
    }
    let is_the_error = node.is_error() || node.is_missing() || node.child_count() == 0;
    !is_the_error && node.children(&mut node.walk()).all(is_well_formed)
}

/// Copies the node at the cursor. Gives `None` if it has more than `levels_left` levels beneath it.
fn convert(
    cursor: &mut TreeCursor,
    source: &Spot,
    language: Language,
    levels_left: usize,
) -> Option<Node> {
    let node = cursor.node();
    let grammar = grammar(language);
    let kind = grammar.node_kind_for_id(node.kind_id())?;
    let field = cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get()));
    let child_count = node.child_count() as usize;
    let mut children = Vec::with_capacity(child_count);
    if child_count > 0 && cursor.goto_first_child() {
        loop {
            let child = cursor.node();
            let is_comment = child.is_extra() && child.kind() == "comment";
            if !is_comment && (language == Language::Shell || !is_punctuation(&child, source)) {
                children.push(convert(cursor, source, language, levels_left.checked_sub(1)?)?);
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

    /// The children that are not keywords, operators or punctuation.
    pub(crate) fn named(&self) -> impl DoubleEndedIterator<Item = &Node> + Clone {
        self.children.iter().filter(|child| child.is_named)
    }

    /// The children that have this role.
    pub(crate) fn fields<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.children.iter().filter(move |child| child.field == Some(name))
    }

    #[inline]
    pub(crate) fn field(&self, name: &str) -> Option<&Node> {
        self.fields(name).next()
    }

    /// The child in either role, for one that Python's and JavaScript's grammars name differently.
    #[inline]
    pub(crate) fn either_field(&self, name: &str, other_name: &str) -> Option<&Node> {
        self.field(name).or_else(|| self.field(other_name))
    }

    #[inline]
    pub(crate) fn field_text(&self, name: &str) -> &str {
        self.field(name).map_or("", |child| child.text())
    }

    /// The named children of the child that has this role, such as the items of `"arguments"`.
    pub(crate) fn items_of<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.field(name).into_iter().flat_map(|list| list.named())
    }

    /// The named children that do not have this role.
    pub(crate) fn apart_from<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Node> {
        self.named().filter(move |child| child.field != Some(name))
    }

    /// The first child of this kind.
    pub(crate) fn child(&self, kind: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    /// Calls `visit` on it and on everything beneath it.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        for child in &self.children {
            child.walk(visit);
        }
    }
}
