//! Walks the statements of a syntax tree to fill in a [`Script`]. The walk keeps its own stack, so
//! deep nesting cannot overflow the thread's.
//!
//! The [`Walker`]'s other methods are in the modules for commands, words, assignments and
//! redirections.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::parse::{Parsed, parse};
use super::variables::{Binding, changes_execution};
use super::{Command, Folders, Opacity, Script, Word, names, rough, wrappers};

/// Substitutions and subshells nested deeper than this are not read.
const MAX_DEPTH: usize = 64;

/// Where a node stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    depth: usize,
    /// It may not run, or runs in another shell, so what it assigns is not known afterwards.
    pub(super) uncertain: bool,
    /// It is inside `$( )`, `( )`, an `if` or a loop.
    is_enclosed: bool,
    /// It is inside an `if` or after `||`, where Claude Code knows nothing of what is assigned.
    pub(super) forgets: bool,
    pub(super) in_loop: bool,
}

impl Scope {
    pub(super) fn branch(self) -> Self {
        Self { uncertain: true, ..self }
    }

    pub(super) fn nested(self) -> Self {
        Self { depth: self.depth + 1, uncertain: true, is_enclosed: true, ..self }
    }
}

pub(super) struct Walker<'t> {
    pub(super) source: &'t str,
    pub(super) folders: Folders<'t>,
    pub(super) script: Script,
    pub(super) variables: HashMap<&'t str, Binding>,
    /// Off in the second walk of an unreadable command.
    pub(super) resolves_variables: bool,
    /// Something other than a substitution or a variable is unreadable.
    is_wholly_opaque: bool,
    /// The grammar has accepted what no shell does, and may have hidden a command in it.
    pub(super) is_misparsed: bool,
    /// The bytes of each `|`.
    pipe_signs: Vec<Range<usize>>,
    /// The text between two of those is no command line by itself.
    has_enclosed_pipe: bool,
    /// The variables set in a loop, which are not known after it.
    pub(super) set_in_loop: Vec<&'t str>,
    pub(super) pending: Vec<(Node<'t>, Scope)>,
}

/// `None` if `source` does not parse.
pub(super) fn read(source: &str, folders: Folders) -> Option<Script> {
    let Parsed { tree, source, is_abandoned } = parse(source)?;
    let mut first = Walker::run(&tree, &source, folders, true);
    if is_abandoned {
        first.give_up(Opacity::HereDocument);
    }
    if first.is_misparsed {
        return None;
    } else if first.script.opacity.is_none() {
        return Some(first.finish());
    }
    // The command is opaque, so its words are read again with every variable left as it was typed.
    let mut script = Walker::run(&tree, &source, folders, false).script;
    script.opacity = first.script.opacity;
    script.names_are_known = !first.is_wholly_opaque
        && !script.commands.iter().any(|command| wrappers::is_wrapper(&command.words))
        && !script.commands.iter().any(|command| names::interprets_arguments(&command.words))
        && names::are_known(tree.root_node(), &source);
    Some(script)
}

pub(super) fn children(node: Node) -> impl DoubleEndedIterator<Item = Node> {
    node.children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

impl<'t> Walker<'t> {
    fn run(
        tree: &'t Tree,
        source: &'t str,
        folders: Folders<'t>,
        resolves_variables: bool,
    ) -> Self {
        let mut walker = Self {
            source,
            folders,
            script: Script::default(),
            variables: HashMap::new(),
            resolves_variables,
            is_wholly_opaque: false,
            is_misparsed: false,
            pipe_signs: Vec::new(),
            has_enclosed_pipe: false,
            set_in_loop: Vec::new(),
            pending: vec![(tree.root_node(), Scope::default())],
        };
        // The grammar does not show the commands inside nested backticks.
        if source.contains("\\`") && source.replace("\\`", "").contains('`') {
            walker.script.is_rough = true;
        }
        while let Some((node, scope)) = walker.pending.pop() {
            walker.statement(node, scope);
        }
        walker
    }

    /// Claude Code cuts a line at every `|`, however deep, and judges each piece by itself.
    fn finish(mut self) -> Script {
        if self.has_enclosed_pipe {
            self.script.obstacle = Some("a `|` inside `$( )`, an `if` or a loop");
            self.pipe_signs.sort_by_key(|sign| sign.start);
            let starts = self.pipe_signs.iter().map(|sign| sign.end);
            let ends = self.pipe_signs.iter().skip(1).map(|sign| sign.start);
            for (start, end) in starts.zip(ends.chain([self.source.len()])) {
                let piece = rough::split(&self.source[start..end], Opacity::SyntaxError);
                self.script.misread.extend(piece.commands);
            }
        }
        self.script
    }

    fn pipe(&mut self, sign: Node, scope: Scope) {
        self.script.pipes.push(self.script.commands.len());
        self.pipe_signs.push(sign.byte_range());
        self.has_enclosed_pipe |= scope.is_enclosed;
        let before = self.source[..sign.start_byte()].trim_end_matches([' ', '\t']);
        let after = self.source[sign.end_byte()..].trim_start_matches([' ', '\t']);
        if before.ends_with("\\\n") || after.starts_with("\\\n") {
            self.script.obstacle = Some("a continued line next to a `|`");
        }
        for binding in self.variables.values_mut() {
            if matches!(binding, Binding::Output) {
                *binding = Binding::OutputBeforePipe;
            }
        }
    }

    pub(super) fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Records that Claude Code cannot read the command. The walk goes on, because deny rules still
    /// need the commands that can be made out.
    pub(super) fn give_up(&mut self, opacity: Opacity) {
        self.is_wholly_opaque |= !matches!(opacity, Opacity::Substitution | Opacity::Variable);
        if self.script.opacity.is_none() || opacity == Opacity::TooDeep {
            self.script.opacity = Some(opacity);
        }
    }

    /// Gives up on a part whose commands the grammar does not show.
    pub(super) fn give_up_on_hidden_commands(&mut self, opacity: Opacity) {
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
            "done" => {
                for name in self.set_in_loop.drain(..) {
                    self.variables.insert(name, Binding::Unknown);
                }
            }
            "|" | "|&" => self.pipe(node, scope),
            _ if !node.is_named() => {}
            "comment" | "heredoc_start" | "heredoc_end" | "heredoc_content" | "test_operator"
            | "regex" | "extglob_pattern" | "variable_name" => {}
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
                // What follows `||` may not run, so the variables that it sets are not known
                // afterwards.
                let is_fallback = children(node).any(|part| part.kind() == "||");
                let later = Scope { forgets: scope.forgets || is_fallback, ..scope };
                let scopes = std::iter::once(scope).chain(std::iter::repeat(later));
                let parts: Vec<_> = children(node).zip(scopes).collect();
                self.pending.extend(parts.into_iter().rev());
            }
            "pipeline"
            | "negated_command"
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
            "if_statement" | "while_statement" | "for_statement" => self.control(node, scope),
            "subshell" => {
                self.script.obstacle = Some("`( )`");
                self.inner_shell(node, scope);
            }
            "test_command" => {
                // The grammar also takes `[name]` for a test.
                if !self.text(node).trim_start_matches('[').starts_with(char::is_whitespace) {
                    self.give_up(Opacity::Spelling);
                }
                let words = self.text(node).split_whitespace().map(Word::literal).collect();
                self.script.commands.push(Command::new(Vec::new(), words));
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
            "variable_assignment" => self.lone_assignment(node, scope),
            "file_redirect" => self.file_redirect(node, scope),
            "heredoc_redirect" => self.here_document(node, scope),
            "herestring_redirect" => self.descend(node, scope),
            "command_substitution" => self.inner_shell(node, scope),
            _ => drop(self.word(node, scope)),
        }
    }

    fn control(&mut self, node: Node<'t>, scope: Scope) {
        if let Some(variable) = node.child_by_field_name("variable") {
            if self.text(node).starts_with("select") || changes_execution(self.text(variable)) {
                self.give_up(Opacity::Assignment);
            }
            self.variables.insert(self.text(variable), Binding::Unknown);
        }
        let inner = Scope { is_enclosed: true, ..scope.branch() };
        match node.kind() {
            "if_statement" => self.descend(node, Scope { forgets: true, ..inner }),
            _ => self.descend(node, Scope { in_loop: true, ..inner }),
        }
    }

    pub(super) fn inner_shell(&mut self, node: Node<'t>, scope: Scope) {
        if children(node).any(|part| matches!(part.kind(), ";" | "&")) {
            self.give_up(Opacity::Compound);
        }
        self.descend(node, scope.nested());
    }
}
