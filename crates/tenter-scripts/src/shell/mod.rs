//! Shell code: statements and the way between them.

mod bashisms;
mod commands;
mod redirects;
mod status;
mod words;

use std::path::Path;
use std::sync::Arc;

use tenter_engine::tools::load::Document;

use super::machine::{Boundary, Machine, Sink};
use super::syntax::{self, Language, Node};
use super::value::Value;
use super::{Accident, Sense, Spot, Stream, Test};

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

    fn sequence(&mut self, nodes: &[Node]) -> Value {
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
        if self.trace.writes.len() > writes && !is_awaited() && !self.trace.mentions("wait ") {
            self.trace.jobs.push(node.spot.at(node.spot.span.start..rest[0].spot.span.end));
        }
        Value::Number(0)
    }

    /// The parser hangs a redirection on a whole list or pipeline, so it is passed down as
    /// `redirects` to the last command, where it belongs.
    fn statement(&mut self, node: &Node, redirects: &[Node]) -> Value {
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
            "test_command" => match self.test(node) {
                Some(holds) => Value::Number((!holds).into()),
                None => self.may_fail(Accident::FalseTest, &node.spot),
            },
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

    /// `((n++))` fails when the count starts from zero.
    fn arithmetic_command(&mut self, node: &Node) -> Value {
        let counter = node.text().trim_matches(['(', ')', ' ']).strip_suffix("++");
        let count = counter.and_then(|name| self.peek(name)).map(|it| it.value.clone());
        self.arithmetic(node);
        if count.is_some_and(|it| it.alternatives().iter().any(|it| it.known() == Some("0"))) {
            return self.may_fail(Accident::Zero, &node.spot);
        }
        Value::Unknown
    }

    /// Reads a condition. Gives what it tests, and whether it holds if that is known.
    fn condition(&mut self, nodes: &[Node], is_optional: bool) -> (Test, Option<bool>, Value) {
        let (touches, outer) = (self.touches, (self.is_optional, self.is_tested));
        self.is_optional |= is_optional;
        self.is_tested = true;
        let status = self.sequence(nodes);
        (self.is_optional, self.is_tested) = outer;
        let last = nodes.iter().rfind(|node| node.is_named);
        let test = match self.test_since(touches) {
            _ if last.is_some_and(|node| commands::checks_setup(node, self.touches > touches)) => {
                Test::Setup
            }
            test => test,
        };
        let is_test = last.is_some_and(|node| node.kind == "test_command");
        let holds =
            if let Value::Number(code) = status { is_test.then_some(code == 0) } else { None };
        (test, holds, status)
    }

    /// Notes what follows from a condition's outcome, in the branch that was just entered.
    fn learn(&mut self, condition: Option<&Node>, test: Test, holds: bool) {
        let Some(condition) = condition else { return };
        self.flow.route.learn(test, Sense::of(condition.text(), holds, &|_| false));
        if let Some(program) = commands::absent_program(condition, holds) {
            self.flow.route.absent_program = Some(Arc::new((program, condition.spot.clone())));
        }
        self.flow.route.is_count_reached |=
            holds && crate::sense::is_count_reached(condition.text());
        if holds && self.io.out == Sink::Hook(Stream::Out) {
            let route = &mut self.flow.route;
            route.loud_match = commands::loud_grep(condition).or(route.loud_match.take());
        }
    }

    fn list(&mut self, node: &Node, redirects: &[Node]) -> Value {
        const GIVING_UP: [&str; 9] =
            ["true", ":", "echo", "printf", "exit", "return", "continue", "break", "{"];
        let last = node
            .children
            .last()
            .filter(|it| it.kind != "variable_assignment" || it.text().contains("$("));
        let first_word = last.and_then(|it| it.text().split_whitespace().next());
        let tries_another =
            node.child("||").is_some() && first_word.is_some_and(|it| !GIVING_UP.contains(&it));
        let outer = self.has_alternative;
        self.has_alternative |= tries_another;
        let status = self.and_or(node, redirects);
        self.has_alternative = outer;
        status
    }

    fn and_or(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let [left, operator, right] = &node.children[..] else { return Value::Unknown };
        let is_and = operator.kind == "&&";
        let (test, holds, status) = self.condition(std::slice::from_ref(left), !is_and);
        if right.text().contains("$?") {
            self.set("?", status.clone(), u32::MAX);
        }
        let failure = status.map(|code| match code {
            Value::Status(exit) if exit.code != Some(0) => code.clone(),
            _ => Value::Unknown,
        });
        // What follows `cd DIR &&` is the work itself, and no branch.
        let inner = left
            .field("body")
            .filter(|it| left.kind == "redirected_statement" && it.kind == "list");
        let left = inner.unwrap_or(left);
        let last = left.named().next_back().filter(|_| left.kind == "list").unwrap_or(left);
        let is_routine = is_and
            && ["cd ", "echo ", "mkdir ", "export "].iter().any(|it| last.text().starts_with(it));
        let is_routine = is_routine && last.kind != "pipeline";
        match holds {
            Some(holds) if holds != is_and => Value::Unknown,
            _ if holds.is_some() || (is_routine && left.kind != "list") => {
                self.statement(right, redirects)
            }
            // `test && echo no && exit 2` is one branch.
            _ if is_routine => {
                let writes = self.trace.writes.len();
                self.fork(test, 2, |machine, arm| match arm {
                    0 => {
                        machine.learn(left.named().next(), test, true);
                        let scope = machine.flow.route.scope.clone();
                        if let Some(said) = machine.trace.writes[..writes]
                            .last_mut()
                            .filter(|_| last.text().starts_with("echo"))
                        {
                            said.route.scope = scope;
                        }
                        machine.statement(right, redirects)
                    }
                    _ => failure.clone(),
                })
            }
            _ => self.fork(test, 2, |machine, arm| match (arm, is_and) {
                (0, _) => {
                    machine.learn(Some(left), test, is_and);
                    machine.statement(right, redirects)
                }
                (_, true) => failure.clone(),
                (_, false) => Value::Number(0),
            }),
        }
    }

    fn pipeline(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let outer = self.io.clone();
        let mut stages = node.named();
        let Some(last) = stages.next_back() else { return Value::Unknown };
        let mut earlier = Vec::new();
        for stage in stages {
            let run = |machine: &mut Self| {
                earlier.push(machine.process(&stage.spot, |machine| machine.statement(stage, &[])));
                Value::Unknown
            };
            (self.io.input, self.io.is_piped) = (self.capture(run), true);
        }
        self.note_early_reader(node, last);
        let status = self.process(&last.spot, |machine| machine.statement(last, redirects));
        self.io = outer;
        // The parser puts the `!` of a whole pipeline on its first stage.
        if node.text().starts_with('!') {
            Value::Unknown
        } else {
            self.pipeline_status(&earlier, status)
        }
    }

    /// `clauses` are the `elif` and `else` that follow, when `node` is itself an `elif`.
    fn if_chain(&mut self, node: &Node, clauses: &[Node]) -> Value {
        let is_clause = |child: &Node| matches!(child.kind, "elif_clause" | "else_clause");
        let Some(then) = node.children.iter().position(|child| child.kind == "then") else {
            return self.sequence(&node.children);
        };
        let end = node.children.iter().position(is_clause).unwrap_or(node.children.len()).max(then);
        let clauses: Vec<_> =
            node.children.iter().chain(clauses).filter(|it| is_clause(it)).cloned().collect();
        let (test, holds, _) = self.condition(&node.children[..then], true);
        let arm = |machine: &mut Self, arm| match (arm, clauses.split_first()) {
            (0, _) => machine.sequence(&node.children[then..end]),
            (_, Some((next, rest))) => machine.step(|machine| machine.if_chain(next, rest)),
            (_, None) => Value::Number(0),
        };
        match holds {
            Some(holds) => arm(self, usize::from(!holds)),
            None => self.fork(test, 2, |machine, taken| {
                machine.learn(
                    node.children[..then].iter().rfind(|it| it.is_named),
                    test,
                    taken == 0,
                );
                arm(machine, taken)
            }),
        }
    }

    fn case(&mut self, node: &Node) -> Value {
        let touches = self.touches;
        let subject = node.field("value").map(|value| self.word(value)).unwrap_or_default();
        let test = self.test_since(touches);
        let items: Vec<_> = node.named().filter(|item| item.kind == "case_item").collect();
        let body = |machine: &mut Self, item: Option<&&Node>| match item {
            Some(item) => {
                let close = item.children.iter().position(|child| child.kind == ")").unwrap_or(0);
                machine.sequence(&item.children[close..])
            }
            None => Value::Number(0),
        };
        let fits = |item: &Node, text: &str| {
            let fits = |pattern: &str| tenter_engine::tools::rules::wildcard_match(pattern, text);
            item.fields("value").any(|pattern| fits(&pattern.text().replace(['"', '\''], "")))
        };
        let is_simple = items
            .iter()
            .flat_map(|item| item.fields("value"))
            .all(|it| !it.text().contains(['[', '?', '$']));
        match subject.known().filter(|_| is_simple) {
            Some(text) => body(self, items.iter().find(|item| fits(item, text))),
            None => {
                let has_default = items.iter().any(|item| item.field_text("value") == "*");
                self.fork(test, items.len() + usize::from(!has_default), |machine, arm| {
                    let sense = items.get(arm).map(|it| Sense::of_pattern(it.field_text("value")));
                    machine.flow.route.learn(test, sense.unwrap_or_default());
                    body(machine, items.get(arm))
                })
            }
        }
    }

    fn repeat(&mut self, node: &Node) -> Value {
        let touches = self.touches;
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
        self.maybe(Test::Other, |machine| {
            machine.within(Boundary::Loop, |machine| machine.statement(body, &[]))
        });
        Value::Unknown
    }

    fn cat_stdin(&mut self, spot: &Spot) -> Value {
        let input = self.read_stdin();
        if matches!(self.io.out, Sink::Capture(_)) {
            self.write(self.io.out, &input, spot);
        }
        Value::Number(0)
    }
}
