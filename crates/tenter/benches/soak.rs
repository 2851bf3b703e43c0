//! 100,000 mixed dispatches, 64 at a time, with timeouts and cancellations among them. It fails if
//! memory grows, or a process or a descriptor is left. It reads `/proc`, and so needs Linux.

#![allow(clippy::print_stdout, reason = "a benchmark's output is its report")]

mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenter_engine::answer::Answer;
use tenter_engine::{CallbackHook, Event, EventKind, Permission, Session, Status};
use tokio::task::JoinSet;

use self::support::{bash, options, project};

const DISPATCHES: usize = 100_000;
const AT_ONCE: usize = 64;

const MCP_SERVER: &str = r#"
import json, sys
for call in map(json.loads, sys.stdin):
    version = call.get("params", {}).get("protocolVersion")
    result = {"protocolVersion": version, "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}} if version else {"content": []}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"#;

fn settings(url: &str) -> Value {
    let run = |line: &str| json!({"type": "command", "command": line});
    let handlers = [
        ("Bash", run("exit 2")),
        ("quiet", run("cat >/dev/null")),
        ("noisy", run("seq 5000; seq 100 >&2")),
        ("missing", json!({"type": "command", "command": "/no/such/program", "args": []})),
        ("http", json!({"type": "http", "url": url})),
        ("mcp", json!({"type": "mcp_tool", "server": "s", "tool": "t"})),
        (
            "background",
            json!({"type": "command", "command": "echo '{\"systemMessage\":\"later\"}'", "async": true}),
        ),
        (
            "timeout",
            json!({"type": "command", "command": "trap '' TERM; sleep 600 & wait", "timeout": 0.05}),
        ),
        ("cancelled", run("sleep 600 & sleep 600")),
    ];
    json!({"hooks": {"PreToolUse": handlers.map(|(tool, handler)| json!({"matcher": tool, "hooks": [handler]}))}})
}

/// Gives the kind of dispatch, once it has ended as that kind should.
async fn dispatch(session: Session, number: usize) -> &'static str {
    let (kind, expected) = match number * 37 % 100 {
        0..2 => ("timeout", Some(Status::TimedOut)),
        2..4 => ("cancelled", None),
        4..6 => ("missing", Some(Status::Failed)),
        6..10 => ("noisy", Some(Status::Success)),
        10..15 => ("background", Some(Status::Background)),
        15..25 => ("mcp", Some(Status::Success)),
        25..35 => ("http", Some(Status::Success)),
        35..50 => ("callback", Some(Status::Blocked)),
        50..65 => ("Bash", Some(Status::Blocked)),
        65..80 => ("quiet", Some(Status::Success)),
        _ => ("no hook", None),
    };
    let event = match kind {
        "Bash" => bash(&format!("make {number} | tee log")),
        // A new name each time, to stretch whatever is remembered by name.
        "no hook" => Event::tool_call(&format!("mcp__s__{number}"), json!({})).unwrap(),
        tool => Event::tool_call(tool, json!({"number": number})).unwrap(),
    };
    if kind == "cancelled" {
        assert!(
            tokio::time::timeout(
                Duration::from_millis(number as u64 % 30),
                session.dispatch(event)
            )
            .await
            .is_err()
        );
        return kind;
    }
    let outcome = session.dispatch(event).await.unwrap();
    let ran = outcome.hooks.iter().find(|run| run.status != Status::Skipped);
    assert_eq!(ran.map(|run| run.status), expected, "{kind}: {ran:?}");
    assert_eq!(outcome.permission == Some(Permission::Deny), expected == Some(Status::Blocked));
    kind
}

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok()
    });
    kibibytes.unwrap() * 1024.0 / 1e6
}

fn descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

/// Children of this process, zombies included, and anything still running in the project.
fn leftover_processes(project: &Path) -> usize {
    let parent = format!("PPid:\t{}\n", std::process::id());
    let is_left = |process: &Path| {
        std::fs::read_to_string(process.join("status")).is_ok_and(|status| status.contains(&parent))
            || process.join("cwd").read_link().is_ok_and(|cwd| cwd == project)
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter(|entry| is_left(&entry.path())).count()
}

/// Answers each request with `{}`, and keeps the connection open.
async fn serve_http(listener: tokio::net::TcpListener) {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    while let Ok((mut stream, _)) = listener.accept().await {
        tokio::spawn(async move {
            let mut request = Vec::new();
            while stream.read_buf(&mut request).await.is_ok_and(|count| count > 0) {
                if request.ends_with(b"}}") {
                    request.clear();
                    _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").await;
                }
            }
        });
    }
}

fn main() {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(soak());
}

async fn soak() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let folder = project(&settings(&format!("http://{}", listener.local_addr().unwrap())));
    tokio::spawn(serve_http(listener));
    let mut options = options(folder.path());
    options.mcp_configs.push(
        json!({"mcpServers": {"s": {"command": "python3", "args": ["-c", MCP_SERVER]}}})
            .to_string(),
    );

    let (started, descriptors_before) = (Instant::now(), descriptors());
    let session = Session::start(options).await.unwrap();
    session.add_callback(
        CallbackHook::new(EventKind::PreToolUse, "guard", |_| async { Ok(Answer::block("no")) })
            .matcher("callback"),
    );
    let (mut running, mut counts, mut memory) = (JoinSet::new(), BTreeMap::new(), Vec::new());
    for number in 0..DISPATCHES + AT_ONCE {
        if number >= AT_ONCE {
            *counts.entry(running.join_next().await.unwrap().unwrap()).or_insert(0) += 1;
        }
        if number < DISPATCHES {
            running.spawn(dispatch(session.clone(), number));
        }
        if (number + 1) % (DISPATCHES / 10) == 0 {
            memory.push(resident_megabytes());
            println!(
                "{:>7} dispatches  {:>5.1} MB  {:>4} descriptors",
                number + 1,
                resident_megabytes(),
                descriptors()
            );
        }
    }
    session.shutdown().await;
    drop(session);
    // Connections and the watcher's thread close a moment after their owners.
    tokio::time::sleep(Duration::from_millis(500)).await;

    let (processes, descriptors) =
        (leftover_processes(folder.path()), descriptors() - descriptors_before);
    println!(
        "{counts:?}\nin {:.0?}; left: {processes} processes, {descriptors} descriptors",
        started.elapsed()
    );
    assert_eq!((processes, descriptors), (0, 0));
    assert!(memory[9] < memory[2] * 1.15, "memory grew");
}
