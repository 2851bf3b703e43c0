//! `tenter profile`: what hooks cost, and the changes that it offers.

use serde_json::{Value, json};

use crate::replay::{bash, past_session};
use crate::support::{Project, command, set_mode};

/// Slow to start, and then quick: the gain from a standby is beyond any noise.
const GUARD: &str =
    "import argparse, asyncio, decimal, email.message, http.client, logging, sys, unittest
if 'rm -rf' in sys.stdin.read(): sys.exit(2)
";

const LOGGER: &str =
    "import sys\nevent = sys.stdin.read()\nsum(range(3_000_000))\nopen('log', 'a').write(event)\n";

fn with_script(script: &str) -> Project {
    let project = Project::guarded_by(&[r#"python3 "$CLAUDE_PROJECT_DIR/.claude/hook.py""#]);
    project.write(".claude/hook.py", script);
    project
}

fn program(project: &Project, path: &str, script: &str) {
    project.write(path, &format!("#!/bin/sh\n{script}\n"));
    set_mode(&project.root.join(path), 0o755);
}

fn first_hook(project: &Project) -> Value {
    project.json(&["profile"])["hooks"][0].take()
}

fn is_denied(project: &Project, line: &str) -> bool {
    let denied = project.json(&["run", "--bash", line])["permission"] == "deny";
    project.output(&["warm", "--stop"], "");
    denied
}

#[test]
fn costs_are_weighed_by_transcripts_and_follow_the_critical_path() {
    let group = |matcher, lines: &[&str]| json!({"matcher": matcher, "hooks": Value::from_iter(lines.iter().map(|it| command(it)))});
    let project = Project::new(&json!({"hooks": {
        "PreToolUse": [group("Bash", &["echo; exit 0", "echo; sleep 0.4"])],
        "PostToolUse": [group("", &["echo; sleep 0.1"])],
        "WorktreeCreate": [group("", &["touch made"])],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}],
    }}));
    let read = ("Read", json!({"file_path": "a"}));
    past_session(&project, &[bash("ls"), read.clone(), read.clone(), read]);
    let report = project.json(&["profile"]);
    let hook = |at: usize, field: &str| report["hooks"][at][field].as_f64().unwrap();
    let is_near = |a: f64, b: f64| (a - b).abs() < 1e-6 * b;

    assert_eq!((&report["assumed"], &report["calls"]), (&json!(false), &json!(4)));
    assert!(hook(1, "ms") >= 400.0 && is_near(hook(1, "times_an_hour"), 20.0));
    assert_eq!(hook(0, "critical_ms_an_hour"), 0.0);
    let per_call = report["per_call"]["ms"].as_f64().unwrap();
    assert!(is_near(per_call, hook(1, "ms") / 4.0 + hook(2, "ms")));
    assert!(is_near(report["per_hour"]["ms"].as_f64().unwrap(), per_call * 80.0));
    let stages =
        json!([{"event": "PreToolUse", "hooks": [1, 0]}, {"event": "PostToolUse", "hooks": [2]}]);
    assert!(report["paths"].as_array().unwrap().iter().any(|path| path["stages"] == stages));
    assert!(report["hooks"][3]["ms"].is_null() && report["hooks"][4]["ms"].is_null());
    assert!(!project.root.join("made").exists());
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn a_guard_is_warmed_in_place_and_holds_with_or_without_tenter() {
    let project = with_script(GUARD);
    let before =
        format!("\u{feff}{}\r\n", project.read(".claude/settings.json").replace('\n', "\r\n"));
    project.write(".claude/settings.json", &before);
    let diff = project.screen(&["profile", "--diff"], "");
    assert!(diff.contains("warm -- python3") && diff.ends_with("[exit 1]"), "{diff}");
    assert_eq!(project.read(".claude/settings.json"), before);

    let screen = project.screen(&["profile", "--apply"], "");
    assert!(screen.contains("█") && screen.ends_with("Changed 1 hook.\n[exit 0]"), "{screen}");
    let after = project.read(".claude/settings.json");
    let pairs = before.split_inclusive('\n').zip(after.split_inclusive('\n'));
    assert_eq!(pairs.filter(|(old, new)| old != new).count(), 1);
    assert!(is_denied(&project, "rm -rf x") && !is_denied(&project, "ls"));
    assert_eq!(first_hook(&project)["offer"], Value::Null);

    project.write(
        ".claude/settings.json",
        &after.replace(env!("CARGO_BIN_EXE_tenter"), "/absent/tenter"),
    );
    assert!(is_denied(&project, "rm -rf x"));
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn a_form_that_answers_differently_is_not_offered() {
    let hook = first_hook(&with_script(&format!("{GUARD}import os; print(os.getpid())")));
    assert!(hook["notes"].to_string().contains("the two ways gave different answers"), "{hook}");
    assert_eq!(hook["offer"], Value::Null);
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn a_logger_stays_in_the_foreground_beside_any_hook_that_could_read_its_log() {
    let hooks = json!({
        "PostToolUse": [{"hooks": [command("python3 hook.py")]}],
        "Stop": [{"hooks": [command("compiled-guard")]}],
    });
    let project = Project::new(&json!({"hooks": hooks}));
    project.write("hook.py", LOGGER);
    let hook = first_hook(&project);
    assert!(
        hook["notes"].to_string().contains("could depend on what it writes"),
        "{}",
        hook["notes"]
    );
    assert!(!hook["offer"]["steps"].to_string().contains("async"), "{hook}");
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn a_logger_goes_to_the_background_and_a_quiet_guard_does_not() {
    let steps = |script: &str| {
        let project = Project::guarded_by(&["python3 hook.py"]);
        project.write("hook.py", script);
        let report = project.json(&["profile", "--apply"]);
        assert!(report["hooks"][0]["effects"].to_string().contains("/log"));
        (report["hooks"][0]["offer"]["steps"].to_string(), project.read(".claude/settings.json"))
    };
    let (offered, settings) = steps(LOGGER);
    assert!(offered == r#"["async"]"# && settings.contains(r#""async": true"#), "{offered}");
    let (offered, settings) = steps(&format!("{LOGGER}if 'DROP TABLE' in event: sys.exit(2)\n"));
    assert!(!offered.contains("async") && !settings.contains("async"));
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn a_launcher_is_dropped_only_for_the_program_that_it_would_start() {
    let offer = |line: &str| {
        // No time is spent on trying `warm` at this event.
        let hooks = json!({"SessionStart": [{"hooks": [command(line)]}]});
        let project = Project::new(&json!({"hooks": hooks}));
        let launcher = "sleep 0.3; echo chatter >&2; exec node_modules/.bin/guard";
        for name in ["npx", "pnpx", "uv"] {
            program(&project, &format!("../bin/{name}"), launcher);
        }
        program(&project, "../bin/namesake", "exit 0");
        project.write("new.py", "# /// script\n# requires-python = \">=3.13\"\n# ///\n");
        program(&project, "node_modules/.bin/guard", "exit 0");
        project.write(
            "node_modules/@a/b/package.json",
            r#"{"version": "1.0.0", "bin": {"guard": "x"}}"#,
        );
        let path = format!("{}:/usr/bin:/bin", project.root.with_file_name("bin").display());
        let output = project.tenter(&["profile", "--json"]).env("PATH", path).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["hooks"][0]["offer"].take()
    };
    let direct = r#""${CLAUDE_PROJECT_DIR}/node_modules/.bin/guard""#;
    let path = r#"export PATH="${CLAUDE_PROJECT_DIR}/node_modules/.bin:$PATH""#;
    let line = "npx -y @a/b@1.0.0 --strict";
    assert_eq!(
        offer(line)["command"],
        format!("command -v {direct} >/dev/null && {path} && exec {direct} --strict; {line}")
    );
    for line in
        ["npx -y @a/b@2.0.0", "npx @other/guard", "npx namesake", "pnpx @a/b", "uv run new.py"]
    {
        assert!(!offer(line)["steps"].to_string().contains("launcher"), "{line}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "profile rewrites no command on Windows")]
fn equal_copies_are_left_equal() {
    let project = with_script(GUARD);
    project.write(".claude/settings.local.json", &project.read(".claude/settings.json"));
    assert!(
        project.screen(&["profile", "--diff"], "").ends_with("Would change 0 hooks.\n[exit 0]")
    );
}

#[cfg(windows)]
#[test]
fn a_hook_is_timed_and_left_as_it_is() {
    let project = Project::guarded_by(&["exit 0"]);
    let before = project.read(".claude/settings.json");
    let hook = project.json(&["profile", "--apply"])["hooks"][0].take();
    assert!(hook["ms"].as_f64() > Some(0.0) && hook["offer"].is_null(), "{hook}");
    assert!(hook["notes"].to_string().contains("tenter warm --on"), "{hook}");
    assert_eq!(project.read(".claude/settings.json"), before);
}
