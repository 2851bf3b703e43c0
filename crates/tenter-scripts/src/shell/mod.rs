//! Shell code: statements and the way between them.

mod bashisms;
mod branches;
mod commands;
mod pipes;
mod redirects;
mod status;
mod words;

use std::path::Path;
use std::sync::Arc;

use tenter_engine::tools::load::Document;

use super::machine::{Boundary, Machine, Sink};
use super::syntax::{self, Language, Node};
use super::value::Value;
use super::{Accident, Spot, Test};

/// Each program that a command line names, with the byte at which its name starts, in order.
pub fn program_names(command: &str) -> Vec<(usize, &str)> {
    let document = Arc::new(Document::plain(Path::new(""), command.into()));
    let mut found = Vec::new();
    if let Ok(parsed) = syntax::parse(&Spot::whole(&document), Language::Shell, None) {
        parsed.root.walk(&mut |node| {
            if node.kind == "command_name" && !node.spot.span.is_empty() {
                found.extend(
                    command.get(node.spot.span.clone()).map(|name| (node.spot.span.start, name)),
                );
            }
        });
    }
    found.sort_unstable();
    found
}

impl Machine<'_> {
    /// Reads code in the present shell. Gives the status of its last command.
    pub(crate) fn shell_source(&mut self, source: &Spot, is_plain_sh: bool) -> Value {
        let Some(syntax::Parsed { root, is_sound, .. }) = self.parse(source, Language::Shell)
        else {
            self.is_garbled = true;
            return Value::Unknown;
        };
        self.is_garbled |= !is_sound;
        root.walk(&mut |node| {
            let name = match node.kind {
                "variable_assignment" => node.field_text("name"),
                "for_statement" => node.field_text("variable"),
                _ => return,
            };
            self.trace.assigned.insert(name.to_owned());
        });
        if is_plain_sh {
            self.trace.bashisms.push(bashisms::find(&root));
        }
        self.sequence(&root.children)
    }

    pub(super) fn sequence(&mut self, nodes: &[Node]) -> Value {
        let mut status = Value::Number(0);
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.is_named) {
            status = match nodes.get(at + 1).filter(|next| next.kind == "&") {
                Some(_) => self.background(node, &nodes[at + 1..]),
                None => self.statement(node, &[]),
            };
            self.note_fatal(node, &status, &nodes[at + 1..]);
            if nodes[at + 1..]
                .iter()
                .find(|next| next.is_named)
                .is_some_and(|next| next.text().contains("$?"))
            {
                self.set("?", status.clone(), u32::MAX);
            }
        }
        status
    }

    fn background(&mut self, node: &Node, rest: &[Node]) -> Value {
        let (writes, outer) =
            (self.trace.writes.len(), std::mem::replace(&mut self.is_detached, true));
        self.process(&node.spot, |machine| machine.statement(node, &[]));
        self.is_detached = outer;
        let is_awaited =
            || rest.iter().take(200).any(|next| next.text().split(' ').next() == Some("wait"));
        let inherits_output = node.kind == "command"
            && !node.text().contains('>')
            && matches!(self.io.out, Sink::Hook(_));
        let holds_output = inherits_output || self.trace.writes.len() > writes;
        if holds_output && !is_awaited() && !self.trace.mentions("wait ") {
            self.trace.jobs.push(node.spot.at(node.spot.span.start..rest[0].spot.span.end));
        }
        Value::Number(0)
    }

    /// The parser hangs a redirection on a whole list or pipeline, so it is passed down as
    /// `redirects` to the last command, where it belongs.
    pub(super) fn statement(&mut self, node: &Node, redirects: &[Node]) -> Value {
        self.note_newer_bash(node);
        self.step(|machine| match node.kind {
            "redirected_statement" => {
                let own: Vec<_> = node.apart_from("body").chain(redirects).cloned().collect();
                match node.field("body") {
                    Some(body) => machine.statement(body, &own),
                    None => machine.redirected(&own, |machine, _| machine.cat_stdin(&node.spot)),
                }
            }
            "list" => machine.list(node, redirects),
            "pipeline" => machine.pipeline(node, redirects),
            "negated_command" => {
                machine.optional(|machine| {
                    node.named().map(|inner| machine.statement(inner, redirects)).last()
                });
                Value::Unknown
            }
            "command" => machine.command(node, redirects),
            _ => machine.redirected(redirects, |machine, _| machine.compound(node)),
        })
    }

    fn note_newer_bash(&mut self, node: &Node) {
        if let Some(name) = bashisms::newer(node)
            && !self.flow.is_over
        {
            self.trace.newer_bash.push((name, node.spot.clone()));
        }
    }

    fn compound(&mut self, node: &Node) -> Value {
        match node.kind {
            "subshell" => self.process(&node.spot, |machine| machine.sequence(&node.children)),
            "compound_statement" if node.text().starts_with("((") => self.arithmetic_command(node),
            "compound_statement" | "do_group" | "else_clause" => self.sequence(&node.children),
            "if_statement" => self.if_chain(node, &[]),
            "case_statement" => self.case(node),
            "for_statement" | "c_style_for_statement" | "while_statement" => self.repeat(node),
            "function_definition" => {
                self.set(
                    &format!("{}()", node.field_text("name")),
                    Value::Function(node.clone()),
                    u32::MAX,
                );
                Value::Number(0)
            }
            "variable_assignment" | "variable_assignments" | "declaration_command" => {
                self.assign(node)
            }
            "test_command" if node.text().starts_with("((") => self.arithmetic_command(node),
            "test_command" => self.test_command(node),
            "unset_command" => self.arithmetic(node),
            _ => {
                self.word(node);
                Value::Unknown
            }
        }
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.is_optional, self.is_tested);
        (self.is_optional, self.is_tested) = (true, true);
        let value = read(self);
        (self.is_optional, self.is_tested) = outer;
        value
    }

    pub(super) fn test_command(&mut self, node: &Node) -> Value {
        match self.test(node) {
            Some(holds) => Value::Number((!holds).into()),
            None => self.may_fail(Accident::FalseTest, &node.spot),
        }
    }

    fn arithmetic_command(&mut self, node: &Node) -> Value {
        let status = self.count_up(node.text().trim_matches(['(', ')', ' ']), &node.spot);
        self.arithmetic(node);
        status
    }

    /// The status of an expression such as `n++`, which fails when the count starts from zero.
    pub(super) fn count_up(&self, expression: &str, spot: &Spot) -> Value {
        let count = expression.strip_suffix("++").and_then(|name| self.peek(name));
        let is_zero = |value: &Value| value.known() == Some("0");
        if count.is_some_and(|it| it.value.alternatives().iter().any(is_zero)) {
            return self.may_fail(Accident::Zero, spot);
        }
        Value::Unknown
    }

    fn repeat(&mut self, node: &Node) -> Value {
        let touches = self.touches;
        if polls_without_end(node) && !self.is_detached && !self.is_timed {
            let keyword = node.children.first().unwrap_or(node).spot.clone();
            self.trace.waits.push(("this loop".to_owned(), keyword, self.flow.route.clone()));
        }
        for part in node.apart_from("body") {
            match (node.kind, part.kind) {
                ("while_statement", _) => _ = self.optional(|machine| machine.statement(part, &[])),
                (_, "variable_name") => {}
                ("c_style_for_statement", _) => _ = self.arithmetic(part),
                _ => _ = self.word(part),
            }
        }
        self.set(node.field_text("variable"), Value::Unknown, touches);
        let Some(body) = node.field("body") else { return Value::Unknown };
        let mut last = Value::Unknown;
        self.maybe(Test::Other, |machine| {
            last = machine.within(Boundary::Loop, |machine| machine.statement(body, &[]));
            Value::Unknown
        });
        // A loop's status is that of its last turn.
        let accidents = status::accidents(&last).map(|exit| Value::Status(exit.clone()));
        Value::any_of(accidents.chain([Value::Unknown]))
    }

    fn cat_stdin(&mut self, spot: &Spot) -> Value {
        let input = self.read_stdin();
        if matches!(self.io.out, Sink::Capture(_)) {
            self.write(self.io.out, &input, spot);
        }
        Value::Number(0)
    }
}

/// Whether a loop sleeps until something happens, and counts neither its turns nor the time.
fn polls_without_end(node: &Node) -> bool {
    const WAYS_OUT: [&str; 9] =
        ["break", "exit", "return", "((", "-lt", "-le", "-gt", "-ge", "read "];
    node.kind == "while_statement"
        && node.field_text("body").contains("sleep ")
        && !WAYS_OUT.iter().any(|it| node.text().contains(it))
}
