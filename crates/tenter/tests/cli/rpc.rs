//! `tenter rpc`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::support::{Project, STUBBORN, eventually, is_running};

struct Host {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Host {
    fn new(project: &Project) -> Self {
        let mut server = project.tenter(&["rpc"]).spawn().unwrap();
        Self { lines: BufReader::new(server.stdout.take().unwrap()).lines(), server }
    }

    fn write(&mut self, line: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    fn send(&mut self, id: Value, method: &str, params: Value) {
        self.write(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
                .to_string()
                .as_bytes(),
        );
    }

    fn bash(&mut self, id: u32, command: &str) {
        let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
        self.send(id.into(), "dispatch", json!({"event": event}));
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

#[test]
fn a_bad_line_gets_an_error_and_the_stream_goes_on() {
    let project = Project::guarded_by(&["exit 2"]);
    let mut host = Host::new(&project);
    let deep = format!(
        r#"{{"jsonrpc":"2.0","id":7,"method":"dispatch","params":{}{}}}"#,
        "[".repeat(500),
        "]".repeat(500)
    );
    for (line, id, code) in [
        (&b"{nope"[..], json!(null), -32700),
        (b"\xff\xfe", json!(null), -32700),
        (deep.as_bytes(), json!(7), -32700),
        (b"[]", json!(null), -32600),
        (br#"{"id":1,"method":"session"}"#, json!(1), -32600),
        (br#"{"jsonrpc":"2.0","id":"a","method":"nope"}"#, json!("a"), -32601),
        (br#"{"jsonrpc":"2.0","id":2,"method":"dispatch"}"#, json!(2), -32602),
        (
            br#"{"jsonrpc":"2.0","id":3,"method":"dispatch","params":{"event":{}}}"#,
            json!(3),
            -32602,
        ),
    ] {
        host.write(line);
        let reply = host.next();
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{reply}");
    }
    host.write(b"\r");
    host.bash(4, "make");
    assert_eq!(host.next()["result"]["permission"], "deny");
}

#[test]
fn a_slow_dispatch_holds_up_no_other_and_can_be_cancelled() {
    let project = Project::guarded_by(&[&format!("grep -q slow || exit 0; {STUBBORN}")]);
    let mut host = Host::new(&project);
    host.bash(1, "slow");
    host.bash(2, "quick");
    assert_eq!(host.next()["id"], 2);
    eventually(|| !project.read("pid").is_empty());

    host.send(3.into(), "cancel", json!({"id": 1}));
    assert_eq!(host.next()["result"], true);
    let cancelled = host.next();
    assert_eq!((&cancelled["id"], &cancelled["error"]["code"]), (&json!(1), &json!(-32800)));
    eventually(|| !is_running(&project.read("pid")));

    host.bash(1, "quick");
    assert_eq!(host.next()["result"]["permission"], "ask");
}

#[test]
fn the_host_answers_a_callback_or_is_told_that_it_is_too_late() {
    let project = Project::new(&json!({}));
    let mut host = Host::new(&project);
    host.send(
        1.into(),
        "add_callback",
        json!({"event": "PreToolUse", "name": "mine", "matcher": "Bash", "timeout": 2}),
    );
    assert_eq!(host.next(), json!({"jsonrpc": "2.0", "id": 1, "result": null}));

    host.bash(2, "make");
    let asked = host.next();
    assert_eq!(
        (&asked["params"]["name"], &asked["params"]["event"]["tool_input"]["command"]),
        (&json!("mine"), &json!("make"))
    );
    host.write(
        json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"decision": "approve"}})
            .to_string()
            .as_bytes(),
    );
    assert_eq!(host.next()["result"]["permission"], "allow");

    host.bash(3, "make");
    let asked = host.next();
    assert_eq!(
        host.next(),
        json!({"jsonrpc": "2.0", "method": "cancel", "params": {"id": asked["id"]}})
    );
    assert_eq!(host.next()["result"]["permission"], "deny");
}

#[test]
fn starts_and_ends_are_sent_on_request() {
    let project = Project::guarded_by(&["true"]);
    let mut host = Host::new(&project);
    host.send(1.into(), "observe", json!({"on": true}));
    host.next();
    host.bash(2, "make");
    let notices = [(); 4].map(|()| host.next()["params"]["notice"].take());
    assert_eq!(notices, ["dispatch_started", "hook_started", "hook_ended", "dispatch_ended"]);
    assert_eq!(host.next()["id"], 2);
}

#[test]
fn the_end_of_input_still_gets_its_answers() {
    let project = Project::guarded_by(&["sleep 0.2; exit 2"]);
    let mut host = Host::new(&project);
    host.bash(1, "make");
    assert!(host.server.wait().unwrap().success());
    assert_eq!(host.next()["result"]["blocked"], true);
}

#[test]
fn shutdown_ends_the_hooks_and_answers_their_requests() {
    let project = Project::guarded_by(&[STUBBORN]);
    let mut host = Host::new(&project);
    host.bash(1, "make");
    eventually(|| !project.read("pid").is_empty());
    host.send(2.into(), "shutdown", json!({}));
    assert_eq!(
        (host.next()["id"].take(), host.next()["error"]["code"].take()),
        (json!(2), json!(-32800))
    );
    assert!(host.server.wait().unwrap().success());
    eventually(|| !is_running(&project.read("pid")));
}

#[test]
fn a_callback_that_can_no_longer_be_answered_allows_nothing() {
    let project = Project::new(&json!({}));
    let mut host = Host::new(&project);
    host.send(1.into(), "add_callback", json!({"event": "PreToolUse", "name": "guard"}));
    host.bash(2, "ls");
    assert_eq!(
        (host.next()["id"].take(), host.next()["method"].take()),
        (json!(1), json!("callback"))
    );
    assert!(host.server.wait().unwrap().success());
    assert_eq!(host.next()["result"]["permission"], "ask");
}
