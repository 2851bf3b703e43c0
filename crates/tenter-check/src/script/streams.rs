//! What goes into a hook and what comes out, in any language.

use super::machine::{Machine, Sink};
use super::trace::Read;
use super::value::Value;
use super::{Printed, Test, Write};
use crate::spot::Spot;

impl<'a> Machine<'a> {
    pub(super) fn lacks_argument(&mut self, spot: &Spot) {
        self.trace.absent_arguments.extend(self.flow.route.is_certain().then(|| spot.clone()));
    }

    pub(super) fn read_stdin(&mut self) -> Value {
        self.touches += u32::from(matches!(self.io.input, Value::Stdin));
        self.io.input.clone()
    }

    /// Reads expressions of which one stands in for another.
    pub(super) fn among_choices<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.choice;
        self.choice = outer.or_else(|| Some(self.number()));
        let value = read(self);
        self.choice = outer;
        value
    }

    fn read(&mut self, name: String, spot: &Spot) -> Read {
        Read { name, spot: spot.clone(), choice: self.choice.unwrap_or_else(|| self.number()) }
    }

    pub(super) fn member(&mut self, object: &Value, key: &str, spot: &Spot) -> Value {
        object.map(|object| match object {
            Value::Input(path) => {
                let path = [path, &[key.to_owned()][..]].concat();
                let read = self.read(path.join("."), &spot.narrowed_to(key));
                self.trace.fields.push(read);
                match path[..] == ["hook_event_name"] {
                    true => Value::text(self.world.event.name()),
                    false => Value::Input(path.into()),
                }
            }
            Value::Object(fields) => {
                let field = fields.iter().rfind(|(name, _)| name == key);
                field.map_or(Value::Unknown, |(_, value)| value.clone())
            }
            Value::List(items) => {
                key.parse().ok().and_then(|at: usize| items.get(at)).cloned().unwrap_or_default()
            }
            _ => Value::Unknown,
        })
    }

    pub(super) fn environment(&mut self, name: &str, spot: &Spot) -> Value {
        let read = self.read(name.to_owned(), spot);
        self.trace.variables.push(read);
        self.placeholder(name).map_or(Value::Unknown, Value::text)
    }

    pub(super) fn placeholder(&self, name: &str) -> Option<&'a str> {
        match name {
            "CLAUDE_PROJECT_DIR" => self.world.project?.to_str(),
            "CLAUDE_PLUGIN_ROOT" => self.world.plugin_root?.to_str(),
            "HOME" => self.world.home,
            _ => None,
        }
    }

    pub(super) fn write(&mut self, sink: Sink, value: &Value, spot: &Spot) {
        match (sink, value) {
            _ if self.flow.is_over => {}
            (Sink::Elsewhere, _) => {}
            (Sink::Capture(at), _) => {
                self.captures[at].push((value.clone(), self.flow.route.scope.len()))
            }
            (Sink::Hook(_), Value::Either(values)) => {
                self.fork(Test::None, values.len(), |machine, arm| {
                    machine.write(sink, &values[arm], spot);
                    Value::Unknown
                });
            }
            (Sink::Hook(stream), _) => {
                let (text, route) = (value.shown(), self.flow.route.clone());
                self.flow.route.maybe.push(self.trace.writes.len());
                self.flow.route.surely.push(self.trace.writes.len());
                let printed = Printed::of(&text);
                self.trace.writes.push(Write { stream, text, printed, spot: spot.clone(), route });
            }
        }
    }

    /// Something that is not understood, and may say anything.
    pub(super) fn write_unknown(&mut self, spot: &Spot) {
        self.write(self.io.out, &Value::Unknown, spot);
        self.write(self.io.err, &Value::Unknown, spot);
    }

    /// What the code writes to stdout, where that is one thing.
    pub(super) fn capture(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let (outer, depth) = (self.io.out, self.flow.route.scope.len());
        self.io.out = Sink::Capture(self.captures.len());
        self.captures.push(Vec::new());
        read(self);
        self.io.out = outer;
        match &self.captures.pop().unwrap_or_default()[..] {
            [(only, at)]
                if *at == depth || only.known().is_some_and(|text| text.starts_with('/')) =>
            {
                only.clone()
            }
            // `$(cat || echo "{}")`.
            [(first @ Value::Stdin, _), ..] => first.clone(),
            _ => Value::Unknown,
        }
    }

    /// Notes a file that is opened by name, if it is one of the hook's own streams.
    pub(super) fn open(&mut self, path: &str, spot: &Spot) -> Option<Sink> {
        let number = path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"));
        let sink = match number.or(path.strip_prefix("/dev/"))? {
            "stdin" | "0" => {
                if matches!(self.io.input, Value::Stdin) && !self.io.is_piped {
                    self.trace.devices.push((None, spot.clone()));
                }
                return Some(Sink::Elsewhere);
            }
            "stdout" | "1" => self.io.out,
            "stderr" | "2" => self.io.err,
            _ => return None,
        };
        if let Sink::Hook(stream) = sink {
            self.trace.devices.push((Some(stream), spot.clone()));
        }
        Some(sink)
    }
}
