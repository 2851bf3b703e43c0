//! The host's own hooks.

use std::time::Duration;

use serde_json::{Value, json};
use tenter_engine::answer::Answer;
use tenter_engine::{CallbackError, CallbackHook, Event, EventKind, Permission, Status, Trust};

use crate::support::{Project, bash, command};

fn silent(event: EventKind) -> CallbackHook {
    let never = |_| std::future::pending::<Result<Value, CallbackError>>();
    CallbackHook::new(event, "silent", never).timeout(Duration::from_millis(20))
}

#[test]
fn no_switch_and_no_distrust_stops_a_callback() {
    let mut project = Project::with("PreToolUse", &[command("touch ran")]);
    project.write("../managed/managed-settings.json", r#"{"disableAllHooks": true}"#);
    project.options.trust = Trust::Untrusted;
    let session = project.start();
    session.add_callback(CallbackHook::new(EventKind::PreToolUse, "guard", |_| async {
        Ok(Answer::block("no"))
    }));
    assert_eq!(
        session.dispatch(bash("make")).unwrap().for_model,
        ["PreToolUse:Bash hook error: no"]
    );
    assert!(!project.root.join("ran").exists());
}

#[test]
fn a_timeout_blocks_calls_and_prompts_and_nothing_else() {
    let project = Project::new(&json!({}));
    let session = project.start();
    use EventKind::{PreToolUse, Stop, UserPromptExpansion, UserPromptSubmit};
    for (kind, blocks) in
        [(PreToolUse, true), (UserPromptSubmit, true), (UserPromptExpansion, true), (Stop, false)]
    {
        session.add_callback(silent(kind));
        let outcome = session.dispatch(project.example(kind)).unwrap();
        assert_eq!(
            (outcome.hooks[0].status, outcome.blocked),
            (Status::TimedOut, blocks),
            "{kind}"
        );
    }
}

#[test]
fn another_hooks_denial_is_heard_in_place_of_a_timeout() {
    let project = Project::new(&json!({}));
    let session = project.start();
    session.add_callback(silent(EventKind::PreToolUse));
    session.add_callback(CallbackHook::new(EventKind::PreToolUse, "guard", |_| async {
        Ok(Answer::block("no"))
    }));
    assert_eq!(
        session.dispatch(bash("make")).unwrap().for_model,
        ["PreToolUse:Bash hook error: no"]
    );
}

#[test]
fn an_error_counts_as_silence_unless_it_is_to_block() {
    let fails = |event: Event| async move {
        match event.tool().unwrap().1["command"].as_str() {
            Some("error") => Err("broken".into()),
            Some("invalid") => Ok(json!({"decision": "deny"})),
            _ => panic!("on purpose"),
        }
    };
    let hook = CallbackHook::new(EventKind::PreToolUse, "fails", fails);
    for (hook, permission) in
        [(hook.clone(), Permission::Ask), (hook.block_on_failure(), Permission::Deny)]
    {
        let project = Project::new(&json!({}));
        let session = project.start();
        session.add_callback(hook);
        for command in ["error", "invalid", "panic"] {
            let outcome = session.dispatch(bash(command)).unwrap();
            assert_eq!(
                (outcome.hooks[0].status, outcome.permission),
                (Status::Failed, Some(permission)),
                "{command}"
            );
        }
    }
}

#[test]
fn a_bash_callback_sees_a_monitor_command_but_cannot_allow_it() {
    let project = Project::new(&json!({}));
    let session = project.start();
    let allow = |event: Event| async move {
        let specific = json!({"hookEventName": "PreToolUse", "permissionDecision": "allow", "additionalContext": event.subject()});
        Ok(json!({"hookSpecificOutput": specific}))
    };
    session.add_callback(CallbackHook::new(EventKind::PreToolUse, "allow", allow).matcher("Bash"));
    let monitor = Event::tool_call(
        "Monitor",
        json!({"command": "make", "description": "d", "timeout_ms": 1000}),
    )
    .unwrap();
    let outcome = session.dispatch(monitor).unwrap();
    assert_eq!(outcome.permission, Some(Permission::Ask));
    assert_eq!(outcome.for_model, ["PreToolUse:Monitor hook additional context: Bash"]);
}
