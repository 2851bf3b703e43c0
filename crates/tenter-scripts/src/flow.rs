//! The state at one point of the code, and how two states meet.

use std::sync::Arc;

use super::Sense;
use super::value::HOLE;
use super::variables::Variables;
use crate::spot::Spot;

/// What a branch is decided by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    /// There is no branch.
    #[default]
    None,
    /// Something other than what follows.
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
pub struct Route {
    /// The branches that it is inside, outermost first.
    pub(crate) scope: Vec<u32>,
    /// What decided that it is reached.
    pub test: Test,
    /// What that says about the event.
    pub sense: Sense,
    /// The program whose absence led here, with the test for it.
    pub absent_program: Option<Arc<(String, Spot)>>,
    /// Whether it is reached because a count has grown to a limit.
    pub is_count_reached: bool,
    /// A `grep` that led here by matching, and so has printed to the hook's stdout.
    pub loud_match: Option<Spot>,
    /// Whether the innermost branch is the one taken when no test holds.
    pub is_otherwise: bool,
    /// How many earlier ways out it has gone past.
    pub passed: u32,
    /// The writes that may have happened, in order.
    pub maybe: Arc<Vec<usize>>,
    /// Those that must have.
    pub surely: Arc<Vec<usize>>,
}

impl Route {
    /// Whether every run gets here.
    pub fn is_certain(&self) -> bool {
        self.is_top_level() && self.passed == 0
    }

    /// Whether it is inside no branch.
    pub fn is_top_level(&self) -> bool {
        self.scope.is_empty()
    }

    /// Whether it is in the same branch as `outer`, or in one inside that.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.scope.starts_with(&outer.scope)
    }

    /// Whether it is taken because something is broken or absent.
    pub fn is_fallback(&self) -> bool {
        self.test >= Test::Setup
    }

    /// Notes what the branch that was just entered says of the event.
    pub(crate) fn learn(&mut self, test: Test, sense: Sense) {
        if test == Test::Input && sense != Sense::Unknown {
            self.sense = sense;
        }
    }

    pub(crate) fn enter(&mut self, branch: u32, test: Test) {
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
pub(crate) struct Flow {
    /// Nothing gets here.
    pub(crate) is_over: bool,
    pub(crate) route: Route,
    pub(crate) variables: Variables,
    /// Where the code has moved to, if it has.
    pub(crate) directory: Option<String>,
    /// Whether something may have taken the event from the script's own standard input.
    pub(crate) has_read_event: bool,
    /// Whether the hook's own standard input has surely been read to its end.
    pub(crate) is_drained: bool,
}

impl Flow {
    /// Makes it stand for either state.
    pub(crate) fn join(&mut self, other: Self) {
        if self.is_over {
            *self = other;
            return;
        }
        if other.is_over {
            return;
        }
        let (route, theirs) = (&mut self.route, other.route);
        route.passed = route.passed.min(theirs.passed);
        if route.surely != theirs.surely {
            Arc::make_mut(&mut route.surely)
                .retain(|write| theirs.surely.binary_search(write).is_ok());
        }
        if route.maybe != theirs.maybe {
            let maybe = Arc::make_mut(&mut route.maybe);
            maybe.extend(theirs.maybe.iter());
            maybe.sort();
            maybe.dedup();
        }
        if self.directory != other.directory {
            self.directory = Some(HOLE.to_string());
        }
        self.has_read_event |= other.has_read_event;
        self.is_drained &= other.is_drained;
        self.variables.join(&other.variables);
    }
}
