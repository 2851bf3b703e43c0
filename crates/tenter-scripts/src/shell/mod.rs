//! Reads shell code.
//!
//! This file goes through statements and loops. `branches.rs` and `conditions.rs` read `if`, `case`
//! and `&&`; `commands.rs` reads simple commands; `words.rs` and `variables.rs` give words their
//! values. Each statement gives its exit status, as a value.

mod bashisms;
mod branches;
mod commands;
mod conditions;
mod pipes;
mod printing;
mod quoting;
mod redirects;
mod status;
mod variables;
mod words;

use std::path::Path;
use std::sync::Arc;

use tenter_engine::tools::load::Document;

use crate::machine::{Boundary, Machine};
use crate::streams::Sink;
use crate::syntax::{Language, Node, Parsed};
use crate::text::contains_any;
use crate::value::Value;
use crate::{Spot, Test, parser};

/// Each program that a command line names, with the byte at which its name starts, in order.
pub fn program_names(command: &str) -> Vec<(usize, &str)> {
    let source = Spot::whole(&Arc::new(Document::plain(Path::new(""), command.into())));
    let tree = parser::parse(command, Language::Shell, None);
    let Ok(parsed) = tree.and_then(|tree| Parsed::from_tree(&tree, &source, Language::Shell))
    else {
        return Vec::new();
    };
    let mut names = Vec::new();
    parsed.root.walk(&mut |node| {
        let span = &node.spot.span;
        if node.kind == "command_name"
            && !span.is_empty()
            && let Some(name) = command.get(span.clone())
        {
            names.push((span.start, name));
        }
    });
    names.sort_unstable();
    names
}

impl Machine<'_> {
    /// Reads code in the present shell. Gives the status of its last command.
    pub(crate) fn shell_source(&mut self, source: &Spot, is_plain_sh: bool) -> Value {
        let Some(Parsed { root, is_well_formed }) = self.parse(source, Language::Shell) else {
            self.has_syntax_errors = true;
            return Value::Unknown;
        };
        self.has_syntax_errors |= !is_well_formed;
        // A variable that is set anywhere in the script, reached or not, is the script's own.
        root.walk(&mut |node| {
            let name = match node.kind {
                "variable_assignment" => node.field_text("name"),
                "for_statement" => node.field_text("variable"),
                _ => return,
            };
            self.trace.assigned.insert(name.to_owned());
        });
        if is_plain_sh {
            self.trace.bashisms.push(bashisms::missing_from_sh(&root));
        }
        self.sequence(&root.children)
    }

    /// Reads statements one after another. `nodes` has their separators too.
    fn sequence(&mut self, nodes: &[Node]) -> Value {
        let mut status = Value::Number(0);
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.is_named) {
            let rest = &nodes[index + 1..];
            status = if rest.first().is_some_and(|separator| separator.kind == "&") {
                self.background_job(node, rest)
            } else {
                self.statement(node, &[])
            };
            self.note_fatal_failure(node, &status, rest);
            // Setting `$?` after every statement would make each branch slower to merge.
            let next = rest.iter().find(|next| next.is_named);
            if next.is_some_and(|next| next.text().contains("$?")) {
                self.define("?", status.clone());
            }
        }
        status
    }

    /// Reads `node &`. `rest` starts with that `&`.
    fn background_job(&mut self, node: &Node, rest: &[Node]) -> Value {
        /// How many of the following nodes are searched for a `wait`.
        const LOOKAHEAD: usize = 200;
        let writes_before = self.trace.writes.len();
        let was_detached = std::mem::replace(&mut self.is_detached, true);
        self.process(&node.spot, |machine| machine.statement(node, &[]));
        self.is_detached = was_detached;

        let inherits_output = node.kind == "command"
            && !node.text().contains('>')
            && matches!(self.io.out, Sink::Hook(_));
        let holds_output = inherits_output || self.trace.writes.len() > writes_before;
        let is_wait = |next: &Node| next.text().split(' ').next() == Some("wait");
        let is_awaited =
            || rest.iter().take(LOOKAHEAD).any(is_wait) || self.trace.mentions("wait ");
        if holds_output && !is_awaited() {
            self.trace.jobs.push(node.spot.at(node.spot.span.start..rest[0].spot.span.end));
        }
        Value::Number(0)
    }

    /// Reads one statement. The parser hangs a redirection on a whole list or pipeline, so it is
    /// passed down as `redirects` to the last command, where it belongs.
    fn statement(&mut self, node: &Node, redirects: &[Node]) -> Value {
        self.note_newer_bash(node);
        self.step(|machine| match node.kind {
            "redirected_statement" => {
                let all: Vec<_> = node.apart_from("body").chain(redirects).cloned().collect();
                match node.field("body") {
                    Some(body) => machine.statement(body, &all),
                    None => machine.bare_redirection(&all, &node.spot),
                }
            }
            "list" => machine.list(node, redirects),
            "pipeline" => machine.pipeline(node, redirects),
            "negated_command" => {
                for inner in node.named() {
                    machine.tested(true, |machine| machine.statement(inner, redirects));
                }
                Value::Unknown
            }
            "command" => machine.command(node, redirects),
            _ => machine.redirected(redirects, |machine, _| machine.compound_statement(node)),
        })
    }

    fn note_newer_bash(&mut self, node: &Node) {
        if let Some(name) = bashisms::missing_from_bash_3(node)
            && !self.state.is_unreachable
        {
            self.trace.newer_bash.push((name, node.spot.clone()));
        }
    }

    fn compound_statement(&mut self, node: &Node) -> Value {
        match node.kind {
            "subshell" => self.process(&node.spot, |machine| machine.sequence(&node.children)),
            "compound_statement" | "test_command" if node.text().starts_with("((") => {
                let expression = node.text().trim_matches(['(', ')', ' ']);
                let status = self.status_of_increment(expression, &node.spot);
                self.arithmetic(node);
                status
            }
            "compound_statement" | "do_group" | "else_clause" => self.sequence(&node.children),
            "if_statement" => self.if_chain(node, &[]),
            "case_statement" => self.case(node),
            "for_statement" | "c_style_for_statement" | "while_statement" => self.shell_loop(node),
            "function_definition" => {
                self.define(&function_key(node.field_text("name")), Value::Function(node.clone()));
                Value::Number(0)
            }
            "variable_assignment" | "variable_assignments" | "declaration_command" => {
                self.assign(node)
            }
            "test_command" => self.test_command(node),
            "unset_command" => self.arithmetic(node),
            _ => {
                self.word(node);
                Value::Unknown
            }
        }
    }

    /// Reads a command whose status is tested, so that `set -e` does not apply to it.
    /// `handles_failure` says whether the code goes on to do something if it fails.
    fn tested<T>(&mut self, handles_failure: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let (was_optional, was_tested) = (self.is_optional, self.is_tested);
        self.is_optional |= handles_failure;
        self.is_tested = true;
        let value = read(self);
        self.is_optional = was_optional;
        self.is_tested = was_tested;
        value
    }

    /// A loop's body is read once, as something that may not happen.
    fn shell_loop(&mut self, node: &Node) -> Value {
        let uses_before = self.event_uses;
        if polls_without_end(node) && !self.is_detached && !self.is_timed {
            let keyword = node.children.first().unwrap_or(node).spot.clone();
            self.trace.waits.push(("this loop".to_owned(), keyword, self.state.route.clone()));
        }
        for part in node.apart_from("body") {
            match node.kind {
                "while_statement" => self.tested(true, |machine| machine.statement(part, &[])),
                _ if part.kind == "variable_name" => continue,
                "c_style_for_statement" => self.arithmetic(part),
                _ => self.word(part),
            };
        }
        self.set(node.field_text("variable"), Value::Unknown, uses_before);
        let Some(body) = node.field("body") else { return Value::Unknown };
        let mut last_status = Value::Unknown;
        self.maybe(Test::Other, |machine| {
            last_status = machine.within(Boundary::Loop, |machine| machine.statement(body, &[]));
            Value::Unknown
        });
        // A loop's status is that of its last turn.
        let failures = status::command_failures(&last_status).cloned().map(Value::Status);
        Value::any_of(failures.chain([Value::Unknown]))
    }
}

/// Functions are kept among the variables, under names that no variable can have.
fn function_key(name: &str) -> String {
    [name, "()"].concat()
}

/// Whether a loop sleeps until something happens, and counts neither its turns nor the time.
fn polls_without_end(node: &Node) -> bool {
    const WAYS_OUT: [&str; 9] =
        ["break", "exit", "return", "((", "-lt", "-le", "-gt", "-ge", "read "];
    node.kind == "while_statement"
        && node.field_text("body").contains("sleep ")
        && !contains_any(node.text(), &WAYS_OUT)
}
