//! Conditions: whether `[ ... ]` holds, what a condition asks about, and what its outcome shows.

use std::sync::Arc;

use crate::known::host_test;
use crate::machine::Machine;
use crate::streams::Sink;
use crate::syntax::Node;
use crate::text::{contains_any, starts_with_any};
use crate::value::Value;
use crate::{CommandFailure, Stream, Test};

/// The result of reading a condition.
pub(super) struct Condition {
    pub(super) test: Test,
    /// Its outcome, if that is known.
    pub(super) holds: Option<bool>,
    pub(super) status: Value,
}

impl Machine<'_> {
    /// Reads the commands of a condition. `handles_failure` is false for the left side of `&&`.
    pub(super) fn condition(&mut self, nodes: &[Node], handles_failure: bool) -> Condition {
        let uses_before = self.event_uses;
        let last = nodes.iter().rfind(|node| node.is_named);
        let ends_in_test = last.is_some_and(is_made_of_tests);
        let is_alone = nodes.iter().filter(|node| node.is_named).count() == 1;
        let status = self.tested(handles_failure, |machine| match last {
            // `[ a ] && [ b ]` is read as one test, so that its outcome can be known.
            Some(tests) if ends_in_test && is_alone && tests.kind != "test_command" => {
                machine.test_command(tests)
            }
            _ => machine.sequence(nodes),
        });
        let mut test = self.test_since(uses_before);
        if last.is_some_and(|node| checks_setup(node, test == Test::Input)) {
            test = Test::Setup;
        }
        let holds = match status {
            Value::Number(code) if ends_in_test => Some(code == 0),
            _ => None,
        };
        Condition { test, holds, status }
    }

    /// Reads `[ ... ]`, and gives its status.
    pub(super) fn test_command(&mut self, node: &Node) -> Value {
        match self.test(node) {
            Some(true) => Value::Number(0),
            Some(false) => Value::Number(1),
            None => self.may_fail(CommandFailure::FalseTest, &node.spot),
        }
    }

    /// Reads `[ ... ]` or a part of it. Gives whether it holds, if that is known.
    fn test(&mut self, node: &Node) -> Option<bool> {
        let operator = match node.kind {
            "list" => node.children.get(1).map_or("", |operator| operator.kind),
            "negated_command" => "!",
            _ => node.field_text("operator"),
        };
        let operands: Vec<_> = node.apart_from("operator").collect();
        match (node.kind, operator, &operands[..]) {
            ("test_command" | "parenthesized_expression", _, [inner]) => self.test(inner),
            ("unary_expression" | "negated_command", "!", [inner]) => {
                self.test(inner).map(|holds| !holds)
            }
            // A hook has no terminal.
            ("unary_expression", "-t", _) => Some(false),
            ("unary_expression", _, [operand]) => {
                if operator == "-v" {
                    self.trace.newer_bash.push(("[[ -v NAME ]]", node.spot.clone()));
                }
                self.unary_test(operator, operand)
            }
            ("binary_expression" | "list", "&&" | "||" | "-a" | "-o", [left, right]) => {
                let (left, right) = (self.test(left), self.test(right));
                // One true side decides an "or", and one false side an "and".
                let deciding = Some(matches!(operator, "||" | "-o"));
                if left == deciding || right == deciding { deciding } else { left.and(right) }
            }
            ("binary_expression", "=" | "==", [left, right]) => self.equals(left, right, node),
            ("binary_expression", "!=", [left, right]) => {
                self.equals(left, right, node).map(|is_equal| !is_equal)
            }
            ("binary_expression", "=~", [left, right]) => {
                self.word(left);
                let pattern = self.word(right);
                // A quoted pattern is compared as plain text.
                let is_quoted = right.text().starts_with(['"', '\'']);
                if !is_quoted
                    && (has_perl_group(&pattern.to_text()) || has_perl_group(right.text()))
                {
                    self.trace.bad_patterns.push(right.spot.clone());
                }
                None
            }
            _ => {
                self.word(node);
                None
            }
        }
    }

    fn unary_test(&mut self, operator: &str, operand: &Node) -> Option<bool> {
        let value = self.word(operand);
        self.note_probe(&value);
        if matches!(operator, "-f" | "-e") {
            self.trace.sought_files.insert(operand.text().replace('"', ""));
        }
        match (operator, &value) {
            ("-e" | "-f" | "-r" | "-s", _) if self.is_known_absent(&value) => Some(false),
            ("-n", Value::Text(_)) => value.is_truthy(),
            ("-z", Value::Text(_)) => value.is_truthy().map(|has_text| !has_text),
            _ => None,
        }
    }

    fn equals(&mut self, left: &Node, right: &Node, comparison: &Node) -> Option<bool> {
        let uses_before = self.event_uses;
        let left_value = self.word(left);
        let mut right_value = self.word(right);
        // The parser takes a bare word on the right for a pattern.
        if right.kind == "extglob_pattern" {
            right_value = Value::text(right.text());
        }
        self.compare_stop_flag(&left_value, &right_value, uses_before, &comparison.spot);
        let wanted = right_value.known_text()?;
        if wanted.contains(['*', '?', '[', '(']) {
            return None;
        }
        match left_value.known_text() {
            Some(actual) => Some(actual == wanted),
            None => host_test(left.text(), wanted),
        }
    }

    /// Notes the program that must be missing, if a condition such as `command -v jq` has failed.
    pub(super) fn learn_absent_program(&mut self, condition: &Node, holds: bool) {
        let text = condition.text();
        let has_failed = holds == text.starts_with('!');
        if has_failed
            && let Some(program) = program_looked_up(text)
            && !contains_any(text, &["&&", "||"])
        {
            let absent = (program.to_owned(), condition.spot.clone());
            self.state.route.absent_program = Some(Arc::new(absent));
        }
    }

    /// Notes a `grep` without `-q` that has made a condition hold, and so has printed its match.
    pub(super) fn learn_loud_match(&mut self, condition: &Node) {
        if self.io.out != Sink::Hook(Stream::Out) || condition.text().starts_with('!') {
            return;
        }
        let last_stage = match condition.kind {
            "pipeline" => condition.named().next_back(),
            _ => Some(condition),
        };
        if let Some(command) = last_stage
            && command.kind == "command"
            && command.field_text("name") == "grep"
            && !command.named().any(may_silence_grep)
        {
            self.state.route.loud_match = Some(command.spot.clone());
        }
    }
}

fn may_silence_grep(part: &Node) -> bool {
    let text = part.text();
    let is_quiet_option = text.starts_with('-') && (text.contains('q') || text == "--silent");
    is_quiet_option || part.kind.ends_with("expansion") || part.kind == "file_redirect"
}

fn program_looked_up(condition: &str) -> Option<&str> {
    const LOOKUPS: [&str; 4] = ["command -v ", "which ", "type ", "hash "];
    let condition = condition.trim_start_matches(['!', ' ']);
    let rest = LOOKUPS.iter().find_map(|lookup| condition.strip_prefix(lookup))?;
    let name = rest.split([' ', '>', '&']).next()?.trim_matches('"');
    name.starts_with(char::is_alphabetic).then_some(name)
}

/// Whether a condition asks if something is there, and not what the event says.
fn checks_setup(node: &Node, uses_event: bool) -> bool {
    const ALWAYS: [&str; 9] =
        ["command ", "which ", "type ", "hash ", "cd ", "mkdir ", "source ", ". ", "-z "];
    const UNLESS_OF_EVENT: [&str; 6] = ["-f ", "-d ", "-x ", "-e ", "-r ", "-n "];
    let text = node.text().trim_start_matches(['!', '[', ' ']);
    let text = text.strip_prefix("test ").unwrap_or(text).trim_start_matches(['!', ' ']);
    node.kind == "variable_assignment"
        || starts_with_any(text, &ALWAYS)
        || (!uses_event && starts_with_any(text, &UNLESS_OF_EVENT))
}

/// Whether this is `[ ... ]`, or several of them that are joined or negated.
fn is_made_of_tests(node: &Node) -> bool {
    match node.kind {
        "test_command" => !node.text().starts_with("(("),
        "list" | "negated_command" => node.named().all(is_made_of_tests),
        _ => false,
    }
}

/// Whether a regex has a group such as `(?:` or `(?i)`, which POSIX does not.
fn has_perl_group(pattern: &str) -> bool {
    contains_any(&pattern.replace("\\(", ""), &["(?:", "(?!", "(?=", "(?<", "(?i)"])
}
