//! The measurements themselves.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenter_board::local::{Client, Hook};

use crate::running::Running;

const SPAWNS: usize = 1000;
const SECONDS: u32 = 10;

pub(crate) fn all() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    forwarder(home, "down", 1);
    let board = start(home);
    forwarder(home, "up", 1);
    forwarder(home, "up", 100);
    drop(board);
    for (sessions, rate, stalled) in [(200, 2000, 0), (200, 2000, 5), (1000, 10_000, 0)] {
        load(sessions, rate, stalled);
    }
}

fn command(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).env("TENTER_HOME", home).env("TENTER_MANAGED_DIR", home);
    command
}

fn program() -> std::path::PathBuf {
    std::env::var_os("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into()).into()
}

fn tenter(home: &Path) -> Command {
    command(program(), home)
}

fn start(home: &Path) -> Running {
    let mut command = tenter(home);
    command.args(["board", "--port", "0"]);
    let mut board = Running::start(command);
    board.pair("");
    board
}

fn payload(session: usize, command: &str, kilobytes: usize) -> String {
    json!({
        "session_id": format!("8bb0c3de-0000-4000-8000-{session:012}"), "cwd": "/work/shop",
        "transcript_path": "/home/.claude/projects/-work-shop/8bb0c3de.jsonl",
        "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": "Bash",
        "tool_input": {"command": command, "description": "x".repeat(kilobytes * 1024 - 300)},
    })
    .to_string()
}

/// Milliseconds at this share of the sorted times.
fn at(times: &mut [Duration], share: f64) -> f64 {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share) as usize].as_secs_f64() * 1000.0
}

/// The two take turns, each from spawn to exit with the payload on a pipe.
fn forwarder(home: &Path, board: &str, kilobytes: usize) {
    let payload = payload(0, "cargo test", kilobytes);
    // It is the program that `tenter connect` names.
    let installed = tenter_warm::hot_program_beside(program());
    let mut commands = [command("/bin/true", home), command(installed, home)];
    let mut times = [Vec::new(), Vec::new()];
    for command in &mut commands {
        command.arg("hook").env("CLAUDE_PID", std::process::id().to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
    }
    for _ in 0..SPAWNS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let began = Instant::now();
            let mut child = command.spawn().unwrap();
            _ = child.stdin.take().unwrap().write_all(payload.as_bytes());
            assert!(child.wait().unwrap().success());
            times.push(began.elapsed());
        }
    }
    assert_eq!(Client::new(home).status().ok().map(|it| it.len()), (board == "up").then_some(1));
    let [bare, hook] = times.map(|mut times| at(&mut times, 0.5));
    println!(
        "forwarder, board {board}, {kilobytes} KB: {hook:.2} ms, /bin/true {bare:.2} ms, ratio {:.2}",
        hook / bare
    );
}

/// A process for the board to watch, with an entry in the registry. It ends when its input does.
fn stand_in(home: &Path) -> Child {
    let child = command("/bin/cat", home).stdin(Stdio::piped()).spawn().unwrap();
    let entry = json!({"pid": child.id(), "name": "A session's title", "status": "busy"});
    fs::create_dir_all(home.join("sessions")).unwrap();
    fs::write(home.join(format!("sessions/{}.json", child.id())), entry.to_string()).unwrap();
    child
}

/// Each event is one connection, made by the forwarder's own code: two cores cannot start 2,000
/// processes a second beside the board. Its time runs from when it was due to be sent until a reader
/// of the stream has parsed a frame that shows it, or a later event of its session.
fn load(sessions: usize, rate: u32, stalled: usize) {
    let home = tempfile::tempdir().unwrap();
    let (board, client) = (start(home.path()), Client::new(home.path()));
    let clients: Vec<_> = (0..sessions).map(|_| stand_in(home.path())).collect();
    let open = || board.open("GET /api/stream", &Value::Null);
    let (_stalled, page) = (std::iter::repeat_with(open).take(stalled).collect::<Vec<_>>(), open());

    let (count, began) = ((rate * SECONDS) as usize, Instant::now() + Duration::from_millis(200));
    let due = move |event: usize| began + Duration::from_secs(event as u64) / rate;
    let reader = std::thread::spawn(move || follow(page, sessions, count, due));
    for event in 0..count {
        let session = event % sessions;
        let variables = [
            ("CLAUDE_PID".into(), clients[session].id().to_string()),
            ("CLAUDE_CONFIG_DIR".into(), home.path().display().to_string()),
        ];
        let hook = Hook { agent: "claude".into(), event: None, variables: variables.into() };
        let payload = payload(session, &event.to_string(), 1);
        std::thread::sleep(due(event).saturating_duration_since(Instant::now()));
        // One that is turned away counts as late as the next of its session.
        _ = client.forward(hook, payload.as_bytes());
    }
    let mut times = reader.join().unwrap();

    let status = fs::read_to_string(format!("/proc/{}/status", board.child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let peak: f64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!(
        "{sessions} sessions, {rate} events/s, {stalled} stalled: median {:.1} ms, p99 {:.1} ms, \
         worst {:.1} ms, {} of {count} events seen, peak {:.1} MB",
        at(&mut times, 0.5),
        at(&mut times, 0.99),
        at(&mut times, 1.0),
        times.len(),
        peak * 1024.0 / 1e6,
    );
    for mut client in clients {
        client.wait().unwrap();
    }
}

fn follow(
    page: TcpStream,
    sessions: usize,
    count: usize,
    due: impl Fn(usize) -> Instant,
) -> Vec<Duration> {
    #[derive(serde::Deserialize)]
    struct Frame {
        sessions: Vec<tenter_board::SessionView>,
    }

    page.set_read_timeout(Some(Duration::from_secs(5))).unwrap();
    let (mut next, mut times): (Vec<_>, _) = ((0..sessions).collect(), Vec::new());
    let mut lines = BufReader::new(page).lines().map_while(Result::ok);
    while let Some(line) = (times.len() < count).then(|| lines.next()).flatten() {
        let Some(frame) = line.strip_prefix("data: ") else { continue };
        let frame: Frame = serde_json::from_str(frame).unwrap();
        for shown in frame.sessions.iter().filter_map(|it| it.words.parse::<usize>().ok()) {
            let next = &mut next[shown % sessions];
            while *next <= shown {
                times.push(due(*next).elapsed());
                *next += sessions;
            }
        }
    }
    times
}
