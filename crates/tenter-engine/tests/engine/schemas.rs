//! The schemas in `schemas/` are what the types generate, and they fit real data.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenter_engine::answer::Answer;
use tenter_engine::{Event, EventKind, schema};

use crate::support::{Project, answering, bash, command};

fn fits(schema: &Value, value: &Value) -> bool {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", schema.clone()).unwrap();
    let index = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(value, index).is_ok()
}

#[test]
fn the_files_have_not_drifted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas");
    let mut all: Vec<(PathBuf, _)> = vec![
        ("outcome".into(), schema::outcome()),
        ("background-result".into(), schema::background_result()),
    ];
    for &kind in EventKind::ALL {
        all.push((Path::new("events").join(kind.name()), schema::event(kind)));
        all.push((Path::new("answers").join(kind.name()), schema::answer(kind)));
    }
    for (name, schema) in all {
        let (path, text) = (folder.join(name).with_extension("json"), format!("{schema:#}\n"));
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).is_ok_and(|saved| saved == text),
            "{}: test with UPDATE_SCHEMAS=1",
            path.display()
        );
    }
}

#[test]
fn each_event_fits_its_own_schema_alone() {
    for &kind in EventKind::ALL {
        let event = json!(Event::example(kind, Path::new("/project")));
        assert!(fits(&schema::event(kind), &event), "{kind}");
        assert_eq!(fits(&schema::event(EventKind::Stop), &event), kind == EventKind::Stop);
    }
}

#[test]
fn an_answer_fits_its_schema_exactly_when_the_engine_takes_it() {
    let values = [
        json!(null),
        json!(true),
        json!("defer"),
        json!("accept"),
        json!(["a"]),
        json!({}),
        json!({"behavior": "deny"}),
    ];
    for &kind in EventKind::ALL {
        let schema = schema::answer(kind);
        let names = kind.spec().outputs.iter().chain(&["unknown"]);
        let specific = names.flat_map(|name| {
            values.iter().map(
                move |value| json!({"hookSpecificOutput": {"hookEventName": kind, *name: value}}),
            )
        });
        for answer in specific.chain(values.iter().map(|value| json!({"systemMessage": value}))) {
            assert_eq!(
                fits(&schema, &answer),
                Answer::from_object(answer.as_object().unwrap().clone()).is_ok(),
                "{answer}"
            );
        }
    }
}

#[test]
fn an_outcome_fits_its_schema() {
    let rewrite = answering("PreToolUse", json!({"updatedInput": {"command": "ls"}}));
    let outcome =
        Project::with("PreToolUse", &[rewrite, command("echo unseen")]).fire(bash("make"));
    assert!(
        fits(&schema::outcome(), &json!(outcome))
            && !fits(&schema::outcome(), &json!({"event": "Stop"}))
    );
}
