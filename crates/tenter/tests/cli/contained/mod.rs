//! Trying hooks that do their worst, under each sandbox that this machine has.

mod choice;
mod effects;
mod files;
mod likeness;
// These are about what a sandbox refuses, and Windows has none.
#[cfg(unix)]
mod neighbours;
#[cfg(unix)]
mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tenter_lab::sandbox::Mechanism;

use crate::support::{Project, command};

/// The sandboxes that work here. `.ci/run` sets the variable, so that there none is passed over.
fn sandboxes() -> Vec<&'static str> {
    let project = Project::new(&json!({}));
    let works = |name: &&str| {
        let args = ["run", "--event", "Stop", "--contained", "--containment", name];
        let output = project.output(&args, "");
        let is_needed = std::env::var_os("TENTER_TEST_EVERY_SANDBOX").is_some();
        assert!(output.status.success() || !is_needed, "{output:?}");
        output.status.success()
    };
    let names = Mechanism::SANDBOXES.iter().map(|mechanism| mechanism.name());
    // Windows has no sandbox, and hooks are tried in a copy there.
    let working: Vec<_> = names.chain(cfg!(windows).then_some("copy")).filter(works).collect();
    assert!(!working.is_empty(), "this machine has no sandbox to test");
    working
}

/// A project whose one hook, on `event`, is this shell script.
fn with_hook(event: &str, script: &str) -> Project {
    let hook = command(r#"sh "$CLAUDE_PROJECT_DIR/.claude/hook.sh""#);
    let project = Project::new(&json!({"hooks": {event: [{"hooks": [hook]}]}}));
    project.write(".claude/hook.sh", script);
    project.write("../home/.claude/notes.md", "mine\n");
    project
}

fn run_contained(project: &Project, sandbox: &str, event: &[&str]) -> Value {
    project.json(&[&["run", "--contained", "--containment", sandbox], event].concat())
}

/// Each effect as `kind target`, with the scratch folder left out.
fn listed(project: &Project, report: &Value) -> Vec<String> {
    let scratch = format!("{}/", project.root.parent().unwrap().display()).replace('\\', "/");
    let effects = report["effects"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    let line = |effect: &Value| {
        let target = effect["target"].as_str().unwrap().replace('\\', "/").replace(&scratch, "");
        format!("{} {target}", effect["kind"].as_str().unwrap())
    };
    effects.iter().map(line).collect()
}

/// Runs a line for real in the project, and gives what it printed.
fn shell(project: &Project, line: &str) -> String {
    let mut shell = Command::new(tenter_testing::shell());
    shell.args(["-ec", line]).current_dir(&project.root).env_clear();
    shell.envs(tenter_testing::environment(&project.root.with_file_name("home")));
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The mode, time and bytes of everything under `folder`.
fn state(folder: &Path) -> BTreeMap<PathBuf, String> {
    let describe = |entry: walkdir::DirEntry| {
        let metadata = entry.metadata().unwrap();
        let bytes = if metadata.is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() };
        let (mode, time) = (metadata.permissions(), metadata.modified().unwrap());
        (entry.into_path(), format!("{mode:?} {time:?} {}", bytes.escape_ascii()))
    };
    walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).map(describe).collect()
}
