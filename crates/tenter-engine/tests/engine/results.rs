//! The results that the recorded cases do not compare, and the findings of a run.

use serde_json::{Value, json};
use tenter_engine::{EventKind, Status};

use crate::support::{Project, answering, bash, command, printing, rules};

fn outcome(kind: EventKind, handlers: &[Value]) -> Value {
    let project = Project::with(kind.name(), handlers);
    json!(project.fire(project.example(kind)))
}

#[test]
fn each_events_own_fields_reach_the_outcome() {
    use EventKind::*;
    for (kind, field, value, result) in [
        (SessionStart, "initialUserMessage", json!("go"), "initial_user_message"),
        (SessionStart, "reloadSkills", json!(true), "reload_skills"),
        (UserPromptSubmit, "sessionTitle", json!("fence"), "session_title"),
        (FileChanged, "watchPaths", json!(["/a"]), "watch_paths"),
        (MessageDisplay, "displayContent", json!("shown"), "display_content"),
        (PermissionDenied, "retry", json!(true), "retry"),
        (PostToolUse, "classifierContext", json!("asked for"), "classifier_context"),
        (Elicitation, "action", json!("accept"), "elicitation_action"),
    ] {
        assert_eq!(
            outcome(kind, &[answering(kind.name(), json!({field: value}))])[result],
            value,
            "{kind}"
        );
    }
}

#[test]
fn instructions_for_compaction_are_in_configuration_order() {
    let project =
        Project::with("PreCompact", &[command("sleep 0.2; echo first"), command("echo second")]);
    let event = project.example(EventKind::PreCompact).with("custom_instructions", "mine").unwrap();
    assert_eq!(project.fire(event).extras.compact_instructions.unwrap(), "mine\n\nfirst\n\nsecond");
}

#[test]
fn a_worktree_is_the_last_line_and_must_be_a_real_directory() {
    let made = |line: &str| outcome(EventKind::WorktreeCreate, &[command(line)]);
    let path = made(r"mkdir oak; printf 'banner\n\033[32moak\033[0m\n\n'")["worktree_path"].take();
    assert!(std::path::Path::new(path.as_str().unwrap()).ends_with("my prôject/oak"));
    for line in ["true", "echo gone", "mkdir oak; echo \"$PWD/./oak\"", "ln -s .. up; echo up"] {
        assert_eq!(made(line)["blocked"], true, "{line}");
    }
}

#[test]
fn only_a_harmless_terminal_sequence_is_passed_on() {
    let sequence = |text: &str| printing(&json!({"terminalSequence": text}));
    let outcome = outcome(
        EventKind::Notification,
        &[sequence("\x1b]9;done\x07"), sequence("\x1b]52;c;AA\x07")],
    );
    assert_eq!(outcome["terminal_sequences"], json!(["\x1b]9;done\x07"]));
    assert_eq!(outcome["for_nobody"][0]["hook"], 1);
}

#[test]
fn text_over_the_cap_is_saved_whole() {
    let project =
        Project::with("SessionStart", &[command("awk 'BEGIN { while (n++ < 5000) print n }'")]);
    let heard = project.fire(project.example(EventKind::SessionStart)).for_model.remove(0);
    let path = heard.split_once("saved to: ").unwrap().1.lines().next().unwrap();
    assert_eq!(project.read(path).lines().count(), 5000);
}

#[test]
fn a_plugins_timeout_does_not_raise_the_session_end_budget() {
    let mut project = Project::new(&json!({}));
    let slow = json!({"type": "command", "command": "sleep 600", "timeout": 900});
    project.write(
        "plugin/hooks/hooks.json",
        &crate::support::hooks("SessionEnd", &[slow]).to_string(),
    );
    project.options.plugin_dirs.push(project.root.join("plugin"));
    let outcome = project.fire(project.example(EventKind::SessionEnd));
    assert_eq!(
        (outcome.hooks[0].status, rules(&outcome)),
        (Status::TimedOut, vec!["session-end-budget"])
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn powershell_gets_placeholders_in_its_own_spelling() {
    let mut project = Project::with(
        "PreToolUse",
        &[
            json!({"type": "command", "shell": "powershell", "command": "& ${CLAUDE_PROJECT_DIR}/a.ps1"}),
        ],
    );
    tenter_system::files::link("/bin/echo".as_ref(), &project.root.join("pwsh")).unwrap();
    project.options.environment.set("PATH", project.root.clone());
    let line = project.fire(bash("make")).hooks.remove(0).stdout;
    assert!(line.contains("-Command & ${env:CLAUDE_PROJECT_DIR}/a.ps1\n"), "{line}");
}

#[test]
fn a_run_names_its_silent_faults() {
    use EventKind::*;
    for (kind, line, rule) in [
        (PreToolUse, r#"echo '{"decision":"block","reason":null}'"#, Some("output-shape")),
        (PreToolUse, r#"echo '{"permissionDecision":"deny"}'"#, Some("output-shape")),
        (PreToolUse, r#"echo hello; echo '{"decision":"block"}'"#, Some("output-not-one-object")),
        (PreToolUse, "echo 'Blocked: no' >&2; exit 1", Some("exit-1-as-block")),
        (PreToolUse, "echo why; exit 2", Some("reason-on-stdout")),
        (PreToolUse, "./gone.sh", Some("script-missing")),
        (PreToolUse, "./.claude/settings.json", Some("script-not-runnable")),
        (PreToolUse, "no-such-program", Some("program-not-found")),
        (PreToolUse, "sleep 2 &", Some("background-holds-pipe")),
        (PostToolUse, "echo remember", Some("output-unseen")),
        (Notification, "echo no >&2; exit 2", Some("cannot-block")),
        (PreToolUse, "echo 'disk full' >&2; exit 1", None),
        (PreToolUse, "echo no >&2; exit 2", None),
        (UserPromptSubmit, r#"echo 'Use {"a": 1} as the body.'"#, None),
    ] {
        // On Windows, bash runs any file that it is given.
        if cfg!(windows) && rule == Some("script-not-runnable") {
            continue;
        }
        let project = Project::with(kind.name(), &[command(line)]);
        assert_eq!(rules(&project.fire(project.example(kind))), Vec::from_iter(rule), "{line}");
    }
}

#[test]
fn a_short_hand_written_call_is_judged_by_the_hooks_and_not_denied_for_its_gaps() {
    use tenter_engine::{Error, Event, Permission};
    let project = Project::with(
        "PreToolUse",
        &[answering("PreToolUse", json!({"permissionDecision": "allow"}))],
    );
    let session = project.start();
    let permission = |tool, input| {
        session
            .dispatch(Event::tool_call(tool, input).unwrap())
            .map(|outcome| outcome.permission.unwrap())
    };
    assert_eq!(
        permission("Write", json!({"file_path": project.root.join("a")})).unwrap(),
        Permission::Allow
    );
    assert_eq!(permission("Bash", json!({})).unwrap(), Permission::Ask);
    assert!(
        matches!(permission("Bash", json!({"command": 1})), Err(Error::Event(why)) if why.contains("`command`"))
    );
}

#[test]
fn a_packed_outcome_comes_back_as_it_was() {
    use tenter_engine::tools::PackedOutcome;

    let rewrite = answering("PreToolUse", json!({"updatedInput": {"command": "ls"}}));
    let elsewhere = json!({"type": "http", "url": "http://a", "headers": {"a": "b"}, "if": "Edit"});
    let handlers = [rewrite, command("echo unseen"), command("echo unseen"), elsewhere];
    let packed = PackedOutcome(Project::with("PreToolUse", &handlers).fire(bash("make")));
    let back: PackedOutcome = serde_json::from_value(json!(packed)).unwrap();
    assert!(!back.0.findings.is_empty());
    assert_eq!(format!("{back:?}"), format!("{packed:?}"));
}
