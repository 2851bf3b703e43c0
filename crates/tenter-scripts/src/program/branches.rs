//! The statements that choose: `if`, `switch`, `match` and `try`.
//!
//! Where the outcome of a condition is known, only the branch that is taken is read.

use std::sync::Arc;

use super::{Reader, hazards};
use crate::known::claude_among_hosts;
use crate::machine::Boundary;
use crate::sense::is_count_reached;
use crate::syntax::Node;
use crate::text::contains_any;
use crate::value::Value;
use crate::{Sense, Test};

impl Reader<'_, '_> {
    /// Reads a condition. Gives what it tests, and whether it holds if that is known.
    pub(super) fn condition(&mut self, node: &Node) -> (Test, Option<bool>) {
        let uses_before = self.machine.event_uses;
        let holds = self.read(node).is_truthy();
        let test = self.machine.test_since(uses_before);
        let text = node.text().trim_start_matches('(').trim_end_matches(')');
        let checks_setup = (test == Test::Other && looks_for_a_file(text))
            || self.tests_for_emptiness(text)
            || tests_for_an_error(text);
        (if checks_setup { Test::Setup } else { test }, holds)
    }

    /// Whether a condition is `not NAME`, of a variable that holds data. A flag that was computed
    /// from the event is a finding of the hook's, and so does not count.
    fn tests_for_emptiness(&self, condition: &str) -> bool {
        let name = condition.strip_prefix("not ").or(condition.strip_prefix('!'));
        name.and_then(|name| self.machine.peek(name)).is_some_and(|variable| {
            !variable.is_from_event
                || variable.value.alternatives().iter().any(Value::is_from_event)
        })
    }

    /// Reads an `if`, or one of its `elif` or `else` clauses with the `later_clauses` that follow it.
    pub(super) fn if_chain(&mut self, node: &Node, later_clauses: &[&Node]) -> Value {
        let Some(condition) = node.field("condition") else { return self.read_all(node.named()) };
        let read_branch = |reader: &mut Reader, holds: bool| {
            if holds {
                return reader.read_field(node, "consequence");
            }
            match later_clauses.split_first() {
                Some((next, rest)) => reader.step(|reader| reader.if_chain(next, rest)),
                None => Value::Unknown,
            }
        };
        let (test, holds) = self.condition(condition);
        if let Some(holds) = holds {
            return read_branch(self, holds);
        }
        self.fork(test, 2, |reader, arm| {
            reader.learn(condition.text(), test, arm == 0);
            read_branch(reader, arm == 0)
        })
    }

    /// Notes what follows from a condition's outcome, in the branch that was just entered.
    fn learn(&mut self, condition: &str, test: Test, holds: bool) {
        if test == Test::Input {
            let is_event = |name: &str| {
                let variable = self.machine.peek(name);
                variable.is_some_and(|variable| matches!(variable.value, Value::EventField(_)))
            };
            let sense = Sense::of(condition, holds, &is_event);
            self.machine.state.route.learn(test, sense);
        }
        self.machine.state.route.is_count_reached |= holds && is_count_reached(condition);
    }

    pub(super) fn switch(&mut self, node: &Node) -> Value {
        let subject_field = if self.is_python() { "subject" } else { "value" };
        let uses_before = self.machine.event_uses;
        let subject = self.read_field(node, subject_field);
        let test = self.machine.test_since(uses_before);
        let cases: Vec<_> = node.items_of("body").collect();
        // An index past the last case stands for no case matching.
        let read_from_case = |reader: &mut Reader, first: usize| {
            // Only JavaScript falls through to later cases, and `break` ends that.
            let count = if reader.is_python() { 1 } else { cases.len() };
            let taken = cases.iter().skip(first).take(count);
            let statements = taken.flat_map(|case| case.apart_from("value"));
            reader.within(Boundary::Loop, |reader| reader.read_all(statements))
        };
        let default = cases.iter().position(|case| label(case).is_none_or(|label| label == "_"));
        let labels = cases.iter().filter_map(|case| label(case));
        let host = claude_among_hosts(node.field_text(subject_field), labels);
        if let Some(text) = subject.known_text().or(host) {
            let names_it = |label: &str| label.split(['"', '\'']).any(|part| part == text);
            let chosen = cases.iter().position(|case| label(case).is_some_and(names_it));
            return read_from_case(self, chosen.or(default).unwrap_or(cases.len()));
        }
        let arms = if default.is_some() { cases.len() } else { cases.len() + 1 };
        self.fork(test, arms, read_from_case)
    }

    /// Any statement of a `try` may throw, so each handler is read as if the first one had.
    pub(super) fn try_statement(&mut self, node: &Node) -> Value {
        let is_handler = |clause: &&Node| matches!(clause.kind, "except_clause" | "catch_clause");
        let handlers: Vec<_> = node.named().filter(is_handler).collect();
        for handler in &handlers {
            // A handler that exits does not make the body any less certain to be reached.
            let passed = self.machine.state.route.passed;
            self.maybe(Test::Failure, |reader| reader.read_any(handler.named().next_back()));
            self.machine.state.route.passed = passed;
        }
        let after_handlers = self.machine.state.clone();
        self.forget_writes_of_handlers();

        let outer_catcher = self.machine.exit_catcher.clone();
        if self.is_python()
            && let Some(catcher) = hazards::exit_catcher(node)
        {
            self.machine.exit_catcher = Some(catcher);
        }
        if handlers.is_empty() {
            self.read_field(node, "body");
        } else {
            self.within(Boundary::Try, |reader| reader.read_field(node, "body"));
        }
        self.machine.exit_catcher = outer_catcher;
        self.read_any(node.child("else_clause"));

        // If the body always exits, the code after it is reached only through a handler.
        if self.machine.state.is_unreachable
            && !after_handlers.is_unreachable
            && !handlers.iter().all(|handler| ends_abruptly(handler))
        {
            self.machine.state = after_handlers;
            self.machine.state.route.test = Test::Failure;
            self.machine.state.route.passed += 1;
        }
        self.read_any(node.child("finally_clause"))
    }

    /// What a handler prints is never followed by what the body of its `try` prints.
    fn forget_writes_of_handlers(&mut self) {
        let route = &mut self.machine.state.route;
        let writes = &self.machine.trace.writes;
        let is_of_handler = |&index: &usize| {
            writes[index].route.test == Test::Failure && !route.surely.contains(&index)
        };
        if route.maybe.iter().any(is_of_handler) {
            Arc::make_mut(&mut route.maybe).retain(|index| !is_of_handler(index));
        }
    }
}

fn looks_for_a_file(condition: &str) -> bool {
    contains_any(condition, &["exists", "which(", "isfile(", "is_file("])
}

/// Whether a condition tests a field such as `result.error`.
fn tests_for_an_error(condition: &str) -> bool {
    condition.contains(".error")
        && condition.split([' ', '|', '&', ')']).any(|word| word.ends_with(".error"))
}

/// What a case of a `switch` or `match` compares with. JavaScript's `default` has nothing.
fn label(case: &Node) -> Option<&str> {
    case.field("value").or(case.child("case_pattern")).map(|label| label.text())
}

/// Whether a handler's last statement leaves it for good.
fn ends_abruptly(handler: &Node) -> bool {
    hazards::last_statement(handler)
        .is_some_and(|last| contains_any(last, &["exit", "return", "raise", "throw"]))
}
