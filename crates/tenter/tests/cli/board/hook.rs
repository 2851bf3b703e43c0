use std::io::Write;
use std::process::{Child, Command};

use tenter_system::socket::Listener;
use tokio::io::AsyncWriteExt;

use super::*;

const REQUEST: &str = r#"{"hook_event_name":"PermissionRequest","session_id":"s","cwd":"/work/shop",
    "tool_name":"Bash","tool_input":{"command":"make"}}"#;

fn feed(command: &mut Command, payload: &str) -> Child {
    let mut hook = command.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    hook
}

#[track_caller]
fn assert_silent(hook: Child) {
    let output = hook.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn whatever_it_is_given_it_is_silent_and_exits_0() {
    let project = Project::new(&json!({}));
    let huge = " ".repeat(33 << 20);
    for board in [None, Some(())] {
        let _board = board.map(|()| paired(&project));
        for args in [&["--agent"][..], &["--agent", "nobody"], &["--bogus", "--help"], &["extra"]] {
            assert_silent(feed(project.tenter(&["hook"]).args(args), REQUEST));
        }
        for payload in
            ["", "PermissionRequest", "[\"PermissionRequest\"]", &"[".repeat(9999), &huge]
        {
            assert_silent(feed(&mut project.tenter(&["hook"]), payload));
        }
        assert_silent(feed(project.tenter(&["hook"]).env("TENTER_BOARD", "off"), REQUEST));
    }
    assert_silent(feed(&mut project.tenter(&["hook"]), REQUEST));
}

#[test]
fn it_prints_the_answer_even_from_a_deep_folder() {
    let project = Project::new(&json!({}));
    let deep = project.root.join("deep ".repeat(24) + "down");
    let mut command = project.tenter(&BOARD);
    command.env("TENTER_HOME", &deep);
    let mut board = Running::start(command);
    board.pair("");
    let mut command = project.tenter(&["hook", "--agent=claude"]);
    let hook = feed(command.env("TENTER_HOME", &deep), &format!("\u{feff}{REQUEST}\r\n"));
    board.answer(&board.card(), json!({"kind": "allow"}));
    let printed: Value = serde_json::from_slice(&hook.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(printed["hookSpecificOutput"]["decision"], json!({"behavior": "allow"}));
}

#[test]
fn a_crash_and_a_restart_decide_nothing() {
    let project = Project::new(&json!({}));
    let board = paired(&project);
    let hook = feed(&mut project.tenter(&["hook"]), REQUEST);
    let (old_card, token) = (board.card(), board.token.clone());
    drop(board);
    assert_silent(hook);

    let mut board = Running::start(project.tenter(&BOARD));
    board.token = token;
    let hook = feed(&mut project.tenter(&["hook"]), REQUEST);
    board.card();
    assert_eq!(board.answer(&old_card, json!({"kind": "allow"})), 409);
    interrupt(&board.child);
    assert_silent(hook);
    assert!(board.child.wait().unwrap().success());
}

/// It stops the board with a signal.
#[cfg(unix)]
#[test]
fn a_board_that_hangs_is_given_up() {
    use rustix::process::{Pid, Signal, kill_process};

    let project = Project::new(&json!({}));
    let board = paired(&project);
    let hook = feed(&mut project.tenter(&["hook"]), REQUEST);
    board.card();
    kill_process(Pid::from_child(&board.child), Signal::STOP).unwrap();
    assert_silent(feed(&mut project.tenter(&["hook"]), &" ".repeat(4 << 20)));
    assert_silent(hook);
}

#[test]
fn it_leaves_with_its_agent_and_takes_its_card_along() {
    let project = Project::new(&json!({}));
    let board = paired(&project);
    let mut hook = feed(&mut project.tenter(&["hook"]), REQUEST);
    board.card();
    drop(hook.stdout.take());
    assert_silent(hook);
    eventually(|| board.requests().is_empty());
}

#[tokio::test]
async fn it_sends_a_fixed_list_of_variables_and_prints_no_half_answer() {
    let project = Project::new(&json!({}));
    let folder = project.root.join("board");
    tenter_system::files::keep_private(&folder).unwrap();
    let (tell, mut calls) = tokio::sync::mpsc::unbounded_channel();
    let is_whole = |bytes: &[u8]| bytes.ends_with(REQUEST.as_bytes());
    let serve = move |sent: &[u8], caller| _ = tell.send((sent.to_vec(), caller));
    let _listener = Listener::start(&folder.join("board.sock"), is_whole, serve).unwrap();
    let mut command = project.tenter(&["hook"]);
    command.env("TENTER_HOME", &project.root).env("TMUX_PANE", "%7").env("SOME_KEY", "telltale");
    let hook = feed(&mut command, REQUEST);
    let (sent, mut caller) = calls.recv().await.unwrap();
    caller.stream.write_all(br#"{"hookSpecificOutput":"#).await.unwrap();
    drop(caller);
    let sent = String::from_utf8_lossy(&sent);
    assert!(sent.contains("%7") && sent.ends_with(REQUEST) && !sent.contains("telltale"), "{sent}");
    assert_silent(hook);
}

#[test]
fn asked_to_it_says_why_nothing_was_sent() {
    let project = Project::new(&json!({}));
    for (payload, why) in [("{,}", "not JSON"), ("{}", "no session"), (REQUEST, "not running")] {
        let hook = feed(project.tenter(&["hook"]).env("TENTER_HOOK_DEBUG", "1"), payload);
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(why), "{output:?}");
    }
}
