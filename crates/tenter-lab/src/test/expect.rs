//! What a test expects, and whether an outcome fits it.

use serde::Serialize;
use serde_json::Value;
use tenter_engine::EventKind;
use tenter_engine::tools::Object;

use super::unknown;
use crate::sandbox::EffectKind;

const FLAGS: &[&str] = &["blocked", "halt", "unsure", "retry", "reload_skills"];
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "permission", "for_model", "for_user", "reason", "because", "updated_input", "updated_output",
    "for_nobody", "stop_reason", "terminal_sequences", "updated_permissions", "classifier_context",
    "initial_user_message", "session_title", "watch_paths", "env_script", "display_content",
    "compact_instructions", "worktree_path", "elicitation_action", "elicitation_content", "hooks",
    "findings", "event", "verdict",
];
/// What a test can see beside the outcome's own fields.
const BESIDE: &[&str] = &["ran", "files", "background", "effects"];

/// The keys of the items of these lists.
#[rustfmt::skip]
const ITEMS: &[(&str, &[&str])] = &[
    ("hooks", &[
        "source", "file", "line", "column", "type", "handler", "matcher", "if", "status_message",
        "status", "reason", "duration_ms", "exit_code", "stdout", "stderr", "decision", "problem",
    ]),
    ("findings", &["rule", "severity", "file", "line", "column", "message", "fix"]),
    ("for_nobody", &["hook", "why", "text"]),
    ("background", &["dispatch", "event", "hook", "for_model", "wake"]),
    ("effects", &["kind", "target", "diff"]),
];

const PERMISSIONS: &[&str] = &["allow", "ask", "deny", "defer"];
const VERDICTS: &[&str] =
    &["proceed", "proceed_then_halt", "ask", "defer", "block", "block_and_halt", "unsure"];
/// Fields that hold one of a few words.
const WORDS: &[(&str, &[&str])] = &[
    ("verdict", VERDICTS),
    ("permission", PERMISSIONS),
    ("decision", PERMISSIONS),
    ("elicitation_action", &["accept", "decline", "cancel"]),
    ("kind", &EffectKind::NAMES),
    ("severity", &["error", "warning", "info"]),
    (
        "status",
        &["skipped", "success", "blocked", "failed", "timed_out", "background", "over_limit"],
    ),
];

/// An expectation that does not hold.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    /// Its key under `expect`.
    pub field: String,
    /// As written.
    pub expected: Value,
    /// What the field held.
    pub actual: Value,
}

pub(super) fn mismatches(expect: &Object, actual: &Value) -> Vec<Mismatch> {
    let holds = |field: &str, expected| match field {
        "verdict" => is_the_verdict(expected, &actual[field]),
        _ => fits(expected, &actual[field]),
    };
    let failed = expect.iter().filter(|(field, expected)| !holds(field, expected));
    let mismatch = |(field, expected): (&String, &Value)| Mismatch {
        field: field.clone(),
        expected: expected.clone(),
        actual: actual[field].clone(),
    };
    failed.map(mismatch).collect()
}

/// One verdict's name is part of another's, so these are compared whole.
fn is_the_verdict(expected: &Value, actual: &Value) -> bool {
    match negated(expected) {
        Some(Value::Array(others)) => !others.contains(actual),
        Some(opposite) => !is_the_verdict(opposite, actual),
        None => expected == actual,
    }
}

pub(super) fn negated(expected: &Value) -> Option<&Value> {
    expected.as_object().filter(|keys| keys.len() == 1)?.get("not")
}

/// Whether a value meets an expectation. Text is matched as a substring, every item of an expected
/// list must be found, an object must have the expected fields, and `{not: ...}` negates.
pub(super) fn fits(expected: &Value, actual: &Value) -> bool {
    match (negated(expected), expected, actual) {
        // "Not these" means none of them, which is stronger than "not all of them".
        (Some(Value::Array(items)), ..) if !items.is_empty() => {
            !items.iter().any(|item| fits(item, actual))
        }
        (Some(opposite), ..) => !fits(opposite, actual),
        // An empty file is not a missing one.
        (_, Value::Null, Value::String(_)) | (_, Value::String(_), Value::Null) => false,
        (_, expected, _) if is_empty(expected) => is_empty(actual),
        (_, Value::Array(wanted), _) => wanted.iter().all(|item| fits(item, actual)),
        (_, _, Value::Array(items)) => items.iter().any(|item| fits(expected, item)),
        (_, Value::Object(wanted), Value::Object(_)) => {
            wanted.iter().all(|(name, field)| fits(field, &actual[name]))
        }
        (_, Value::String(_), Value::Object(fields)) => {
            fields.values().any(|field| fits(expected, field))
        }
        (_, Value::String(part), Value::String(text)) => {
            // One file of tests serves every system, so a path may be written with either slash.
            let slashed = |text: &str| text.replace(std::path::MAIN_SEPARATOR, "/");
            slashed(text).contains(&slashed(part))
        }
        (_, Value::Number(_) | Value::Bool(_), Value::String(text)) => {
            text.contains(&expected.to_string())
        }
        (_, Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        _ => expected == actual,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    }
}

/// Rejects expectations that would hold whatever the hooks do. Under `not`, a typo would always
/// pass.
pub(super) fn validate(expect: &Object, event: EventKind) -> Result<(), String> {
    if expect.keys().all(|field| field == "event") {
        return Err("it expects nothing: give `expect` a field, such as `blocked`".to_owned());
    }
    let known = [FLAGS, OTHERS, BESIDE].concat();
    for (field, expected) in expect {
        if !known.contains(&field.as_str()) {
            return Err(unknown(field, "a field of the outcome", known));
        }
        if field == "permission" && !event.decides_permission() {
            return Err(format!("{event} has no `permission`: expect `blocked`"));
        }
        let names_files = expected.as_object().is_some_and(|files| !files.is_empty());
        if field == "files" && (!names_files || negated(expected).is_some()) {
            return Err("under `expect`, `files` maps each path to its text".to_owned());
        }
        validate_field(field, expected)?;
    }
    Ok(())
}

fn validate_field(field: &str, expected: &Value) -> Result<(), String> {
    let listed = |table: &[(&str, &'static [&'static str])]| {
        table.iter().find(|(name, _)| *name == field).map(|(_, words)| words.iter().copied())
    };
    if let Some(opposite) = negated(expected) {
        return validate_field(field, opposite);
    }
    match expected {
        Value::Bool(_) if FLAGS.contains(&field) => Ok(()),
        _ if FLAGS.contains(&field) => Err(format!("`{field}` must be true or false")),
        Value::Null if field == "permission" => Err("`permission` has no value".to_owned()),
        Value::Null => Ok(()),
        Value::Array(items) => items.iter().try_for_each(|item| validate_field(field, item)),
        _ => match (listed(WORDS), listed(ITEMS), expected) {
            (Some(words), ..) => {
                let word = expected.as_str().map_or_else(|| expected.to_string(), str::to_owned);
                if words.clone().any(|known| known == word) {
                    Ok(())
                } else {
                    Err(unknown(&word, &format!("a `{field}`"), words))
                }
            }
            (_, Some(_), Value::Object(keys)) if keys.is_empty() => {
                Err(format!("an empty item under `{field}` expects nothing"))
            }
            (_, Some(known), Value::Object(keys)) => keys.iter().try_for_each(|(key, value)| {
                if known.clone().any(|name| name == key) {
                    validate_field(key, value)
                } else {
                    Err(unknown(key, &format!("a key under `{field}`"), known.clone()))
                }
            }),
            // Text would be found in a hook that was skipped, too.
            _ if field == "hooks" => {
                Err("`hooks` takes fields, such as `{status: blocked}`; `ran` takes names"
                    .to_owned())
            }
            _ => Ok(()),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn every_field_of_the_outcome_can_be_expected() {
        let schema = include_str!("../../../../schemas/outcome.json");
        let schema: Value = serde_json::from_str(schema).unwrap();
        let same = |shape: &Value, mut ours: Vec<&str>| {
            let mut theirs: Vec<_> = shape["properties"].as_object().unwrap().keys().collect();
            theirs.sort();
            ours.sort_unstable();
            assert_eq!(theirs, ours);
        };
        same(&schema, [FLAGS, OTHERS].concat());
        for (name, (_, keys)) in ["HookRun", "Finding", "Unheard"].iter().zip(ITEMS) {
            same(&schema["$defs"][name], keys.to_vec());
        }
    }

    #[test]
    fn text_is_a_part_a_list_is_all_and_an_empty_one_is_nothing() {
        let said = json!(["the branch is protected", "see line 42"]);
        let cases = [
            (json!("protected"), true),
            (json!("Protected"), false),
            (json!(42), true),
            (json!(["line", "branch"]), true),
            (json!(["line", "trunk"]), false),
            (json!({"not": "trunk"}), true),
            (json!({"not": ["trunk", "branch"]}), false),
            (json!(["branch", {"not": "line"}]), false),
            (json!([]), false),
            (json!(""), false),
            (json!({"not": []}), true),
        ];
        for (expected, holds) in cases {
            assert_eq!(fits(&expected, &said), holds, "{expected}");
        }
    }

    #[test]
    fn the_fields_of_an_item_must_fit_one_and_the_same_item() {
        let hooks =
            json!([{"handler": "a.sh", "exit_code": 0}, {"handler": "b.sh", "exit_code": 2}]);
        assert!(fits(&json!({"handler": "b", "exit_code": 2}), &hooks));
        assert!(!fits(&json!({"handler": "a", "exit_code": 2}), &hooks));
        assert!(!fits(&json!({"command": "x"}), &Value::Null));
        assert!(!fits(&json!(false), &Value::Null));
        assert!(!fits(&json!(""), &Value::Null) && !fits(&Value::Null, &json!("")));
    }

    #[test]
    fn a_verdict_is_compared_whole() {
        let holds = |expected: Value| {
            let expect = Object::from_iter([("verdict".to_owned(), expected)]);
            mismatches(&expect, &json!({"verdict": "block_and_halt"})).is_empty()
        };
        assert!(holds(json!("block_and_halt")) && holds(json!({"not": ["block", "ask"]})));
        assert!(!holds(json!("block")) && !holds(json!({"not": "block_and_halt"})));
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::from),
            (0..9).prop_map(Value::from),
            "[a-c]{1,3}".prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 12, 3, |inner| {
            prop::collection::btree_map("[a-c]", inner, 1..3).prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_value_fits_itself_and_never_nothing(value in values(), other in values()) {
            prop_assert!(fits(&value, &value) && fits(&value, &json!([other, value])));
            prop_assert!(!fits(&value, &Value::Null) && !fits(&value, &json!([])));
            prop_assert_ne!(fits(&value, &other), fits(&json!({"not": value}), &other));
        }
    }
}
