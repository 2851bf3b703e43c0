//! What containment did to a hook never passes for the hook's own answer.

use std::net::TcpListener;

use serde_json::json;

use super::{sandboxes, with_hook};
use crate::replay::{bash, past_session};
use crate::support::{Project, command};
use crate::test::TESTS;

/// A guard that ends with `status` if it cannot reach its policy server, which is there.
fn with_server(status: u8) -> (Project, TcpListener) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let ask =
        format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'");
    (with_hook("PreToolUse", &format!("{ask} || exit {status}")), server)
}

#[test]
fn neither_a_block_nor_an_allow_that_comes_of_a_refusal_passes_a_test() {
    for sandbox in sandboxes() {
        for (status, blocked) in [(2, true), (0, false)] {
            let (project, _server) = with_server(status);
            project
                .write(TESTS, &format!("- {{name: a, bash: ls, expect: {{blocked: {blocked}}}}}"));
            let screen = project.screen(&["test", "--containment", sandbox], "");
            assert!(screen.contains("no verdict") && screen.ends_with("[exit 1]"), "{screen}");
            assert!(screen.contains("`network: true`"), "{screen}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_that_expects_the_refusal_is_of_the_hook_without_its_server() {
    let (project, _server) = with_server(2);
    let test = "- {name: a, bash: ls, expect: {blocked: true, effects: {kind: connection}}}";
    project.write(TESTS, test);
    assert!(project.output(&["test"], "").status.success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_that_is_down_anyway_is_the_hooks_own_trouble() {
    let project = with_hook("PreToolUse", "bash -c ': >/dev/tcp/127.0.0.1/9' || exit 2");
    let report = project.json(&["run", "--bash", "ls", "--contained"]);
    assert_eq!((&report["verdict"], &report["unsure"]), (&json!("block"), &json!(false)));
}

#[test]
fn a_contained_run_gives_no_verdict_and_the_cure() {
    let (project, _server) = with_server(0);
    let screen = project.screen(&["run", "--bash", "ls", "--contained"], "");
    assert!(screen.contains("--network") && screen.ends_with("[exit 2]"), "{screen}");
    let report = project.json(&["run", "--bash", "ls", "--contained"]);
    assert_eq!((&report["verdict"], &report["permission"]), (&json!("unsure"), &json!("ask")));
    let report = project.json(&["run", "--bash", "ls", "--contained", "--network"]);
    assert_eq!(report["permission"], "allow");
}

#[test]
fn a_block_by_another_hook_stands() {
    let (project, _server) = with_server(0);
    let local = json!({"hooks": {"PreToolUse": [{"hooks": [command("exit 2")]}]}});
    project.write(".claude/settings.local.json", &local.to_string());
    assert_eq!(project.json(&["run", "--bash", "ls", "--contained"])["verdict"], "block");
}

#[test]
fn init_pins_no_such_block_and_the_other_commands_name_it() {
    let (project, _server) = with_server(2);
    past_session(&project, &[bash("ls")]);
    for args in [&["test", "--init"][..], &["profile"], &["replay", "--execute"]] {
        let screen = project.screen(args, "");
        assert!(screen.contains("containment") && screen.contains("--network"), "{screen}");
    }
    assert!(!project.read(TESTS).contains("rm -rf"), "{}", project.read(TESTS));
}

#[test]
fn a_server_of_an_http_hook_is_called_only_on_the_users_word() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/policy", server.local_addr().unwrap());
    let hook = json!({"type": "http", "url": url, "timeout": 1});
    let project = Project::new(&json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}));
    past_session(&project, &[bash("ls")]);
    project.write(TESTS, "- {name: a, bash: ls, expect: {blocked: false}}");

    assert!(project.screen(&["test"], "").contains("`stand_ins`"));
    for args in [&["profile"][..], &["replay", "--execute"], &["test", "--containment", "copy"]] {
        assert!(project.screen(args, "").contains("network"), "{args:?}");
    }
    assert!(server.accept().is_err());
    project.output(&["test", "--network"], "");
    assert!(server.accept().is_ok());
}
