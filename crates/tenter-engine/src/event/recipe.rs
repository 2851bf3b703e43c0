//! An event described in a few words, as on the command line.

use std::path::Path;

use serde_json::{Value, json};

use super::{Common, Event, EventKind, Subject};
use crate::shape::Shape;
use crate::{Error, Object, Result, js};

/// What to build a complete, realistic event from.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// The event. By default PreToolUse for a tool call, and UserPromptSubmit for a prompt.
    pub event: Option<EventKind>,
    /// What it is about. By default, something typical.
    pub topic: Option<Topic>,
    /// Fields to set last, by dotted path.
    pub set: Vec<(String, Value)>,
}

/// What an event is about. Paths start at the project.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Topic {
    /// Running this command.
    Bash(String),
    /// Writing this file.
    Write(String),
    /// Editing this file.
    Edit(String),
    /// Reading this file.
    Read(String),
    /// Calling this tool, with an input that [`Recipe::set`] fills.
    Tool(String),
    /// Sending this prompt.
    Prompt(String),
}

impl Recipe {
    /// Builds the event for the project at `cwd`.
    pub fn build(&self, cwd: &Path) -> Result<Event> {
        let kind = match (self.event, &self.topic) {
            (Some(kind), _) => kind,
            (None, Some(Topic::Prompt(_))) => EventKind::UserPromptSubmit,
            (None, Some(_)) => EventKind::PreToolUse,
            (None, None) => {
                return Err(Error::Options("there is nothing to build an event from".to_owned()));
            }
        };
        let event = Event::example(kind, cwd);
        let absolute = |path: &str| {
            cwd.join(path)
                .components()
                .collect::<std::path::PathBuf>()
                .to_string_lossy()
                .into_owned()
        };
        let (tool, input) = match &self.topic {
            None => return self.amend(event),
            Some(Topic::Prompt(text)) if event.text("prompt").is_some() => {
                return self.amend(event.with("prompt", &**text)?);
            }
            Some(Topic::Prompt(_)) => return Err(Error::Options(format!("{kind} has no prompt"))),
            Some(_) if kind.spec().subject != Subject::Tool => {
                return Err(Error::Options(format!("{kind} has no tool call")));
            }
            Some(Topic::Bash(command)) => {
                ("Bash", json!({"command": command, "description": "Run a command"}))
            }
            Some(Topic::Write(path)) => {
                ("Write", json!({"file_path": absolute(path), "content": "text\n"}))
            }
            Some(Topic::Edit(path)) => (
                "Edit",
                json!({"file_path": absolute(path), "old_string": "old", "new_string": "new", "replace_all": false}),
            ),
            Some(Topic::Read(path)) => ("Read", json!({"file_path": absolute(path)})),
            Some(Topic::Tool(name)) => (&**name, json!({})),
        };
        self.amend(event.about_tool(tool, input)?)
    }

    /// Applies [`Recipe::set`] to an event.
    pub fn amend(&self, event: Event) -> Result<Event> {
        self.set.iter().try_fold(event, |event, (path, value)| event.set(path, |_| value.clone()))
    }
}

impl Event {
    /// Sets a field, by dotted path, from what a person typed: as it is where a string belongs,
    /// otherwise as JSON if it is that.
    pub fn set_typed(self, path: &str, typed: &str) -> Result<Self> {
        let mut known = self.kind().fields().iter().chain(Common::FIELDS);
        let takes_text =
            known.any(|field| field.name == path && matches!(field.shape, Shape::Text));
        self.set(path, |old| match js::parse(typed) {
            Ok(value) if !takes_text && !old.is_string() => value,
            _ => typed.into(),
        })
    }

    fn set(self, path: &str, value: impl FnOnce(&Value) -> Value) -> Result<Self> {
        if path.split('.').count() > crate::limits::NESTING {
            return Err(Error::Limit(format!(
                "a field is nested more than {} deep",
                crate::limits::NESTING
            )));
        }
        let mut root = Value::Object(self.into_fields());
        let mut place = &mut root;
        for step in path.split('.') {
            if place.is_null() {
                *place = Object::new().into();
            }
            let parent = match place.as_object_mut() {
                Some(parent) if !step.is_empty() => parent,
                _ => {
                    let message = format!("cannot set `{path}`: it does not lead through objects");
                    return Err(Error::Options(message));
                }
            };
            place = parent.entry(step).or_insert(Value::Null);
        }
        *place = value(place);
        Self::try_from(root)
    }
}
