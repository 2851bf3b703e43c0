//! JSON Schemas, generated from the Rust types.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, schema_for};
use serde_json::{Value, json};

use crate::answer::{Answer, SPECIFIC};
use crate::event::Common;
use crate::shape::Shape;
use crate::{BackgroundResult, EventKind, Outcome};

/// What hooks receive on this event.
pub fn event(kind: EventKind) -> Value {
    let mut schema = kind.schema().to_value();
    let common = schema_for!(Common).to_value();
    for section in ["properties", "$defs"] {
        for (name, value) in common[section].as_object().into_iter().flatten() {
            if schema[section].get(name).is_none() {
                schema[section][name] = value.clone();
            }
        }
    }
    schema["properties"]["hook_event_name"] = json!({"const": kind.name()});
    let required = kind.fields().iter().filter(|field| field.required).map(|field| field.name);
    schema["required"] = ["hook_event_name"].into_iter().chain(required).collect();
    schema
}

/// What hooks may answer on this event.
pub fn answer(kind: EventKind) -> Value {
    let mut schema = schema_for!(Answer).to_value();
    without_null(&mut schema);
    schema["title"] = format!("{kind}Answer").into();
    let specific = &mut schema["$defs"]["Specific"];
    let all = specific["properties"].take();
    specific["properties"] = json!({"hookEventName": {"const": kind.name()}});
    for field in kind.output_fields() {
        specific["properties"][field.name] = match field.shape {
            Shape::OneOf(words) => {
                json!({"description": all[field.name]["description"], "enum": words})
            }
            _ => all[field.name].clone(),
        };
    }
    let required = kind.output_fields().filter(|field| field.required).map(|field| field.name);
    specific["required"] = ["hookEventName"].into_iter().chain(required).collect();
    if kind.spec().outputs.is_empty() {
        schema["properties"][SPECIFIC] = false.into();
    }
    drop_unused_definitions(&mut schema);
    schema
}

/// What a dispatch returns.
pub fn outcome() -> Value {
    as_written::<Outcome>()
}

/// What a background hook leaves when it ends.
pub fn background_result() -> Value {
    as_written::<BackgroundResult>()
}

fn as_written<T: JsonSchema>() -> Value {
    SchemaSettings::default()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// Removes the `null` that the schema of an `Option` admits, because Claude Code rejects it.
fn without_null(schema: &mut Value) {
    match schema {
        Value::Array(items) => {
            items.retain(|item| item != "null" && *item != json!({"type": "null"}));
            items.iter_mut().for_each(without_null);
        }
        Value::Object(fields) => fields.values_mut().for_each(without_null),
        _ => {}
    }
}

fn drop_unused_definitions(schema: &mut Value) {
    loop {
        let text = schema.to_string();
        let Some(definitions) = schema["$defs"].as_object_mut() else { return };
        let before = definitions.len();
        definitions.retain(|name, _| text.contains(&format!("\"#/$defs/{name}\"")));
        if definitions.len() == before {
            return;
        }
    }
}
