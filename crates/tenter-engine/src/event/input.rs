//! One checked event.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::{EventKind, Subject, model_name};
use crate::shape::{self, Null, record};
use crate::{Error, Object, PermissionMode, Result, js, limits};

record! {
    /// The fields that any event may have. A [`Session`](crate::Session) fills in the first three
    /// where they are missing.
    Common {
        /// The session's id.
        session_id: Option<String>,
        /// The file that holds the conversation.
        transcript_path: Option<String>,
        /// The directory in which hooks run.
        cwd: Option<String>,
        /// The prompt being worked on.
        prompt_id: Option<String>,
        /// The session's folder for temporary files.
        scratchpad_dir: Option<String>,
        /// The mode in which permission is decided.
        permission_mode: Option<PermissionMode>,
        /// The subagent in which the event happens.
        agent_id: Option<String>,
        /// That subagent's type.
        agent_type: Option<String>,
        /// `{"level": ...}`.
        effort: Option<Object>,
        /// The model in use.
        model: Option<String>,
        /// `{"context_window_size": ...}`.
        context_window: Option<Object>,
    }
}

shape::shaped!(PermissionMode => shape::Shape::OneOf(
    &["default", "plan", "acceptEdits", "auto", "dontAsk", "bypassPermissions"],
));

/// An event as hooks receive it. Known fields have been checked; unknown ones are kept.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Event {
    #[serde(skip)]
    kind: EventKind,
    fields: Object,
}

impl Event {
    /// Reads an event from JSON text.
    pub fn parse(json: impl AsRef<[u8]>) -> Result<Self> {
        let json = json.as_ref();
        if json.len() > limits::EVENT_BYTES {
            let mib = limits::EVENT_BYTES >> 20;
            return Err(Error::Limit(format!("the event is over the limit of {mib} MiB")));
        }
        let value = js::parse_json(json).map_err(|error| match js::is_past_limit(&error) {
            true => Error::Limit(format!(
                "the event is nested more than {} deep, or holds a number out of range: {error}",
                limits::NESTING
            )),
            false => Error::Event(format!("it is not JSON: {error}")),
        })?;
        Self::try_from(value)
    }

    /// A PreToolUse event. `input` must be an object.
    pub fn tool_call(tool: &str, input: Value) -> Result<Self> {
        let call = super::PreToolUse { tool_name: tool.to_owned(), ..Default::default() };
        Self::from(call).with("tool_input", input)
    }

    pub(super) fn typed(kind: EventKind, own: &impl Serialize) -> Self {
        let mut fields = Object::from_iter([("hook_event_name".to_owned(), kind.name().into())]);
        if let Ok(Value::Object(own)) = serde_json::to_value(own) {
            fields.extend(own);
        }
        Self { kind, fields }
    }

    /// The event with one more field, or another value for one.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.put(name, value.into());
        Self::try_from(Value::Object(self.fields))
    }

    /// Which event it is.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// All of its fields.
    pub fn fields(&self) -> &Object {
        &self.fields
    }

    /// Gives up its fields.
    pub fn into_fields(self) -> Object {
        self.fields
    }

    /// A top-level string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }

    /// The tool's name and input, on the events about one tool call.
    pub fn tool(&self) -> Option<(&str, &Object)> {
        if self.kind.spec().subject != Subject::Tool {
            return None;
        }
        Some((self.text("tool_name")?, self.fields.get("tool_input")?.as_object()?))
    }

    /// The text that matchers are compared with. Without one, every matcher fits.
    pub fn subject(&self) -> Option<&str> {
        match self.kind.spec().subject {
            Subject::None => None,
            Subject::Tool => self.text("tool_name"),
            Subject::Field(name) => self.text(name),
            Subject::FileName => Path::new(self.text("file_path")?).file_name()?.to_str(),
            Subject::Model => model_name::canonical(self.text("to_model")?),
        }
    }

    pub(crate) fn is_set(&self, flag: &str) -> bool {
        self.fields.get(flag) == Some(&Value::Bool(true))
    }

    pub(crate) fn mode(&self) -> Option<PermissionMode> {
        self.text("permission_mode")?.parse().ok()
    }

    /// How the client names the event in what it tells the model.
    pub(crate) fn label(&self) -> String {
        match self.tool() {
            Some((tool, _)) => format!("{}:{tool}", self.kind),
            None => self.kind.name().to_owned(),
        }
    }

    /// Sets a field that is absent.
    pub(crate) fn fill<T: Into<Value>>(&mut self, name: &str, value: impl FnOnce() -> T) {
        if self.fields.get(name).is_none_or(Value::is_null) {
            self.put(name, value().into());
        }
    }

    /// The client writes the common fields first, and hooks that search the text can tell.
    pub(super) fn put(&mut self, name: &str, value: Value) {
        let rank = |name: &str| Common::FIELDS.iter().position(|field| field.name == name);
        match rank(name).filter(|_| !self.fields.contains_key(name)) {
            Some(own) => {
                let earlier =
                    self.fields.keys().take_while(|key| rank(key).is_some_and(|other| other < own));
                self.fields.shift_insert(earlier.count(), name.to_owned(), value)
            }
            None => self.fields.insert(name.to_owned(), value),
        };
    }

    /// A Monitor call as hooks written for Bash receive it.
    pub(crate) fn as_bash_call(&self) -> Self {
        let mut call = self.clone();
        call.fields["tool_name"] = "Bash".into();
        if let Value::Object(input) = &mut call.fields["tool_input"] {
            *input = ["command", "description"]
                .into_iter()
                .filter_map(|name| input.remove_entry(name))
                .collect();
        }
        call
    }

    /// The event on one line, as compact as the client writes it: hooks search it with `grep`.
    pub fn to_line(&self) -> String {
        serde_json::to_string(&self.fields).expect("an object with string keys is JSON")
    }
}

impl TryFrom<Value> for Event {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let Value::Object(fields) = value else {
            let found = shape::describe(&value);
            return Err(Error::Event(format!("it is {found}, not an object")));
        };
        let kind = match fields.get("hook_event_name") {
            Some(Value::String(name)) => EventKind::named(name)
                .ok_or_else(|| format!("`hook_event_name`: {}", EventKind::unknown(name))),
            Some(other) => {
                Err(format!("`hook_event_name` is {}, not a string", shape::describe(other)))
            }
            None => Err("`hook_event_name` is missing".to_owned()),
        }
        .map_err(Error::Event)?;
        shape::check_fields(Common::FIELDS, &fields, Null::IsAbsent)
            .and_then(|()| shape::check_fields(kind.fields(), &fields, Null::IsAbsent))
            .map_err(|mismatch| Error::Event(format!("{mismatch} (on {kind})")))?;
        // These become variables. One that cannot would keep every command hook from starting.
        let effort = fields.get("effort").and_then(|effort| effort.get("level"));
        for (name, value) in [("session_id", fields.get("session_id")), ("effort.level", effort)] {
            if value
                .and_then(Value::as_str)
                .is_some_and(|text| text.contains('\0') || text.len() > limits::SUBJECT_BYTES)
            {
                return Err(Error::Event(format!(
                    "`{name}` holds a NUL, or is over {} bytes",
                    limits::SUBJECT_BYTES
                )));
            }
        }
        Ok(Self { kind, fields })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(json: &str) -> String {
        Event::parse(json).unwrap_err().to_string()
    }

    #[test]
    fn a_malformed_event_names_the_field() {
        assert!(
            error(r#"{"hook_event_name":"Stop","session_id":"\u0000"}"#).contains("`session_id`")
        );
        assert!(error("{}").contains("`hook_event_name` is missing"));
        assert!(error(r#"{"hook_event_name":"pretooluse"}"#).contains("did you mean `PreToolUse`"));
        assert!(error(r#"{"hook_event_name":"PreToolUse"}"#).contains("`tool_name` is missing"));
        assert!(
            error(r#"{"hook_event_name":"Stop","cwd":3}"#).contains("`cwd` is 3, not a string")
        );
        assert!(
            error(r#"{"hook_event_name":"Stop","permission_mode":"x"}"#)
                .contains("`permission_mode`")
        );
    }

    #[test]
    fn unknown_fields_keep_their_order_and_values() {
        let line =
            r#"{"z":[1.5,null,18446744073709551615],"hook_event_name":"Stop","a":{"é":"\n"}}"#;
        assert_eq!(Event::parse(format!("\u{feff}{line}\r\n")).unwrap().to_line(), line);
    }
}
