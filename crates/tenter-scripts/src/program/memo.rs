//! Calls that need not be read again. A large hook calls its helpers thousands of times, and a
//! helper that prints nothing, never exits and changes nothing outside itself has shown all it can.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use super::calls::Call;
use crate::syntax::Node;
use crate::value::Value;

#[derive(Default)]
pub(super) struct Memo(HashMap<String, Remembered>);

pub(super) struct Remembered {
    pub(super) value: Value,
    pub(super) uses_event: bool,
    /// What `Machine::effects` was afterwards.
    pub(super) effects: usize,
}

impl Memo {
    /// What tells this call from others. `None` if it is handed a function, which it may call.
    ///
    /// Without `with_prose`, calls that differ only in their messages are alike.
    pub(super) fn key(function: &Node, call: &Call, with_prose: bool) -> Option<String> {
        let mut key = format!("{:p}{with_prose}", Arc::as_ptr(function));
        let describe = |value: &Value, key: &mut String| {
            let is_prose =
                matches!(value, Value::Text(text) if text.contains(' ') && !text.contains('/'));
            describe(if is_prose && !with_prose { &Value::Unknown } else { value }, key)
        };
        for value in &call.arguments {
            describe(value, &mut key)?;
        }
        for (name, value) in &call.keywords {
            key.push_str(name);
            describe(value, &mut key)?;
        }
        Some(key)
    }

    /// Gives the call's value, and whether it uses the event.
    pub(super) fn recall(&self, key: &str, effects: usize) -> Option<(Value, bool)> {
        let known = self.0.get(key)?;
        // A value that decides branches may depend on a variable that has since changed.
        let decides = matches!(
            known.value,
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::Status(_)
        ) || known.value.known().is_some_and(|text| !text.contains('/'));
        let is_stale = decides && effects != known.effects;
        Some((if is_stale { Value::Unknown } else { known.value.clone() }, known.uses_event))
    }

    pub(super) fn remember(&mut self, key: String, call: Remembered) {
        let is_status = |it: &Value| matches!(it, Value::Status(exit) if exit.code == Some(2));
        // A refusal carries the way that led to it, which differs from call to call.
        if !call.value.alternatives().iter().any(is_status) {
            self.0.insert(key, call);
        }
    }
}

fn describe(value: &Value, key: &mut String) -> Option<()> {
    key.push('\0');
    match value {
        Value::Unknown => {}
        Value::Null => key.push('n'),
        Value::Stdin => key.push('s'),
        Value::Bool(flag) => write!(key, "b{flag}").ok()?,
        Value::Number(number) => write!(key, "d{number}").ok()?,
        Value::Status(exit) => write!(key, "x{:?}", exit.code).ok()?,
        Value::Text(text) => key.extend(["t", text]),
        Value::Name(name) => key.extend(["m", name]),
        Value::Input(path) => key.extend(["i", &path.join(".")]),
        Value::Module(scope) => write!(key, "{scope:?}").ok()?,
        Value::Class(class) => write!(key, "{:p}", Arc::as_ptr(class)).ok()?,
        Value::List(items) | Value::Either(items) => {
            key.push('[');
            items.iter().try_for_each(|item| describe(item, key))?;
            key.push(']');
        }
        Value::Object(fields) => {
            key.push('{');
            for (name, value) in fields.iter() {
                key.push_str(name);
                describe(value, key)?;
            }
            key.push('}');
        }
        Value::Function(_) | Value::Child(_) | Value::Output(_) => return None,
    }
    Some(())
}
