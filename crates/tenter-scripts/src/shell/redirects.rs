//! Redirections.

use crate::launch::Word;
use crate::machine::{Machine, Sink};
use crate::syntax::Node;
use crate::value::Value;

impl Machine<'_> {
    /// Reads something under these redirections. `read` gets the arguments that stand among them.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Node],
        read: impl FnOnce(&mut Self, Vec<Word>) -> Value,
    ) -> Value {
        if redirects.is_empty() {
            return read(self, Vec::new());
        }
        let (outer, mut arguments) = (self.io.clone(), Vec::new());
        redirects.iter().for_each(|redirect| self.redirect(redirect, &mut arguments));
        // What follows `<<EOF` on its line is parsed as a part of the here-document.
        let follower = redirects.iter().find_map(|it| it.child("pipeline").or(it.field("right")));
        let Some(follower) = follower else {
            let status = read(self, arguments);
            self.io = outer;
            return status;
        };
        if follower.kind == "pipeline" {
            self.io.out = Sink::Elsewhere;
        }
        read(self, arguments);
        self.io = outer.clone();
        self.io.input = Value::Unknown;
        let status = self.statement(follower, &[]);
        self.io = outer;
        status
    }

    pub(super) fn redirect(&mut self, node: &Node, arguments: &mut Vec<Word>) {
        match node.kind {
            "herestring_redirect" => {
                let text = node.named().next_back().map(|word| self.word(word));
                self.io.feed(text.unwrap_or_default());
            }
            "heredoc_redirect" => {
                let is_literal = node
                    .child("heredoc_start")
                    .is_some_and(|it| it.text().contains(['\'', '"', '\\']));
                let text = node.child("heredoc_body").map(|body| match is_literal {
                    true => Value::text(body.text()),
                    false => self.interpolate(body, body.spot.span.clone(), "$`\\"),
                });
                self.io.feed(text.unwrap_or_default());
                node.fields("redirect").for_each(|inner| self.redirect(inner, arguments));
            }
            "file_redirect" => {
                self.note_newer_bash(node);
                let mut words = self.words(node.fields("destination")).into_iter();
                let target = words.next();
                arguments.extend(words);
                self.redirect_file(node, target);
            }
            _ => {}
        }
    }

    fn redirect_file(&mut self, node: &Node, target: Option<Word>) {
        let operator = node.children.iter().find(|child| !child.is_named).map_or("", |it| it.kind);
        let path = target.as_ref().map(|word| word.value.shown()).unwrap_or_default();
        if operator == ">" {
            self.trace.changed_files.extend(target.iter().map(Word::spelling));
        }
        let device = target.and_then(|word| self.open(&path, &word.spot));
        let sink = match (operator, &*path) {
            ("<" | "<&", _) => {
                if device.is_none() {
                    self.io.input = Value::Unknown;
                }
                return;
            }
            (">&", "1") => self.io.out,
            (">&", "2") => self.io.err,
            // A descriptor that the script made may be a copy of either stream.
            (">&", number) if number.parse::<u8>().is_ok() => {
                self.trace.is_partial = true;
                Sink::Elsewhere
            }
            _ => device.unwrap_or(Sink::Elsewhere),
        };
        match (node.field_text("descriptor"), operator) {
            (_, "&>" | "&>>") => (self.io.out, self.io.err) = (sink, sink),
            ("" | "1", _) => self.io.out = sink,
            ("2", _) => self.io.err = sink,
            _ => {}
        }
    }
}
