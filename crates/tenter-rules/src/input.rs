//! The input schemas of the built-in tools, which both the model's input and a hook's
//! `updatedInput` must fit.

use serde_json::{Map, Value};

use crate::tools::canonical_tool;

/// Why a built-in tool refuses an input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// A required field is absent.
    #[error("The required parameter `{0}` is missing")]
    Missing(&'static str),
    /// A field has the wrong type.
    #[error("The parameter `{field}` type is expected as `{expected}` but provided as `{found}`")]
    WrongType {
        /// The field's name.
        field: &'static str,
        /// The JSON type that the tool takes.
        expected: &'static str,
        /// The JSON type that it was given.
        found: &'static str,
    },
    /// A field's value is not among the choices.
    #[error("The parameter `{field}` must be one of: {}", choices.join(", "))]
    NotAChoice {
        /// The field's name.
        field: &'static str,
        /// The values that the tool takes.
        choices: &'static [&'static str],
    },
    /// A Monitor call has both of its sources, or neither.
    #[error("Exactly one of `command` or `ws` is required")]
    NotOneSource,
}

#[derive(Clone, Copy)]
enum Type {
    Text,
    Number,
    Flag,
    List,
    Object,
    Choice(&'static [&'static str]),
}

struct Schema {
    required: &'static [(&'static str, Type)],
    optional: &'static [(&'static str, Type)],
}

#[rustfmt::skip]
fn schema(tool: &str) -> Option<Schema> {
    use Type::{Choice, Flag, List, Number, Object, Text};
    let fields = |required, optional| Some(Schema { required, optional });
    match canonical_tool(tool) {
        "Bash" | "PowerShell" => fields(&[("command", Text)], &[
            ("timeout", Number), ("description", Text), ("run_in_background", Flag),
            ("dangerouslyDisableSandbox", Flag),
        ]),
        "Read" => fields(&[("file_path", Text)], &[
            ("offset", Number), ("limit", Number), ("pages", Text), ("allow_large", Flag),
        ]),
        "Write" => fields(&[("file_path", Text), ("content", Text)], &[]),
        "Edit" => fields(
            &[("file_path", Text), ("old_string", Text), ("new_string", Text)],
            &[("replace_all", Flag)],
        ),
        "NotebookEdit" => fields(&[("notebook_path", Text), ("new_source", Text)], &[
            ("cell_id", Text), ("cell_type", Choice(&["code", "markdown"])),
            ("edit_mode", Choice(&["replace", "insert", "delete"])),
        ]),
        "Glob" => fields(&[("pattern", Text)], &[("path", Text)]),
        "Grep" => fields(&[("pattern", Text)], &[
            ("path", Text), ("glob", Text), ("type", Text),
            ("output_mode", Choice(&["content", "files_with_matches", "count"])),
            ("-A", Number), ("-B", Number), ("-C", Number), ("context", Number),
            ("head_limit", Number), ("offset", Number),
            ("-n", Flag), ("-i", Flag), ("-o", Flag), ("multiline", Flag),
        ]),
        "WebFetch" => fields(&[("url", Text), ("prompt", Text)], &[("offset", Number)]),
        "WebSearch" => fields(
            &[("query", Text)],
            &[("allowed_domains", List), ("blocked_domains", List)],
        ),
        "Agent" => fields(&[("description", Text), ("prompt", Text)], &[
            ("subagent_type", Text), ("model", Text), ("effort", Text), ("run_in_background", Flag),
            ("name", Text), ("team_name", Text), ("mode", Text), ("isolation", Text),
        ]),
        "Skill" => fields(&[("skill", Text)], &[("args", Text)]),
        "Monitor" => fields(&[("description", Text)], &[
            ("timeout_ms", Number), ("persistent", Flag), ("command", Text), ("ws", Object),
        ]),
        "TaskCreate" => fields(
            &[("subject", Text), ("description", Text)],
            &[("activeForm", Text), ("metadata", Object)],
        ),
        "TaskGet" => fields(&[("taskId", Text)], &[]),
        "TaskUpdate" => fields(&[("taskId", Text)], &[
            ("subject", Text), ("description", Text), ("activeForm", Text), ("owner", Text),
            ("status", Choice(&["pending", "in_progress", "completed", "deleted"])),
            ("addBlocks", List), ("addBlockedBy", List), ("metadata", Object),
        ]),
        "TodoWrite" => fields(&[("todos", List)], &[]),
        "CronCreate" => fields(
            &[("cron", Text), ("prompt", Text)],
            &[("recurring", Flag), ("durable", Flag)],
        ),
        "CronDelete" => fields(&[("id", Text)], &[]),
        "EnterWorktree" => fields(&[], &[("name", Text), ("path", Text)]),
        "ExitWorktree" => fields(
            &[("action", Choice(&["keep", "remove"]))],
            &[("discard_changes", Flag)],
        ),
        _ => None,
    }
}

/// The fields of a built-in tool's input, each with whether it is required; `None` if not known.
pub fn input_fields(tool: &str) -> Option<Vec<(&'static str, bool)>> {
    let Schema { required, optional } = schema(tool)?;
    let required = required.iter().map(|(name, _)| (*name, true));
    Some(required.chain(optional.iter().map(|(name, _)| (*name, false))).collect())
}

/// A hook's `updatedInput` as the tool takes it: unknown keys are dropped, and a missing or
/// wrongly typed field is an error. Input for MCP tools and tools without a known schema passes.
pub fn accept_input(
    tool: &str,
    mut input: Map<String, Value>,
) -> Result<Map<String, Value>, InputError> {
    check(tool, &input, |_| true)?;
    if let Some(Schema { required, optional }) = schema(tool) {
        input.retain(|key, _| required.iter().chain(optional).any(|(name, _)| name == key));
    }
    Ok(input)
}

/// Checks the model's own input, in which an optional field may be `null`. Of the errors, only
/// `WrongType` makes the engine reject the event.
pub fn check_input(tool: &str, input: &Map<String, Value>) -> Result<(), InputError> {
    check(tool, input, |value| !value.is_null())
}

/// Checks the fields that the schema names, and ignores the rest.
fn check(
    tool: &str,
    input: &Map<String, Value>,
    is_given: fn(&Value) -> bool,
) -> Result<(), InputError> {
    let Some(Schema { required, optional }) = schema(tool) else {
        return Ok(());
    };
    let given = |field: &str| input.get(field).filter(|value| is_given(value));
    if let Some((name, _)) = required.iter().find(|(name, _)| given(name).is_none()) {
        return Err(InputError::Missing(name));
    }
    if tool == "Monitor" && given("command").is_some() == given("ws").is_some() {
        return Err(InputError::NotOneSource);
    }
    required.iter().chain(optional).try_for_each(|&(field, expected)| {
        given(field).map_or(Ok(()), |value| check_value(field, expected, value))
    })
}

fn check_value(field: &'static str, expected: Type, value: &Value) -> Result<(), InputError> {
    let expected = match (expected, value) {
        (Type::Choice(choices), _) if !choices.iter().any(|choice| value == choice) => {
            return Err(InputError::NotAChoice { field, choices });
        }
        // The tools also accept a number or a boolean written as a string.
        (Type::Number, Value::String(text)) if text.parse::<f64>().is_ok() => return Ok(()),
        (Type::Flag, Value::String(text)) if text == "true" || text == "false" => return Ok(()),
        (Type::Text | Type::Choice(_), _) => "string",
        (Type::Number, _) => "number",
        (Type::Flag, _) => "boolean",
        (Type::List, _) => "array",
        (Type::Object, _) => "object",
    };
    let found = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    if found == expected { Ok(()) } else { Err(InputError::WrongType { field, expected, found }) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn accept(tool: &str, input: Value) -> Result<Value, String> {
        let input = serde_json::from_value(input).unwrap();
        accept_input(tool, input).map(Value::Object).map_err(|error| error.to_string())
    }

    #[test]
    fn unknown_keys_are_dropped_only_for_built_in_tools() {
        let input = json!({"command": "ls", "x": 1});
        assert_eq!(accept("Bash", input.clone()), Ok(json!({"command": "ls"})));
        assert_eq!(accept("mcp__a__b", input.clone()), Ok(input));
    }

    #[test]
    fn errors_name_the_field() {
        assert!(accept("Bash", json!({"cmd": "ls"})).unwrap_err().contains("`command` is missing"));
        let null = accept("Bash", json!({"command": "ls", "description": null}));
        assert!(null.unwrap_err().contains("`description`"));
    }

    #[test]
    fn quoted_numbers_and_flags_pass() {
        let input = json!({"command": "ls", "timeout": "5000", "run_in_background": "false"});
        assert_eq!(accept("Bash", input.clone()), Ok(input));
    }
}
