//! What containment adds to one test, in a small project and in a large one.
//!
//! `cargo bench -p tenter --bench containment`. `TENTER_BIN` names another build to measure.

#![allow(clippy::print_stdout, reason = "the figures are the output")]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

const TESTS: usize = 50;
const ROUNDS: usize = 5;
const FILES_IN_A_FOLDER: usize = 100;

const HOOKS: [(&str, &str); 2] = [("reads", "true"), ("writes", "echo ran >>log")];
const WAYS: [&str; 3] = ["--in-place", "--containment=overlay", "--containment=landlock"];

fn main() {
    println!("| Files | The hook | In place | Overlay adds | Landlock adds |\n|-|-|-|-|-|");
    for files in [1_000, 100_000] {
        let scratch = tempfile::tempdir().unwrap();
        let project = scratch.path().join("project");
        make_project(&project, files);
        for (what, command) in HOOKS {
            let hooks =
                json!({"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]});
            let settings = json!({"hooks": hooks}).to_string();
            fs::write(project.join(".claude/settings.json"), settings).unwrap();

            // The ways take turns, so that a busy moment slows each alike.
            let rounds: Vec<_> =
                (0..ROUNDS).map(|_| WAYS.map(|way| ms_for_a_test(&project, way))).collect();
            let [in_place, overlay, landlock] = [0, 1, 2].map(|way| {
                let mut times: Vec<_> = rounds.iter().map(|round| round[way]).collect();
                times.sort_by(f64::total_cmp);
                times[ROUNDS / 2]
            });
            let (overlay, landlock) = (overlay - in_place, landlock - in_place);
            println!(
                "| {files} | {what} | {in_place:.1} ms | {overlay:.1} ms | {landlock:.1} ms |"
            );
        }
    }
}

fn make_project(project: &Path, files: usize) {
    for number in 0..files {
        let folder = project.join(format!("src/{}", number / FILES_IN_A_FOLDER));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{number}.txt")), "text\n").unwrap();
    }
    let test = |number| format!("- {{name: t{number}, bash: ls, expect: {{blocked: false}}}}\n");
    fs::create_dir_all(project.join(".claude")).unwrap();
    fs::create_dir_all(project.with_file_name("home")).unwrap();
    let tests: String = (0..TESTS).map(test).collect();
    fs::write(project.join(".claude/hook-tests.yaml"), tests).unwrap();
}

/// The whole command's time, shared among its tests, which run one at a time.
fn ms_for_a_test(project: &Path, way: &str) -> f64 {
    let tenter = std::env::var_os("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into());
    let home = project.with_file_name("home");
    let mut command = Command::new(tenter);
    command.args(["test", "--jobs", "1", way]).current_dir(project).stdout(Stdio::null());
    command.env_clear().env("PATH", "/usr/bin:/bin");
    command.env("HOME", &home).env("TENTER_MANAGED_DIR", &home);
    let start = Instant::now();
    assert!(command.status().unwrap().success());
    start.elapsed().as_secs_f64() * 1000.0 / TESTS as f64
}
