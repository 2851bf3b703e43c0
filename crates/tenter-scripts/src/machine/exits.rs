//! Leaving a process, a function or a loop, and the status that this gives.

use std::rc::Rc;
use std::sync::Arc;

use super::{Boundary, Machine};
use crate::value::Value;
use crate::{Exit, Spot};

impl Machine<'_> {
    /// Leaves the innermost `boundary` with this value. The code that follows is unreachable.
    pub(crate) fn leave(&mut self, boundary: Boundary, value: Value) -> Value {
        let state = self.state.clone();
        if !state.is_unreachable
            && let Some(frame) = self.frame(boundary)
        {
            frame.endings.push((state, value));
        }
        self.state.is_unreachable = true;
        Value::Unknown
    }

    /// Ends the present process with this code.
    pub(crate) fn exit(&mut self, code: &Value, spot: &Spot) -> Value {
        self.side_effects += 1;
        let status = self.status(code, spot);
        if !self.state.is_unreachable {
            for refusal in status.refusals() {
                self.trace.inner_refusals.push(Exit::clone(refusal));
                if let Some(catcher) = &self.exit_catcher {
                    self.trace.caught_refusals.push((refusal.spot.clone(), catcher.clone()));
                }
            }
        }
        self.leave(Boundary::Process, status)
    }

    /// Turns a number into a status that is decided at `spot`. A value that is a status already
    /// keeps the place where it was decided.
    pub(crate) fn status(&self, code: &Value, spot: &Spot) -> Value {
        let writes = self.trace.writes.len();
        let has_several_codes = code.alternatives().len() > 1;
        code.map(|code| {
            let code = match code {
                Value::Status(earlier) => return self.with_later_writes(earlier),
                Value::Number(number) => Some(*number),
                Value::Null => Some(0),
                other => other.known_text().and_then(|text| text.parse().ok()),
            };
            let mut route = self.state.route.clone();
            // No run is sure to end with one code of several.
            if has_several_codes {
                route.passed += 1;
            }
            let spot = spot.clone();
            let exit = Exit { code, spot, route, writes, settled: writes, failed_command: None };
            Value::Status(Rc::new(exit))
        })
    }

    /// An earlier status, with the writes that have been made since it was decided.
    fn with_later_writes(&self, earlier: &Exit) -> Value {
        let mut exit = earlier.clone();
        let later = self.state.route.maybe.iter().filter(|&&write| write >= earlier.settled);
        Arc::make_mut(&mut exit.route.maybe).extend(later);
        exit.settled = self.trace.writes.len();
        Value::Status(Rc::new(exit))
    }

    /// A 1 or a 2 that is stored because of the event is usually meant as a status for later.
    pub(crate) fn possible_status(&self, value: &Value, spot: &Spot) -> Value {
        let is_code =
            matches!(value, Value::Number(1 | 2)) || matches!(value.known_text(), Some("1" | "2"));
        if is_code && self.state.route.is_chosen_by_event() {
            self.status(value, spot)
        } else {
            value.clone()
        }
    }
}
