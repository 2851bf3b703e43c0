//! Processes, the client's registry, the order of events, and slow readers.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tenter_board::local::{Client, Hook, probe_payload};
use tenter_board::{Listen, Published, State};

use crate::support::{Running, event, permission, until};

/// A process to stand for the client. It ends when its input does.
fn stand_in() -> (Child, String) {
    let mut cat = Command::new("cat");
    cat.env_clear().envs(tenter_testing::bare_environment()).stdin(Stdio::piped());
    let child = cat.spawn().unwrap();
    let pid = child.id().to_string();
    (child, pid)
}

fn entry(client: &Child, status: &str) -> Value {
    json!({"pid": client.id(), "sessionId": "s", "cwd": "/work/shop", "name": "Titled", "status": status})
}

fn register(config_dir: &Path, entry: &Value) {
    let path = config_dir.join(format!("sessions/{}.json", entry["pid"]));
    tenter_base::replace_file(&path, &entry.to_string()).unwrap();
}

fn shows(running: &Running, name: &str, state: State) -> bool {
    running.board.snapshot().sessions.iter().any(|it| it.name == name && it.state == state)
}

#[tokio::test]
async fn the_registry_names_a_tile_and_shows_the_terminal_answering() {
    let (running, (mut client, pid)) = (Running::new().await, stand_in());
    let home = running.home.path();
    register(&home.join(".claude"), &entry(&client, "waiting"));
    let variables = [("CLAUDE_PID", &*pid), ("HOME", home.to_str().unwrap())];
    let hook = running.hook(permission("ls"), &variables);
    until(|| shows(&running, "Titled", State::Permission)).await;
    register(&home.join(".claude"), &entry(&client, "busy"));
    assert_eq!(hook.await.unwrap(), None);
    until(|| shows(&running, "Titled", State::Thinking)).await;
    client.wait().unwrap();
}

#[tokio::test]
async fn a_killed_client_takes_its_tile_and_card_along() {
    let (running, (mut client, pid)) = (Running::new().await, stand_in());
    let hook = running.hook(permission("ls"), &[("CLAUDE_PID", &pid)]);
    running.card().await;
    client.kill().unwrap();
    client.wait().unwrap();
    assert_eq!(hook.await.unwrap(), None);
    assert!(running.board.snapshot().sessions.is_empty());
}

#[tokio::test]
async fn clients_that_were_already_running_are_found_and_dead_ones_are_not() {
    let (config_dir, (mut living, _), (mut dead, _)) =
        (tempfile::tempdir().unwrap(), stand_in(), stand_in());
    dead.kill().unwrap();
    dead.wait().unwrap();
    register(config_dir.path(), &entry(&living, "waiting"));
    register(config_dir.path(), &entry(&dead, "busy"));
    let running =
        Running::with(Listen::default(), |it| it.config_dir = Some(config_dir.path().into())).await;
    assert_eq!(running.board.snapshot().sessions.len(), 1);
    until(|| shows(&running, "Titled", State::Permission)).await;
    living.wait().unwrap();
}

#[tokio::test]
async fn without_a_registry_the_client_is_asked() {
    let (folder, (mut client, pid)) = (tempfile::tempdir().unwrap(), stand_in());
    let (lister, listing) = (folder.path().join("lister.cmd"), json!([entry(&client, "idle")]));
    let script = if cfg!(windows) {
        format!("@if \"%~1 %~2\"==\"agents --json\" echo {listing}")
    } else {
        format!("#!/bin/sh\n[ \"$*\" = 'agents --json' ] && echo '{listing}'")
    };
    fs::write(&lister, script).unwrap();
    tenter_testing::set_mode(&lister, 0o755);
    let running = Running::with(Listen::default(), |it| it.claude = Some(lister)).await;
    let variables = [("CLAUDE_PID", &*pid), ("HOME", folder.path().to_str().unwrap())];
    running.hook(event("UserPromptSubmit"), &variables).await.unwrap();
    until(|| shows(&running, "Titled", State::Idle)).await;
    client.wait().unwrap();
}

#[tokio::test]
async fn events_keep_their_order_whatever_their_size_and_a_probe_leaves_no_tile() {
    let running = Running::new().await;
    let client = Client::new(running.home.path());
    let sent = tokio::task::spawn_blocking(move || {
        let hook = || Hook { agent: "claude".into(), ..Hook::default() };
        client.forward(hook(), probe_payload("nonce").as_bytes()).unwrap();
        assert_eq!(client.probed("nonce").unwrap().as_deref(), Some("claude"));
        assert_eq!((client.probed("other").unwrap(), client.status().unwrap()), (None, vec![]));
        for number in 0..60 {
            let mut payload = event("UserPromptSubmit");
            payload["prompt"] = number.to_string().into();
            payload["padding"] = "x".repeat(number % 3 * 3000).into();
            client.forward(hook(), payload.to_string().as_bytes()).unwrap();
        }
        client.status().unwrap()
    });
    assert_eq!(sent.await.unwrap()[0].words, "59");
    let entries = running.story().await;
    let numbers = entries.iter().filter_map(|entry| entry["text"].as_str()?.parse::<usize>().ok());
    assert!(numbers.eq(0..60));
}

#[tokio::test]
async fn a_stalled_reader_holds_up_nobody() {
    let running = Running::new().await;
    let (_stalled, mut reading) = (running.stream().await, running.stream().await);
    // Some 25 MB, which is more than the system buffers for one connection.
    for round in 0..30 {
        let text = "x".repeat(800_000);
        let request = tenter_board::Request::new("Test", tenter_board::Content::Text { text });
        let _asked = running.board.ask("test", "a", request).unwrap();
        let name = format!("round-{round}-seen");
        running.board.publish(
            "test",
            "a",
            Published { name: Some(name.clone()), ..Published::default() },
        );
        let mut frames = Vec::new();
        while !(frames.ends_with(b"\n\n") && String::from_utf8_lossy(&frames).contains(&name)) {
            frames.extend(reading.chunk().await.unwrap().unwrap());
        }
    }
}
