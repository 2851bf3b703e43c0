//! Redirections and here-documents.

use tree_sitter::Node;

use super::walk::{Scope, Walker, children};
use super::{Command, Opacity, Redirect, Word};

impl<'t> Walker<'t> {
    pub(super) fn redirected(&mut self, node: Node<'t>, scope: Scope) {
        let rest = self.source.get(node.end_byte()..).unwrap_or_default();
        let rest = rest.trim_start_matches([' ', '\t']);
        match node.child_by_field_name("body") {
            Some(body) if can_be_redirected(body, rest) => {}
            Some(_) => self.give_up(Opacity::Redirection),
            None => self.script.doubt = Some("the command is only a redirection"),
        }
        if rest.starts_with('#') {
            self.give_up(Opacity::Redirection);
        }
        self.descend(node, scope);
    }

    pub(super) fn file_redirect(&mut self, node: Node<'t>, scope: Scope) {
        let operator = children(node).find(|part| !part.is_named()).map_or("", |part| part.kind());
        // As in `git rebase <base>`, where the next line is then taken for a file's name.
        let after_operator = self.text(node).split_once(operator).map_or("", |(_, rest)| rest);
        self.is_misparsed |=
            after_operator.trim_start_matches([' ', '\t']).starts_with(['\n', '#']);
        let targets =
            children(node).filter(|part| part.is_named() && part.kind() != "file_descriptor");
        let mut targets: Vec<Word> = targets.map(|target| self.word(target, scope)).collect();
        if targets.len() != 1 {
            // The grammar gives the arguments that follow a redirection to it.
            self.give_up(Opacity::Redirection);
            if let Some(Command { assignments, mut words, .. }) = self.script.commands.pop() {
                words.extend(targets.into_iter().skip(1));
                self.script.commands.push(Command::new(assignments, words));
            }
            return;
        }
        let target = targets.remove(0);
        // In `pip install a>=1`, zsh would take `=1` for the path of a program.
        if target.is_dynamic || target.raw.starts_with('=') {
            self.give_up(Opacity::Redirection);
        }
        let is_descriptor =
            operator.ends_with('&') && target.text.bytes().all(|b| b.is_ascii_digit());
        let is_free =
            target.text == "/dev/null" || (operator == "<" && target.text == "/dev/stdin");
        if !is_descriptor && !is_free {
            self.script.redirects.push(Redirect { target, writes: operator.contains('>') });
        }
    }

    pub(super) fn here_document(&mut self, node: Node<'t>, scope: Scope) {
        if !self.is_literal_here_document(node) {
            self.give_up(Opacity::HereDocument);
            self.descend(node, scope.branch());
        }
    }

    pub(super) fn is_literal_here_document(&self, node: Node) -> bool {
        children(node).filter(Node::is_named).all(|part| match part.kind() {
            "heredoc_start" => self.text(part).starts_with(['\'', '"', '\\']),
            kind => matches!(kind, "heredoc_body" | "heredoc_end" | "file_descriptor"),
        })
    }
}

/// Whether Claude Code still reads a statement that has a redirection, which `rest` follows.
fn can_be_redirected(body: Node, rest: &str) -> bool {
    let is_piped_on = rest.starts_with('|') && !rest.starts_with("||");
    // The grammar attaches a redirection to a whole list, and Claude Code to its last command.
    let mut last = body;
    while matches!(last.kind(), "list" | "pipeline")
        && let Some(part) = children(last).next_back()
    {
        last = part;
    }
    if last.parent().is_some_and(|whole| whole.kind() == "pipeline") && last != body {
        return true;
    }
    match last.kind() {
        "command" | "negated_command" | "declaration_command" | "unset_command" => true,
        "test_command" => last != body && !is_piped_on,
        _ => false,
    }
}
