use std::io::{Read, Write};

use super::*;

#[test]
fn no_code_goes_down_a_pipe_or_into_a_file() {
    let project = Project::new(&json!({}));
    let mut command = project.tenter(&BOARD);
    let log = std::fs::File::create(project.root.join("log")).unwrap();
    let mut board = command.arg("--demo").stdout(log).spawn().unwrap();
    board.stdin.take().unwrap().write_all(b"\n\n").unwrap();
    eventually(|| project.read("log").contains("To pair"));
    let sessions = project.json(&["board", "status"])["sessions"].take();
    interrupt(&board);
    let output = board.wait_with_output().unwrap();
    let log = project.read("log");
    assert!(
        log.contains("not a terminal") && !log.contains("pair=") && !log.contains('█'),
        "{log}"
    );
    assert!(output.status.success() && output.stderr.is_empty());

    assert_eq!(sessions[0]["state"], "permission");
    for session in sessions.as_array().unwrap() {
        assert!(["id", "agent", "name", "state", "words"].iter().all(|it| session[it].is_string()));
        assert_eq!(session["demo"], true);
    }
}

#[test]
fn no_code_goes_to_a_terminal_that_an_agent_started() {
    let project = Project::new(&json!({}));
    let mut command = project.tenter(&BOARD);
    command.env("CLAUDECODE", "1");
    assert!(Running::start(command).read_past("No pairing code").contains("an agent"));

    let pid = std::process::id();
    let entry = json!({"pid": pid}).to_string();
    project.write(&format!("../home/.claude/sessions/{pid}.json"), &entry);
    let mut board = Running::start(project.tenter(&BOARD));
    assert!(board.read_past("No pairing code").contains("an agent"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a terminal; e2e/windows.py pairs in one")]
fn once_paired_it_shows_a_code_only_on_enter() {
    let project = Project::new(&json!({}));
    assert_eq!(paired(&project).read_past("Paired "), "Phone, with a code from the terminal");
    let mut board = Running::start(project.tenter(&BOARD));
    board.read_past("Press Enter to pair another device");
    board.pair("\n");
    assert_eq!(project.json(&["board", "devices"])["devices"].as_array().unwrap().len(), 2);
}

#[test]
fn a_second_board_and_a_missing_one_are_named() {
    let project = Project::new(&json!({}));
    for args in [&["board", "status"][..], &["board", "ask", "Now?"]] {
        let screen = project.screen(args, "");
        assert_eq!(
            screen,
            "error: the board is not running: start it with `tenter board`\n[exit 2]"
        );
    }
    let _board = paired(&project);
    assert!(project.screen(&BOARD, "").starts_with("error: a board is already running from "));
    assert_eq!(project.json(&["board", "status"]), json!({"sessions": []}));
}

#[test]
fn ask_ends_as_the_person_says() {
    let project = Project::new(&json!({}));
    let board = paired(&project);
    let choice = json!({"kind": "answers", "answers": [{"options": [1], "text": "Mars"}]});
    for (args, answer, status, stdout, stderr) in [
        (&[][..], json!({"kind": "allow"}), 0, "", ""),
        (&["--command", "./deploy"], json!({"kind": "deny", "reason": "Later"}), 1, "", "Later\n"),
        (&["--option", "Europe", "--option", "Asia", "--multiple"], choice, 0, "Asia\nMars\n", ""),
    ] {
        let asking = project.tenter(&["board", "ask", "Deploy?"]).args(args).spawn().unwrap();
        assert_eq!(board.answer(&board.card(), answer), 200);
        let output = asking.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stdout[..], &output.stderr[..]),
            (Some(status), stdout.as_bytes(), stderr.as_bytes())
        );
    }
    let late = project.screen(&["board", "ask", "Deploy?", "--timeout", "0"], "");
    assert_eq!(late, "error: nobody answered in time\n[exit 2]");
    assert_eq!(project.json(&["board", "status"]), json!({"sessions": []}));
    assert_eq!(project.json(&["board", "audit"])["entries"][0]["detail"], "Asia, Mars");

    let asking = project.tenter(&["board", "ask", "Deploy?"]).spawn().unwrap();
    board.card();
    drop(board);
    assert_eq!(asking.wait_with_output().unwrap().status.code(), Some(2));
}

#[test]
fn revoking_ends_a_stream_and_lists_stay_plain_text() {
    let project = Project::new(&json!({}));
    let mut board = paired(&project);
    let mut stream = board.open("GET /api/stream", &Value::Null);
    stream.read_exact(&mut [0]).unwrap();
    let id = project.json(&["board", "devices"])["devices"][0]["id"].take();
    assert_eq!(
        project.screen(&["board", "revoke", id.as_str().unwrap()], ""),
        "Revoked Phone.\n[exit 0]"
    );
    stream.read_to_end(&mut Vec::new()).unwrap();
    assert!(project.screen(&["board", "revoke", "nobody"], "").ends_with("[exit 2]"));

    let hostile = "a\x1b[2J\u{202e}\nb";
    board.token = project.json(&["board", "token", hostile])["token"].as_str().unwrap().into();
    let session = json!({"name": hostile, "words": hostile, "cwd": hostile, "host": hostile});
    assert_eq!(board.call("PUT /api/v1/sessions/a", &session).0, 204);
    for list in ["status", "devices", "audit"] {
        let screen = project.screen(&["board", list], "");
        assert!(
            screen.contains(r"a\x1b[2J\u{202e}") && !screen.contains(['\x1b', '\u{202e}']),
            "{screen}"
        );
    }
}
