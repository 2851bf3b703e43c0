//! The state at one point of the code, and how two states are merged where branches meet.
//!
//! A [`State`] is copied at every branch, so all its parts are cheap to clone. Its [`Route`] is also
//! stored with each write and exit of the trace, so that a lint rule can ask how it was reached.

use std::rc::Rc;
use std::sync::Arc;

use crate::Sense;
use crate::spot::Spot;
use crate::value::HOLE_TEXT;
use crate::variables::Variables;

/// What a branch is decided by. Each kind says more about why code is reached than the one before.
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

/// The branches that a point in the code is inside. The list is linked from the innermost branch
/// outwards, so that its copies share everything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Branches(Option<Arc<Branch>>);

#[derive(Debug)]
struct Branch {
    depth: usize,
    outer: Branches,
}

impl Branches {
    pub(crate) fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |innermost| innermost.depth)
    }

    fn enter_new_branch(&mut self) {
        let depth = self.depth() + 1;
        let outer = std::mem::take(self);
        self.0 = Some(Arc::new(Branch { depth, outer }));
    }

    fn includes_all_of(&self, other: &Self) -> bool {
        let Some(wanted) = &other.0 else { return true };
        let mut outwards = std::iter::successors(self.0.as_ref(), |branch| branch.outer.0.as_ref());
        outwards.any(|branch| Arc::ptr_eq(branch, wanted))
    }
}

/// How a point in the code is reached.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub(crate) branches: Branches,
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
    /// How many earlier exits and returns it has gone past.
    pub passed: u32,
    /// The writes that may have happened before, as sorted indexes of the trace's writes.
    pub maybe: Arc<Vec<usize>>,
    /// The writes that must have happened before.
    pub surely: Arc<Vec<usize>>,
}

impl Route {
    /// Whether every run gets here.
    pub fn is_certain(&self) -> bool {
        self.is_top_level() && self.passed == 0
    }

    /// Whether it is inside no branch.
    pub fn is_top_level(&self) -> bool {
        self.branches.0.is_none()
    }

    /// Whether it is in the same branch as `outer`, or in one inside that.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.branches.includes_all_of(&outer.branches)
    }

    /// Whether it is taken because something is broken or absent.
    pub fn is_fallback(&self) -> bool {
        self.test >= Test::Setup
    }

    /// Whether it is inside a branch that the event decides.
    pub(crate) fn is_chosen_by_event(&self) -> bool {
        self.test == Test::Input && !self.is_top_level()
    }

    /// Notes what the branch that was just entered says about the event.
    pub(crate) fn learn(&mut self, test: Test, sense: Sense) {
        if test == Test::Input && sense != Sense::Unknown {
            self.sense = sense;
        }
    }

    pub(crate) fn enter_branch(&mut self, test: Test) {
        self.branches.enter_new_branch();
        // A further test of the event does not undo what an outer test has found in it.
        let keeps_sense = test == Test::None || (test == Test::Input && self.sense == Sense::Found);
        if !keeps_sense {
            self.sense = Sense::Unknown;
        }
        let keeps_test = test == Test::None
            || self.test == Test::Failure
            || (self.test == Test::Input && test == Test::Other);
        if !keeps_test {
            self.test = test;
        }
    }

    /// Forgets what was true only inside the branches that were entered since `start`.
    pub(crate) fn return_to(&mut self, start: Self) {
        self.branches = start.branches;
        self.test = start.test;
        self.sense = start.sense;
        self.absent_program = start.absent_program;
        self.is_count_reached = start.is_count_reached;
        self.loud_match = start.loud_match;
        self.is_otherwise = start.is_otherwise;
    }

    fn merge(&mut self, other: &Self) {
        self.passed = self.passed.min(other.passed);
        if self.surely != other.surely {
            let happens_in_both = |write: &usize| other.surely.binary_search(write).is_ok();
            Arc::make_mut(&mut self.surely).retain(happens_in_both);
        }
        if self.maybe != other.maybe {
            let maybe = Arc::make_mut(&mut self.maybe);
            maybe.extend(other.maybe.iter());
            maybe.sort();
            maybe.dedup();
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// Whether every run has exited, returned or jumped before this point.
    pub(crate) is_unreachable: bool,
    pub(crate) route: Route,
    pub(crate) variables: Variables,
    /// The working directory, if the code has changed it.
    pub(crate) directory: Option<Rc<str>>,
    /// Whether something may have taken the event from the script's own standard input.
    pub(crate) has_read_event: bool,
    /// Whether the hook's own standard input has surely been read to its end.
    pub(crate) is_drained: bool,
}

impl State {
    pub(crate) fn unreachable() -> Self {
        Self { is_unreachable: true, ..Self::default() }
    }

    pub(crate) fn move_to_unknown_directory(&mut self) {
        self.directory = Some(HOLE_TEXT.into());
    }

    /// Makes this state stand for either of the two.
    pub(crate) fn merge(&mut self, other: Self) {
        if self.is_unreachable {
            *self = other;
            return;
        }
        if other.is_unreachable {
            return;
        }
        self.route.merge(&other.route);
        if self.directory != other.directory {
            self.move_to_unknown_directory();
        }
        self.has_read_event |= other.has_read_event;
        self.is_drained &= other.is_drained;
        self.variables.merge(&other.variables);
    }
}
