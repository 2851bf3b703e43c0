//! Reads of the event's fields and of environment variables, in any language.
//!
//! Each is noted in the trace, so that the linter can find a name that Claude Code never sends.
//! Reads that stand in for one another are grouped, because one good name among them is enough.

use crate::machine::Machine;
use crate::value::Value;
use crate::{Read, Spot, is_other_hosts_variable};

/// No rule looks further into the event than this.
const MAX_FIELD_DEPTH: usize = 8;
const EVENT_NAME: &str = "hook_event_name";

impl<'a> Machine<'a> {
    /// Reads an expression that is tried only after another has given nothing.
    pub(crate) fn as_second_choice(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = std::mem::replace(&mut self.is_second_choice, true);
        let value = read(self);
        self.is_second_choice = outer;
        value
    }

    /// Reads expressions of which one stands in for another.
    pub(crate) fn among_choices<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.choice;
        self.choice = outer.or_else(|| Some(self.new_choice()));
        let value = read(self);
        self.choice = outer;
        value
    }

    fn new_read(&mut self, name: String, spot: Spot) -> Read {
        let choice = self.choice.unwrap_or_else(|| self.new_choice());
        Read { name, spot, choice, is_second_choice: self.is_second_choice }
    }

    /// The value of `object[key]`.
    pub(crate) fn member(&mut self, object: &Value, key: &str, spot: &Spot) -> Value {
        // A default for an event that could not be read has no name, so only the real event counts.
        if key == EVENT_NAME && object.alternatives().iter().any(Value::is_whole_event) {
            return self.event_field(&[], key, spot);
        }
        object.map(|object| match object {
            Value::EventField(path) if path.len() < MAX_FIELD_DEPTH => {
                self.event_field(path, key, spot)
            }
            Value::Object(fields) => {
                let field = fields.iter().rfind(|(name, _)| name == key);
                field.map_or(Value::Unknown, |(_, value)| value.clone())
            }
            Value::Child(child) => match key {
                "status" | "returncode" | "exitCode" => child.status.clone(),
                "stdout" => child.out.clone(),
                "stderr" => child.err.clone(),
                _ => Value::Unknown,
            },
            Value::List(items) => {
                let item = key.parse().ok().and_then(|index: usize| items.get(index));
                item.cloned().unwrap_or_default()
            }
            _ => Value::Unknown,
        })
    }

    fn event_field(&mut self, parent: &[String], key: &str, spot: &Spot) -> Value {
        let path: Vec<_> = parent.iter().cloned().chain([key.to_owned()]).collect();
        let read = self.new_read(path.join("."), spot.narrowed_to(key));
        self.trace.fields.push(read);
        if path == [EVENT_NAME] {
            return Value::text(self.context.event.name());
        }
        Value::EventField(path.into())
    }

    /// The value of an environment variable. One that is known not to be set is the empty text.
    pub(crate) fn environment(&mut self, name: &str, spot: &Spot) -> Value {
        let read = self.new_read(name.to_owned(), spot.clone());
        self.trace.variables.push(read);
        let is_unset = is_other_hosts_variable(name) || self.context.unset.contains(&name);
        if is_unset && !self.trace.assigned.contains(name) {
            return Value::text("");
        }
        self.known_variable(name).map_or(Value::Unknown, Value::text)
    }

    /// The value of one of the few variables that are known before the hook runs.
    pub(crate) fn known_variable(&self, name: &str) -> Option<&'a str> {
        match name {
            "CLAUDE_PROJECT_DIR" => self.context.project?.to_str(),
            "CLAUDE_PLUGIN_ROOT" => self.context.plugin_root?.to_str(),
            "HOME" => self.context.home,
            "CLAUDECODE" => Some("1"),
            _ => None,
        }
    }

    /// Notes a use of a first argument that the command does not give, if every run gets to it.
    pub(crate) fn note_absent_argument(&mut self, spot: &Spot) {
        if self.state.route.is_certain() {
            self.trace.absent_arguments.push(spot.clone());
        }
    }

    /// Notes that the code asks whether this program or file is there.
    pub(crate) fn note_probe(&mut self, name: &Value) {
        self.trace.probed.insert(name.to_text().trim_start_matches("./").to_owned());
    }
}
