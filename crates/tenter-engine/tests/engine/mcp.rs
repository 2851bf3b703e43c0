//! MCP servers over both transports.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tenter_engine::{Status, Verdict};

use crate::support::{Project, bash, eventually, serve};

/// Exits when it is asked about `crash`.
const SERVER: &str = r#"
import json, os, sys
print(os.getpid(), file=open("pids", "a"), flush=True)
for line in sys.stdin:
    call = json.loads(line)
    if call["method"] == "initialize":
        result = {"protocolVersion": call["params"]["protocolVersion"], "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
    elif call["method"] != "tools/call":
        continue
    elif call["params"]["arguments"]["command"] == "crash":
        break
    else:
        result = {"content": [{"type": "text", "text": json.dumps({"decision": "block"})}]}
    print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"#;

fn project(server: &Value) -> Project {
    let hook = json!({"type": "mcp_tool", "server": "s", "tool": "scan", "input": {"command": "${tool_input.command}"}});
    let project = Project::with("PreToolUse", &[hook]);
    project.write(".mcp.json", &json!({"mcpServers": {"s": server}}).to_string());
    project
}

#[test]
fn a_stdio_server_is_kept_restarted_after_a_crash_and_ended() {
    let project = project(&json!({"command": "python3", "args": ["-c", SERVER]}));
    let session = project.start();
    assert!(
        session.dispatch(bash("a")).unwrap().blocked
            && session.dispatch(bash("b")).unwrap().blocked
    );
    assert_eq!(project.read("pids").lines().count(), 1);

    assert_eq!(session.dispatch(bash("crash")).unwrap().hooks[0].status, Status::Failed);
    eventually(|| session.dispatch(bash("c")).unwrap().blocked);
    assert_eq!(project.read("pids").lines().count(), 2);
    session.shutdown();
    assert!(!project.has_survivors());
}

#[test]
fn an_http_server_gets_its_headers_and_one_handshake() {
    let methods = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&methods);
    let url = serve(move |headers, call| {
        seen.lock().unwrap().extend(call["method"].as_str().map(str::to_owned));
        let result = match call["method"].as_str() {
            _ if !headers.contains("authorization: bearer secret") => return (401, Value::Null),
            Some("initialize") => {
                json!({"protocolVersion": call["params"]["protocolVersion"], "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}})
            }
            Some("tools/call") => {
                let answer =
                    json!({"decision": "block", "reason": call["params"]["arguments"]["command"]});
                json!({"content": [{"type": "text", "text": answer.to_string()}]})
            }
            Some(_) => return (202, Value::Null),
            None => return (405, Value::Null),
        };
        (200, json!({"jsonrpc": "2.0", "id": call["id"], "result": result}))
    });
    let mut project = project(
        &json!({"type": "http", "url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}),
    );
    project.options.environment.set("TOKEN", "secret");
    let session = project.start();
    for command in ["one", "two"] {
        assert_eq!(session.dispatch(bash(command)).unwrap().reason.as_deref(), Some(command));
    }
    assert_eq!(
        *methods.lock().unwrap(),
        ["initialize", "notifications/initialized", "tools/call", "tools/call"]
    );
}

#[test]
fn a_server_that_wants_a_sign_in_leaves_the_verdict_unsure() {
    let url = serve(|_, _| (401, Value::Null));
    assert_eq!(
        project(&json!({"type": "http", "url": url})).fire(bash("ls")).verdict,
        Verdict::Unsure
    );
}
