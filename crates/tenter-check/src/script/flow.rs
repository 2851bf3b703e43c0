//! The state at one point of the code, and how two states meet.

use std::collections::HashMap;
use std::rc::Rc;

use super::Sense;
use super::value::{HOLE, Value};
use crate::spot::Spot;

/// What a branch is decided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Test {
    #[default]
    None,
    Other,
    /// Something in the event.
    Input,
    /// Whether a program, file or value is there at all.
    Setup,
    /// An error that was caught.
    Failure,
}

/// The way to a point in the code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// The branches that it is inside, outermost first.
    pub(super) scope: Vec<u32>,
    /// What decided that it is reached.
    pub(crate) test: Test,
    pub(crate) sense: Sense,
    /// A `grep` that led here by matching, and so has printed to the hook's stdout.
    pub(crate) loud_match: Option<Spot>,
    /// Whether the innermost branch is the one taken when no test holds.
    pub(crate) is_otherwise: bool,
    /// How many earlier ways out it has gone past.
    pub(crate) passed: u32,
    /// The writes that may have happened, in order.
    pub(crate) maybe: Vec<usize>,
    /// Those that must have.
    pub(crate) surely: Vec<usize>,
}

impl Route {
    /// Whether every run gets here.
    pub(crate) fn is_certain(&self) -> bool {
        self.is_top_level() && self.passed == 0
    }

    pub(crate) fn is_top_level(&self) -> bool {
        self.scope.is_empty()
    }

    /// Whether it is in the same branch as `outer`, or in one inside that.
    pub(crate) fn is_within(&self, outer: &Self) -> bool {
        self.scope.starts_with(&outer.scope)
    }

    /// Whether it is taken because something is broken or absent.
    pub(crate) fn is_fallback(&self) -> bool {
        self.test >= Test::Setup
    }

    /// Notes what the branch that was just entered says of the event.
    pub(super) fn learn(&mut self, test: Test, sense: Sense) {
        if test == Test::Input && sense != Sense::Unknown {
            self.sense = sense;
        }
    }

    pub(super) fn enter(&mut self, branch: u32, test: Test) {
        self.scope.push(branch);
        if !matches!((test, self.sense), (Test::None, _) | (Test::Input, Sense::Found)) {
            self.sense = Sense::Unknown;
        }
        self.test = match (self.test, test) {
            (Test::Failure, _) | (_, Test::None) | (Test::Input, Test::Other) => self.test,
            _ => test,
        };
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Variable {
    pub(super) value: Value,
    pub(super) is_from_input: bool,
    pub(super) is_from_stop_flag: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    /// Nothing gets here.
    pub(super) is_over: bool,
    pub(super) route: Route,
    pub(super) variables: Rc<HashMap<String, Variable>>,
    /// Where the code has moved to, if it has.
    pub(super) directory: Option<String>,
}

impl Flow {
    /// Makes it stand for either state.
    pub(super) fn join(&mut self, other: Self) {
        if self.is_over {
            *self = other;
            return;
        }
        if other.is_over {
            return;
        }
        let (route, theirs) = (&mut self.route, other.route);
        route.passed = route.passed.min(theirs.passed);
        route.surely.retain(|write| theirs.surely.binary_search(write).is_ok());
        route.maybe.extend(theirs.maybe);
        route.maybe.sort();
        route.maybe.dedup();
        if self.directory != other.directory {
            self.directory = Some(HOLE.to_string());
        }
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return;
        }
        let variables = Rc::make_mut(&mut self.variables);
        let or_unset = |value: &Value| match value {
            Value::Function(_)
            | Value::Name(_)
            | Value::Module
            | Value::Input(_)
            | Value::Stdin => value.clone(),
            _ => Value::any_of([value.clone(), Value::Unknown]),
        };
        for (_, ours) in
            variables.iter_mut().filter(|(name, _)| !other.variables.contains_key(*name))
        {
            ours.value = or_unset(&ours.value);
        }
        for (name, theirs) in other.variables.iter() {
            match variables.get_mut(name) {
                Some(ours) => {
                    if !ours.value.is_same(&theirs.value) {
                        ours.value = Value::any_of([ours.value.clone(), theirs.value.clone()]);
                    }
                    ours.is_from_stop_flag |= theirs.is_from_stop_flag;
                    ours.is_from_input |= theirs.is_from_input;
                }
                None => {
                    let value = or_unset(&theirs.value);
                    variables.insert(name.clone(), Variable { value, ..*theirs });
                }
            }
        }
    }
}
