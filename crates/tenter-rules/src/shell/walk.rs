//! Walks a syntax tree's statements. The walk keeps its own stack, so depth cannot overflow it.

use std::collections::HashMap;

use tree_sitter::{Node, Parser, Tree};

use super::variables::{Binding, changes_execution};
use super::{Command, Opacity, Script, Word, names, wrappers};

/// Substitutions and subshells nested deeper than this are not read.
const MAX_DEPTH: usize = 64;

/// Where a node stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    depth: usize,
    /// It may not run, or runs in another shell, so what it assigns is not known afterwards.
    pub(super) uncertain: bool,
}

impl Scope {
    pub(super) fn branch(self) -> Self {
        Self { uncertain: true, ..self }
    }

    pub(super) fn nested(self) -> Self {
        Self { depth: self.depth + 1, uncertain: true }
    }
}

pub(super) struct Walker<'t> {
    pub(super) source: &'t str,
    pub(super) home: &'t str,
    pub(super) script: Script,
    pub(super) variables: HashMap<&'t str, Binding>,
    /// Off in the second walk of an unreadable command.
    pub(super) resolves_variables: bool,
    /// Something other than a substitution or a variable is unreadable.
    is_wholly_opaque: bool,
    pending: Vec<(Node<'t>, Scope)>,
}

/// `None` if `source` does not parse.
pub(super) fn read(source: &str, home: &str) -> Option<Script> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // The client's parser lets the end of the text close a single quote or an `if`.
    let endings = [("", ""), ("'", "'"), ("then", "\nfi")];
    endings.into_iter().filter(|(opener, _)| source.contains(opener)).find_map(|(_, ending)| {
        let source = format!("{source}{ending}");
        let tree = parser.parse(&source, None).filter(|tree| !tree.root_node().has_error())?;
        Some(read_tree(&tree, &source, home))
    })
}

fn read_tree(tree: &Tree, source: &str, home: &str) -> Script {
    let first = Walker::run(tree, source, home, true);
    if first.script.opacity.is_none() {
        return first.script;
    }
    let mut script = Walker::run(tree, source, home, false).script;
    script.opacity = first.script.opacity;
    script.names_are_known = !first.is_wholly_opaque
        && !script.commands.iter().any(|command| wrappers::is_wrapper(&command.words))
        && !source.contains('\\')
        && names::are_known(tree.root_node());
    script
}

pub(super) fn children(node: Node) -> impl DoubleEndedIterator<Item = Node> {
    node.children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

impl<'t> Walker<'t> {
    fn run(tree: &'t Tree, source: &'t str, home: &'t str, resolves_variables: bool) -> Self {
        let mut walker = Self {
            source,
            home,
            script: Script::default(),
            variables: HashMap::new(),
            resolves_variables,
            is_wholly_opaque: false,
            pending: vec![(tree.root_node(), Scope::default())],
        };
        walker.check_spelling();
        while let Some((node, scope)) = walker.pending.pop() {
            walker.statement(node, scope);
        }
        walker
    }

    pub(super) fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn give_up(&mut self, opacity: Opacity) {
        self.is_wholly_opaque |= !matches!(opacity, Opacity::Substitution | Opacity::Variable);
        if self.script.opacity.is_none() || opacity == Opacity::TooDeep {
            self.script.opacity = Some(opacity);
        }
    }

    /// Gives up on a part whose commands the grammar does not show.
    pub(super) fn lose_track(&mut self, opacity: Opacity) {
        self.give_up(opacity);
        self.script.is_rough = true;
    }

    /// Visits the children of `node` next, in order.
    pub(super) fn descend(&mut self, node: Node<'t>, scope: Scope) {
        self.pending.extend(children(node).rev().map(|child| (child, scope)));
    }

    fn statement(&mut self, node: Node<'t>, scope: Scope) {
        if scope.depth > MAX_DEPTH {
            return self.give_up(Opacity::TooDeep);
        }
        match node.kind() {
            "&" => self.script.obstacle = Some("`&`"),
            _ if !node.is_named() => {}
            "comment" => self.script.is_elaborate = true,
            "heredoc_start" | "heredoc_end" | "heredoc_content" | "test_operator" | "regex"
            | "extglob_pattern" | "variable_name" => {}
            "program" => self.descend(node, scope),
            "variable_assignments" => {
                self.give_up(Opacity::Assignment);
                self.descend(node, scope);
            }
            "redirected_statement" => self.redirected(node, scope),
            "list" => {
                if children(node).any(|part| part.kind() == "comment") {
                    self.give_up(Opacity::SyntaxError);
                }
                let scopes = std::iter::once(scope).chain(std::iter::repeat(scope.branch()));
                let parts: Vec<_> = children(node).zip(scopes).collect();
                self.pending.extend(parts.into_iter().rev());
            }
            "pipeline"
            | "do_group"
            | "elif_clause"
            | "else_clause"
            | "case_item"
            | "heredoc_body"
            | "unary_expression"
            | "binary_expression"
            | "parenthesized_expression" => {
                self.descend(node, scope.branch());
            }
            "if_statement" | "while_statement" | "negated_command" | "for_statement" => {
                self.control(node, scope)
            }
            "subshell" => {
                self.script.obstacle = Some("`( )`");
                self.inner_shell(node, scope);
            }
            "test_command" => {
                self.script.obstacle = Some("a `[ ]` test");
                if self.text(node).contains("$(") || self.text(node).contains('`') {
                    self.give_up(Opacity::Substitution);
                }
                self.descend(node, scope);
            }
            "compound_statement"
            | "case_statement"
            | "function_definition"
            | "c_style_for_statement" => {
                self.give_up(Opacity::Compound);
                self.descend(node, scope.nested());
            }
            "command" => self.command(node, scope),
            "declaration_command" | "unset_command" => self.declaration(node, scope),
            "variable_assignment" => {
                self.script.doubt = Some("the command sets a variable");
                if node
                    .child_by_field_name("name")
                    .is_some_and(|name| changes_execution(self.text(name)))
                {
                    self.give_up(Opacity::Assignment);
                }
                self.assign(node, scope);
            }
            "file_redirect" => self.file_redirect(node, scope),
            "heredoc_redirect" => self.here_document(node, scope),
            "herestring_redirect" => {
                self.script.is_elaborate = true;
                self.descend(node, scope);
            }
            "command_substitution" => self.substitution(node, scope),
            _ => drop(self.word(node, scope)),
        }
    }

    fn control(&mut self, node: Node<'t>, scope: Scope) {
        self.script.is_elaborate = true;
        if let Some(variable) = node.child_by_field_name("variable") {
            if self.text(node).starts_with("select") || changes_execution(self.text(variable)) {
                self.give_up(Opacity::Assignment);
            }
            self.variables.insert(self.text(variable), Binding::Unknown);
        }
        self.descend(node, scope.branch());
    }

    fn command(&mut self, node: Node<'t>, scope: Scope) {
        let (mut assignments, mut words) = (Vec::new(), Vec::new());
        let mut last_word_end = None;
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => {
                    self.value(child, scope);
                    assignments.push(self.text(child).to_owned());
                }
                "file_redirect" | "herestring_redirect" => self.pending.push((child, scope)),
                "subshell" => {
                    self.give_up(Opacity::Compound);
                    self.pending.push((child, scope));
                }
                _ => {
                    // The grammar parts some words that the shell joins, as around a continued line.
                    let gap =
                        last_word_end.and_then(|end| self.source.get(end..child.start_byte()));
                    let gap = gap.map(|gap| gap.replace("\\\n", ""));
                    if gap.is_some_and(|gap| gap.is_empty() || gap.contains(['\\', '\n'])) {
                        self.give_up(Opacity::Spelling);
                    }
                    last_word_end = Some(child.end_byte());
                    words.push(self.word(child, scope));
                }
            }
        }
        self.note_effects(node, &words);
        self.script.commands.push(Command::new(assignments, words));
    }

    /// What a command means for the reading of the rest.
    fn note_effects(&mut self, node: Node<'t>, words: &[Word]) {
        let Some(name) = words.first() else { return };
        let in_pipeline = || node.parent().is_some_and(|parent| parent.kind() == "pipeline");
        match name.text.as_str() {
            _ if name.is_dynamic => self.give_up(Opacity::Variable),
            // After `time` or `!`, the grammar takes a group's brace for a word.
            "{" => self.lose_track(Opacity::Compound),
            "time" if words.get(1).is_some_and(|word| word.raw == "{") => {
                self.lose_track(Opacity::Compound)
            }
            "time" => self.script.is_elaborate = true,
            "cd" if self.source.contains("||") || in_pipeline() => {
                self.script.doubt = Some("the command changes directory on one branch");
            }
            "read" => {
                for variable in children(node).skip(1) {
                    self.variables.insert(self.text(variable), Binding::Unknown);
                }
            }
            _ => {}
        }
    }

    pub(super) fn substitution(&mut self, node: Node<'t>, scope: Scope) {
        self.script.is_elaborate = true;
        if children(node).any(|part| part.kind() == "pipeline") {
            self.script.doubt = Some("the command holds a pipeline inside `$( )`");
        }
        self.inner_shell(node, scope);
    }

    fn inner_shell(&mut self, node: Node<'t>, scope: Scope) {
        if children(node).any(|part| matches!(part.kind(), ";" | "&")) {
            self.give_up(Opacity::Compound);
        }
        self.descend(node, scope.nested());
    }
}
