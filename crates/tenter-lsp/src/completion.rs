//! Completion: the events, tools and fields that can be typed at the cursor, from the engine's
//! tables.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::EventKind;
use tenter_engine::event::{Common, Subject};
use tenter_engine::tools::HandlerKind;
use tenter_engine::tools::rules::{BUILT_IN_TOOLS, input_fields};

use crate::cursor::{self, Cursor};
use crate::position::range;

/// The protocol's numbers for kinds of item.
const FIELD: u8 = 5;
const VALUE: u8 = 12;
const EVENT: u8 = 23;

/// A completion's label, kind and detail.
type Choice = (&'static str, u8, String);

/// The completions at byte `at`. If the file is a script, `events` are those whose hooks run it.
pub(crate) fn items(file: &Path, text: &str, at: usize, events: &[EventKind]) -> Value {
    let before = &text[..at];
    let cursor = match file.extension().and_then(|ending| ending.to_str()) {
        Some("json") => Some(cursor::in_json(before)),
        Some("md") => cursor::in_frontmatter(before),
        _ => None,
    };
    let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
    let mut choices = match &cursor {
        Some(cursor) => in_configuration(cursor),
        None => in_script(&before[..start], events),
    };
    let mut seen = std::collections::HashSet::new();
    choices.retain(|(label, ..)| seen.insert(*label));
    let needs_quotes = cursor.is_some_and(|cursor| cursor.needs_quotes);
    let replaced = range(text, &(start..at));
    let item = |(label, kind, detail): Choice| {
        let new = if needs_quotes { format!("\"{label}\"") } else { label.to_owned() };
        let edit = json!({"range": replaced, "newText": new});
        json!({"label": label, "kind": kind, "detail": detail, "textEdit": edit})
    };
    choices.into_iter().map(item).collect()
}

fn all(names: impl IntoIterator<Item = &'static str>, kind: u8, detail: &str) -> Vec<Choice> {
    names.into_iter().map(|name| (name, kind, detail.to_owned())).collect()
}

fn in_configuration(cursor: &Cursor) -> Vec<Choice> {
    let path: Vec<_> = cursor.path.iter().map(String::as_str).collect();
    let (event, is_in_handler) = match path[..] {
        ["hooks"] if cursor.key.is_none() => {
            let describe = |event: &EventKind| {
                let fields: Vec<_> = event.fields().iter().map(|field| field.name).collect();
                (event.name(), EVENT, fields.join(", "))
            };
            return EventKind::ALL.iter().map(describe).collect();
        }
        ["hooks", event] => (EventKind::named(event), false),
        ["hooks", event, "hooks"] => (EventKind::named(event), true),
        _ => (None, false),
    };
    let Some(spec) = event.map(EventKind::spec) else { return Vec::new() };
    let tools = || all(BUILT_IN_TOOLS.iter().copied(), VALUE, "tool");
    match (is_in_handler, cursor.key.as_deref()) {
        (false, None) if spec.subject == Subject::None => all(["hooks"], FIELD, "group"),
        (false, None) => all(["matcher", "hooks"], FIELD, "group"),
        (false, Some("matcher")) | (true, Some("if")) if spec.subject == Subject::Tool => tools(),
        (false, Some("matcher")) => all(spec.values.iter().copied(), VALUE, "matcher"),
        (true, None) => {
            let of_kind =
                |kind: &HandlerKind| all(kind.fields(), FIELD, &format!("{} handler", kind.name()));
            spec.handlers.iter().flat_map(of_kind).collect()
        }
        (true, Some("type")) => all(spec.handlers.iter().map(|kind| kind.name()), VALUE, "handler"),
        (true, Some("onFailure")) => all(["block", "continue"], VALUE, "if the hook fails"),
        (true, Some("shell")) => all(["bash", "powershell"], VALUE, "shell"),
        _ => Vec::new(),
    }
}

/// The fields of the script's events and of their answers, wherever a field's name could begin.
fn in_script(before_word: &str, events: &[EventKind]) -> Vec<Choice> {
    if events.is_empty() || !before_word.ends_with(['.', '"', '\'']) {
        return Vec::new();
    }
    let owner =
        before_word.trim_end_matches(['.', '"', '\'', '[', ']', '?', '(']).trim_end_matches(".get");
    if owner.trim_end_matches(['"', '\'', ']']).ends_with("tool_input") {
        let of_tool = |tool: &&str| {
            all(input_fields(tool).into_iter().flatten().map(|(name, _)| name), FIELD, "tool input")
        };
        return BUILT_IN_TOOLS.iter().flat_map(of_tool).collect();
    }
    let mut choices = Vec::new();
    for event in events {
        choices.extend(all(
            event.fields().iter().map(|field| field.name),
            FIELD,
            &format!("{event} input"),
        ));
        choices.extend(all(
            event.spec().outputs.iter().copied(),
            FIELD,
            &format!("{event} hookSpecificOutput"),
        ));
    }
    choices.extend(all(
        Common::FIELDS.iter().map(|field| field.name).chain(["hook_event_name"]),
        FIELD,
        "input",
    ));
    choices.extend(all(["hookSpecificOutput", "hookEventName", "systemMessage"], FIELD, "answer"));
    choices
}
