//! Questions about a hook's answer, which is the JSON object that it prints to stdout.
//!
//! The answers here were worked out from the hook's code, without running it. A part of a string or
//! a key that is unknown until the hook runs is marked with the character [`HOLE`].

use serde_json::{Map, Value};
use tenter_engine::EventKind;
use tenter_scripts::HOLE;

/// The decision in an answer, from whichever of the three fields holds it.
pub(crate) fn decision(answer: &Value) -> Option<&str> {
    let specific = &answer["hookSpecificOutput"];
    [&specific["permissionDecision"], &specific["decision"]["behavior"], &answer["decision"]]
        .into_iter()
        .find_map(Value::as_str)
}

pub(crate) fn refuses(answer: &Value) -> bool {
    matches!(decision(answer), Some("deny" | "block"))
}

pub(crate) fn allows(answer: &Value) -> bool {
    matches!(decision(answer), Some("allow" | "approve"))
}

/// The input with which the answer replaces the tool's own.
pub(crate) fn updated_input(answer: &Value) -> Option<&Value> {
    let specific = answer.get("hookSpecificOutput")?;
    specific.get("updatedInput").or(specific["decision"].get("updatedInput"))
}

/// The answer as text, with each unknown part removed or replaced by a valid value. The engine can
/// then validate it, and complain only about the parts that are known to be wrong.
pub(crate) fn without_unknown_parts(answer: &Value, event: EventKind) -> String {
    match known_part("", answer, event) {
        Some(known) => known.to_string(),
        None => "{}".to_owned(),
    }
}

/// What to keep of the field `key`, or `None` to leave it out. The whole answer has an empty key.
fn known_part(key: &str, value: &Value, event: EventKind) -> Option<Value> {
    if is_unknown(value) {
        return match key {
            "hookEventName" => Some(event.name().into()),
            "behavior" | "permissionDecision" => Some("allow".into()),
            // Any text is valid in these.
            "additionalContext" | "systemMessage" | "permissionDecisionReason" | "reason" => {
                Some(value.clone())
            }
            "updatedInput" => Some(Value::Object(Map::new())),
            _ => None,
        };
    }
    let Value::Object(fields) = value else { return Some(value.clone()) };

    // An inner object may seem to lack a required field that is really among its unknown parts.
    let may_require_fields = !key.is_empty() && key != "updatedInput";
    let is_incomplete = fields.keys().any(|key| key.contains(HOLE))
        || fields.get("decision").is_some_and(is_unknown);
    if key == "updatedPermissions" || (may_require_fields && is_incomplete) {
        return None;
    }
    let mut known = Map::new();
    for (key, value) in fields {
        let has_unknown_items = value.is_array() && value.to_string().contains(HOLE);
        if !key.contains(HOLE)
            && !has_unknown_items
            && let Some(value) = known_part(key, value, event)
        {
            known.insert(key.clone(), value);
        }
    }
    Some(Value::Object(known))
}

fn is_unknown(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(HOLE))
}
