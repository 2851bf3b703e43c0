//! Variable assignments, on their own and under `export`, `declare` and the like.
//!
//! The walk records what Claude Code would know of each value. `give_up` marks the command as
//! unreadable, and the walk goes on.

use tree_sitter::Node;

use super::variables::{Binding, changes_execution};
use super::walk::{Scope, Walker, children};
use super::{Command, Opacity, Word};

/// Longer values are not tracked, so that `x=$x$x` cannot grow without bound.
const MAX_VALUE_BYTES: usize = 1000;

impl<'t> Walker<'t> {
    pub(super) fn declaration(&mut self, node: Node<'t>, scope: Scope) {
        let mut words: Vec<Word> = Vec::new();
        for child in children(node) {
            let text = self.text(child);
            words.push(match child.kind() {
                "variable_assignment" => self.assign(child, scope),
                "variable_name" => {
                    if changes_execution(text) && node.kind() == "unset_command" {
                        self.give_up(Opacity::Assignment);
                    }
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

    /// An assignment that is a statement of its own.
    pub(super) fn lone_assignment(&mut self, node: Node<'t>, scope: Scope) {
        // Which names and values Claude Code lets pass is known only in part.
        self.script.doubt = Some("the command sets a variable");
        let (name, value) = self.text(node).split_once('=').unwrap_or_default();
        if changes_execution(name.trim_end_matches('+')) || value.starts_with('~') {
            self.give_up(Opacity::Assignment);
        }
        self.assign(node, scope);
    }

    /// Records an assignment, and returns it as a word.
    pub(super) fn assign(&mut self, node: Node<'t>, scope: Scope) -> Word {
        let value = self.value(node, scope);
        let name = node.child_by_field_name("name").map_or("", |name| self.text(name));
        let appends = children(node).any(|part| part.kind() == "+=");
        let is_in_background = node.next_sibling().is_some_and(|next| next.kind() == "&");
        let is_certain = !scope.uncertain && !self.has_run_something();
        if scope.in_loop {
            self.set_in_loop.push(name);
        }
        let binding = match self.variables.get(name) {
            _ if value.text.len() > MAX_VALUE_BYTES || scope.forgets || is_in_background => {
                Binding::Unknown
            }
            _ if value.is_dynamic && value.raw.starts_with('"') && is_certain => {
                Binding::PartlyText
            }
            _ if !is_certain || value.is_dynamic => Binding::Output,
            Some(Binding::Text(old)) if appends && old.len() <= MAX_VALUE_BYTES => {
                Binding::Text(format!("{old}{}", value.text))
            }
            _ if appends => Binding::Unknown,
            _ => Binding::Text(value.text.clone()),
        };
        self.variables.insert(name, binding);
        Word { raw: self.text(node).to_owned(), text: format!("{name}={}", value.text), ..value }
    }

    /// Any command could have changed what an assignment does. A leading `cd` to where the shell
    /// already is does not count, since Claude Code drops it.
    fn has_run_something(&self) -> bool {
        let is_dropped = self.source.starts_with(&format!("cd {} &&", self.folders.cwd));
        self.script.commands.len() > usize::from(is_dropped)
    }

    pub(super) fn value(&mut self, assignment: Node<'t>, scope: Scope) -> Word {
        if let Some(name) =
            assignment.child_by_field_name("name").filter(|name| name.kind() != "variable_name")
        {
            self.give_up(Opacity::Assignment);
            self.descend(name, scope.nested());
        }
        match assignment.child_by_field_name("value") {
            Some(value) if value.kind() == "command_substitution" => {
                self.inner_shell(value, scope);
                Word { is_dynamic: true, ..Word::literal(self.text(value)) }
            }
            Some(value)
                if value.kind() == "simple_expansion"
                    && matches!(self.binding(self.text(value)), Binding::Output) =>
            {
                Word { is_dynamic: true, ..Word::literal(self.text(value)) }
            }
            Some(value) => self.word(value, scope),
            None => Word::default(),
        }
    }
}
