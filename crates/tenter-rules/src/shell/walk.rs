//! Walks a syntax tree's statements. The walk keeps its own stack, so depth cannot overflow it.

use std::collections::HashMap;

use tree_sitter::{Node, Parser, Tree};

use super::variables::{Binding, changes_execution};
use super::{Command, Opacity, Redirect, Script, Word, names};

/// Substitutions and subshells nested deeper than this are not read.
const MAX_DEPTH: usize = 64;

/// Where a node stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    depth: usize,
    /// It may not run, or runs in another shell, so what it assigns is not known afterwards.
    uncertain: bool,
}

impl Scope {
    fn branch(self) -> Self {
        Self {
            uncertain: true,
            ..self
        }
    }

    pub(super) fn nested(self) -> Self {
        Self {
            depth: self.depth + 1,
            uncertain: true,
        }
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
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    // The client's parser lets the end of the text close a single quote or an `if`.
    let endings = [("", ""), ("'", "'"), ("then", "\nfi")];
    endings
        .into_iter()
        .filter(|(opener, _)| source.contains(opener))
        .find_map(|(_, ending)| {
            let source = format!("{source}{ending}");
            let tree = parser
                .parse(&source, None)
                .filter(|tree| !tree.root_node().has_error())?;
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
        && script
            .commands
            .iter()
            .all(|command| command.levels().count() == 1)
        && names::are_known(tree.root_node());
    script
}

pub(super) fn children(node: Node) -> impl DoubleEndedIterator<Item = Node> {
    node.children(&mut node.walk())
        .collect::<Vec<_>>()
        .into_iter()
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

    /// Visits the children of `node` next, in order.
    pub(super) fn descend(&mut self, node: Node<'t>, scope: Scope) {
        self.pending
            .extend(children(node).rev().map(|child| (child, scope)));
    }

    fn statement(&mut self, node: Node<'t>, scope: Scope) {
        if scope.depth > MAX_DEPTH {
            return self.give_up(Opacity::TooDeep);
        }
        match node.kind() {
            "&" => self.script.obstacle = Some("`&`"),
            _ if !node.is_named() => {}
            "comment" | "heredoc_start" | "heredoc_end" | "heredoc_content" | "test_operator"
            | "regex" | "extglob_pattern" | "variable_name" => {}
            "program" | "redirected_statement" | "variable_assignments" => {
                self.descend(node, scope)
            }
            "list" => {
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
                self.descend(node, scope.nested());
            }
            "test_command" => {
                self.script.obstacle = Some("a `[ ]` test");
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
                self.script.assigns = true;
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
                    if gap.is_some_and(|gap| {
                        gap.replace("\\\n", "").is_empty()
                            || gap.replace("\\\n", "").contains(['\\', '\n'])
                    }) {
                        self.give_up(Opacity::Spelling);
                    }
                    last_word_end = Some(child.end_byte());
                    words.push(self.word(child, scope));
                }
            }
        }
        if words.first().is_some_and(|name| name.text == "read") {
            let names = children(node)
                .skip(1)
                .map(|name| self.text(name))
                .collect::<Vec<_>>();
            self.variables
                .extend(names.into_iter().map(|name| (name, Binding::Unknown)));
        }
        if words.first().is_some_and(|name| name.is_dynamic) {
            self.give_up(Opacity::Variable);
        }
        self.script.commands.push(Command::new(assignments, words));
    }

    fn declaration(&mut self, node: Node<'t>, scope: Scope) {
        let mut words: Vec<Word> = Vec::new();
        for child in children(node) {
            let text = self.text(child);
            words.push(match child.kind() {
                "variable_assignment" => self.assign(child, scope),
                "variable_name" => {
                    self.variables.insert(text, Binding::Unknown);
                    Word::literal(text)
                }
                _ if !child.is_named() => Word::literal(text),
                _ => self.word(child, scope),
            });
        }
        let declares = words
            .first()
            .is_some_and(|name| matches!(name.text.as_str(), "declare" | "typeset" | "local"));
        if declares
            && words
                .iter()
                .any(|word| word.text.starts_with('-') && word.text.contains(['a', 'A', 'i', 'n']))
        {
            self.give_up(Opacity::Assignment);
        }
        self.script.commands.push(Command::new(Vec::new(), words));
    }

    /// Records an assignment, and returns it as a word.
    fn assign(&mut self, node: Node<'t>, scope: Scope) -> Word {
        let value = self.value(node, scope);
        let name = node
            .child_by_field_name("name")
            .map_or("", |name| self.text(name));
        let appends = children(node).any(|part| part.kind() == "+=");
        let binding = match self.variables.get(name) {
            _ if scope.uncertain || value.text.len() > super::MAX_PARSED_LENGTH / 10 => {
                Binding::Unknown
            }
            _ if value.is_dynamic => Binding::Output,
            Some(Binding::Text(old)) if appends => Binding::Text(format!("{old}{}", value.text)),
            _ if appends => Binding::Unknown,
            _ => Binding::Text(value.text.clone()),
        };
        self.variables.insert(name, binding);
        Word {
            raw: self.text(node).to_owned(),
            text: format!("{name}={}", value.text),
            ..value
        }
    }

    fn value(&mut self, assignment: Node<'t>, scope: Scope) -> Word {
        if let Some(name) = assignment
            .child_by_field_name("name")
            .filter(|name| name.kind() != "variable_name")
        {
            self.give_up(Opacity::Assignment);
            self.descend(name, scope.nested());
        }
        match assignment.child_by_field_name("value") {
            Some(value) if value.kind() == "command_substitution" => {
                self.substitution(value, scope);
                Word {
                    is_dynamic: true,
                    ..Word::literal(self.text(value))
                }
            }
            Some(value) => self.word(value, scope),
            None => Word::default(),
        }
    }

    pub(super) fn substitution(&mut self, node: Node<'t>, scope: Scope) {
        self.script.is_elaborate = true;
        self.descend(node, scope.nested());
    }

    fn file_redirect(&mut self, node: Node<'t>, scope: Scope) {
        let operator = children(node)
            .find(|part| !part.is_named())
            .map_or("", |part| part.kind());
        let targets =
            children(node).filter(|part| part.is_named() && part.kind() != "file_descriptor");
        let mut targets: Vec<Word> = targets.map(|target| self.word(target, scope)).collect();
        if targets.len() != 1 {
            // The grammar gives the arguments that follow a redirection to it.
            self.give_up(Opacity::Redirection);
            if let Some(Command {
                assignments,
                mut words,
                ..
            }) = self.script.commands.pop()
            {
                words.extend(targets.into_iter().skip(1));
                self.script.commands.push(Command::new(assignments, words));
            }
            return;
        }
        let target = targets.remove(0);
        let is_descriptor =
            operator.ends_with('&') && target.text.bytes().all(|b| b.is_ascii_digit());
        if !is_descriptor && target.text != "/dev/null" {
            let position = self.script.commands.len();
            self.script.redirects.push(Redirect {
                target,
                writes: operator.contains('>'),
                position,
            });
        }
    }

    fn here_document(&mut self, node: Node<'t>, scope: Scope) {
        self.script.is_elaborate = true;
        if !self.is_literal_here_document(node) {
            self.give_up(Opacity::HereDocument);
            self.descend(node, scope.branch());
        }
    }

    pub(super) fn is_literal_here_document(&self, node: Node) -> bool {
        children(node)
            .filter(Node::is_named)
            .all(|part| match part.kind() {
                "heredoc_start" => self.text(part).starts_with(['\'', '"', '\\']),
                kind => matches!(kind, "heredoc_body" | "heredoc_end" | "file_descriptor"),
            })
    }
}
