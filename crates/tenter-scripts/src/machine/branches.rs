//! Control flow: reading both sides of a branch, and code that can be left early.
//!
//! Each side of a branch starts from a copy of the state, and the states at their ends are merged.
//! An early exit stores its state in the [`Frame`] that it leaves, to be merged when that frame ends.

use std::rc::Rc;

use foldhash::HashSet;

use super::Machine;
use crate::state::State;
use crate::value::Value;
use crate::variables::Slot;
use crate::{Exit, Spot, Test};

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

/// A piece of code that is being read, and that can be left early.
pub(super) struct Frame {
    pub(super) boundary: Boundary,
    /// The state and the value at each place where it is left.
    pub(super) endings: Vec<(State, Value)>,
    /// The variables that it has declared.
    pub(super) locals: HashSet<Slot>,
}

impl Machine<'_> {
    /// Reads each arm of a branch from the present state, and gives any of their values. `read` is
    /// called with each arm's index. The last arm is the one that is taken when no test holds.
    pub(crate) fn fork(
        &mut self,
        test: Test,
        arms: usize,
        mut read: impl FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        if self.state.is_unreachable {
            return Value::Unknown;
        }
        self.branches += arms;
        let start = self.state.clone();
        let mut merged: Option<State> = None;
        // One value for each arm that goes on after the branch.
        let mut values = Vec::new();
        for arm in 0..arms {
            let is_last = arm + 1 == arms;
            self.state.route.enter_branch(test);
            self.state.route.is_otherwise = is_last;
            let value = read(self, arm);
            if !self.state.is_unreachable {
                values.push(value);
            }
            if !is_last {
                let end = std::mem::replace(&mut self.state, start.clone());
                merged = Some(merge(merged, end));
            }
        }
        if let Some(earlier_arms) = merged {
            let last_arm = std::mem::replace(&mut self.state, earlier_arms);
            self.state.merge(last_arm);
        }

        let route = &mut self.state.route;
        let absent_program = route.absent_program.take();
        route.return_to(start.route);
        // Where one arm alone goes on, what it has learnt of a missing program still holds.
        if values.len() == 1 {
            route.absent_program = absent_program;
        }
        // After `if bad: exit`, the rest of the code is reached only for some events.
        if values.len() < arms {
            route.passed += 1;
            if test == Test::Input {
                route.test = route.test.max(Test::Input);
            }
        }
        Value::any_of(values)
    }

    /// Reads something that may not happen.
    pub(crate) fn maybe(&mut self, test: Test, mut read: impl FnMut(&mut Self) -> Value) {
        self.fork(test, 2, |machine, arm| if arm == 0 { read(machine) } else { Value::Unknown });
    }

    /// Reads something that can be left early. Gives every value that it may end with.
    pub(crate) fn within(
        &mut self,
        boundary: Boundary,
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let start_route = self.state.route.clone();
        let start_variables = self.state.variables.clone();
        self.frames.push(Frame { boundary, endings: Vec::new(), locals: HashSet::default() });
        let last_value = read(self);
        let Frame { mut endings, locals, .. } = self.frames.pop().expect("it was pushed above");
        if !self.state.is_unreachable {
            endings.push((self.state.clone(), last_value));
        }

        let mut merged = None;
        let mut values = Vec::with_capacity(endings.len());
        for (mut state, value) in endings {
            // A process's variables end with it, so they need not be merged.
            if boundary == Boundary::Process {
                state.variables = start_variables.clone();
            }
            merged = Some(merge(merged, state));
            values.push(self.with_settled_statuses(&value));
        }
        self.state = merged.unwrap_or_else(State::unreachable);
        self.state.route.return_to(start_route);
        if boundary != Boundary::Module {
            for slot in locals {
                self.state.variables.set(slot, start_variables.get(slot).cloned());
            }
        }
        Value::any_of(values)
    }

    /// Marks each status with the number of writes so far. Later writes come after it on every route.
    fn with_settled_statuses(&self, value: &Value) -> Value {
        let settled = self.trace.writes.len();
        value.map(|value| match value {
            Value::Status(exit) => Value::Status(Rc::new(Exit { settled, ..Exit::clone(exit) })),
            _ => value.clone(),
        })
    }

    /// Reads a process, whose variables and directory are its own. Gives its status.
    pub(crate) fn process(&mut self, spot: &Spot, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer_scope = self.scope;
        let outer_directory = self.state.directory.clone();
        let status = self.within(Boundary::Process, |machine| {
            let last_value = read(machine);
            machine.status(&last_value, spot)
        });
        self.scope = outer_scope;
        self.state.directory = outer_directory;
        status
    }

    /// The frame that leaving `boundary` would end. Nothing reaches out of its own process, and a
    /// `return` outside any function ends its module.
    pub(super) fn frame(&mut self, boundary: Boundary) -> Option<&mut Frame> {
        self.frames.iter_mut().rev().find(|frame| match frame.boundary {
            Boundary::Process => true,
            Boundary::Module => boundary == Boundary::Function,
            own => own == boundary,
        })
    }

    pub(crate) fn is_inside(&mut self, boundary: Boundary) -> bool {
        self.frame(boundary).is_some_and(|frame| frame.boundary == boundary)
    }
}

fn merge(earlier: Option<State>, next: State) -> State {
    let Some(mut merged) = earlier else { return next };
    merged.merge(next);
    merged
}
