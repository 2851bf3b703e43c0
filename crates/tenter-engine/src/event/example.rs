//! Complete, realistic events, for trying hooks out.

use std::path::Path;

use serde_json::{Value, json};

use super::{Event, EventKind, Subject};
use crate::{Object, Result};

impl Event {
    /// A typical event of this kind in the project at `cwd`, with every field that Claude Code
    /// sends apart from those that the [`Session`](crate::Session) fills in.
    pub fn example(kind: EventKind, cwd: &Path) -> Self {
        let mut event = Self::typed(kind, &Object::new());
        if !matches!(kind, EventKind::SessionStart | EventKind::Setup) {
            event.put("prompt_id", uuid::Uuid::new_v4().to_string().into());
        }
        let is_model_at_work = kind.spec().subject == Subject::Tool
            || matches!(kind, EventKind::Stop | EventKind::SubagentStop | EventKind::Interrupt);
        if is_model_at_work {
            event.put("effort", json!({"level": "medium"}));
            event.put("model", "claude-opus-5-6".into());
            event.put("context_window", json!({"context_window_size": 1_000_000}));
        }
        let own: Object = serde_json::from_str(kind.spec().example).expect("the table holds JSON");
        for (name, value) in own {
            let value = match value.as_str().and_then(|text| text.strip_prefix("./")) {
                Some("") => cwd.to_string_lossy().into(),
                Some(relative) => cwd.join(relative).to_string_lossy().into(),
                None => value,
            };
            event.put(&name, value);
        }
        event
    }

    /// Puts another tool call in the event, with a matching `tool_response` if the event has one.
    pub(super) fn about_tool(self, tool: &str, input: Value) -> Result<Self> {
        let has_response = self.fields().contains_key("tool_response");
        let response = if has_response { response_to(tool, &input) } else { None };
        let event = self.with("tool_name", tool)?.with("tool_input", input)?;
        match response {
            Some(response) => event.with("tool_response", response),
            None => Ok(event),
        }
    }
}

fn response_to(tool: &str, input: &Value) -> Option<Value> {
    let path = &input["file_path"];
    Some(match tool {
        // The examples in the table already hold a response from Bash.
        "Bash" => return None,
        "Write" => json!({
            "type": "create", "filePath": path, "content": input["content"],
            "structuredPatch": [], "originalFile": null, "userModified": false,
        }),
        "Edit" => json!({
            "filePath": path, "oldString": input["old_string"], "newString": input["new_string"],
            "originalFile": input["old_string"], "structuredPatch": [], "userModified": false,
            "replaceAll": false,
        }),
        "Read" => json!({
            "type": "text",
            "file": {"filePath": path, "content": "", "numLines": 0, "startLine": 1, "totalLines": 0},
        }),
        _ => json!({}),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_a_valid_event_of_known_fields() {
        assert_eq!(EventKind::ALL.len(), 35);
        for &kind in EventKind::ALL {
            let event = Event::example(kind, Path::new("/project"));
            assert_eq!(Event::parse(event.to_line()).unwrap(), event);
            assert_eq!(event.subject().is_some(), kind.spec().subject != Subject::None, "{kind}");
            let known = kind.fields().iter().chain(crate::event::Common::FIELDS);
            let known: Vec<_> = known.map(|field| field.name).chain(["hook_event_name"]).collect();
            for name in event.fields().keys() {
                assert!(known.contains(&name.as_str()), "{kind} has no `{name}`");
            }
        }
    }
}
