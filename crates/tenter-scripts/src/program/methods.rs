//! The methods of texts, lists, streams, promises and child processes.
//!
//! A value's type is often unknown, so methods are recognised mostly by their names.

use super::calls::Call;
use super::{Reader, paths};
use crate::Test;
use crate::syntax::Node;
use crate::text::contains_any;
use crate::value::{HOLE, Value};

#[rustfmt::skip]
const CHANGING_METHODS: &[&str] = &[
    "push", "unshift", "insert", "append", "extend", "update", "setdefault", "pop", "add",
];
/// The methods of a logger that may print to stderr.
const LOGGING_METHODS: [&str; 6] = ["error", "warn", "warning", "critical", "print", "exception"];

impl Reader<'_, '_> {
    /// Reads `object.name(...)`, where `subject` is the value of `object`.
    pub(super) fn method(
        &mut self,
        object: &Node,
        subject: &Value,
        name: &str,
        call: &Call,
    ) -> Value {
        let known = self
            .child_method(subject, name, call)
            .or_else(|| self.arguments_method(object, name, call))
            .or_else(|| self.data_method(subject, name, call));
        if let Some(value) = known {
            return value;
        }
        let callback = call.argument(0);
        match name {
            "on" | "once" => {
                self.add_listener(object, call);
                subject.clone()
            }
            "then" | "finally" => self.call_back(&callback, vec![subject.clone()], call),
            "catch" => {
                self.maybe(Test::Failure, |reader| {
                    reader.call_back(&callback, vec![Value::Unknown], call)
                });
                subject.clone()
            }
            _ if CHANGING_METHODS.contains(&name) => {
                // A list of the event's chunks is as good as its text.
                let adds_chunk =
                    matches!(name, "push" | "append") && matches!(callback, Value::EventText);
                if adds_chunk {
                    self.store(object, &Value::EventText, call.uses_before);
                } else if !matches!(subject, Value::EventField(_)) {
                    self.store(object, &Value::Unknown, call.uses_before);
                }
                Value::Unknown
            }
            _ if matches!(subject, Value::Unknown) => self.method_of_unknown(name, call),
            _ => self.callbacks(call),
        }
    }

    fn method_of_unknown(&mut self, name: &str, call: &Call) -> Value {
        // Methods of the program's own classes are defined under their bare names.
        if let Some(Value::Function(definition)) = self.machine.get(name) {
            return self.call_function(&definition, call);
        }
        if LOGGING_METHODS.contains(&name) {
            self.machine.write(self.machine.io.err, &Value::Unknown, &call.node.spot);
        }
        self.callbacks(call)
    }

    /// A method of a child process or of one of its streams. `None` if this is not one.
    fn child_method(&mut self, subject: &Value, name: &str, call: &Call) -> Option<Value> {
        let spot = &call.node.spot;
        let is_child = subject.alternatives().iter().any(|value| matches!(value, Value::Child(_)));
        let is_stream = matches!(subject, Value::ChildOutput(_));
        let first = call.arguments.first();
        match (name, first.and_then(Value::known_text)) {
            ("wait", _) if is_child => return Some(self.machine.member(subject, "status", spot)),
            ("on" | "once", Some("exit" | "close")) if is_child => {
                let status = self.machine.member(subject, "status", spot);
                self.call_back(&call.argument(1), vec![status, Value::Null], call);
            }
            ("on", Some("data")) if is_stream => {
                self.call_back(&call.argument(1), vec![subject.clone()], call);
            }
            ("pipe", _) if is_stream => {
                let Some(Value::External(destination)) = first else { return None };
                let io = &self.machine.io;
                let sink = if destination.ends_with("stderr") { io.err } else { io.out };
                self.machine.write(sink, subject, spot);
                return Some(Value::Unknown);
            }
            _ => return None,
        }
        Some(subject.clone())
    }

    /// A method of `process.argv`, which loaders change before they require their script.
    fn arguments_method(&mut self, object: &Node, name: &str, call: &Call) -> Option<Value> {
        if object.text() != "process.argv" {
            return None;
        }
        let arguments = &mut self.program.arguments;
        match (name, &call.arguments[..]) {
            ("splice", [Value::Number(index @ 1..), Value::Number(count @ 0..), new @ ..]) => {
                // Node's own path, at index 0, is not among the program's arguments.
                let start = (*index as usize - 1).min(arguments.len());
                let end = start.saturating_add(*count as usize).min(arguments.len());
                arguments.splice(start..end, new.iter().cloned());
                Some(Value::Unknown)
            }
            ("splice", _) => Some(Value::Unknown),
            ("includes", _) => {
                let is_there = Value::list(arguments.clone()).contains(&call.argument(0));
                Some(is_there.map_or(Value::Unknown, Value::Bool))
            }
            _ => None,
        }
    }

    /// A method of a text, a path, a list or a dictionary whose result can be followed.
    fn data_method(&mut self, subject: &Value, name: &str, call: &Call) -> Option<Value> {
        let is_text = |value: &Value| {
            matches!(value, Value::Text(_) | Value::EventText | Value::ChildOutput(_))
        };
        Some(match (name, subject, &call.arguments[..]) {
            ("startsWith" | "startswith", _, [prefix, ..]) => {
                Value::Bool(subject.known_text()?.starts_with(prefix.known_text()?))
            }
            ("includes", _, [item, ..]) => Value::Bool(subject.contains(item)?),
            ("slice", Value::List(items), [Value::Number(start @ 0..)]) => {
                Value::list_after(items, *start as usize)
            }
            // Launchers cut the event off at some large size.
            ("slice" | "substring", Value::EventText, [_, Value::Unknown]) => Value::EventText,
            ("join", Value::EventText, _) => Value::EventText,
            ("strip" | "rstrip" | "trim" | "toString" | "decode" | "encode" | "read", ..)
                if subject.alternatives().iter().any(is_text) =>
            {
                subject.clone()
            }
            ("format", Value::Text(format), _) => {
                let before_first_field = format.split('{').next().unwrap_or_default();
                Value::text(&format!("{before_first_field}{HOLE}"))
            }
            ("resolve" | "absolute" | "as_posix", Value::Text(_), _) | ("copy", ..) => {
                subject.clone()
            }
            ("joinpath", Value::Text(_), more) => {
                paths::resolved(&[std::slice::from_ref(subject), more].concat())
            }
            ("exists" | "is_file", Value::Text(_), _) => self.exists(subject),
            ("get", ..) if !matches!(subject, Value::Unknown) => {
                self.member(subject, &call.argument(0).to_text(), call.node)
            }
            _ => return None,
        })
    }

    /// Reads `emitter.on(event, listener)`, where the emitter is not a known child.
    fn add_listener(&mut self, emitter: &Node, call: &Call) {
        let listener = call.argument(1);
        // Unless its name says otherwise, a stream with data is standard input.
        let is_stdin = !contains_any(emitter.text(), &["stdout", "stderr", "res"]);
        match call.argument(0).known_text() {
            Some("data" | "line") if is_stdin => {
                let chunk = self.machine.read_stdin();
                self.call_back(&listener, vec![chunk], call)
            }
            Some("end" | "close") => self.call_back(&listener, vec![Value::Unknown], call),
            _ => self.maybe(Test::Failure, |reader| reader.callbacks(call)),
        };
    }
}
