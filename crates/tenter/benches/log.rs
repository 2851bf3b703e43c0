//! `tenter log` as a whole process, beside `jq` on the same files.
//!
//! One call in four has a hook's note, and one in a hundred a failure. `TENTER_BIN` names the build
//! to measure, and `MEGABYTES` another size.

#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod transcripts;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use self::transcripts::{run, sessions, settings};

const RECORDED: &str = include_str!(
    "../../../conformance/endings/headless/projects/-box-project/11111111-1111-4111-8111-111111111111.jsonl"
);

/// A recorded note of this type, as if it were of the first call and of the benchmark's own hook.
fn note(kind: &str) -> String {
    let is_wanted = |line: &&str| line.contains(kind) && line.contains("PreToolUse:Bash");
    let mut record: Value =
        serde_json::from_str(RECORDED.lines().find(is_wanted).unwrap()).unwrap();
    record["attachment"]["toolUseID"] = "toolu_0_0".into();
    record["attachment"]["command"] = "true Bash".into();
    record.to_string()
}

fn main() {
    let tenter = std::env::var("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into());
    let most = std::env::var("MEGABYTES").map_or(2000, |it| it.parse().unwrap()) * 1_000_000;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let project = scratch.path().canonicalize().unwrap().join("project");
    fs::create_dir_all(project.join(".claude")).unwrap();
    fs::write(project.join(".claude/settings.json"), settings().to_string()).unwrap();
    let name = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = project.with_file_name("home").join(".claude/projects").join(name);
    let [success, failure] = ["hook_success", "hook_non_blocking_error"].map(note);
    let notes = |number: usize| match (number % 100, number % 4) {
        (1, _) => Some(failure.clone()),
        (_, 1) => Some(success.replace("/box/project", project.to_str().unwrap())),
        _ => None,
    };

    for (what, bytes, output) in [
        ("2 KB outputs", most, 2_000),
        ("empty outputs", most, 0),
        ("20 KB outputs", most / 4, 20_000),
    ] {
        let files = sessions(&project, &folder, (bytes, output), notes);
        let size = |files: &[PathBuf]| {
            files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
        };
        let (seconds, peak, report) = run(&project, &[&tenter, "log", "--all", "--json"], &[]);
        let report: Value = serde_json::from_slice(&report).unwrap();
        let calls = report["calls"].as_u64().unwrap();
        assert_eq!(report["hooks"][0]["failed"], (calls + 98) / 100);
        let median = |flags: &[&str]| {
            let words = [&[&*tenter, "log"], flags].concat();
            let mut times: Vec<_> = (0..11).map(|_| run(&project, &words, &[]).0 * 1e3).collect();
            times.sort_by(f64::total_cmp);
            times[5]
        };
        let (summary, timeline) = (median(&["-n", "1"]), median(&["--last"]));
        // jq only picks the notes out. A few files tell its speed.
        let few = &files[..files.len().min(3)];
        let (jq, ..) = run(&project, &["jq", "-c", ".attachment // empty"], few);
        let (ours, jq) = (size(&files) / seconds, size(few) / jq);
        println!(
            "{what}: {:.0} MB, {calls} calls, {ours:.0} MB/s, peak {peak:.1} MB; \
             last session {summary:.0} ms, with its timeline {timeline:.0} ms; jq {jq:.0} MB/s, {:.1}x",
            size(&files),
            ours / jq,
        );
        fs::remove_dir_all(&folder).unwrap();
    }
}
