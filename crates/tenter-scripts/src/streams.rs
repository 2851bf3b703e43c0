//! What goes into a hook and what comes out, in any language.

use std::sync::Arc;

use super::machine::{Held, Machine, Sink};
use super::trace::Read;
use super::value::Value;
use super::{Emptiness, Printed, Stream, Test, Write, is_other_hosts_variable};
use crate::spot::Spot;

/// No rule looks further into the event than this.
const DEEPEST_FIELD: usize = 8;

impl<'a> Machine<'a> {
    pub(crate) fn lacks_argument(&mut self, spot: &Spot) {
        self.trace.absent_arguments.extend(self.flow.route.is_certain().then(|| spot.clone()));
    }

    pub(crate) fn read_stdin(&mut self) -> Value {
        self.touches += u32::from(self.io.input.may_be_stdin());
        self.flow.has_read_event |= self.io.is_shared;
        self.io.input.clone()
    }

    /// Reads standard input to its end, and notes if the event cannot be there.
    pub(crate) fn drain_stdin(&mut self, spot: &Spot) -> Value {
        let is_hooks_own = matches!(self.io.input, Value::Stdin) && !self.io.is_piped;
        let is_a_fallback = self.is_second_choice || self.flow.route.is_fallback();
        if self.io.held_code {
            self.trace.empty_reads.push((spot.clone(), Emptiness::HoldsCode));
        } else if is_hooks_own && self.flow.is_drained && !is_a_fallback && !self.has_alternative {
            self.trace.empty_reads.push((spot.clone(), Emptiness::Drained));
        }
        self.flow.is_drained |= is_hooks_own;
        self.read_stdin()
    }

    /// Whether a program that starts now finds the event on its standard input.
    pub(crate) fn passes_event(&self) -> bool {
        self.io.input.may_be_stdin() && !(self.io.is_shared && self.flow.has_read_event)
    }

    /// Reads an expression that is tried only after another has given nothing.
    pub(crate) fn as_second_choice(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.is_second_choice, true);
        let value = read(self);
        self.is_second_choice = outer;
        value
    }

    /// Reads expressions of which one stands in for another.
    pub(crate) fn among_choices<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.choice;
        self.choice = outer.or_else(|| Some(self.number()));
        let value = read(self);
        self.choice = outer;
        value
    }

    fn read(&mut self, name: String, spot: &Spot) -> Read {
        let choice = self.choice.unwrap_or_else(|| self.number());
        Read { name, spot: spot.clone(), choice, is_second_choice: self.is_second_choice }
    }

    pub(crate) fn member(&mut self, object: &Value, key: &str, spot: &Spot) -> Value {
        let is_event = |value: &&Value| matches!(value, Value::Input(path) if path.is_empty());
        // What stands in for an event that could not be read has no name to act on.
        let event = object.alternatives().iter().find(is_event);
        let object = if key == "hook_event_name" { event.unwrap_or(object) } else { object };
        object.map(|object| match object {
            Value::Input(path) if path.len() < DEEPEST_FIELD => {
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
            Value::Child(child) => match key {
                "status" | "returncode" | "exitCode" => child.status.clone(),
                "stdout" => child.out.clone(),
                "stderr" => child.err.clone(),
                _ => Value::Unknown,
            },
            Value::List(items) => {
                key.parse().ok().and_then(|at: usize| items.get(at)).cloned().unwrap_or_default()
            }
            _ => Value::Unknown,
        })
    }

    pub(crate) fn environment(&mut self, name: &str, spot: &Spot) -> Value {
        let read = self.read(name.to_owned(), spot);
        self.trace.variables.push(read);
        let is_unset = is_other_hosts_variable(name) || self.world.unset.contains(&name);
        if is_unset && !self.trace.assigned.contains(name) {
            return Value::text("");
        }
        self.placeholder(name).map_or(Value::Unknown, Value::text)
    }

    pub(crate) fn placeholder(&self, name: &str) -> Option<&'a str> {
        match name {
            "CLAUDE_PROJECT_DIR" => self.world.project?.to_str(),
            "CLAUDE_PLUGIN_ROOT" => self.world.plugin_root?.to_str(),
            "HOME" => self.world.home,
            "CLAUDECODE" => Some("1"),
            _ => None,
        }
    }

    pub(crate) fn write(&mut self, sink: Sink, value: &Value, spot: &Spot) {
        match (sink, value) {
            _ if self.flow.is_over => {}
            (Sink::Elsewhere, _) => {}
            (Sink::Capture(at), _) => {
                self.captures[at].push((value.clone(), self.flow.route.scope.len()))
            }
            (_, Value::Output(held)) => self.held[*held].passed_to = Some(sink),
            (_, Value::Either(values)) => {
                self.fork(Test::None, values.len(), |machine, arm| {
                    machine.write(sink, &values[arm], spot);
                    Value::Unknown
                });
            }
            (Sink::Hook(stream), _) => self.record(stream, value, spot),
            (Sink::Held(held), _) => {
                let at = self.trace.writes.len();
                self.held[held].writes.push(at);
                self.record(Stream::Out, value, spot);
                self.trace.writes[at].is_relayed = true;
            }
        }
    }

    fn record(&mut self, stream: Stream, value: &Value, spot: &Spot) {
        let mut write = Write::new(stream, &value.shown(), spot.clone(), self.flow.route.clone());
        if matches!(value, Value::Stdin) {
            write.printed = Printed::Event;
        }
        Arc::make_mut(&mut self.flow.route.maybe).push(self.trace.writes.len());
        Arc::make_mut(&mut self.flow.route.surely).push(self.trace.writes.len());
        self.trace.writes.push(write);
    }

    /// A new stream for a child, with the value that stands for all that is written to it.
    pub(crate) fn hold(&mut self) -> (Sink, Value) {
        self.held.push(Held::default());
        (Sink::Held(self.held.len() - 1), Value::Output(self.held.len() - 1))
    }

    /// Gives children's writes the stream on which their launchers pass them on, or blanks them.
    pub(crate) fn settle_held_output(&mut self) {
        let mut streams: Vec<Option<Stream>> = Vec::new();
        for held in &self.held {
            let stream = match held.passed_to {
                Some(Sink::Hook(stream)) => Some(stream),
                // A launcher's own stream is held before its child's.
                Some(Sink::Held(outer)) => streams.get(outer).copied().flatten(),
                _ => None,
            };
            streams.push(stream);
            for &at in &held.writes {
                let write = &mut self.trace.writes[at];
                match stream {
                    Some(stream) => write.stream = stream,
                    None => (write.printed, write.text) = (Printed::Blank, String::new()),
                }
            }
        }
    }

    /// Something that is not understood, and may say anything.
    pub(crate) fn write_unknown(&mut self, spot: &Spot) {
        self.write(self.io.out, &Value::Unknown, spot);
        self.write(self.io.err, &Value::Unknown, spot);
    }

    /// What the code writes to stdout, where that is one thing.
    pub(crate) fn capture(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let (outer, depth) = (self.io.out, self.flow.route.scope.len());
        self.io.out = Sink::Capture(self.captures.len());
        self.captures.push(Vec::new());
        read(self);
        self.io.out = outer;
        match &self.captures.pop().unwrap_or_default()[..] {
            [(only, at)]
                if *at == depth
                    || matches!(only, Value::Stdin | Value::Input(_))
                    || only.known().is_some_and(|text| text.starts_with('/')) =>
            {
                only.clone()
            }
            // `$(cat || echo "{}")`.
            [(first @ Value::Stdin, _), ..] => first.clone(),
            [(first @ Value::Input(_), _), (second, _)] if second.known().is_some() => {
                first.clone()
            }
            // Of many writes, only those that may be a script's answer are followed.
            writes => {
                let is_answer = |value: &&Value| {
                    let text = value.shown();
                    text.starts_with('{')
                        && ["ecision\"", "hookSpecificOutput"].iter().any(|it| text.contains(it))
                };
                let answers = writes.iter().map(|(value, _)| value).filter(is_answer);
                Value::any_of(answers.cloned().chain([Value::Unknown]))
            }
        }
    }

    /// Notes a file that is opened by name, if it is one of the hook's own streams.
    pub(crate) fn open(&mut self, path: &str, spot: &Spot) -> Option<Sink> {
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
            "tty" => {
                self.trace.terminals.extend((!self.has_alternative).then(|| spot.clone()));
                return None;
            }
            _ => return None,
        };
        if let Sink::Hook(stream) = sink {
            self.trace.devices.push((Some(stream), spot.clone()));
        }
        Some(sink)
    }
}
