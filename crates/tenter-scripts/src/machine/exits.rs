//! Leaving a process, a function or a loop, and the status that this gives.

use std::rc::Rc;
use std::sync::Arc;

use super::{Boundary, Machine};
use crate::value::Value;
use crate::{Exit, Spot, Test};

impl Machine<'_> {
    pub(crate) fn leave(&mut self, boundary: Boundary, value: Value) -> Value {
        self.may_leave(boundary, value);
        self.flow.is_over = true;
        Value::Unknown
    }

    /// Notes a way out, and goes on for the runs that do not take it.
    pub(crate) fn may_leave(&mut self, boundary: Boundary, value: Value) {
        let flow = self.flow.clone();
        if !flow.is_over
            && let Some(frame) = self.frame(boundary)
        {
            frame.left.push((flow, value));
        }
    }

    pub(crate) fn exit(&mut self, code: &Value, spot: &Spot) -> Value {
        self.effects += 1;
        let status = self.status(code, spot);
        for value in status.alternatives() {
            if let Value::Status(exit) = value
                && exit.code == Some(2)
                && !self.flow.is_over
            {
                self.trace.inner_refusals.push(Exit::clone(exit));
                let catcher = self.exit_catcher.clone();
                self.trace.caught_refusals.extend(catcher.map(|it| (exit.spot.clone(), it)));
            }
        }
        self.leave(Boundary::Process, status)
    }

    /// A number as a status that is decided here. One that was decided earlier keeps its place.
    pub(crate) fn status(&self, code: &Value, spot: &Spot) -> Value {
        let (route, writes) = (&self.flow.route, self.trace.writes.len());
        let mut has_choices = code.alternatives().len() > 1;
        has_choices &= !code.alternatives().iter().all(|code| matches!(code, Value::Status(_)));
        code.map(|code| {
            let code = match code {
                Value::Status(earlier) => {
                    let mut exit = Exit::clone(earlier);
                    Arc::make_mut(&mut exit.route.maybe)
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
                accident: None,
            }))
        })
    }

    /// A 1 or a 2 that is stored because of the event is, as a rule, a status for later.
    pub(crate) fn possible_status(&self, value: &Value, spot: &Spot) -> Value {
        let is_chosen = self.flow.route.test == Test::Input && !self.flow.route.is_top_level();
        let is_code =
            matches!(value, Value::Number(1 | 2)) || matches!(value.known(), Some("1" | "2"));
        if is_chosen && is_code { self.status(value, spot) } else { value.clone() }
    }
}
