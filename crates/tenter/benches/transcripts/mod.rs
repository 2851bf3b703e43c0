//! Large transcripts, made of a recorded call and its result with other ids, inputs and outputs.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

const RECORDED: &str = include_str!(
    "../../../../conformance/transcripts/projects/-box-project/11111111-1111-4111-8111-111111111111.jsonl"
);
const SOURCE: &str = include_str!("../../src/main.rs");
const SESSION_BYTES: usize = 10_000_000;

pub(crate) fn settings() -> Value {
    let group = |matcher: &str, condition: Option<&str>| {
        let mut hook = json!({"type": "command", "command": format!("true {matcher}")});
        condition.into_iter().for_each(|rule| hook["if"] = rule.into());
        json!({"matcher": matcher, "hooks": [hook]})
    };
    json!({
        "permissions": {
            "allow": ["Bash(cargo *)", "Bash(npm run *)", "Edit(/src/**)"],
            "ask": ["Bash(git push *)"],
            "deny": ["Read(.env)", "Bash(curl *)"],
        },
        "hooks": {
            "PreToolUse": [group("Bash", Some("Bash(git *)")), group("Write", None), group("mcp__.*", None)],
            "PostToolUse": [group("Edit|Write", None)],
            "Stop": [group("", None)],
        },
    })
}

fn call(number: usize, project: &Path) -> (&'static str, Value) {
    let path = project.join(format!("src/part{}/file{number}.rs", number % 7));
    let bash = |command: String| ("Bash", json!({"command": command, "description": "Look"}));
    match number % 10 {
        0 => bash(format!("cargo test case_{number} 2>&1 | tail -n 20")),
        1 => bash(format!("git log -n {number} --oneline && git status --short")),
        2 => bash(format!("grep -rn 'name_{number}' src")),
        3 => bash(format!("./build --seed {number}")),
        4 | 5 => {
            ("Edit", json!({"file_path": path, "old_string": "a", "new_string": &SOURCE[..200]}))
        }
        6 => ("Write", json!({"file_path": path, "content": &SOURCE[..1000]})),
        _ => ("Read", json!({"file_path": path})),
    }
}

/// Writes about `bytes` of sessions, in which a call's output is `output` bytes on average.
/// `notes` gives the lines that stand between a call and its result.
pub(crate) fn sessions(
    project: &Path,
    folder: &Path,
    (bytes, output): (usize, usize),
    notes: impl Fn(usize) -> Option<String>,
) -> Vec<PathBuf> {
    let [use_line, result_line] = ["\"tool_use\"", "\"tool_result\""].map(|kind| {
        let line = RECORDED.lines().find(|line| line.contains(kind)).unwrap();
        line.replace("/box/project", project.to_str().unwrap())
    });
    let text = SOURCE.repeat(2 * output / SOURCE.len() + 1);
    let outputs: Vec<_> =
        (0..=8).map(|eighths| json!(text[..output * eighths / 4]).to_string()).collect();
    let results: Vec<_> = outputs.iter().map(|it| result_line.replace("\"src\"", it)).collect();
    let mut numbers = 0..;
    fs::create_dir_all(folder).unwrap();
    let session = |name| {
        let path = folder.join(format!("{name}.jsonl"));
        let (mut file, mut written) = (BufWriter::new(File::create(&path).unwrap()), 0);
        while written < SESSION_BYTES {
            let number = numbers.next().unwrap();
            let (id, (tool, input)) = (format!("toolu_{number}"), call(number, project));
            let named = format!(r#""name":"{tool}","input":{input}"#);
            let used = use_line.replace(r#""name":"Bash","input":{"command":"ls"}"#, &named);
            let note = notes(number);
            for line in [&used].into_iter().chain(&note).chain([&results[number % results.len()]]) {
                writeln!(file, "{}", line.replacen("toolu_0_0", &id, 1)).unwrap();
                written += line.len();
            }
        }
        path
    };
    (0..bytes.div_ceil(SESSION_BYTES)).map(session).collect()
}

/// Runs a program under GNU time. Gives its seconds, its peak megabytes and its output.
pub(crate) fn run(project: &Path, words: &[&str], files: &[PathBuf]) -> (f64, f64, Vec<u8>) {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-q", "-f", "%M"]).args(words).args(files).current_dir(project).env_clear();
    command.env("PATH", "/usr/bin:/bin").env("HOME", project.with_file_name("home"));
    command.env("TENTER_MANAGED_DIR", project.with_file_name("managed"));
    let start = Instant::now();
    let output = command.output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let said = String::from_utf8_lossy(&output.stderr);
    let kibibytes: f64 = said.trim().parse().unwrap_or_else(|_| panic!("{words:?}: {said}"));
    (seconds, kibibytes * 1024.0 / 1e6, output.stdout)
}
