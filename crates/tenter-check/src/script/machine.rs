//! The part of reading that is the same in every language: branches, calls and exits.

use std::rc::Rc;

use super::flow::{Flow, Variable};

use super::value::Value;
use super::{Exit, STOP_FLAG, Stream, Test, Trace, World};
use crate::spot::Spot;

/// Past these, the rest of a hook is not read.
const STEPS: usize = 200_000;
const BRANCHES: u32 = 5_000;
const WRITES: usize = 1_000;
const DEPTH: usize = 120;

/// Where a stream leads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sink {
    Hook(Stream),
    /// This entry of [`Machine::captures`].
    Capture(usize),
    Elsewhere,
}

#[derive(Clone)]
pub(super) struct Io {
    /// [`Value::Stdin`] if it is the event; `is_piped` says whether that comes through a pipe.
    pub(super) input: Value,
    pub(super) is_piped: bool,
    pub(super) out: Sink,
    pub(super) err: Sink,
}

/// What `exit`, `return`, `throw` and `break` leave.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Boundary {
    Process,
    Function,
    Try,
    Loop,
}

struct Frame {
    boundary: Boundary,
    left: Vec<(Flow, Value)>,
    locals: Vec<String>,
}

pub(super) struct Machine<'a> {
    pub(super) world: &'a World<'a>,
    pub(super) trace: Trace,
    pub(super) flow: Flow,
    pub(super) io: Io,
    /// Counts uses of the event. An expression depends on the event if this grows while it is read.
    pub(super) touches: u32,
    /// What `touches` was at the latest use of [`STOP_FLAG`].
    stop_flag_touch: u32,
    /// The script files that are being read, outermost first.
    pub(super) files: Vec<std::path::PathBuf>,
    /// Whether the failure of the present command is provided for.
    pub(super) is_optional: bool,
    pub(super) is_detached: bool,
    /// A tree had errors, so the order of things in it cannot be trusted.
    pub(super) is_garbled: bool,
    frames: Vec<Frame>,
    pub(super) captures: Vec<Vec<(Value, usize)>>,
    pub(super) choice: Option<u32>,
    numbers: u32,
    branches: u32,
    steps: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    pub(super) fn new(world: &'a World<'a>) -> Self {
        let (out, err) = (Sink::Hook(Stream::Out), Sink::Hook(Stream::Err));
        Self {
            world,
            trace: Trace::default(),
            flow: Flow::default(),
            io: Io { input: Value::Stdin, is_piped: false, out, err },
            touches: 0,
            stop_flag_touch: 0,
            files: Vec::new(),
            is_optional: false,
            is_detached: false,
            is_garbled: false,
            frames: Vec::new(),
            captures: Vec::new(),
            choice: None,
            numbers: 0,
            branches: 0,
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn finish(mut self, status: &Value, command: &Spot) -> Trace {
        let ending = self.status(status, command);
        for value in ending.alternatives() {
            if let Value::Status(exit) = value {
                self.trace.exits.push(Exit::clone(exit));
            }
        }
        self.trace.exits.sort_by_key(|exit| exit.writes);
        if self.is_garbled {
            (self.trace.is_partial, self.trace.is_cut_short) = (true, true);
            self.trace.exits.clear();
            self.trace.writes.clear();
        }
        self.trace
    }

    /// Takes one step, unless nothing gets here or a limit is reached.
    pub(super) fn step(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        self.steps += 1;
        let is_spent =
            self.steps > STEPS || self.branches > BRANCHES || self.trace.writes.len() > WRITES;
        self.is_garbled |= is_spent || self.depth > DEPTH;
        if self.flow.is_over || is_spent || self.depth > DEPTH {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub(super) fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    /// Reads each arm from the present state, then joins them. The last is the one for "otherwise".
    pub(super) fn fork(
        &mut self,
        test: Test,
        arms: usize,
        mut read: impl FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        if self.flow.is_over {
            return Value::Unknown;
        }
        self.branches += arms as u32;
        let start = self.flow.clone();
        let (mut joined, mut values) = (Flow { is_over: true, ..Flow::default() }, Vec::new());
        for arm in 0..arms {
            self.flow = start.clone();
            let branch = self.number();
            self.flow.route.enter(branch, test);
            self.flow.route.is_otherwise = arm + 1 == arms;
            let value = read(self, arm);
            values.extend((!self.flow.is_over).then_some(value));
            joined.join(std::mem::take(&mut self.flow));
        }
        self.resume(joined, &start);
        if values.len() < arms {
            self.flow.route.passed += 1;
            if test == Test::Input && start.route.test < Test::Input {
                self.flow.route.test = test;
            }
        }
        Value::any_of(values)
    }

    /// Reads something that may not happen.
    pub(super) fn maybe(&mut self, test: Test, mut read: impl FnMut(&mut Self) -> Value) {
        self.fork(test, 2, |machine, arm| if arm == 0 { read(machine) } else { Value::Unknown });
    }

    fn resume(&mut self, flow: Flow, start: &Flow) {
        self.flow = flow;
        self.flow.route.scope.clone_from(&start.route.scope);
        self.flow.route.test = start.route.test;
        self.flow.route.sense = start.route.sense;
        self.flow.route.loud_match.clone_from(&start.route.loud_match);
        self.flow.route.is_otherwise = start.route.is_otherwise;
    }

    /// Reads something that can be left early. Gives every value that it may end with.
    pub(super) fn within(
        &mut self,
        boundary: Boundary,
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let start = self.flow.clone();
        self.frames.push(Frame { boundary, left: Vec::new(), locals: Vec::new() });
        let last = read(self);
        let Some(Frame { mut left, locals, .. }) = self.frames.pop() else { return last };
        left.extend((!self.flow.is_over).then(|| (self.flow.clone(), last)));
        let (mut joined, mut values) = (Flow { is_over: true, ..Flow::default() }, Vec::new());
        for (flow, value) in left {
            joined.join(flow);
            values.push(value.map(|value| match value {
                Value::Status(exit) => Value::Status(Rc::new(Exit {
                    settled: self.trace.writes.len(),
                    ..Exit::clone(exit)
                })),
                _ => value.clone(),
            }));
        }
        self.resume(joined, &start);
        for name in locals {
            let variables = Rc::make_mut(&mut self.flow.variables);
            match start.variables.get(&name) {
                Some(outer) => variables.insert(name, outer.clone()),
                None => variables.remove(&name),
            };
        }
        Value::any_of(values)
    }

    /// Reads a process, whose variables and directory are its own. Gives its status.
    pub(super) fn process(&mut self, spot: &Spot, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let (variables, directory) = (Rc::clone(&self.flow.variables), self.flow.directory.clone());
        let status = self.within(Boundary::Process, |machine| {
            let last = read(machine);
            machine.status(&last, spot)
        });
        (self.flow.variables, self.flow.directory) = (variables, directory);
        status
    }

    fn frame(&mut self, boundary: Boundary) -> Option<&mut Frame> {
        let nearest = |frame: &&mut Frame| [boundary, Boundary::Process].contains(&frame.boundary);
        self.frames.iter_mut().rev().find(nearest)
    }

    pub(super) fn is_inside(&mut self, boundary: Boundary) -> bool {
        self.frame(boundary).is_some_and(|frame| frame.boundary == boundary)
    }

    pub(super) fn leave(&mut self, boundary: Boundary, value: Value) -> Value {
        let flow = self.flow.clone();
        if let Some(frame) = self.frame(boundary).filter(|_| !flow.is_over) {
            frame.left.push((flow, value));
        }
        self.flow.is_over = true;
        Value::Unknown
    }

    pub(super) fn exit(&mut self, code: &Value, spot: &Spot) -> Value {
        let status = self.status(code, spot);
        self.leave(Boundary::Process, status)
    }

    /// A number as a status that is decided here. One that was decided earlier keeps its place.
    pub(super) fn status(&self, code: &Value, spot: &Spot) -> Value {
        let (route, writes) = (&self.flow.route, self.trace.writes.len());
        let mut has_choices = code.alternatives().len() > 1;
        has_choices &= !code.alternatives().iter().all(|code| matches!(code, Value::Status(_)));
        code.map(|code| {
            let code = match code {
                Value::Status(earlier) => {
                    let mut exit = Exit::clone(earlier);
                    exit.route
                        .maybe
                        .extend(route.maybe.iter().filter(|&&at| at >= earlier.settled));
                    return Value::Status(Rc::new(Exit { settled: writes, ..exit }));
                }
                Value::Number(number) => Some(*number),
                Value::Null => Some(0),
                other => other.known().and_then(|text| text.parse().ok()),
            };
            let mut route = route.clone();
            route.passed += u32::from(has_choices);
            Value::Status(Rc::new(Exit {
                code,
                spot: spot.clone(),
                route,
                writes,
                settled: writes,
            }))
        })
    }

    /// A 1 or a 2 that is stored because of the event is, as a rule, a status for later.
    pub(super) fn possible_status(&self, value: &Value, spot: &Spot) -> Value {
        let is_chosen = self.flow.route.test == Test::Input && !self.flow.route.is_top_level();
        let is_code =
            matches!(value, Value::Number(1 | 2)) || matches!(value.known(), Some("1" | "2"));
        if is_chosen && is_code { self.status(value, spot) } else { value.clone() }
    }

    pub(super) fn get(&mut self, name: &str) -> Option<Value> {
        let variable = self.flow.variables.get(name)?;
        self.touches += u32::from(variable.is_from_input);
        if variable.is_from_stop_flag {
            self.stop_flag_touch = self.touches;
        }
        Some(variable.value.clone())
    }

    /// `since` is what [`Machine::touches`] was before the value was read.
    pub(super) fn set(&mut self, name: &str, value: Value, since: u32) {
        let route = &self.flow.route;
        let is_from_input =
            self.touches > since || (route.test == Test::Input && !route.is_top_level());
        Rc::make_mut(&mut self.flow.variables).insert(
            name.to_owned(),
            Variable { value, is_from_input, is_from_stop_flag: self.stop_flag_touch > since },
        );
    }

    /// Makes a variable the present function's own.
    pub(super) fn declare(&mut self, name: &str) {
        if let Some(frame) = self.frame(Boundary::Function) {
            frame.locals.push(name.to_owned());
        }
    }

    /// Code gets at [`STOP_FLAG`] by key, `grep`, `sed` and more, so any text that names it counts.
    pub(super) fn note_text(&mut self, text: &str) {
        if text.contains(STOP_FLAG) {
            self.touches += 1;
            (self.stop_flag_touch, self.trace.reads_stop_flag) = (self.touches, true);
        }
    }

    /// Notes that what was read since then decides something.
    pub(super) fn test_since(&mut self, touches: u32) -> Test {
        self.trace.tests_stop_flag |= self.stop_flag_touch > touches;
        if self.touches > touches { Test::Input } else { Test::Other }
    }
}
