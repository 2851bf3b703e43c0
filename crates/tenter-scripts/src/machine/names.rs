//! Reading and setting variables, and noting which of them come from the event.

use std::rc::Rc;

use super::{Boundary, Frame, Machine};
use crate::value::Value;
use crate::variables::{Scope, Variable};
use crate::{STOP_FLAG, Spot, Test};

impl Machine<'_> {
    pub(crate) fn get(&mut self, name: &str) -> Option<Value> {
        self.get_in(self.scope, name)
    }

    pub(crate) fn get_in(&mut self, scope: Scope, name: &str) -> Option<Value> {
        let variable = self.flow.variables.get(self.names.find(scope, name)?)?;
        self.touches += u32::from(variable.is_from_input);
        if variable.is_from_stop_flag {
            self.stop_flag_touch = self.touches;
        }
        Some(variable.value.clone())
    }

    /// A variable, without counting this as a use of it.
    pub(crate) fn peek(&self, name: &str) -> Option<&Variable> {
        self.flow.variables.get(self.names.find(self.scope, name)?).map(|variable| &**variable)
    }

    /// `since` is what [`Machine::touches`] was before the value was read.
    pub(crate) fn set(&mut self, name: &str, value: Value, since: u32) {
        self.set_in(self.scope, name, value, since);
    }

    pub(crate) fn set_in(&mut self, scope: Scope, name: &str, value: Value, since: u32) {
        let route = &self.flow.route;
        let is_from_input =
            self.touches > since || (route.test == Test::Input && !route.is_top_level());
        let variable =
            Variable { value, is_from_input, is_from_stop_flag: self.stop_flag_touch > since };
        let slot = self.names.add(scope, name);
        let is_own =
            |frame: &mut Frame| frame.boundary == Boundary::Module || frame.locals.contains(&slot);
        self.effects += usize::from(!self.frame(Boundary::Function).is_some_and(is_own));
        self.flow.variables.set(slot, Some(Rc::new(variable)));
    }

    /// Makes a variable the present function's own.
    pub(crate) fn declare(&mut self, name: &str) {
        let slot = self.names.add(self.scope, name);
        if let Some(frame) = self.frame(Boundary::Function) {
            frame.locals.insert(slot);
        }
    }

    /// Code gets at [`STOP_FLAG`] by key, `grep`, `sed` and more, so any text that names it counts.
    pub(crate) fn note_text(&mut self, text: &str) {
        if text.len() >= STOP_FLAG.len() && text.contains(STOP_FLAG) {
            self.touches += 1;
            (self.stop_flag_touch, self.trace.reads_stop_flag) = (self.touches, true);
        }
    }

    /// Notes a comparison of `value`, which was read since then, if it is [`STOP_FLAG`].
    pub(crate) fn compare_stop_flag(
        &mut self,
        value: &Value,
        other: &Value,
        since: u32,
        spot: &Spot,
    ) {
        let is_truth = |it: &Value| matches!(it.known(), Some("true" | "false" | "True" | "False"));
        if self.stop_flag_touch <= since {
            return;
        }
        let can_be_equal = match value {
            Value::Input(_) => !is_truth(other),
            Value::Either(all) if all.iter().all(is_truth) && is_truth(other) => {
                all.iter().any(|it| it.is_same(other))
            }
            _ => true,
        };
        if can_be_equal {
            self.has_sound_comparison = true;
        } else {
            self.trace.misread_stop_flag.push(spot.clone());
        }
    }

    /// Notes that what was read since then decides something.
    pub(crate) fn test_since(&mut self, touches: u32) -> Test {
        self.trace.tests_stop_flag |= self.stop_flag_touch > touches;
        if self.touches > touches { Test::Input } else { Test::Other }
    }
}
