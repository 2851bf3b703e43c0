//! Operators. Only those are followed that decide a branch, or that build a text or a path.

use super::{Reader, paths};
use crate::known::host_test;
use crate::syntax::Node;
use crate::value::{HOLE_TEXT, Value};
use crate::{Test, is_other_hosts_variable};

impl Reader<'_, '_> {
    pub(super) fn unary(&mut self, node: &Node) -> Value {
        let operator = if node.kind == "not_operator" { "!" } else { node.field_text("operator") };
        let operand = self.read_field(node, "argument");
        match operator {
            "!" => operand.is_truthy().map_or(Value::Unknown, |is_true| Value::Bool(!is_true)),
            "typeof" => operand.map(|value| self.type_of(value)),
            _ => Value::Unknown,
        }
    }

    fn type_of(&mut self, value: &Value) -> Value {
        /// How many of the latest reads of fields are searched for the operand's.
        const LOOKBACK: usize = 8;
        match value {
            Value::EventField(path) => {
                // Code that asks what a field is has a plan for its absence.
                let name = path.join(".");
                let mut recent = self.machine.trace.fields.iter_mut().rev().take(LOOKBACK);
                if let Some(read) = recent.find(|read| read.name == name) {
                    read.is_second_choice = true;
                }
                Value::Unknown
            }
            Value::Object(_) | Value::List(_) | Value::Null => Value::text("object"),
            Value::Text(_) | Value::EventText | Value::ChildOutput(_) => Value::text("string"),
            Value::Number(_) | Value::Status(_) => Value::text("number"),
            Value::Function(_) => Value::text("function"),
            _ => Value::Unknown,
        }
    }

    /// `test ? a : b`, and Python's `a if test else b`.
    pub(super) fn conditional(&mut self, node: &Node) -> Value {
        let parts: Vec<_> = node.named().collect();
        let [first, second, otherwise] = parts[..] else { return Value::Unknown };
        let (condition, then) = if self.is_python() { (second, first) } else { (first, second) };
        let read_arm = |reader: &mut Reader, arm: usize| {
            let chosen = [then, otherwise][arm];
            match reader.read(chosen) {
                // A number that is chosen in this way may become the exit status.
                code @ Value::Number(_) => reader.machine.status(&code, &chosen.spot),
                value => value,
            }
        };
        let has_a_call = then.kind.contains("call") || otherwise.kind.contains("call");
        match self.condition(condition) {
            (_, Some(true)) => read_arm(self, 0),
            (_, Some(false)) => read_arm(self, 1),
            (test, None) if has_a_call => self.fork(test, 2, read_arm),
            // Two plain values stand in for one another.
            (test, None) => self.among_choices(|reader| reader.fork(test, 2, read_arm)),
        }
    }

    pub(super) fn binary(&mut self, node: &Node) -> Value {
        if node.text().starts_with("require.main ==") {
            return Value::Bool(self.is_in_main(node));
        }
        let operator = node.either_field("operator", "operators").map_or("", |node| node.text());
        match operator {
            "and" | "&&" => return self.and(node),
            "or" | "||" | "??" => return self.among_choices(|reader| reader.or(node, operator)),
            _ => {}
        }
        let uses_before = self.machine.event_uses;
        let operands = self.values_of_children(node);
        let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::EventText);
        match (operator, &operands[..]) {
            ("+", _) if operands.iter().any(is_text) => Value::concatenate(&operands),
            ("+", [Value::List(left), Value::List(right)]) => {
                Value::list([&**left, right].concat())
            }
            // Python's `Path(folder) / name`.
            ("/", [Value::Text(_), _] | [_, Value::Text(_)]) => paths::resolved(&operands),
            ("%", [Value::Text(format), _]) => {
                Value::text(&format.replace("%s", HOLE_TEXT).replace("%d", HOLE_TEXT))
            }
            ("in" | "not in", [item, list]) if let Some(is_in) = list.contains(item) => {
                Value::Bool(is_in == (operator == "in"))
            }
            // `"CODEX_HOME" in os.environ`.
            ("in", [name, Value::External(_)])
                if name.known_text().is_some_and(is_other_hosts_variable) =>
            {
                Value::Bool(false)
            }
            ("in", [Value::Text(key), Value::EventField(_)]) => {
                self.machine.trace.probed.insert(key.to_string());
                Value::Unknown
            }
            ("==" | "===" | "!=" | "!==" | "is" | "is not", [left, right]) => {
                self.machine.compare_stop_flag(left, right, uses_before, &node.spot);
                self.equality(node, operator, left, right)
            }
            _ => Value::Unknown,
        }
    }

    fn and(&mut self, node: &Node) -> Value {
        let uses_before = self.machine.event_uses;
        let left = self.read_field(node, "left");
        let test = self.machine.test_since(uses_before);
        match left.is_truthy() {
            Some(true) => self.read_field(node, "right"),
            Some(false) => left,
            None => self.fork(test, 2, |reader, arm| match arm {
                0 => reader.read_field(node, "right"),
                // The left side is the result only when it is empty.
                _ if left.is_from_event() => Value::Null,
                _ => left.clone(),
            }),
        }
    }

    fn or(&mut self, node: &Node, operator: &str) -> Value {
        let uses_before = self.machine.event_uses;
        let left = self.read_field(node, "left");
        self.machine.test_since(uses_before);
        // `??` does not go by truth.
        let is_left_chosen = if operator == "??" { None } else { left.is_truthy() };
        match is_left_chosen {
            Some(true) => left,
            Some(false) => self.read_field(node, "right"),
            // A default says nothing about why the code after it is reached.
            None => self.fork(Test::None, 2, |reader, arm| match arm {
                0 => reader.as_second_choice(|reader| reader.read_field(node, "right")),
                _ => left.clone(),
            }),
        }
    }

    fn equality(&mut self, node: &Node, operator: &str, left: &Value, right: &Value) -> Value {
        // `event.success !== false` is written to hold when there is no such field.
        if matches!((operator, right), ("!==" | "is not", Value::Bool(false))) {
            for value in left.alternatives() {
                if let Value::EventField(path) = value {
                    self.machine.trace.probed.extend(path.last().cloned());
                }
            }
        }
        let is_constant = |value: &Value| {
            value.known_text().is_some() || matches!(value, Value::Null | Value::Bool(_))
        };
        let is_equal = if is_constant(left) && is_constant(right) {
            Some(left.is_same(right))
        } else {
            let subject = node.named().next().map_or("", |subject| subject.text());
            right.known_text().and_then(|name| host_test(subject, name))
        };
        let is_negated = matches!(operator, "!=" | "!==" | "is not");
        is_equal.map_or(Value::Unknown, |is_equal| Value::Bool(is_equal != is_negated))
    }
}
