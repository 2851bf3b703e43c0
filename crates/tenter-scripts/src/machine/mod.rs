//! The part of reading that is the same in every language: branches, calls and exits.

mod exits;
mod names;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crate::flow::Flow;
use crate::launch::Word;
use crate::value::Value;
use crate::variables::{Names, Scope, Slot};
use crate::{Exit, Obstacle, Spot, Stream, Test, Trace, World};

/// Past these, the rest of a hook is not read.
const STEPS: usize = 300_000;
const BRANCHES: u32 = 30_000;
const WRITES: usize = 1_000;
const DEPTH: usize = 400;

/// Any thread's stack holds this many steps. Deeper than that, it is made to grow.
const SHALLOW: usize = 64;

/// Where a stream leads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sink {
    Hook(Stream),
    /// This entry of [`Machine::captures`].
    Capture(usize),
    /// A launcher collects it, as this entry of [`Machine::held`].
    Held(usize),
    Elsewhere,
}

#[derive(Clone)]
pub(crate) struct Io {
    /// [`Value::Stdin`] if it is the event; `is_piped` says whether that comes through a pipe.
    pub(crate) input: Value,
    pub(crate) is_piped: bool,
    /// Whether it is the whole script's, so that an earlier command may have taken it.
    pub(crate) is_shared: bool,
    /// Whether the interpreter has read its code from it.
    pub(crate) held_code: bool,
    pub(crate) out: Sink,
    pub(crate) err: Sink,
}

impl Io {
    /// Gives one command an input of its own.
    pub(crate) fn feed(&mut self, input: Value) {
        (self.input, self.is_piped, self.is_shared) = (input, true, false);
        self.held_code = false;
    }
}

/// What `exit`, `return`, `throw` and `break` leave.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Boundary {
    Process,
    /// A file that is imported. What it declares outlives it.
    Module,
    Function,
    Try,
    Loop,
}

struct Frame {
    boundary: Boundary,
    left: Vec<(Flow, Value)>,
    locals: BTreeSet<Slot>,
}

/// One stream of a child, which its launcher collects.
#[derive(Default)]
pub(crate) struct Held {
    /// The child's writes to it, in [`Trace::writes`].
    pub(crate) writes: Vec<usize>,
    /// Where the launcher passes it on to, if it does.
    pub(crate) passed_to: Option<Sink>,
}

pub(crate) struct Machine<'a> {
    pub(crate) world: &'a World<'a>,
    pub(crate) trace: Trace,
    pub(crate) flow: Flow,
    pub(crate) io: Io,
    /// Counts uses of the event. An expression depends on the event if this grows while it is read.
    pub(crate) touches: u32,
    /// What `touches` was at the latest use of [`STOP_FLAG`].
    pub(crate) stop_flag_touch: u32,
    /// Counts exits, and changes to variables that are not the present function's own.
    pub(crate) effects: usize,
    /// The script files that are being read, outermost first.
    pub(crate) files: Vec<std::path::PathBuf>,
    /// Whether the failure of the present command is provided for.
    pub(crate) is_optional: bool,
    /// Whether it is one of several commands that stand in for one another.
    pub(crate) has_alternative: bool,
    /// Whether `set -e` is suspended, as it is in a condition.
    pub(crate) is_tested: bool,
    /// Whether [`STOP_FLAG`] has been compared with a value that it can have.
    has_sound_comparison: bool,
    /// The trap or handler that keeps an exit here from being the process's status.
    pub(crate) exit_catcher: Option<Spot>,
    pub(crate) is_detached: bool,
    pub(crate) is_timed: bool,
    /// Whether the present expression is tried only after another has given nothing.
    pub(crate) is_second_choice: bool,
    /// The status of the latest `$(...)`, which an assignment takes for its own.
    pub(crate) substitution_status: Value,
    /// The arguments that the command gives to its scripts.
    pub(crate) given_to_launchers: Vec<Word>,
    /// What each command that a launcher starts has given, so that it is read once.
    pub(crate) launched: HashMap<String, Value>,
    pub(crate) held: Vec<Held>,
    /// The pieces of code that have been parsed, and their size.
    pub(crate) parsed_scopes: HashSet<Scope>,
    pub(crate) code_bytes: usize,
    pub(crate) named_unread: HashSet<String>,
    /// Whose names the present code uses.
    pub(crate) scope: Scope,
    names: Names,

    /// Whether a limit has ended the walk.
    is_spent: bool,
    /// A tree had errors, so the order of things in it cannot be trusted.
    pub(crate) is_garbled: bool,
    frames: Vec<Frame>,
    pub(crate) captures: Vec<Vec<(Value, usize)>>,
    pub(crate) choice: Option<u32>,
    numbers: u32,
    branches: u32,
    steps: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(world: &'a World<'a>) -> Self {
        let (out, err) = (Sink::Hook(Stream::Out), Sink::Hook(Stream::Err));
        Self {
            world,
            trace: Trace::default(),
            flow: Flow::default(),
            io: Io {
                input: Value::Stdin,
                is_piped: false,
                is_shared: true,
                held_code: false,
                out,
                err,
            },
            touches: 0,
            stop_flag_touch: 0,
            effects: 0,
            files: Vec::new(),
            is_optional: false,
            has_alternative: false,
            is_tested: false,
            has_sound_comparison: false,
            exit_catcher: None,
            is_detached: false,
            is_timed: false,
            is_second_choice: false,
            substitution_status: Value::Unknown,
            given_to_launchers: Vec::new(),
            launched: HashMap::new(),
            held: Vec::new(),
            parsed_scopes: HashSet::new(),
            code_bytes: 0,
            named_unread: HashSet::new(),
            scope: Scope::PROCESS,
            names: Names::default(),
            is_spent: false,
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

    pub(crate) fn finish(mut self, status: &Value, command: &Spot) -> Trace {
        let ending = self.status(status, command);
        for value in ending.alternatives() {
            match value {
                Value::Status(exit) if exit.accident.is_some() => {
                    self.trace.last_failures.push(Exit::clone(exit));
                }
                Value::Status(exit) => self.trace.exits.push(Exit::clone(exit)),
                _ => {}
            }
        }
        self.trace.exits.sort_by_key(|exit| exit.writes);
        if self.has_sound_comparison {
            self.trace.misread_stop_flag.clear();
        }
        self.settle_held_output();
        self.note_unreached_arguments();
        if self.is_spent {
            self.flow.is_over = false;
            let script = self.trace.main_script().map(|path| path.display().to_string());
            let rest = format!("the rest of {}", script.as_deref().unwrap_or("the command"));
            self.leave_unread(&rest, Obstacle::Limit, command);
        }
        if self.is_garbled || self.is_spent {
            let trace = &mut self.trace;
            trace.writes.clear();
            trace.exits.clear();
            trace.last_failures.clear();
            trace.fatal_failures.clear();
            trace.inner_refusals.clear();
            trace.caught_refusals.clear();
            trace.empty_reads.clear();
            trace.required_variables.clear();
        }
        self.trace
    }

    /// Takes one step, unless nothing gets here or a limit is reached.
    pub(crate) fn step(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.flow.is_over {
            return Value::Unknown;
        }
        self.steps += 1;
        self.is_spent |= self.steps > STEPS
            || self.branches > BRANCHES
            || self.trace.writes.len() > WRITES
            || self.depth > DEPTH
            || self.names.is_full();
        if self.is_spent {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = if self.depth < SHALLOW {
            read(self)
        } else {
            stacker::maybe_grow(256 << 10, 4 << 20, || read(self))
        };
        self.depth -= 1;
        value
    }

    pub(crate) fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    /// Reads each arm from the present state, then joins them. The last is the one for "otherwise".
    pub(crate) fn fork(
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
        // Where one arm alone goes on, what it has learnt of a missing program still holds.
        let absent_program = joined.route.absent_program.clone();
        self.resume(joined, &start);
        if values.len() == 1 {
            self.flow.route.absent_program = absent_program;
        }
        if values.len() < arms {
            self.flow.route.passed += 1;
            if test == Test::Input && start.route.test < Test::Input {
                self.flow.route.test = test;
            }
        }
        Value::any_of(values)
    }

    /// Reads something that may not happen.
    pub(crate) fn maybe(&mut self, test: Test, mut read: impl FnMut(&mut Self) -> Value) {
        self.fork(test, 2, |machine, arm| if arm == 0 { read(machine) } else { Value::Unknown });
    }

    fn resume(&mut self, flow: Flow, start: &Flow) {
        self.flow = flow;
        self.flow.route.scope.clone_from(&start.route.scope);
        self.flow.route.test = start.route.test;
        self.flow.route.sense = start.route.sense;
        self.flow.route.absent_program.clone_from(&start.route.absent_program);
        self.flow.route.is_count_reached = start.route.is_count_reached;
        self.flow.route.loud_match.clone_from(&start.route.loud_match);
        self.flow.route.is_otherwise = start.route.is_otherwise;
    }

    /// Reads something that can be left early. Gives every value that it may end with.
    pub(crate) fn within(
        &mut self,
        boundary: Boundary,
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let start = self.flow.clone();
        self.frames.push(Frame { boundary, left: Vec::new(), locals: BTreeSet::new() });
        let last = read(self);
        let Some(Frame { mut left, locals, .. }) = self.frames.pop() else { return last };
        if !self.flow.is_over {
            left.push((std::mem::take(&mut self.flow), last));
        }
        // What is about to be thrown away need not be joined.
        for (flow, _) in &mut left {
            if boundary == Boundary::Process {
                flow.variables = start.variables.clone();
            }
        }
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
        if boundary != Boundary::Module {
            for slot in locals {
                self.flow.variables.set(slot, start.variables.get(slot).cloned());
            }
        }
        Value::any_of(values)
    }

    /// Reads a process, whose variables and directory are its own. Gives its status.
    pub(crate) fn process(&mut self, spot: &Spot, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let (scope, directory) = (self.scope, self.flow.directory.clone());
        let status = self.within(Boundary::Process, |machine| {
            let last = read(machine);
            machine.status(&last, spot)
        });
        (self.scope, self.flow.directory) = (scope, directory);
        status
    }

    fn frame(&mut self, boundary: Boundary) -> Option<&mut Frame> {
        let nearest = |frame: &&mut Frame| match frame.boundary {
            Boundary::Process => true,
            Boundary::Module => boundary == Boundary::Function,
            own => own == boundary,
        };
        self.frames.iter_mut().rev().find(nearest)
    }

    pub(crate) fn is_inside(&mut self, boundary: Boundary) -> bool {
        self.frame(boundary).is_some_and(|frame| frame.boundary == boundary)
    }
}
