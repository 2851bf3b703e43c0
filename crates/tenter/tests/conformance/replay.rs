//! Comparing outcomes with what was seen.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::interface::{Interface, Kind};
use crate::world::{World, entries, text};

pub(crate) fn check(recorded: &Value, kind: &Kind) -> Result<(), String> {
    let world = World::new(recorded);
    let (case, mut interface) = (&world.case, kind.open(&world));
    let mut differences = Vec::new();
    if let Some(turns) = case["turns"].as_array() {
        let mut heard = BTreeSet::new();
        for (number, turn) in turns.iter().enumerate() {
            let got = play_turn(&world, &mut *interface, turn, &mut heard);
            differences.extend(
                compare(&turn["seen"], &got).map(|found| format!("turn {number}: {found}")),
            );
        }
    } else if case["table"] == true {
        for step in case["steps"].as_array().unwrap() {
            let event = json!({
                "session_id": "s", "transcript_path": world.root.join("t.jsonl"), "cwd": world.root.join("project"),
                "permission_mode": case["flags"]["permission-mode"].as_str().unwrap_or("default"),
                "hook_event_name": "PreToolUse", "tool_name": step["tool"], "tool_input": step["input"], "tool_use_id": "t",
            });
            let got = fire(&world, &mut *interface, &event);
            differences.extend(
                compare(&step["seen"], &got).map(|found| format!("{}: {found}", step["input"])),
            );
        }
    } else {
        differences.extend(compare(&case["seen"], &fire(&world, &mut *interface, &case["event"])));
    }
    if differences.is_empty() { Ok(()) } else { Err(differences.join("\n")) }
}

/// The outcome, in the terms of `seen`.
fn fire(world: &World, interface: &mut dyn Interface, event: &Value) -> Value {
    let mut got = interface.dispatch(event);
    let input =
        if got["updated_input"].is_null() { &event["tool_input"] } else { &got["updated_input"] };
    got["command"] = input["command"].clone();
    got["ran"] = world.take_marks().into();
    got["model_wording"] = json!(paragraphs(&got["for_model"]));
    got["user_wording"] = got["for_user"].clone();
    got["for_model"] = json!(words(&json!([got["for_model"], got["updated_output"]])));
    got["for_user"] = json!(words(&got["for_user"]));
    got
}

/// Plays the host from one request to the model until the next: it fires the recorded events, and
/// runs each Bash command that went on to succeed.
fn play_turn(
    world: &World,
    interface: &mut dyn Interface,
    turn: &Value,
    heard: &mut BTreeSet<String>,
) -> Value {
    let (mut got, mut said) = (json!({}), Vec::new());
    for event in turn["events"].as_array().unwrap() {
        if event["hook_event_name"] == "PostToolUse" && event["tool_name"] == "Bash" {
            let (script, background) = interface.catch_up();
            said.extend(background);
            let command = script + &text(&event["tool_input"]["command"]);
            assert!(
                world.command("/bin/sh").args(["-c", &command]).output().unwrap().status.success()
            );
        }
        let outcome = interface.dispatch(event);
        match event["hook_event_name"].as_str() {
            Some("PreToolUse") => got["asked"] = (outcome["permission"] == "ask").into(),
            Some("Stop") => got["sent_back"] = outcome["blocked"].clone(),
            _ => {}
        }
        said.push(outcome);
    }
    said.extend(interface.catch_up().1);
    let words = words(&said.iter().map(|result| result["for_model"].clone()).collect());
    got["for_model"] = words.into_iter().filter(|word| heard.insert(word.clone())).collect();
    got["ran"] = world.take_marks().into();
    got
}

/// Hooks print `SAY_x` words, so that a case can tell who heard what.
fn words(value: &Value) -> BTreeSet<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("SAY_[A-Za-z0-9]+").unwrap());
    WORD.find_iter(&value.to_string()).map(|word| word.as_str().to_owned()).collect()
}

/// The paragraphs of a list of texts that hold such a word.
fn paragraphs(texts: &Value) -> BTreeSet<String> {
    let texts = texts.as_array().into_iter().flatten().filter_map(Value::as_str);
    let all = texts.flat_map(|text| text.split("\n\n"));
    all.filter(|part| part.contains("SAY_")).map(|part| part.trim().to_owned()).collect()
}

fn compare<'a>(seen: &'a Value, got: &'a Value) -> impl Iterator<Item = String> {
    assert!(entries(seen).next().is_some(), "the case has not been recorded");
    let sorted = |marks: &Value| {
        let mut marks: Vec<_> = marks.as_array().into_iter().flatten().map(text).collect();
        marks.sort();
        marks
    };
    let agrees = move |name: &str, want: &Value| match name {
        // Without a terminal the client shows only part of what is for the user.
        "for_user" => words(want).is_subset(&words(&got[name])),
        "user_wording" => sorted(want).iter().all(|text| sorted(&got[name]).contains(text)),
        // Moving the paths in marks can change their order.
        "ran" => sorted(want) == sorted(&got[name]),
        _ => *want == got[name],
    };
    let differing = entries(seen).filter(move |(name, want)| !agrees(name, want));
    differing.map(|(name, want)| format!("{name}: client {want}, Tenter {}", got[name]))
}
