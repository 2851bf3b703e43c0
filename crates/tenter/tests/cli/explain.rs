//! `tenter explain`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Project, command};

#[test]
fn every_hook_has_its_reason_and_none_runs() {
    let with_if = |rule: &str| json!({"type": "command", "command": "touch ran", "if": rule});
    let project = Project::new(&json!({"hooks": {"PreToolUse": [
        {"matcher": "Bash", "hooks": [
            command("touch ran"), with_if("Bash(git *)"), with_if("Bash(rm *)"), with_if("Bash(* --force)"), with_if("Edit"), with_if("Bash|Edit"),
        ]},
        {"matcher": "Edit|Write", "hooks": [command("format")]},
        {"matcher": "*.ts", "hooks": [command("lint")]},
        {"hooks": [command("touch ran")]},
    ]}}));
    assert_snapshot!(project.screen(&["explain", "--bash", "git push $(cat remote)"], ""));
    assert!(!project.root.join("ran").exists());
}

#[test]
fn a_dropped_file_shows_what_is_lost() {
    let handlers = json!([command("guard"), {"type": "command", "command": "log", "timeout": "5"}]);
    let project = Project::new(
        &json!({"permissions": {"deny": ["Bash(make)"]}, "hooks": {"PreToolUse": [{"hooks": handlers}]}}),
    );
    assert_snapshot!(project.screen(&["explain", "--bash", "make"], ""));
}

#[test]
fn json_gives_the_place_of_each_hook() {
    let project = Project::guarded_by(&["guard"]);
    let explanation = project.json(&["explain", "--bash", "make"]);
    let hook = &explanation["hooks"][0];
    assert_eq!(
        (&hook["fires"], &hook["file"], &hook["line"]),
        (&json!(true), &json!(project.root.join(".claude/settings.json")), &json!(6))
    );
    assert_eq!(explanation["permission"], "ask");
}
