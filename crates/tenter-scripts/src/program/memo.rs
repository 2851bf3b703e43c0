//! Remembers calls that need not be read again.
//!
//! A large hook calls its helpers thousands of times. A helper that prints nothing, never exits and
//! changes nothing outside itself has shown all that it can the first time.

use std::fmt::Write;
use std::sync::Arc;

use foldhash::HashMap;

use super::calls::Call;
use crate::syntax::Node;
use crate::value::Value;

#[derive(Default)]
pub(super) struct Memo(HashMap<(usize, String), Remembered>);

pub(super) struct Remembered {
    pub(super) value: Value,
    pub(super) uses_event: bool,
    /// What the machine's count of side effects was at the call.
    pub(super) side_effects: usize,
}

/// What tells one call from others: the address of the function, and its arguments as text.
pub(super) struct CallKey {
    exact: (usize, String),
    /// The same without the arguments that are messages, if there are any.
    without_messages: Option<(usize, String)>,
}

impl CallKey {
    /// `None` for a call that must always be read: of a function without a name, which is usually a
    /// closure over its caller's variables, or one that is handed a function, which it may call.
    pub(super) fn new(function: &Node, call: &Call) -> Option<Self> {
        function.field("name")?;
        let keywords = call.keywords.iter().map(|(name, value)| (name.as_str(), value));
        let arguments = call.arguments.iter().map(|value| ("", value)).chain(keywords);
        let key = |keeps_messages: bool| {
            let mut text = String::new();
            for (name, value) in arguments.clone() {
                text.push_str(name);
                let is_kept = keeps_messages || !is_message(value);
                describe(if is_kept { value } else { &Value::Unknown }, &mut text)?;
            }
            Some((Arc::as_ptr(function).addr(), text))
        };
        let has_messages = arguments.clone().any(|(_, value)| is_message(value));
        Some(Self {
            exact: key(true)?,
            without_messages: has_messages.then(|| key(false)).flatten(),
        })
    }
}

impl Memo {
    /// Gives the call's value, and whether it uses the event.
    pub(super) fn recall(&self, key: &CallKey, side_effects: usize) -> Option<(Value, bool)> {
        let known = self.0.get(&key.exact).or_else(|| {
            let known = self.0.get(key.without_messages.as_ref()?)?;
            returns_nothing(&known.value).then_some(known)
        })?;
        // The value may depend on a variable that has changed since, which matters if it is tested.
        let is_stale = side_effects != known.side_effects && can_decide_a_branch(&known.value);
        let value = if is_stale { Value::Unknown } else { known.value.clone() };
        Some((value, known.uses_event))
    }

    pub(super) fn remember(&mut self, key: CallKey, result: Remembered) {
        // A refusal carries the route that led to it, which differs from call to call.
        if result.value.refusals().next().is_some() {
            return;
        }
        // A function that returns nothing, such as a logger, does the same with any message.
        let key = match key.without_messages {
            Some(loose) if returns_nothing(&result.value) => loose,
            _ => key.exact,
        };
        self.0.insert(key, result);
    }
}

fn is_message(value: &Value) -> bool {
    matches!(value, Value::Text(text) if text.contains(' ') && !text.contains('/'))
}

fn returns_nothing(value: &Value) -> bool {
    value.alternatives().iter().all(|value| matches!(value, Value::Null | Value::Unknown))
}

/// Paths and collections are passed on. Flags, numbers and short texts are tested.
fn can_decide_a_branch(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(_) | Value::Number(_) | Value::Status(_))
        || value.known_text().is_some_and(|text| !text.contains('/'))
}

/// Appends a text that only equal values give. `None` for a value that cannot be compared.
fn describe(value: &Value, key: &mut String) -> Option<()> {
    key.push('\0');
    match value {
        Value::Unknown => {}
        Value::Null => key.push('n'),
        Value::EventText => key.push('s'),
        Value::Bool(flag) => write!(key, "b{flag}").ok()?,
        Value::Number(number) => write!(key, "d{number}").ok()?,
        Value::Status(exit) => write!(key, "x{:?}", exit.code).ok()?,
        Value::Text(text) => key.extend(["t", text]),
        Value::External(name) => key.extend(["m", name]),
        Value::EventField(path) => key.extend(["i", &path.join(".")]),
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
        Value::Function(_) | Value::Child(_) | Value::ChildOutput(_) => return None,
    }
    Some(())
}
