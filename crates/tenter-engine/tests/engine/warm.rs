//! Hooks that begin with `tenter warm --`, kept warm by the engine. There is no `tenter` on PATH.

use serde_json::{Value, json};
use tenter_engine::Status;
use tenter_engine::blocking::Session;

use crate::support::{Project, bash, command, eventually};

const IN_SHELL: &str = r#"tenter warm -- python3 "$CLAUDE_PROJECT_DIR/hooks/guard.py""#;

fn warm(handler: Value, script: &str) -> (Project, Session) {
    let mut project = Project::with("PreToolUse", &[handler]);
    project.write("hooks/guard.py", script);
    project.options.warm = true;
    let session = project.start();
    session.dispatch(bash("prime")).unwrap();
    (project, session)
}

fn standby(session: &Session) -> u32 {
    eventually(|| !session.standbys()[0].standbys.is_empty());
    session.standbys()[0].standbys[0]
}

fn exec_form() -> Value {
    let args = ["warm", "--", "python3", "hooks/guard.py"];
    json!({"type": "command", "command": "tenter", "args": args})
}

#[test]
fn a_standby_serves_events_of_any_size_until_the_guard_is_edited() {
    let portable = format!("command -v tenter >/dev/null && exec {IN_SHELL}; exit 1");
    for handler in [command(IN_SHELL), command(&portable), exec_form()] {
        let (project, session) = warm(handler, "exit(2 * ('push\"' in input()))");
        for padding in [0, 3_000_000] {
            standby(&session);
            assert!(session.dispatch(bash(&(" ".repeat(padding) + "push"))).unwrap().blocked);
        }
        assert_eq!(session.standbys()[0].warm, 2);
        standby(&session);
        project.write("hooks/guard.py", "input()");
        assert!(!session.dispatch(bash("push")).unwrap().blocked);
    }
}

#[test]
fn a_timeout_ends_a_served_hook_and_shutdown_ends_a_standby() {
    let mut handler = exec_form();
    handler["timeout"] = 3.into();
    let script = "import os\nif 'hang' in input(): os.system('sleep 600 & echo $! >pids; wait')";
    let (project, session) = warm(handler, script);
    standby(&session);
    assert_eq!(session.dispatch(bash("hang")).unwrap().hooks[0].status, Status::TimedOut);
    eventually(|| !project.has_survivors());
    project.write("pids", &standby(&session).to_string());
    session.shutdown();
    assert!(!project.has_survivors());
}

#[test]
fn nothing_of_a_hook_runs_before_its_event() {
    let (project, session) = warm(command(IN_SHELL), "print(file=open('log', 'a'))");
    standby(&session);
    assert_eq!(project.read("log"), "\n");
}

#[test]
fn a_hook_that_has_no_standbys_runs_without_the_wrapper() {
    let (_project, session) = warm(command("tenter warm --watch x -- sh -c 'exit 2'"), "");
    assert!(session.dispatch(bash("ls")).unwrap().blocked);
    assert_eq!(session.standbys(), []);
}
