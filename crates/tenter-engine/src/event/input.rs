//! [`Event`]: the JSON that hooks receive, checked against the fields of its kind.
//!
//! It stays a JSON object, and is not converted to a struct, so that unknown fields and the order
//! of keys reach hooks unchanged.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{EventKind, LONG_FIELDS, Line, LongTexts, Outline, Subject, model_name};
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
#[derive(Clone)]
pub struct Event {
    kind: EventKind,
    /// The fields, with a mark in place of each of `texts`.
    outline: Object,
    texts: LongTexts,
    /// The fields with those texts decoded, once somebody has asked for them.
    whole: OnceLock<Object>,
}

impl Event {
    /// Reads an event from JSON text.
    pub fn parse(json: impl AsRef<[u8]>) -> Result<Self> {
        check_size(json.as_ref())?;
        Self::try_from(js::parse_json(json.as_ref()).map_err(unreadable)?)
    }

    /// The same, and quicker for a large event: it keeps the text, and hands the bulk of it on to
    /// hooks as it is.
    pub fn from_bytes(json: Vec<u8>) -> Result<Self> {
        check_size(&json)?;
        Self::try_from(Outline::parse(json).map_err(|(error, _)| unreadable(error))?)
    }

    fn new(kind: EventKind, outline: Object) -> Self {
        Self { kind, outline, texts: LongTexts::default(), whole: OnceLock::new() }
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
        Self::new(kind, fields)
    }

    /// The event with one more field, or another value for one.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.put(name, value.into());
        Self::try_from(Outline { value: Value::Object(self.outline), texts: self.texts })
    }

    /// Which event it is.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// All of its fields.
    pub fn fields(&self) -> &Object {
        if self.texts.is_empty() {
            return &self.outline;
        }
        self.whole.get_or_init(|| {
            let mut whole = self.outline.clone();
            whole.values_mut().for_each(|value| self.texts.restore(value));
            whole
        })
    }

    /// Its fields, for a reader who needs neither a file's content nor a tool's output.
    #[doc(hidden)]
    pub fn outline(&self) -> &Object {
        &self.outline
    }

    /// Gives up its fields.
    pub fn into_fields(mut self) -> Object {
        self.outline.values_mut().for_each(|value| self.texts.restore(value));
        self.outline
    }

    /// A top-level string.
    pub fn text(&self, name: &str) -> Option<&str> {
        let fields = if LONG_FIELDS.contains(&name) { self.fields() } else { &self.outline };
        fields.get(name)?.as_str()
    }

    /// The tool's name and input, on the events about one tool call.
    pub fn tool(&self) -> Option<(&str, &Object)> {
        let (tool, _) = self.tool_outline()?;
        Some((tool, self.fields().get("tool_input")?.as_object()?))
    }

    /// The same, from the [outline](Self::outline).
    #[doc(hidden)]
    pub fn tool_outline(&self) -> Option<(&str, &Object)> {
        if self.kind.spec().subject != Subject::Tool {
            return None;
        }
        Some((self.text("tool_name")?, self.outline.get("tool_input")?.as_object()?))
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
        self.outline.get(flag) == Some(&Value::Bool(true))
    }

    pub(crate) fn mode(&self) -> Option<PermissionMode> {
        self.text("permission_mode")?.parse().ok()
    }

    /// How Claude Code names the event in messages, such as `PreToolUse:Bash`.
    pub(crate) fn label(&self) -> String {
        match self.tool_outline() {
            Some((tool, _)) => format!("{}:{tool}", self.kind),
            None => self.kind.name().to_owned(),
        }
    }

    /// Sets a field that is absent.
    pub(crate) fn fill<T: Into<Value>>(&mut self, name: &str, value: impl FnOnce() -> T) {
        if self.outline.get(name).is_none_or(Value::is_null) {
            self.put(name, value().into());
        }
    }

    /// Sets a field. A new common field goes to the front, where Claude Code writes it, because the
    /// order is visible to hooks that search the JSON as text.
    pub(super) fn put(&mut self, name: &str, value: Value) {
        self.whole.take();
        let rank = |name: &str| Common::FIELDS.iter().position(|field| field.name == name);
        if let Some(own) = rank(name)
            && !self.outline.contains_key(name)
        {
            let comes_earlier = |key: &&String| rank(key).is_some_and(|other| other < own);
            let position = self.outline.keys().take_while(comes_earlier).count();
            self.outline.shift_insert(position, name.to_owned(), value);
        } else {
            self.outline.insert(name.to_owned(), value);
        }
    }

    /// A Monitor call as hooks written for Bash receive it.
    pub(crate) fn as_bash_call(&self) -> Self {
        let mut call = Self { whole: OnceLock::new(), ..self.clone() };
        call.outline["tool_name"] = "Bash".into();
        if let Value::Object(input) = &mut call.outline["tool_input"] {
            *input = ["command", "description"]
                .into_iter()
                .filter_map(|name| input.remove_entry(name))
                .collect();
        }
        call
    }

    /// The event on one line, as compact as Claude Code writes it: hooks search it with `grep`.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self.fields()).expect("an object with string keys is JSON")
    }

    /// The same with a newline, and without a copy of the long texts.
    pub(crate) fn line(&self) -> Line {
        let outline =
            serde_json::to_string(&self.outline).expect("an object with string keys is JSON");
        Line::new(outline + "\n", self.texts.clone())
    }
}

fn check_size(json: &[u8]) -> Result<()> {
    if json.len() > limits::EVENT_BYTES {
        let mib = limits::EVENT_BYTES >> 20;
        return Err(Error::Limit(format!("the event is over the limit of {mib} MiB")));
    }
    Ok(())
}

fn unreadable(error: serde_json::Error) -> Error {
    if !js::is_past_limit(&error) {
        return Error::Event(format!("it is not JSON: {error}"));
    }
    let levels = limits::NESTING;
    Error::Limit(format!(
        "the event is nested more than {levels} deep, or holds a number out of range: {error}"
    ))
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(self.fields()).finish()
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields().serialize(serializer)
    }
}

impl TryFrom<Outline> for Event {
    type Error = Error;

    fn try_from(Outline { value, texts }: Outline) -> Result<Self> {
        Ok(Self { texts, ..Self::try_from(value)? })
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
        // These two become environment variables. A value that a variable cannot hold would keep
        // every command hook from starting.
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
        Ok(Self::new(kind, fields))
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
