//! The methods of texts, lists, streams, promises and child processes.

use super::calls::Call;
use super::{Reader, paths};
use crate::Test;
use crate::syntax::Node;
use crate::value::{HOLE, Value};

impl Reader<'_, '_> {
    pub(super) fn method(
        &mut self,
        object: &Node,
        subject: &Value,
        name: &str,
        call: &Call,
    ) -> Value {
        let may_be = |wanted: fn(&Value) -> bool| subject.alternatives().iter().any(wanted);
        let is_text = may_be(|it| matches!(it, Value::Text(_) | Value::Stdin | Value::Output(_)));
        let has_child = may_be(|it| matches!(it, Value::Child(_)));
        match (name, subject) {
            ("wait", _) if has_child => self.machine.member(subject, "status", &call.node.spot),
            ("on" | "once", _)
                if has_child && matches!(call.argument(0).known(), Some("exit" | "close")) =>
            {
                let status = self.machine.member(subject, "status", &call.node.spot);
                self.call_back(&call.argument(1), vec![status, Value::Null], call);
                subject.clone()
            }
            ("on", Value::Output(_)) if call.argument(0).known() == Some("data") => {
                self.call_back(&call.argument(1), vec![subject.clone()], call);
                subject.clone()
            }
            ("pipe", Value::Output(_)) if let Value::Name(stream) = call.argument(0) => {
                let io = &self.machine.io;
                let sink = if stream.ends_with("stderr") { io.err } else { io.out };
                self.machine.write(sink, subject, &call.node.spot);
                Value::Unknown
            }
            ("splice", _) if object.text() == "process.argv" => {
                if let [Value::Number(at @ 1..), Value::Number(count @ 0..), new @ ..] =
                    &call.arguments[..]
                {
                    let arguments = &mut self.shared.arguments;
                    let from = (*at as usize - 1).min(arguments.len());
                    let to = from.saturating_add(*count as usize).min(arguments.len());
                    arguments.splice(from..to, new.iter().cloned());
                }
                Value::Unknown
            }
            ("includes", _) if object.text() == "process.argv" => {
                Value::list(self.shared.arguments.clone())
                    .holds(&call.argument(0))
                    .map_or(Value::Unknown, Value::Bool)
            }
            ("startsWith" | "startswith", _)
                if let (Some(text), Some(start)) = (subject.known(), call.argument(0).known()) =>
            {
                Value::Bool(text.starts_with(start))
            }
            ("includes", Value::List(_)) if let Some(is_in) = subject.holds(&call.argument(0)) => {
                Value::Bool(is_in)
            }
            ("slice", Value::List(items))
                if let [Value::Number(from @ 0..)] = call.arguments[..] =>
            {
                Value::list(items.iter().skip(from as usize).cloned().collect())
            }
            // Launchers cut the event off at some large size.
            ("slice" | "substring", Value::Stdin)
                if matches!(call.argument(1), Value::Unknown) && call.arguments.len() == 2 =>
            {
                Value::Stdin
            }
            ("resolve" | "absolute" | "as_posix", Value::Text(_)) => subject.clone(),
            ("joinpath", Value::Text(_)) => {
                paths::joined(&[std::slice::from_ref(subject), &call.arguments].concat(), true)
            }
            ("exists" | "is_file", Value::Text(_)) => self.exists(subject),
            ("get", _) if !matches!(subject, Value::Unknown) => {
                self.member(subject, &call.argument(0).shown(), call.node)
            }
            ("on" | "once", _) => {
                let (event, listener) = (call.argument(0), call.argument(1));
                match event.known() {
                    Some("data" | "line")
                        if !["stdout", "stderr", "res"]
                            .iter()
                            .any(|it| object.text().contains(it)) =>
                    {
                        let chunk = self.machine.read_stdin();
                        self.call_back(&listener, vec![chunk], call);
                    }
                    Some("end" | "close") => {
                        _ = self.call_back(&listener, vec![Value::Unknown], call)
                    }
                    _ => _ = self.maybe(Test::Failure, |reader| reader.callbacks(call)),
                }
                subject.clone()
            }
            ("then" | "finally", _) => {
                self.call_back(&call.argument(0), vec![subject.clone()], call)
            }
            ("catch", _) => {
                self.maybe(Test::Failure, |reader| {
                    reader.call_back(&call.argument(0), vec![Value::Unknown], call)
                });
                subject.clone()
            }
            ("strip" | "rstrip" | "trim" | "toString" | "decode" | "encode" | "read", _)
                if is_text =>
            {
                subject.clone()
            }
            ("join", Value::Stdin) => Value::Stdin,
            ("copy", _) => subject.clone(),
            ("format", Value::Text(format)) => {
                Value::text(&format!("{}{HOLE}", format.split('{').next().unwrap_or_default()))
            }
            ("push" | "append", _) if matches!(call.argument(0), Value::Stdin) => {
                self.store(object, &Value::Stdin, call.touches);
                Value::Unknown
            }
            (
                "push" | "unshift" | "insert" | "append" | "extend" | "update" | "setdefault"
                | "pop" | "add",
                _,
            ) => {
                if !matches!(subject, Value::Input(_)) {
                    self.store(object, &Value::Unknown, call.touches);
                }
                Value::Unknown
            }
            (_, Value::Unknown) => match self.machine.get(name) {
                // A method of one of the program's own classes.
                Some(Value::Function(definition)) => self.enter_once(&definition, call),
                _ => {
                    if ["error", "warn", "warning", "critical", "print", "exception"]
                        .contains(&name)
                    {
                        self.machine.write(self.machine.io.err, &Value::Unknown, &call.node.spot);
                    }
                    self.callbacks(call)
                }
            },
            _ => self.callbacks(call),
        }
    }
}
