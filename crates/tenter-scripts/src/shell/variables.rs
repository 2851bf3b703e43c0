//! The shell's variables: expansions such as `${NAME:-default}`, assignments and arithmetic.

use crate::machine::{Boundary, Machine};
use crate::syntax::Node;
use crate::text::contains_any;
use crate::value::Value;

impl Machine<'_> {
    /// The value of `$NAME` or `${NAME...}`.
    pub(super) fn expansion(&mut self, node: &Node) -> Value {
        let Some(subject) = node.named().next() else { return Value::Unknown };
        let is_item = subject.kind == "subscript";
        let name = if is_item { subject.field_text("name") } else { subject.text() };
        let operator = node.field_text("operator");
        let has_default = matches!(operator, ":-" | "-" | ":=" | "=");
        if operator.ends_with('=') {
            self.trace.assigned.insert(name.to_owned());
        }
        if operator.is_empty() {
            self.note_required(name, &node.spot);
        }

        let (value, operands) = self.among_choices(|machine| {
            let value = machine.variable(name, node);
            let uses_before = machine.event_uses;
            let read = |operand| machine.as_second_choice(|machine| machine.word(operand));
            let operands: Vec<_> = node.named().skip(1).map(read).collect();
            // `${NAME:-$(cat)}` works without the variable.
            if has_default && machine.event_uses > uses_before {
                machine.trace.probed.insert(name.to_owned());
            }
            (value, operands)
        });

        let is_empty = value.known_text() == Some("");
        let is_set = matches!(value, Value::Text(_)) || value.is_from_event();
        match (operator, &value) {
            // Of arrays, only the first item of this one is followed.
            ("", _) if !is_item || name == "BASH_SOURCE" => value,
            _ if has_default && is_empty => Value::concatenate(&operands),
            (":+" | "+", _) if is_empty => value,
            _ if is_set && (has_default || operator == ":?") => value,
            (_, Value::Unknown) if has_default && matches!(operands[..], [Value::EventText]) => {
                Value::EventText
            }
            ("%", Value::Text(path)) if node.text().ends_with("%/*}") => {
                let folder = path.rsplit_once(std::path::is_separator).map(|(folder, _)| folder);
                Value::text(folder.unwrap_or(path))
            }
            _ => Value::Unknown,
        }
    }

    fn variable(&mut self, name: &str, expansion: &Node) -> Value {
        if let Ok(position @ 1..) = name.parse() {
            return self.positional_argument(position, expansion);
        }
        match name {
            "BASH_SOURCE" => match self.open_files.last() {
                Some(path) => Value::text(&path.to_string_lossy()),
                None => Value::Unknown,
            },
            "PWD" => self.directory(),
            "*" => {
                let Some(Value::List(arguments)) = self.get("@") else { return Value::Unknown };
                Value::text(&arguments.iter().map(Value::to_text).collect::<Vec<_>>().join(" "))
            }
            _ => self.get(name).unwrap_or_else(|| self.environment(name, &expansion.spot)),
        }
    }

    /// The value of `$1`, `$2` and so on.
    fn positional_argument(&mut self, position: usize, expansion: &Node) -> Value {
        let Some(Value::List(arguments)) = self.get("@") else { return Value::Unknown };
        let has_default = expansion.field("operator").is_some();
        if arguments.is_empty() && !has_default && !self.is_inside(Boundary::Function) {
            self.note_absent_argument(&expansion.spot);
        }
        arguments.get(position - 1).cloned().unwrap_or(Value::text(""))
    }

    /// The working directory, as `pwd` would print it.
    pub(super) fn directory(&self) -> Value {
        Value::text(self.state.directory.as_deref().unwrap_or("."))
    }

    /// Reads arithmetic or `unset`, either of which may change any variable that it names.
    pub(super) fn arithmetic(&mut self, node: &Node) -> Value {
        let uses_before = self.event_uses;
        let assigns = node.kind == "unset_command" || contains_any(node.text(), &["=", "++", "--"]);
        for name in node.text().split(|c: char| !c.is_alphanumeric() && c != '_') {
            if self.get(name).is_some() && assigns {
                self.set(name, Value::Unknown, uses_before);
            }
        }
        Value::Unknown
    }

    /// Reads one assignment, several on a line, or a declaration such as `local`. Gives the status.
    pub(super) fn assign(&mut self, node: &Node) -> Value {
        self.substitution_status = Value::Unknown;
        if node.kind == "variable_assignment" {
            self.assign_one(node, false);
            return std::mem::take(&mut self.substitution_status);
        }
        let is_local =
            node.children.iter().any(|word| matches!(word.kind, "local" | "declare" | "typeset"));
        for assignment in node.children.iter().filter(|part| part.kind.starts_with("variable_")) {
            self.assign_one(assignment, is_local);
        }
        // `local` and `export` have a status of their own.
        self.substitution_status = Value::Unknown;
        Value::Unknown
    }

    /// `assignment` can also be a bare name, as in `local name`.
    fn assign_one(&mut self, assignment: &Node, is_local: bool) {
        let target = assignment.field("name").unwrap_or(assignment);
        // For `array[index]=value`, this is the array.
        let name = target.field("name").unwrap_or(target).text();
        let uses_before = self.event_uses;
        let value = assignment.field("value").map_or(Value::text(""), |value| self.word(value));
        if is_local {
            self.declare(name);
        }
        if assignment.child("+=").is_some() {
            self.set(name, Value::Unknown, uses_before);
        } else if is_local || assignment.child("=").is_some() {
            self.set(name, self.possible_status(&value, &assignment.spot), uses_before);
        }
    }
}
