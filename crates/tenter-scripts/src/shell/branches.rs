//! Conditions, and the statements that choose by them.

use std::sync::Arc;

use super::commands;
use crate::machine::{Machine, Sink};
use crate::syntax::Node;
use crate::value::Value;
use crate::{Sense, Stream, Test};

impl Machine<'_> {
    /// Reads a condition. Gives what it tests, and whether it holds if that is known.
    fn condition(&mut self, nodes: &[Node], is_optional: bool) -> (Test, Option<bool>, Value) {
        let (touches, outer) = (self.touches, (self.is_optional, self.is_tested));
        self.is_optional |= is_optional;
        self.is_tested = true;
        let last = nodes.iter().rfind(|node| node.is_named);
        let is_test = last.is_some_and(is_made_of_tests);
        let status = match last {
            Some(list)
                if is_test
                    && list.kind != "test_command"
                    && nodes.iter().filter(|it| it.is_named).count() == 1 =>
            {
                self.test_command(list)
            }
            _ => self.sequence(nodes),
        };
        (self.is_optional, self.is_tested) = outer;
        let test = match self.test_since(touches) {
            _ if last.is_some_and(|node| commands::checks_setup(node, self.touches > touches)) => {
                Test::Setup
            }
            test => test,
        };

        let holds =
            if let Value::Number(code) = status { is_test.then_some(code == 0) } else { None };
        (test, holds, status)
    }

    /// Notes what follows from a condition's outcome, in the branch that was just entered.
    fn learn(&mut self, condition: Option<&Node>, test: Test, holds: bool) {
        let Some(condition) = condition else { return };
        self.flow.route.learn(test, Sense::of(condition.text(), holds, &|_| false));
        self.learn_absence(condition, holds);
        self.flow.route.is_count_reached |=
            holds && crate::sense::is_count_reached(condition.text());
        if holds && self.io.out == Sink::Hook(Stream::Out) {
            let route = &mut self.flow.route;
            route.loud_match = commands::loud_grep(condition).or(route.loud_match.take());
        }
    }

    fn learn_absence(&mut self, condition: &Node, holds: bool) {
        if let Some(program) = commands::absent_program(condition, holds) {
            self.flow.route.absent_program = Some(Arc::new((program, condition.spot.clone())));
        }
    }

    pub(super) fn list(&mut self, node: &Node, redirects: &[Node]) -> Value {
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
                (_, true) => {
                    machine.learn_absence(left, false);
                    failure.clone()
                }
                (_, false) => Value::Number(0),
            }),
        }
    }

    /// `clauses` are the `elif` and `else` that follow, when `node` is itself an `elif`.
    pub(super) fn if_chain(&mut self, node: &Node, clauses: &[Node]) -> Value {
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

    pub(super) fn case(&mut self, node: &Node) -> Value {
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
        let labels = items.iter().flat_map(|it| it.fields("value")).map(|it| it.text().to_owned());
        let host = crate::known::own_host_among(node.field_text("value"), labels);
        match subject.known().or(host.as_deref()).filter(|_| is_simple) {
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
}

/// Whether this is `[ ... ]`, or several of them that are joined or negated.
fn is_made_of_tests(node: &Node) -> bool {
    match node.kind {
        "test_command" => !node.text().starts_with("(("),
        "list" | "negated_command" => node.named().all(is_made_of_tests),
        _ => false,
    }
}
