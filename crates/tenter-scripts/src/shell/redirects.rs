//! Redirections and here-documents, which change where a command's streams lead.

use crate::Spot;
use crate::command_line::Word;
use crate::machine::Machine;
use crate::streams::Sink;
use crate::syntax::Node;
use crate::value::Value;

impl Machine<'_> {
    /// Reads something under these redirections. The parser takes the words after a redirection
    /// for a part of it, so `read` is given those as further arguments.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Node],
        read: impl FnOnce(&mut Self, Vec<Word>) -> Value,
    ) -> Value {
        let mut more_words = Vec::new();
        if redirects.is_empty() {
            return read(self, more_words);
        }
        let outer = self.io.clone();
        for redirect in redirects {
            self.redirect(redirect, &mut more_words);
        }
        // In `cat <<EOF | jq` and `cat <<EOF && exit`, the rest of the line is parsed as a part of
        // the here-document.
        let rest_of_line = redirects
            .iter()
            .find_map(|redirect| redirect.child("pipeline").or(redirect.field("right")));
        if rest_of_line.is_some_and(|rest| rest.kind == "pipeline") {
            self.io.out = Sink::Elsewhere;
        }
        let mut status = read(self, more_words);
        if let Some(rest) = rest_of_line {
            self.io = outer.clone();
            self.io.input = Value::Unknown;
            status = self.statement(rest, &[]);
        }
        self.io = outer;
        status
    }

    /// Reads redirections that have no command. In `$(< FILE)` they print the file, as `cat` would.
    pub(super) fn bare_redirection(&mut self, redirects: &[Node], spot: &Spot) -> Value {
        self.redirected(redirects, |machine, _| {
            let input = machine.read_stdin();
            if machine.io.is_captured() {
                machine.write_out(&input, spot);
            }
            Value::Number(0)
        })
    }

    /// Applies one redirection to the present streams.
    pub(super) fn redirect(&mut self, node: &Node, more_words: &mut Vec<Word>) {
        match node.kind {
            "herestring_redirect" => {
                let text = node.named().next_back().map(|word| self.word(word));
                self.io.feed(text.unwrap_or_default());
            }
            "heredoc_redirect" => {
                let text = self.here_document(node);
                self.io.feed(text);
                for inner in node.fields("redirect") {
                    self.redirect(inner, more_words);
                }
            }
            "file_redirect" => {
                self.note_newer_bash(node);
                let mut words = self.words(node.fields("destination")).into_iter();
                let target = words.next();
                more_words.extend(words);
                self.redirect_to_file(node, target.as_ref());
            }
            _ => {}
        }
    }

    fn here_document(&mut self, node: &Node) -> Value {
        let Some(body) = node.child("heredoc_body") else { return Value::Unknown };
        let delimiter = node.child("heredoc_start").map_or("", |start| start.text());
        // A quoted delimiter turns expansion off.
        if delimiter.contains(['\'', '"', '\\']) {
            Value::text(body.text())
        } else {
            self.interpolate(body, body.spot.span.clone(), "$`\\")
        }
    }

    fn redirect_to_file(&mut self, node: &Node, target: Option<&Word>) {
        let operator = node.children.iter().find(|child| !child.is_named);
        let operator = operator.map_or("", |operator| operator.kind);
        let path = target.map(|word| word.value.to_text()).unwrap_or_default();
        if operator == ">" {
            self.trace.changed_files.extend(target.map(Word::spelling));
        }
        let device = target.and_then(|word| self.open_device(&path, &word.spot));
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
            (_, "&>" | "&>>") => {
                self.io.out = sink;
                self.io.err = sink;
            }
            ("" | "1", _) => self.io.out = sink,
            ("2", _) => self.io.err = sink,
            _ => {}
        }
    }
}
