//! Events whose bulk is handed on without being decoded.

use serde_json::{Value, json};
use tenter_engine::{Event, Verdict};

use crate::support::{Project, command};

fn large_edit() -> (Value, Event) {
    let text = |word: &str| format!("let é = \"{word}\\\";\n").repeat(50_000);
    let input = json!({"file_path": "a.rs", "old_string": text("old"), "new_string": text("new")});
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": input});
    (input, Event::from_bytes(event.to_string().into_bytes()).unwrap())
}

#[test]
fn a_hook_gets_every_byte() {
    let project = Project::with("PreToolUse", &[command("cat >got")]);
    let (input, event) = large_edit();
    project.fire(event);
    assert!(serde_json::from_str::<Value>(&project.read("got")).unwrap()["tool_input"] == input);
}

#[test]
fn a_rule_on_a_long_text_sees_it() {
    let verdict = |rule: &str| {
        Project::new(&json!({"permissions": {"deny": [rule]}})).fire(large_edit().1).verdict
    };
    assert_eq!(verdict("Edit(new_string:*new*)"), Verdict::Block);
    assert_eq!(verdict("Edit(new_string:*old*)"), Verdict::Ask);
}
