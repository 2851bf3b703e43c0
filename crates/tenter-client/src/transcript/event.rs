//! Building the event that a transcript entry's hooks were sent, so that it can be planned or
//! replayed.

use std::path::Path;

use serde_json::Value;
use tenter_base::parse_json;
use tenter_engine::tools::Object;
use tenter_engine::{Error, Event, EventKind, Result};

use super::{Entry, Happening};

impl Entry {
    /// Its event: for a call, PreToolUse. `home` is what `~` stands for.
    pub fn event(&self, home: &Path) -> Result<Event> {
        let setting = &self.setting;
        let mut fields = Object::with_capacity(12);
        let common = [
            ("session_id", &*setting.session),
            ("transcript_path", &setting.transcript),
            ("cwd", &setting.cwd),
            ("permission_mode", setting.mode.map_or("", |mode| mode.as_str())),
            ("agent_id", &setting.agent_id),
            ("agent_type", &setting.agent_type),
        ];
        let known = common.into_iter().filter(|(_, text)| !text.is_empty());
        fields.extend(known.map(|(name, text)| (name.to_owned(), text.into())));
        let mut put = |name: &str, value: Value| _ = fields.entry(name).or_insert(value);
        match &self.happening {
            Happening::Call(call) => {
                let mut input = parse_json(call.input.as_bytes())
                    .map_err(|error| Error::Event(format!("in `tool_input`: {error}")))?;
                if matches!(&*call.tool, "Read" | "Edit" | "Write" | "NotebookEdit") {
                    make_absolute(&mut input, Path::new(&setting.cwd), home);
                }
                // The transcript has `replace_all` first, but hooks get it last. The order matters
                // to a hook that searches the raw text.
                if call.tool == "Edit"
                    && let Some(input) = input.as_object_mut()
                {
                    let last = input.shift_remove_entry("replace_all");
                    input.extend(last);
                }
                put("hook_event_name", EventKind::PreToolUse.name().into());
                put("tool_name", call.tool.as_str().into());
                put("tool_input", input);
                put("tool_use_id", call.id.as_str().into());
            }
            Happening::Other(kind, field) => {
                if matches!(kind, EventKind::SubagentStart | EventKind::SubagentStop) {
                    put("agent_type", "".into());
                }
                if let Some((name, text)) = field {
                    put(name, text.as_str().into());
                }
                // The transcript lacks the other fields, so they get typical values.
                let typical = Event::example(*kind, Path::new(&setting.cwd)).into_fields();
                for (name, value) in typical {
                    put(&name, value);
                }
            }
        }
        Event::try_from(Value::Object(fields))
    }

    /// A later event of the same call, such as PostToolUse, made from the [first](Self::event).
    pub fn sequel(&self, first: Event, kind: EventKind) -> Result<Event> {
        let mut fields = first.into_fields();
        fields.insert("hook_event_name".to_owned(), kind.name().into());
        let name = if kind == EventKind::PostToolUse { "tool_response" } else { "error" };
        if let Happening::Call(call) = &self.happening
            && let Some(response) = &call.response
            && let Ok(response) = parse_json(response.as_bytes())
            && (kind == EventKind::PostToolUse || response.is_string())
        {
            fields.insert(name.to_owned(), response);
        }
        Event::try_from(Value::Object(fields))
    }
}

/// The command, path or address by which a person knows a tool call.
pub fn main_input(input: &Object) -> Option<&str> {
    let names = ["command", "file_path", "notebook_path", "url", "pattern", "query", "skill"];
    names.iter().find_map(|name| input.get(*name)?.as_str())
}

/// The transcript has a path as the model wrote it, but hooks get the absolute path.
fn make_absolute(input: &mut Value, cwd: &Path, home: &Path) {
    for name in ["file_path", "notebook_path"] {
        if let Some(Value::String(path)) = input.get_mut(name)
            && !Path::new(path).has_root()
        {
            let whole =
                path.strip_prefix("~/").map_or_else(|| cwd.join(&*path), |rest| home.join(rest));
            *path = whole.components().collect::<std::path::PathBuf>().display().to_string();
        }
    }
}
