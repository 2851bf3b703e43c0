//! `tenter check` as a whole process: beside agnix on one project, and on many plugins.
//!
//! `AGNIX=/path/to/agnix cargo bench -p tenter --bench check`. Give agnix's own binary, not a
//! launcher around it. `TENTER_BIN` names another build of Tenter to measure. `PROJECTS` lists
//! checkouts, as `PATH` does; each is timed as a whole and in an editor, and none of its code is run.

#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod editor;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const SHELL: &str = r#"#!/usr/bin/env bash
set -euo pipefail
input=$(cat)
command=$(echo "$input" | jq -r '.tool_input.command // empty')
refuse() { echo "Blocked: $1" >&2; exit 2; }
[ -z "$command" ] && exit 0
case "$command" in
  *"rm -rf"*) refuse "recursive removal" ;;
  *"push --force"*) refuse "force push" ;;
esac
"#;

const PYTHON: &str = r#"import json
import subprocess
import sys

def main():
    path = json.load(sys.stdin).get("tool_input", {}).get("file_path", "")
    if not path.endswith(".py"):
        return 0
    result = subprocess.run(["ruff", "check", path], capture_output=True, text=True)
    if result.returncode:
        print(json.dumps({"decision": "block", "reason": result.stdout}))
    return 0

if __name__ == "__main__":
    sys.exit(main())
"#;

const JAVASCRIPT: &str = r#"const { source } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const additionalContext = `This session began with ${source}.`;
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }));
"#;

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Three hooks, with a script in each language under `folder`, which commands know as `prefix`.
fn hooks(folder: &Path, prefix: &str) -> Value {
    let group = |matcher, interpreter, name: &str, code| {
        write(&folder.join(name), code);
        let command = format!("{interpreter} \"{prefix}/{name}\"");
        json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}])
    };
    json!({"hooks": {
        "PreToolUse": group("Bash", "bash", "guard.sh", SHELL),
        "PostToolUse": group("Edit|Write", "python3", "lint.py", PYTHON),
        "SessionStart": group("startup", "node", "context.js", JAVASCRIPT),
    }})
}

fn marketplace(root: &Path, plugins: usize) {
    let entry = |number| {
        let (name, folder) = (format!("p{number}"), root.join(format!("p{number}")));
        write(&folder.join(".claude-plugin/plugin.json"), &json!({"name": name}).to_string());
        let hooks = hooks(&folder.join("hooks"), "${CLAUDE_PLUGIN_ROOT}/hooks");
        write(&folder.join("hooks/hooks.json"), &format!("{hooks:#}"));
        json!({"name": name, "source": format!("./{name}")})
    };
    let catalogue =
        json!({"name": "m", "owner": {}, "plugins": (0..plugins).map(entry).collect::<Value>()});
    write(&root.join(".claude-plugin/marketplace.json"), &catalogue.to_string());
}

/// A program in `folder`, with nothing of the user's.
fn command(program: &OsString, args: &[&str], folder: &Path) -> Command {
    let nowhere = Path::new(env!("CARGO_TARGET_TMPDIR")).join("absent");
    let mut command = Command::new(program);
    command.args(args).current_dir(folder).env_clear().env("PATH", "/usr/bin:/bin");
    command.env("HOME", nowhere.join("home")).env("TENTER_MANAGED_DIR", nowhere.join("managed"));
    command
}

fn time(program: &OsString, args: &[&str], folder: &Path) -> Duration {
    let mut command = command(program, args, folder);
    command.stdout(Stdio::null());
    let start = Instant::now();
    assert!(matches!(command.status().unwrap().code(), Some(0 | 1)), "{program:?} failed");
    start.elapsed()
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2]
}

/// Times a whole check, and a keystroke in each file that defines a hook or has a finding.
fn published(tenter: &OsString, project: &Path) {
    let whole = median((0..21).map(|_| time(tenter, &["check"], project)));
    let output = command(tenter, &["check", "--info", "--json"], project).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let names =
        findings.flat_map(|it| [&it["file"], &it["hook"]["file"]]).filter_map(Value::as_str);
    let files: BTreeSet<_> = names.map(|name| project.join(name)).collect();
    let mut server = editor::Server::start(command(tenter, &["lsp"], project));
    let times: Vec<_> =
        files.iter().map(|file| median(server.type_in(file, 21).into_iter())).collect();
    server.stop();
    println!(
        "{}: whole check {whole:.0?}; after a change in one of {} files, {:.1?}, and in the slowest {:.1?}",
        project.file_name().unwrap().display(),
        files.len(),
        median(times.iter().copied()),
        times.iter().max().unwrap(),
    );
}

fn main() {
    let tenter = std::env::var_os("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into());
    let scratch = tempfile::tempdir().unwrap();
    let project = scratch.path().join("project");
    let settings = hooks(&project.join(".claude/hooks"), "$CLAUDE_PROJECT_DIR/.claude/hooks");
    write(&project.join(".claude/settings.json"), &format!("{settings:#}"));

    let agnix = std::env::var_os("AGNIX");
    let round = |_| {
        (
            time(&tenter, &["check"], &project),
            agnix.as_ref().map(|agnix| time(agnix, &["."], &project)),
        )
    };
    let rounds: Vec<_> = (0..201).map(round).collect();
    let ours = median(rounds.iter().map(|round| round.0));
    println!("one project, 3 hooks with scripts: {ours:.2?}");
    if agnix.is_some() {
        let theirs = median(rounds.iter().filter_map(|round| round.1));
        println!(
            "agnix on the same: {theirs:.2?}, {:.1} times as long",
            theirs.div_duration_f64(ours)
        );
    }

    for project in std::env::var_os("PROJECTS").iter().flat_map(std::env::split_paths) {
        published(&tenter, &project.canonicalize().unwrap());
    }

    for (plugins, rounds) in [(1_000, 7), (10_000, 1)] {
        let root = scratch.path().join(format!("marketplace-{plugins}"));
        marketplace(&root, plugins);
        let taken = median((0..rounds).map(|_| time(&tenter, &["check", "."], &root)));
        println!("{plugins} plugins, each with the same 3 hooks: {taken:.2?}");
    }
}
