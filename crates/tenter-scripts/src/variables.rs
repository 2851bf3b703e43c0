//! The variables at one point of the code.
//!
//! Every branch copies them and every end of a branch merges two copies. They are kept in a tree
//! whose copies share all that is unchanged, so both cost only as much as the branch has changed.

use std::rc::Rc;

use foldhash::HashMap;

use crate::value::Value;

// Each level of the tree chooses among eight children by three bits of a slot's number.
const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;
const LEVELS: u32 = 6;

#[derive(Clone, Debug, Default)]
pub(crate) struct Variable {
    pub(crate) value: Value,
    /// Whether it was computed from the event, or set in a branch that the event decides.
    pub(crate) is_from_event: bool,
    pub(crate) is_from_stop_flag: bool,
}

/// The number of one name in one scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot(usize);

/// A set of names. Each module has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope(pub(crate) usize);

impl Scope {
    /// The shell's variables, and what belongs to a whole process, such as its arguments.
    pub(crate) const PROCESS: Self = Self(0);
}

/// Gives each name its slot.
#[derive(Default)]
pub(crate) struct Names {
    slots: HashMap<Scope, HashMap<String, Slot>>,
    count: usize,
}

impl Names {
    pub(crate) fn find(&self, scope: Scope, name: &str) -> Option<Slot> {
        self.slots.get(&scope)?.get(name).copied()
    }

    pub(crate) fn add(&mut self, scope: Scope, name: &str) -> Slot {
        self.find(scope, name).unwrap_or_else(|| {
            self.count += 1;
            self.slots.entry(scope).or_default().insert(name.to_owned(), Slot(self.count));
            Slot(self.count)
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.count >= WIDTH.pow(LEVELS)
    }
}

/// A node of the tree, with all the variables beneath it.
#[derive(Clone, Debug, Default)]
pub(crate) enum Variables {
    #[default]
    Empty,
    Leaf(Rc<Variable>),
    Inner(Rc<[Variables; WIDTH]>),
}

impl Slot {
    /// The child to take at each level, from the root down.
    fn path(self) -> impl Iterator<Item = usize> {
        (0..LEVELS).rev().map(move |level| (self.0 >> (level * BITS)) % WIDTH)
    }
}

impl Variables {
    pub(crate) fn get(&self, slot: Slot) -> Option<&Rc<Variable>> {
        let mut tree = self;
        for child in slot.path() {
            let Self::Inner(children) = tree else { return None };
            tree = &children[child];
        }
        if let Self::Leaf(variable) = tree { Some(variable) } else { None }
    }

    /// Sets a variable, or with `None` removes it.
    pub(crate) fn set(&mut self, slot: Slot, variable: Option<Rc<Variable>>) {
        let mut tree = self;
        for child in slot.path() {
            tree = &mut tree.children_mut()[child];
        }
        *tree = variable.map_or(Self::Empty, Self::Leaf);
    }

    fn children_mut(&mut self) -> &mut [Self; WIDTH] {
        if !matches!(self, Self::Inner(_)) {
            *self = Self::Inner(Rc::default());
        }
        let Self::Inner(children) = self else { unreachable!("it was just made so") };
        Rc::make_mut(children)
    }

    /// Makes each variable stand for its value here or in `other`.
    pub(crate) fn merge(&mut self, other: &Self) {
        match (&*self, other) {
            (Self::Empty, Self::Empty) => {}
            (Self::Leaf(ours), Self::Leaf(theirs)) if Rc::ptr_eq(ours, theirs) => {}
            (Self::Inner(ours), Self::Inner(theirs)) if Rc::ptr_eq(ours, theirs) => {}
            (Self::Leaf(ours), Self::Leaf(theirs)) => *self = Self::Leaf(Rc::new(ours.or(theirs))),
            (Self::Leaf(only), _) | (_, Self::Leaf(only)) => *self = Self::Leaf(or_unset(only)),
            (_, Self::Inner(theirs)) => {
                for (ours, theirs) in self.children_mut().iter_mut().zip(theirs.iter()) {
                    ours.merge(theirs);
                }
            }
            (Self::Inner(_), Self::Empty) => {
                for ours in self.children_mut() {
                    ours.merge(&Self::Empty);
                }
            }
        }
    }
}

impl Variable {
    fn or(&self, other: &Self) -> Self {
        let value = if self.value.is_same(&other.value) {
            self.value.clone()
        } else {
            Value::any_of([self.value.clone(), other.value.clone()])
        };
        Self {
            value,
            is_from_event: self.is_from_event || other.is_from_event,
            is_from_stop_flag: self.is_from_stop_flag || other.is_from_stop_flag,
        }
    }
}

/// A variable that only one of two branches sets. It may be unset afterwards, but a function, a
/// module or the event keeps its value: code that goes on to use it must have taken that branch.
fn or_unset(variable: &Rc<Variable>) -> Rc<Variable> {
    match variable.value {
        Value::Unknown
        | Value::Function(_)
        | Value::Class(_)
        | Value::External(_)
        | Value::Module(_)
        | Value::EventField(_)
        | Value::EventText => Rc::clone(variable),
        _ => Rc::new(variable.or(&Variable::default())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with(mut variables: Variables, numbers: &[(usize, i64)]) -> Variables {
        for &(slot, number) in numbers {
            let variable = Variable { value: Value::Number(number), ..Variable::default() };
            variables.set(Slot(slot), Some(Rc::new(variable)));
        }
        variables
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_merge_holds_the_values_of_both_branches_and_no_other(
            [before, left, right] in prop::array::uniform3(prop::collection::vec((0..80_usize, 0..3_i64), 0..30)),
        ) {
            let start = with(Variables::Empty, &before);
            let branches = [with(start.clone(), &left), with(start, &right)];
            let mut merged = branches[0].clone();
            merged.merge(&branches[1]);
            for slot in (0..80).map(Slot) {
                let value = |it: &Variables| it.get(slot).map(|it| it.value.clone()).unwrap_or_default();
                let (wanted, found) = (Value::any_of(branches.iter().map(value)), value(&merged));
                prop_assert_eq!(wanted.alternatives().len(), found.alternatives().len());
                for one in wanted.alternatives() {
                    prop_assert!(found.alternatives().iter().any(|other| other.is_same(one)));
                }
            }
        }
    }
}
