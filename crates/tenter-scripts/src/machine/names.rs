//! Reading and setting variables, and following which values come from the event.
//!
//! Values carry no record of where they came from. Instead [`Machine::event_uses`] counts each use
//! of the event, or of a variable that came from it. A reader notes the count before an expression,
//! as `uses_before`, and the expression depends on the event if the count has grown after it.

use std::rc::Rc;

use super::{Boundary, Machine};
use crate::value::Value;
use crate::variables::{Scope, Variable};
use crate::{STOP_FLAG, Spot, Test};

impl Machine<'_> {
    pub(crate) fn get(&mut self, name: &str) -> Option<Value> {
        self.get_in(self.scope, name)
    }

    pub(crate) fn get_in(&mut self, scope: Scope, name: &str) -> Option<Value> {
        let variable = self.state.variables.get(self.names.find(scope, name)?)?;
        if variable.is_from_event {
            self.event_uses += 1;
        }
        if variable.is_from_stop_flag {
            self.last_stop_flag_use = self.event_uses;
        }
        Some(variable.value.clone())
    }

    /// Looks at a variable without counting this as a use of it.
    pub(crate) fn peek(&self, name: &str) -> Option<&Variable> {
        let slot = self.names.find(self.scope, name)?;
        self.state.variables.get(slot).map(Rc::as_ref)
    }

    /// Sets a variable to the value of an expression, which was read since `uses_before`.
    pub(crate) fn set(&mut self, name: &str, value: Value, uses_before: u32) {
        self.set_in(self.scope, name, value, uses_before);
    }

    /// Sets a variable to something that is not computed from the event, such as a function.
    pub(crate) fn define(&mut self, name: &str, value: Value) {
        self.set(name, value, self.event_uses);
    }

    pub(crate) fn set_in(&mut self, scope: Scope, name: &str, value: Value, uses_before: u32) {
        let variable = Variable {
            value,
            is_from_event: self.event_uses > uses_before || self.state.route.is_chosen_by_event(),
            is_from_stop_flag: self.last_stop_flag_use > uses_before,
        };
        let slot = self.names.add(scope, name);
        let is_local = self.frame(Boundary::Function).is_some_and(|frame| {
            frame.boundary == Boundary::Module || frame.locals.contains(&slot)
        });
        if !is_local {
            self.side_effects += 1;
        }
        self.state.variables.set(slot, Some(Rc::new(variable)));
    }

    /// Makes a variable local to the present function.
    pub(crate) fn declare(&mut self, name: &str) {
        let slot = self.names.add(self.scope, name);
        if let Some(frame) = self.frame(Boundary::Function) {
            frame.locals.insert(slot);
        }
    }

    /// Code gets at [`STOP_FLAG`] by key, `grep`, `sed` and more, so any text that names it counts.
    pub(crate) fn note_text(&mut self, text: &str) {
        if text.len() >= STOP_FLAG.len() && text.contains(STOP_FLAG) {
            self.event_uses += 1;
            self.last_stop_flag_use = self.event_uses;
            self.trace.reads_stop_flag = true;
        }
    }

    /// Notes a comparison of [`STOP_FLAG`] with something that it can never equal, such as the
    /// JSON boolean with the text "true".
    pub(crate) fn compare_stop_flag(
        &mut self,
        value: &Value,
        other: &Value,
        uses_before: u32,
        spot: &Spot,
    ) {
        if self.last_stop_flag_use <= uses_before {
            return;
        }
        let spells_a_boolean =
            |value: &Value| matches!(value.known_text(), Some("true" | "false" | "True" | "False"));
        let can_be_equal = match value {
            Value::EventField(_) => !spells_a_boolean(other),
            Value::Either(all) if all.iter().all(spells_a_boolean) && spells_a_boolean(other) => {
                all.iter().any(|spelling| spelling.is_same(other))
            }
            _ => true,
        };
        if can_be_equal {
            self.has_valid_stop_flag_test = true;
        } else {
            self.trace.misread_stop_flag.push(spot.clone());
        }
    }

    /// Notes that the code read since `uses_before` decides a branch, and gives the kind of test.
    pub(crate) fn test_since(&mut self, uses_before: u32) -> Test {
        self.trace.tests_stop_flag |= self.last_stop_flag_use > uses_before;
        if self.event_uses > uses_before { Test::Input } else { Test::Other }
    }
}
