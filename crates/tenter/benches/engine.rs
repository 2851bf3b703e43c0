//! What the engine costs, beside a bare spawn of the same processes. The sides of each comparison
//! take turns, and each figure is a median.

#![allow(clippy::print_stdout, reason = "a benchmark's output is its report")]

mod support;

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};
use tenter_engine::{Event, Session, blocking};

use self::support::{bash, environment, options, project};

const TENTER: &str = env!("CARGO_BIN_EXE_tenter");

fn main() {
    planning();
    whole_process();
    dispatching("");
    large_events();
    // Touched, so that the pages are really mapped.
    let ballast = vec![1u8; 2 << 30];
    dispatching(", host holding 2 GB");
    black_box(ballast);
}

/// The median time of each side, in microseconds.
fn race<const N: usize>(rounds: usize, sides: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::with_capacity(rounds));
    for round in 0..rounds {
        for side in (0..N).map(|turn| (turn + round) % N) {
            let start = Instant::now();
            sides[side]();
            times[side].push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    })
}

fn row(what: &str, time: f64, bare: f64) {
    println!("{what:<58} {time:>9.0} µs {:>6.2}x", time / bare);
}

/// Hooks that do not fire on `git`: a third each by name, by regex and by `if`.
fn idle_hooks(count: usize) -> Value {
    let group = |n: usize| match n % 3 {
        0 => {
            json!({"matcher": format!("Edit|Write|Tool{n}"), "hooks": [{"type": "command", "command": "true"}]})
        }
        1 => {
            json!({"matcher": format!("mcp__server{n}__.*"), "hooks": [{"type": "command", "command": "true"}]})
        }
        _ => {
            json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "true", "if": format!("Bash(deploy{n} *)")}]})
        }
    };
    json!({"hooks": {"PreToolUse": (0..count).map(group).collect::<Value>()}})
}

fn planning() {
    println!("Planning, with no hook firing");
    for (count, command) in [
        (100, "git status --short"),
        (1000, "git status --short"),
        (100, "git log -n 3 | grep 'a b' >out.txt"),
    ] {
        let folder = project(&idle_hooks(count));
        let (session, event) = (Session::new(options(folder.path())).unwrap(), bash(command));
        assert!(session.plan(&event).unwrap().steps().all(|step| !step.fires()));
        let [hundred] =
            race(201, [&mut || (0..100).for_each(|_| drop(black_box(session.plan(&event))))]);
        println!("{:<58} {:>9.2} µs", format!("{count} hooks, `{command}`"), hundred / 100.0);
    }
}

fn command(program: &str, args: &[&str], folder: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(folder)
        .env_clear()
        .envs(environment(folder))
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    command
}

fn whole_process() {
    println!("\nWhole process, against /usr/bin/true");
    for (count, line) in [
        (10, "git status --short"),
        (10, "git log -n 3 | grep 'a b' >out.txt"),
        (100, "git status --short"),
    ] {
        let folder = project(&idle_hooks(count));
        let mut programs =
            [("/usr/bin/true", ""), (TENTER, "explain"), (TENTER, "run")].map(|(program, verb)| {
                let mut command = command(program, &[verb, "--bash", line], folder.path());
                move || assert!(command.status().unwrap().success())
            });
        let [bare, explain, run] =
            race(501, programs.each_mut().map(|program| program as &mut dyn FnMut()));
        row(&format!("explain, {count} hooks, `{line}`"), explain, bare);
        row("run, the same", run, bare);
        // GNU time reports the peak in KiB.
        let mut timed = command(
            "/usr/bin/time",
            &["-f", "%M", TENTER, "explain", "--bash", line],
            folder.path(),
        );
        if let Some(peak) = timed
            .output()
            .ok()
            .and_then(|output| str::from_utf8(&output.stderr).ok()?.trim().parse::<f64>().ok())
        {
            println!("{:<58} {:>9.1} MB", "explain's peak memory", peak * 1024.0 / 1e6);
        }
    }
}

fn running(lines: &[String]) -> Value {
    let handlers: Value =
        lines.iter().map(|line| json!({"type": "command", "command": line})).collect();
    json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}})
}

/// Sends one request at a time, as a host would.
fn rpc(folder: &Path, event: &Event) -> impl FnMut() + use<> {
    #[expect(clippy::zombie_processes, reason = "it ends when its input is dropped")]
    let mut server = command(TENTER, &["rpc"], folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let request = format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": "dispatch", "params": {"event": event}})
    );
    move || {
        input.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        output.read_line(&mut reply).unwrap();
        assert!(reply.contains(r#""status":"success""#), "{reply}");
    }
}

fn dispatching(condition: &str) {
    println!("\nDispatch, against a bare spawn with no input or output{condition}");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    for count in [1, 8] {
        let lines: Vec<_> = (0..count).map(|n| format!("true {n}")).collect();
        let (folder, event) = (project(&running(&lines)), bash("make"));
        let mut commands: Vec<_> =
            lines.iter().map(|line| command("/bin/sh", &["-c", line], folder.path())).collect();
        let session = runtime.block_on(Session::start(options(folder.path()))).unwrap();
        let blocking = blocking::Session::start(options(folder.path())).unwrap();
        let [bare, in_async, in_blocking, by_rpc] = race(
            1001,
            [
                &mut || {
                    let children: Vec<_> =
                        commands.iter_mut().map(|command| command.spawn().unwrap()).collect();
                    children
                        .into_iter()
                        .for_each(|mut child| assert!(child.wait().unwrap().success()));
                },
                &mut || {
                    assert_eq!(
                        runtime.block_on(session.dispatch(event.clone())).unwrap().hooks[count - 1]
                            .exit_code,
                        Some(0)
                    )
                },
                &mut || {
                    assert_eq!(
                        blocking.dispatch(event.clone()).unwrap().hooks[count - 1].exit_code,
                        Some(0)
                    )
                },
                &mut rpc(folder.path(), &event),
            ],
        );
        for (interface, time) in [
            ("bare", bare),
            ("Rust, async", in_async),
            ("Rust, blocking", in_blocking),
            ("rpc", by_rpc),
        ] {
            row(&format!("{count} no-op: {interface}"), time, bare);
        }
    }
}

fn large_events() {
    println!("\nA large Write, against piping the same bytes to the same hook");
    const READER: &str = "cat >/dev/null";
    for (megabytes, rounds) in [(1, 101), (64, 5)] {
        let folder = project(&running(&[READER.to_owned()]));
        let content = "    let name = \"é\"; // a line of source code that is 64 bytes..\n"
            .repeat(megabytes << 14);
        let event = Event::tool_call(
            "Write",
            json!({"file_path": folder.path().join("a.rs"), "content": content}),
        )
        .unwrap();
        let (line, session) =
            (event.to_line(), blocking::Session::start(options(folder.path())).unwrap());
        let feed = |program, args: &[&str]| {
            let mut child =
                command(program, args, folder.path()).stdin(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(line.as_bytes()).unwrap();
            assert!(child.wait().unwrap().success());
        };
        let [bare, in_rust, by_rpc, by_run] = race(
            rounds,
            [
                &mut || feed("/bin/sh", &["-c", READER]),
                &mut || drop(session.dispatch(event.clone()).unwrap()),
                &mut rpc(folder.path(), &event),
                &mut || feed(TENTER, &["run"]),
            ],
        );
        for (interface, time) in
            [("bare", bare), ("Rust", in_rust), ("rpc", by_rpc), ("run", by_run)]
        {
            row(&format!("{megabytes} MiB: {interface}"), time, bare);
        }
    }
}
