//! Hooks that hang, flood, fork or ignore signals, and input past the limits.

use serde_json::json;
use tenter_engine::{CancellationToken, Error, Event, Permission, Status};

use crate::support::{Project, bash, command, eventually, hooks};

/// Children that ignore SIGTERM, are orphaned, and (on Linux) leave the group and the session.
fn sprawling() -> String {
    let leavers =
        "timeout 600 sh -c 'echo $$ >>pids; exec sleep 600' & setsid sleep 600 & echo $! >>pids;";
    let leavers = if cfg!(target_os = "linux") { leavers } else { "" };
    format!(
        "trap '' TERM; echo $$ >>pids; (sleep 600 & echo $! >>pids); {leavers} sleep 0.1; touch ready; sleep 600"
    )
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let project = Project::with(
        "PreToolUse",
        &[json!({"type": "command", "command": sprawling(), "timeout": 1.5})],
    );
    assert_eq!(project.fire(bash("make")).hooks[0].status, Status::TimedOut);
    eventually(|| !project.has_survivors());
}

#[test]
fn cancelling_ends_the_whole_tree_and_the_session_goes_on() {
    let project = Project::new(&json!({"hooks": {"Stop": [{"hooks": [command(&sprawling())]}]}}));
    let (session, cancel) = (project.start(), CancellationToken::new());
    std::thread::scope(|scope| {
        let stop = scope.spawn(|| {
            session.dispatch_until(project.example(tenter_engine::EventKind::Stop), &cancel)
        });
        eventually(|| project.root.join("ready").exists());
        cancel.cancel();
        assert!(stop.join().unwrap().is_none());
    });
    eventually(|| !project.has_survivors());
    assert_eq!(project.notices("dispatch_ended")[0]["outcome"], json!(null));
    assert!(session.dispatch(bash("make")).is_ok());
}

#[test]
fn shutdown_ends_awaited_and_background_hooks() {
    let background =
        json!({"type": "command", "command": "echo $$ >>pids; exec sleep 600", "async": true});
    let project = Project::with("PreToolUse", &[background, command(&sprawling())]);
    let session = project.start();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| session.dispatch(bash("make")));
        eventually(|| project.root.join("ready").exists());
        session.shutdown();
        assert!(matches!(call.join().unwrap(), Err(Error::Closed)));
    });
    eventually(|| !project.has_survivors());
    assert!(matches!(session.dispatch(bash("make")), Err(Error::Closed)));
}

#[test]
#[cfg_attr(windows, ignore = "Windows cannot ask a process to stop")]
fn a_hook_is_asked_to_stop_before_it_is_killed() {
    let polite = "trap 'echo tidy >done; exit' TERM; sleep 600 & wait";
    let project =
        Project::with("PreToolUse", &[json!({"type": "command", "command": polite, "timeout": 1})]);
    project.fire(bash("make"));
    assert_eq!(project.read("done"), "tidy\n");
}

#[test]
fn what_a_finished_hook_started_on_purpose_lives_on() {
    let project =
        Project::with("PreToolUse", &[command("(sleep 0.5; touch later) >/dev/null 2>&1 &")]);
    project.fire(bash("make"));
    eventually(|| project.root.join("later").exists());
}

#[test]
fn an_unknown_answer_is_never_an_allow() {
    let deep = format!("echo '{{\"x\":{}{}}}'", "[".repeat(200), "]".repeat(200));
    let wide = r#"echo '{"x":['; awk 'BEGIN { while (n++ < 600000) print "0," }'; echo '0]}'"#;
    let endless = r#"awk 'BEGIN { for (;;) printf "%9999s", "x" }'"#;
    let long = r#"awk 'BEGIN { while (n++ < 4000) printf "%9999s", "x" }'"#;
    for line in [endless, &format!("{endless} >&2"), long, &deep, wide] {
        let mut settings = hooks("PreToolUse", &[command(line)]);
        settings["permissions"] = json!({"allow": ["Bash"]});
        let outcome = Project::new(&settings).fire(bash("make"));
        let run = &outcome.hooks[0];
        assert_eq!(
            (run.status, outcome.permission, outcome.unsure),
            (Status::OverLimit, Some(Permission::Ask), true),
            "{line}"
        );
        assert!(line == wide || run.stdout.len() + run.stderr.len() < 100_000);
    }
}

#[test]
fn a_64_mib_event_reaches_readers_and_does_not_hold_up_others() {
    let project = Project::with(
        "PreToolUse",
        &[command("wc -c >size"), command("exec <&-; sleep 0.1"), command("exit 2")],
    );
    let event = Event::tool_call(
        "Write",
        json!({"file_path": "/big.txt", "content": "x".repeat(64 << 20)}),
    )
    .unwrap();
    assert!(project.fire(event).blocked);
    assert!(project.read("size").trim().parse::<usize>().unwrap() > 64 << 20);
}

#[test]
fn input_past_a_limit_has_no_verdict() {
    let project = Project::new(
        &json!({"hooks": {"PreToolUse": [{"matcher": r"^(a+)+\1$", "hooks": [command("true")]}]}}),
    );
    let session = project.start();
    let refusal = |event| match session.dispatch(event) {
        Err(Error::Limit(message)) => message,
        other => panic!("{other:?}"),
    };
    let tool = |name: String| Event::tool_call(&name, json!({})).unwrap();
    assert!(
        refusal(tool("a".repeat(60) + "-"))
            .contains("settings.json:7: cannot test this hook's matcher")
    );
    assert!(refusal(tool("b".repeat(5000))).contains("4096 bytes"));
    assert!(refusal(bash(&"x".repeat(5 << 20))).contains("limit"));
    let deep = format!(
        r#"{{"hook_event_name":"Stop","x":{}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert!(matches!(Event::parse(deep), Err(Error::Limit(_))));
}

#[test]
fn an_events_session_id_cannot_choose_where_files_go() {
    let project = Project::with(
        "SessionStart",
        &[command("echo \"$CLAUDE_ENV_FILE\" >path; awk 'BEGIN { while (n++ < 9000) print n }'")],
    );
    let event = project
        .example(tenter_engine::EventKind::SessionStart)
        .with("session_id", "../../escape")
        .unwrap();
    let outcome = project.fire(event);
    assert!(
        project
            .read("path")
            .replace('\\', "/")
            .ends_with("/session-env/------escape/sessionstart-hook-0.sh\n")
    );
    assert!(outcome.for_model[0].replace('\\', "/").contains("/------escape/tool-results/hook-"));
}
