//! How each agent's hooks speak. A dialect is two pure functions and a line in [`ALL`].

mod antigravity;
pub mod claude;
mod codex;
mod gemini;
#[cfg(test)]
mod recorded;
mod trail;
mod zcode;

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use self::trail::Trail;
use crate::{Answer, Report, Request, secret};

/// Every agent that `tenter hook --agent` knows.
pub const ALL: &[Dialect] =
    &[claude::DIALECT, codex::DIALECT, gemini::DIALECT, zcode::DIALECT, antigravity::DIALECT];

/// One agent's hook format.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// As given to `--agent`.
    pub name: &'static str,
    /// Text that every payload holds which can take an answer. The forwarder waits for no other, and
    /// need not parse any.
    pub asks: Option<&'static str>,
    /// What a payload says, if anything.
    pub read: fn(&Delivery) -> Option<Report>,
    /// What the hook is to print for an answer. `None` prints nothing.
    pub reply: fn(&Delivery, &Request, &Answer) -> Option<Value>,
}

/// The dialect of this name.
pub fn named(name: &str) -> Option<&'static Dialect> {
    ALL.iter().find(|dialect| dialect.name == name)
}

/// What one run of a hook hands over.
#[derive(Clone, Debug, Default)]
pub struct Delivery {
    /// Its standard input.
    pub payload: Value,
    /// Its `--event`, for agents whose payloads do not say.
    pub event: Option<String>,
    /// Those of [`crate::local::VARIABLES`] that were set.
    pub variables: BTreeMap<String, String>,
}

impl Delivery {
    /// A field of the payload, if it is text.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.payload.get(field)?.as_str()
    }

    /// A variable of the hook's environment.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }
}

/// The same text for the same tool and input, whatever the order of the keys.
pub fn fingerprint(tool: &str, input: &Value) -> String {
    let mut input = input.clone();
    input.sort_all_objects();
    secret::hash(format!("{tool}\0{input}"))
}
