//! The shell's statements that choose: `if`, `case`, `&&` and `||`.
//!
//! Where the outcome of a condition is known, only the branch that is taken is read.

use tenter_engine::tools::rules::wildcard_match;

use super::conditions::Condition;
use crate::known::claude_among_hosts;
use crate::machine::Machine;
use crate::syntax::Node;
use crate::text::starts_with_any;
use crate::value::Value;
use crate::{Sense, Test};

impl Machine<'_> {
    /// Reads `a && b` or `a || b`.
    pub(super) fn list(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let outer = self.has_alternative;
        self.has_alternative |= tries_another_way(node);
        let status = self.and_or(node, redirects);
        self.has_alternative = outer;
        status
    }

    fn and_or(&mut self, node: &Node, redirects: &[Node]) -> Value {
        let [left, operator, right] = &node.children[..] else { return Value::Unknown };
        let is_and = operator.kind == "&&";
        let Condition { test, holds, status } = self.condition(std::slice::from_ref(left), !is_and);
        if right.text().contains("$?") {
            self.define("?", status.clone());
        }
        match holds {
            Some(holds) if holds == is_and => return self.statement(right, redirects),
            Some(_) => return Value::Unknown,
            None => {}
        }
        let left_failure = status.map(|code| match code {
            Value::Status(exit) if exit.code != Some(0) => code.clone(),
            _ => Value::Unknown,
        });
        let left = without_redirections_of_list(left);
        let is_chain = left.kind == "list";
        let previous = if is_chain { left.named().next_back().unwrap_or(left) } else { left };
        if is_and && is_sure_to_succeed(previous) {
            if !is_chain {
                // What follows `cd DIR &&` is the work itself, and no branch.
                return self.statement(right, redirects);
            }
            // `test && echo no && exit 2` is one branch, which the first command decides.
            return self.fork(test, 2, |machine, arm| {
                if arm == 1 {
                    return left_failure.clone();
                }
                machine.learn(left.named().next(), test, true);
                if previous.text().starts_with("echo") {
                    machine.move_last_write_into_branch();
                }
                machine.statement(right, redirects)
            });
        }
        self.fork(test, 2, |machine, arm| {
            if arm == 0 {
                machine.learn(Some(left), test, is_and);
                machine.statement(right, redirects)
            } else if is_and {
                machine.learn_absent_program(left, false);
                left_failure.clone()
            } else {
                Value::Number(0)
            }
        })
    }

    /// Makes the latest write count as the last words before an exit in the present branch.
    fn move_last_write_into_branch(&mut self) {
        if let Some(write) = self.trace.writes.last_mut() {
            write.route.branches = self.state.route.branches.clone();
        }
    }

    /// Reads an `if`, or one of its `elif` or `else` clauses with the `later_clauses` that follow it.
    pub(super) fn if_chain(&mut self, node: &Node, later_clauses: &[Node]) -> Value {
        let parts = &node.children;
        let Some(then) = parts.iter().position(|part| part.kind == "then") else {
            return self.sequence(parts);
        };
        let is_clause = |part: &Node| matches!(part.kind, "elif_clause" | "else_clause");
        let body_end = parts.iter().position(is_clause).unwrap_or(parts.len()).max(then);
        let (head, body) = (&parts[..then], &parts[then..body_end]);
        let clauses: Vec<_> =
            parts.iter().chain(later_clauses).filter(|part| is_clause(part)).cloned().collect();
        let read_branch = |machine: &mut Self, holds: bool| {
            if holds {
                return machine.sequence(body);
            }
            match clauses.split_first() {
                Some((next, rest)) => machine.step(|machine| machine.if_chain(next, rest)),
                None => Value::Number(0),
            }
        };
        let Condition { test, holds, .. } = self.condition(head, true);
        if let Some(holds) = holds {
            return read_branch(self, holds);
        }
        self.fork(test, 2, |machine, arm| {
            machine.learn(head.iter().rfind(|part| part.is_named), test, arm == 0);
            read_branch(machine, arm == 0)
        })
    }

    pub(super) fn case(&mut self, node: &Node) -> Value {
        let uses_before = self.event_uses;
        let subject = node.field("value").map(|value| self.word(value)).unwrap_or_default();
        let test = self.test_since(uses_before);
        let items: Vec<_> = node.named().filter(|item| item.kind == "case_item").collect();
        let patterns =
            || items.iter().flat_map(|item| item.fields("value")).map(|node| node.text());

        let host = claude_among_hosts(node.field_text("value"), patterns());
        let has_only_stars = patterns().all(|pattern| !pattern.contains(['[', '?', '$']));
        if has_only_stars && let Some(text) = subject.known_text().or(host) {
            let matches =
                |pattern: &Node| wildcard_match(&pattern.text().replace(['"', '\''], ""), text);
            let chosen = items.iter().find(|item| item.fields("value").any(matches));
            return self.case_item(chosen.copied());
        }
        let has_default = items.iter().any(|item| item.field_text("value") == "*");
        let arms = if has_default { items.len() } else { items.len() + 1 };
        self.fork(test, arms, |machine, arm| {
            let item = items.get(arm).copied();
            if let Some(item) = item {
                machine.state.route.learn(test, Sense::of_pattern(item.field_text("value")));
            }
            machine.case_item(item)
        })
    }

    /// Reads the body of one arm of a `case`. `None` stands for no arm matching.
    fn case_item(&mut self, item: Option<&Node>) -> Value {
        let Some(item) = item else { return Value::Number(0) };
        let patterns_end = item.children.iter().position(|child| child.kind == ")").unwrap_or(0);
        self.sequence(&item.children[patterns_end..])
    }

    /// Notes what follows from a condition's outcome, in the branch that was just entered.
    fn learn(&mut self, condition: Option<&Node>, test: Test, holds: bool) {
        let Some(condition) = condition else { return };
        if test == Test::Input {
            self.state.route.learn(test, Sense::of(condition.text(), holds, &|_| false));
        }
        self.learn_absent_program(condition, holds);
        if holds {
            self.state.route.is_count_reached |= crate::sense::is_count_reached(condition.text());
            self.learn_loud_match(condition);
        }
    }
}

/// Whether the right side of `||` does the left side's work in another way, and does not give up.
fn tries_another_way(list: &Node) -> bool {
    const GIVING_UP: [&str; 9] =
        ["true", ":", "echo", "printf", "exit", "return", "continue", "break", "{"];
    let (Some(_), Some(right)) = (list.child("||"), list.children.last()) else { return false };
    let sets_a_default = right.kind == "variable_assignment" && !right.text().contains("$(");
    let first_word = right.text().split_whitespace().next();
    !sets_a_default && first_word.is_some_and(|word| !GIVING_UP.contains(&word))
}

fn without_redirections_of_list(node: &Node) -> &Node {
    match node.field("body") {
        Some(body) if node.kind == "redirected_statement" && body.kind == "list" => body,
        _ => node,
    }
}

/// Whether people put `&&` after this command only to go on, and not to test it.
fn is_sure_to_succeed(command: &Node) -> bool {
    command.kind != "pipeline"
        && starts_with_any(command.text(), &["cd ", "echo ", "mkdir ", "export "])
}
