use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};
use tenter_engine::EventKind;

use super::*;

const FIRST: &str = "11111111-1111-4111-8111-111111111111";

fn recorded(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/transcripts").join(path)
}

fn read(transcripts: &[Transcript]) -> (Vec<Entry>, Totals) {
    let mut entries = Vec::new();
    let mut keep = |entry| {
        entries.push(entry);
        ControlFlow::Continue(())
    };
    let totals = Reader::default().read(transcripts, &mut keep).unwrap();
    (entries, totals)
}

fn read_text(text: &[u8]) -> (Vec<Entry>, Totals) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    read(&find(&[file.path().into()]).unwrap())
}

fn calls(entries: &[Entry]) -> Vec<&Call> {
    let call = |entry| match entry {
        &Entry { happening: Happening::Call(ref call), .. } => Some(call),
        _ => None,
    };
    entries.iter().filter_map(call).collect()
}

fn first_session() -> String {
    std::fs::read_to_string(recorded(&format!("projects/-box-project/{FIRST}.jsonl"))).unwrap()
}

fn call_line(id: usize) -> String {
    let call = json!({"type": "tool_use", "id": id.to_string(), "name": "Bash", "input": {"command": "é"}});
    json!({"type": "assistant", "cwd": "/p", "message": {"content": [call]}}).to_string() + "\n"
}

#[test]
#[cfg_attr(windows, ignore = "the recorded session has Linux paths")]
fn the_events_are_those_that_the_clients_hooks_were_sent() {
    let mut transcripts = find(&[recorded("projects")]).unwrap();
    // A checkout does not keep the files' ages.
    transcripts.sort_by_key(|it| (it.parent.clone().unwrap_or(it.path.clone()), it.parent.clone()));
    let (entries, totals) = read(&transcripts);
    assert_eq!((totals.sessions, totals.subagents, totals.torn_lines), (2, 1, 0));
    assert_eq!((totals.repeated_calls, totals.invalid_calls), (2, 3));

    let gist = |event: &Value| {
        let names: &[_] = match event["hook_event_name"].as_str().unwrap() {
            "PreToolUse" => &["tool_use_id", "tool_input", "cwd", "permission_mode", "agent_type"],
            _ => &["tool_use_id", "agent_type", "source", "prompt", "trigger"],
        };
        let names = ["session_id", "hook_event_name"].iter().chain(names);
        names.map(|name| &event[name]).cloned().collect::<Value>().to_string()
    };
    let mut balance = BTreeMap::<_, i32>::new();
    for entry in &entries {
        let event = entry.event(Path::new("/box/home")).unwrap();
        // No hook listened for the one, and a rule ended the other before any hook.
        if event.kind() == EventKind::UserPromptExpansion || event.to_line().contains("/.env") {
            continue;
        }
        let ending = calls(std::slice::from_ref(entry)).pop().and_then(|call| call.ending);
        for event in
            ending.map(|it| entry.sequel(event.clone(), it).unwrap()).into_iter().chain([event])
        {
            *balance.entry(gist(&json!(event))).or_default() += 1;
        }
    }
    for line in std::fs::read_to_string(recorded("events.jsonl")).unwrap().lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        // The agent that writes a summary has no type, and leaves no transcript.
        if event["agent_type"] != "" {
            *balance.entry(gist(&event)).or_default() -= 1;
        }
    }
    balance.retain(|_, surplus| *surplus != 0);
    assert_eq!(balance, BTreeMap::new());
}

#[test]
fn a_result_tells_what_the_client_decided() {
    let (entries, _) = read_text(first_session().as_bytes());
    let fates: Vec<_> = calls(&entries).iter().map(|call| (call.gate, call.ending)).collect();
    let expected = [
        (Gate::Allowed, Some(EventKind::PostToolUse)),
        (Gate::DeniedByHook, None),
        (Gate::Asked, None),
        (Gate::Allowed, Some(EventKind::PostToolUseFailure)),
        (Gate::Denied, None),
        (Gate::Denied, None),
    ];
    assert_eq!(fates[..6], expected);
}

#[test]
fn a_skill_lasts_until_its_process_ends() {
    let (entries, _) = read_text(first_session().as_bytes());
    let skills_at = |command: &str| {
        let is_it =
            |it: &&Entry| matches!(&it.happening, Happening::Call(c) if c.input.contains(command));
        entries.iter().find(is_it).unwrap().setting.skills.clone()
    };
    assert_eq!(
        ["echo here", "echo after", "echo resumed"].map(skills_at),
        [vec![], vec!["tidy"], vec![]]
    );
}

#[test]
fn a_mark_and_other_line_endings_change_nothing() {
    let clean = first_session();
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n"));
    let [clean, saved] = [clean, saved].map(|text| read_text(text.as_bytes()));
    assert_eq!(format!("{:?}", calls(&saved.0)), format!("{:?}", calls(&clean.0)));
    assert_eq!(Totals { bytes: 0, ..saved.1 }, Totals { bytes: 0, ..clean.1 });
}

#[test]
fn a_long_line_is_counted_and_what_follows_is_read() {
    let long = format!("{{\"type\":\"user\",\"picture\":\"{}\"}}\n", "A".repeat(LINE_BYTES));
    let (entries, totals) = read_text([call_line(1), long, call_line(2)].concat().as_bytes());
    assert_eq!((calls(&entries).len(), totals.long_lines, totals.torn_lines), (2, 1, 0));
    assert_eq!(entries.last().unwrap().line, 3);
}

#[test]
fn calls_without_results_are_all_given() {
    let (entries, _) = read_text((0..1000).map(call_line).collect::<String>().as_bytes());
    assert!(calls(&entries).iter().map(|call| call.id.parse()).eq((0..1000).map(Ok)));
}

#[test]
fn only_whole_paths_are_moved() {
    let moved = Move { from: "/a/app".into(), to: "/b\"".into() };
    assert_eq!(
        moved.text("cd /a/app; ls /a/app/x /a/app2 /x/a/app"),
        "cd /b\"; ls /b\"/x /a/app2 /x/a/app"
    );
    assert_eq!(moved.json(r#"["ls\n/a/app"]"#), r#"["ls\n/b\""]"#);
}

proptest! {
    #![proptest_config(tenter_testing::seeded())]

    #[test]
    fn a_line_torn_anywhere_costs_only_itself(cut in 1..call_line(2).len() - 1, is_last: bool) {
        let (torn, after) = (call_line(2), format!("\n{}", call_line(3)));
        let after = if is_last { "" } else { &after };
        let text = [call_line(1).as_bytes(), &torn.as_bytes()[..cut], after.as_bytes()].concat();
        let (entries, totals) = read_text(&text);
        prop_assert_eq!((calls(&entries).len(), totals.torn_lines), (2 - usize::from(is_last), 1));
    }
}
