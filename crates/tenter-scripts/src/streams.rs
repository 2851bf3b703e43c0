//! What goes into a hook and what comes out of it, in any language.
//!
//! [`Io`] says where the three standard streams of the present command lead. Writes that reach the
//! hook's own streams go into the trace; the others become values, or are dropped.

use std::sync::Arc;

use crate::machine::Machine;
use crate::value::Value;
use crate::{Emptiness, Printed, Spot, Stream, Test, Write};

/// Where an output stream leads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sink {
    /// To Claude Code.
    Hook(Stream),
    /// Into a `$(...)` or a pipe, which is this entry of [`Machine::captures`].
    Capture(usize),
    /// To the launcher that started this process, as this entry of [`Machine::collected`].
    Collected(usize),
    /// To a file, or to nothing.
    Elsewhere,
}

/// The standard streams of the present command.
#[derive(Clone)]
pub(crate) struct Io {
    pub(crate) input: Value,
    /// Whether the input comes through a pipe or a here-document, and not straight from Claude Code.
    pub(crate) is_piped: bool,
    /// Whether the input is the whole script's, so that an earlier command may have taken it.
    pub(crate) is_shared: bool,
    /// Whether the interpreter has read its code from the input.
    pub(crate) holds_code: bool,
    pub(crate) out: Sink,
    pub(crate) err: Sink,
}

impl Io {
    pub(crate) fn of_hook() -> Self {
        Self {
            input: Value::EventText,
            is_piped: false,
            is_shared: true,
            holds_code: false,
            out: Sink::Hook(Stream::Out),
            err: Sink::Hook(Stream::Err),
        }
    }

    /// Gives one command an input of its own.
    pub(crate) fn feed(&mut self, input: Value) {
        self.input = input;
        self.is_piped = true;
        self.is_shared = false;
        self.holds_code = false;
    }

    /// Whether the input is the very stream on which Claude Code sends the event.
    fn is_hooks_own_input(&self) -> bool {
        matches!(self.input, Value::EventText) && !self.is_piped
    }

    pub(crate) fn is_captured(&self) -> bool {
        matches!(self.out, Sink::Capture(_))
    }
}

/// One write to a `$(...)` or a pipe.
pub(crate) struct Captured {
    value: Value,
    /// How many branches it is inside.
    depth: usize,
}

/// One stream of a child, which its launcher collects.
#[derive(Default)]
pub(crate) struct Collected {
    /// The child's writes to it, as indexes of the trace's writes.
    writes: Vec<usize>,
    /// Where the launcher passes it on to, if it does.
    passed_to: Option<Sink>,
}

impl Machine<'_> {
    pub(crate) fn read_stdin(&mut self) -> Value {
        if self.io.input.may_be_event_text() {
            self.event_uses += 1;
        }
        self.state.has_read_event |= self.io.is_shared;
        self.io.input.clone()
    }

    /// Reads standard input to its end, and notes if the event cannot be there.
    pub(crate) fn drain_stdin(&mut self, spot: &Spot) -> Value {
        let is_hooks_own = self.io.is_hooks_own_input();
        // A read that stands in for another happens only if that other one did not.
        let is_stand_in =
            self.is_second_choice || self.has_alternative || self.state.route.is_fallback();
        if self.io.holds_code {
            self.trace.empty_reads.push((spot.clone(), Emptiness::HoldsCode));
        } else if is_hooks_own && self.state.is_drained && !is_stand_in {
            self.trace.empty_reads.push((spot.clone(), Emptiness::Drained));
        }
        self.state.is_drained |= is_hooks_own;
        self.read_stdin()
    }

    /// Whether a program that starts now finds the event on its standard input.
    pub(crate) fn passes_event(&self) -> bool {
        let is_taken = self.io.is_shared && self.state.has_read_event;
        self.io.input.may_be_event_text() && !is_taken
    }

    pub(crate) fn write(&mut self, sink: Sink, value: &Value, spot: &Spot) {
        if self.state.is_unreachable {
            return;
        }
        match (sink, value) {
            (Sink::Elsewhere, _) => {}
            (Sink::Capture(index), _) => {
                let depth = self.state.route.branches.depth();
                self.captures[index].push(Captured { value: value.clone(), depth });
            }
            (_, Value::ChildOutput(index)) => self.collected[*index].passed_to = Some(sink),
            (_, Value::Either(values)) => {
                self.fork(Test::None, values.len(), |machine, arm| {
                    machine.write(sink, &values[arm], spot);
                    Value::Unknown
                });
            }
            (Sink::Hook(stream), _) => self.record(stream, value, spot),
            // Its stream is known only once the launcher has been read to its end.
            (Sink::Collected(index), _) => {
                let write = self.trace.writes.len();
                self.collected[index].writes.push(write);
                self.record(Stream::Out, value, spot);
                self.trace.writes[write].is_relayed = true;
            }
        }
    }

    /// Writes to the present command's standard output.
    pub(crate) fn write_out(&mut self, value: &Value, spot: &Spot) {
        self.write(self.io.out, value, spot);
    }

    /// Notes code that is not understood, and so may print anything.
    pub(crate) fn write_unknown(&mut self, spot: &Spot) {
        self.write(self.io.out, &Value::Unknown, spot);
        self.write(self.io.err, &Value::Unknown, spot);
    }

    fn record(&mut self, stream: Stream, value: &Value, spot: &Spot) {
        let route = &mut self.state.route;
        let mut write = Write::new(stream, &value.to_text(), spot.clone(), route.clone());
        if matches!(value, Value::EventText) {
            write.printed = Printed::Event;
        }
        let index = self.trace.writes.len();
        Arc::make_mut(&mut route.maybe).push(index);
        Arc::make_mut(&mut route.surely).push(index);
        self.trace.writes.push(write);
    }

    /// A new stream for a child, with the value that stands for all that is written to it.
    pub(crate) fn collect_stream(&mut self) -> (Sink, Value) {
        let index = self.collected.len();
        self.collected.push(Collected::default());
        (Sink::Collected(index), Value::ChildOutput(index))
    }

    /// Moves each child's writes to the stream on which its launcher passes them on. Those that no
    /// launcher passes on become blank.
    pub(crate) fn pass_on_collected_output(&mut self) {
        let mut destinations: Vec<Option<Stream>> = Vec::new();
        for collected in &self.collected {
            let destination = match collected.passed_to {
                Some(Sink::Hook(stream)) => Some(stream),
                // A launcher's own stream comes before its child's, so it is known by now.
                Some(Sink::Collected(outer)) => destinations.get(outer).copied().flatten(),
                _ => None,
            };
            destinations.push(destination);
            for &index in &collected.writes {
                let write = &mut self.trace.writes[index];
                if let Some(stream) = destination {
                    write.stream = stream;
                } else {
                    write.printed = Printed::Blank;
                    write.text.clear();
                }
            }
        }
    }

    /// Reads code whose stdout is captured, and gives what it prints as one value.
    pub(crate) fn capture(&mut self, read: impl FnOnce(&mut Self)) -> Value {
        let outer = std::mem::replace(&mut self.io.out, Sink::Capture(self.captures.len()));
        let depth = self.state.route.branches.depth();
        self.captures.push(Vec::new());
        read(self);
        self.io.out = outer;
        captured_value(&self.captures.pop().unwrap_or_default(), depth)
    }

    /// Notes a file that is opened by name, and gives its sink if it is one of the standard streams.
    pub(crate) fn open_device(&mut self, path: &str, spot: &Spot) -> Option<Sink> {
        let folders = ["/dev/fd/", "/proc/self/fd/", "/dev/"];
        let sink = match folders.iter().find_map(|folder| path.strip_prefix(folder))? {
            "stdin" | "0" => {
                if self.io.is_hooks_own_input() {
                    self.trace.devices.push((None, spot.clone()));
                }
                return Some(Sink::Elsewhere);
            }
            "stdout" | "1" => self.io.out,
            "stderr" | "2" => self.io.err,
            "tty" if !self.has_alternative => {
                self.trace.terminals.push(spot.clone());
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

/// The value of a capture that began inside `depth` branches.
fn captured_value(writes: &[Captured], depth: usize) -> Value {
    let Some(first) = writes.first() else { return Value::Unknown };
    let is_first_the_value = match (&first.value, &writes[1..]) {
        // A write inside a branch may not happen, but the event and paths are worth following anyway.
        (only, []) => {
            let is_path = only.known_text().is_some_and(|text| text.starts_with('/'));
            first.depth == depth || only.is_from_event() || is_path
        }
        // `$(cat || echo "{}")`.
        (Value::EventText, _) => true,
        (Value::EventField(_), [default]) => default.value.known_text().is_some(),
        _ => false,
    };
    if is_first_the_value {
        return first.value.clone();
    }
    // Of many writes, only those that may be the hook's answer are followed.
    let answers = writes.iter().map(|write| &write.value).filter(|value| looks_like_answer(value));
    Value::any_of(answers.cloned().chain([Value::Unknown]))
}

fn looks_like_answer(value: &Value) -> bool {
    let text = value.to_text();
    // The first of these ends both `"decision"` and `"permissionDecision"`.
    text.starts_with('{') && (text.contains("ecision\"") || text.contains("hookSpecificOutput"))
}
