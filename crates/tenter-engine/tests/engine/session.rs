//! State that outlives one event.

use serde_json::{Value, json};
use tenter_engine::event::{CwdChanged, PermissionRequest, Stop};
use tenter_engine::{Event, EventKind, Permission, PermissionMode, Status, Trust};

use crate::support::{Project, answering, bash, command, eventually, hooks, rules};

fn request() -> Event {
    let tool_input = bash("make").tool().unwrap().1.clone();
    PermissionRequest { tool_name: "Bash".into(), tool_input, ..Default::default() }.into()
}

fn granting(updates: Value) -> Project {
    let decision = json!({"decision": {"behavior": "allow", "updatedPermissions": updates}});
    Project::with("PermissionRequest", &[answering("PermissionRequest", decision)])
}

fn allow_make(kind: &str, destination: &str) -> Value {
    json!({"type": kind, "rules": [{"toolName": "Bash", "ruleContent": "make *"}], "behavior": "allow", "destination": destination})
}

#[test]
fn an_untrusted_project_runs_nothing_and_grants_nothing() {
    let mut settings = hooks("PreToolUse", &[command("touch ran")]);
    settings["permissions"] =
        json!({"allow": ["Bash(make)"], "deny": ["Bash(deploy)"], "defaultMode": "acceptEdits"});
    let mut project = Project::new(&settings);
    project.options.trust = Trust::Untrusted;
    let session = project.start();
    let outcome = session.dispatch(bash("make")).unwrap();
    assert_eq!(
        (outcome.permission, &*outcome.hooks[0].reason()),
        (Some(Permission::Ask), "the project is not trusted")
    );
    assert!(session.dispatch(bash("deploy")).unwrap().blocked);
    assert_eq!(session.permission_mode(), PermissionMode::Default);
    assert!(!project.root.join("ran").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn a_rule_is_saved_through_a_link_and_can_be_removed() {
    let project = granting(json!([allow_make("addRules", "localSettings")]));
    let before = "{\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Read\"\n\t\t]\n\t}\n}\n";
    project.write("real.json", before);
    tenter_testing::set_mode(&project.root.join("real.json"), 0o640);
    tenter_system::files::link(
        "../real.json".as_ref(),
        &project.root.join(".claude/settings.local.json"),
    )
    .unwrap();
    let session = project.start();

    session.dispatch(request()).unwrap();
    assert_eq!(session.dispatch(bash("make all")).unwrap().permission, Some(Permission::Allow));
    assert_eq!(
        project.read("real.json"),
        before.replace("\"Read\"", "\"Read\",\n\t\t\t\"Bash(make *)\"")
    );
    assert_eq!(tenter_testing::mode(&project.root.join("real.json")), Some(0o640));

    session
        .update_permissions(&[
            serde_json::from_value(allow_make("removeRules", "localSettings")).unwrap()
        ])
        .unwrap();
    assert_eq!(session.dispatch(bash("make all")).unwrap().permission, Some(Permission::Ask));
    assert_eq!(project.read("real.json"), before);
}

#[test]
fn a_damaged_file_is_not_overwritten_by_a_rule() {
    let project = granting(json!([allow_make("addRules", "localSettings")]));
    project.write(".claude/settings.local.json", "{\"mine\": ");
    let outcome = project.fire(request());
    assert_eq!(outcome.permission, Some(Permission::Allow));
    assert!(outcome.findings.last().unwrap().message.contains("could not be saved"));
    assert_eq!(project.read(".claude/settings.local.json"), "{\"mine\": ");
}

#[test]
fn a_hook_can_change_the_mode_but_not_to_bypass() {
    for (wish, mode) in [
        ("acceptEdits", PermissionMode::AcceptEdits),
        ("bypassPermissions", PermissionMode::Default),
    ] {
        let project =
            granting(json!([{"type": "setMode", "mode": wish, "destination": "session"}]));
        let session = project.start();
        session.dispatch(request()).unwrap();
        assert_eq!(session.permission_mode(), mode);
    }
}

#[test]
fn a_permission_request_does_not_wait_for_the_losers() {
    let allow = answering("PermissionRequest", json!({"decision": {"behavior": "allow"}}));
    let project = Project::with(
        "PermissionRequest",
        &[allow, command("until [ -e go ]; do sleep 0.02; done; touch done")],
    );
    let session = project.start();
    let outcome = session.dispatch(request()).unwrap();
    assert_eq!(
        (outcome.permission, outcome.hooks[1].status),
        (Some(Permission::Allow), Status::Background)
    );
    project.write("go", "");
    eventually(|| project.root.join("done").exists());
}

#[test]
fn a_dry_session_waits_for_them_and_saves_nothing() {
    let allow = json!({"decision": {"behavior": "allow", "updatedPermissions": [allow_make("addRules", "localSettings")]}});
    let deny = r#"sleep 0.5; echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny"}}}'"#;
    let mut project =
        Project::with("PermissionRequest", &[answering("PermissionRequest", allow), command(deny)]);
    project.options.dry = true;
    assert_eq!(rules(&project.fire(request())), ["permission-race"]);
    assert!(!project.root.join(".claude/settings.local.json").exists());
}

#[test]
fn stop_hook_active_is_filled_in_for_the_host() {
    let project =
        Project::with("Stop", &[command(r#"grep -q '"stop_hook_active":true' || exit 2"#)]);
    let session = project.start();
    let stops = [(); 3].map(|()| session.dispatch(Stop::default().into()).unwrap().blocked);
    assert_eq!(stops, [true, false, true]);
}

#[test]
fn a_directorys_variables_go_when_it_is_left() {
    let write =
        |text: &str| json!([{"hooks": [command(&format!("echo {text} >>\"$CLAUDE_ENV_FILE\""))]}]);
    let project = Project::new(
        &json!({"hooks": {"SessionStart": write("A=1"), "CwdChanged": write("B=${PWD##*/}")}}),
    );
    let session = project.start();
    session.dispatch(project.example(EventKind::SessionStart)).unwrap();
    for folder in ["one", "two"] {
        project.write(&format!("{folder}/file"), "");
        let new_cwd = Some(project.root.join(folder).to_string_lossy().into_owned());
        session.dispatch(CwdChanged { new_cwd, old_cwd: None }.into()).unwrap();
        assert_eq!(session.env_script(), format!("A=1\nB={folder}\n"));
    }
    session.shutdown();
    assert_eq!(project.root.join("../home/.claude/session-env").read_dir().unwrap().count(), 0);
}

#[test]
fn a_background_result_is_announced_and_handed_over_once() {
    let project = Project::with(
        "PostToolUse",
        &[json!({"type": "command", "command": "echo red >&2; exit 2", "asyncRewake": true})],
    );
    let session = project.start();
    assert_eq!(
        session.dispatch(project.example(EventKind::PostToolUse)).unwrap().hooks[0].status,
        Status::Background
    );
    session.background_finished();
    let [result] = &session.take_background()[..] else { panic!("there is not one result") };
    assert!(result.wake && result.for_model[0].ends_with(": red"));
    assert_eq!(project.notices("background").len(), 1);
    assert!(session.take_background().is_empty());
}

#[test]
fn every_dispatch_and_hook_is_observed() {
    let project = Project::with(
        "PreToolUse",
        &[json!({"type": "command", "command": "exit 2", "statusMessage": "Checking"})],
    );
    project.fire(bash("make"));
    let notices = project.notices("");
    let kinds: Vec<_> = notices.iter().map(|notice| notice["notice"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["dispatch_started", "hook_started", "hook_ended", "dispatch_ended"]);
    assert_eq!(
        (&notices[1]["hook"]["status_message"], &notices[2]["hook"]["status"]),
        (&json!("Checking"), &json!("blocked"))
    );
}
