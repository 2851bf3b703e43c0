//! `tenter replay` without execution, as a whole process, beside `wc -l` and `jq` on the same files.
//!
//! The transcripts are a recorded call and its result, repeated with other ids, inputs and outputs.
//! No two calls are alike. `TENTER_BIN` names the build to measure, and `MEGABYTES` another size.

#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod transcripts;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use self::transcripts::{run, sessions, settings};

fn main() {
    let tenter = std::env::var("TENTER_BIN").unwrap_or(env!("CARGO_BIN_EXE_tenter").into());
    let most = std::env::var("MEGABYTES").map_or(2000, |it| it.parse().unwrap()) * 1_000_000;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let project = scratch.path().canonicalize().unwrap().join("project");
    fs::create_dir_all(project.join(".claude")).unwrap();
    fs::write(project.join(".claude/settings.json"), settings().to_string()).unwrap();

    for (what, bytes, output) in [
        ("2 KB outputs", most, 2_000),
        ("empty outputs", most, 0),
        ("20 KB outputs", most / 4, 20_000),
        ("lines of up to 100 MB", most / 50, 25_000_000),
    ] {
        let folder = scratch.path().join("transcripts");
        let files = sessions(&project, &folder, (bytes, output), |_| None);
        let size = |files: &[PathBuf]| {
            files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
        };
        let (count, ..) = run(&project, &["wc", "-l"], &files);
        let (seconds, peak, report) = run(&project, &[&tenter, "replay", "--json"], &files);
        let report: Value = serde_json::from_slice(&report).unwrap();
        assert_eq!((&report["torn_lines"], &report["repeated_calls"]), (&json!(0), &json!(0)));
        // jq only picks the calls out, and judges nothing. A few files tell its speed.
        let filter = r#"select(.type == "assistant") | .message.content[].input"#;
        let few = &files[..files.len().min(3)];
        let (jq, ..) = run(&project, &["jq", "-c", filter], few);
        let [ours, wc, jq] = [size(&files) / seconds, size(&files) / count, size(few) / jq];
        println!(
            "{what}: {:.0} MB, {} calls, {ours:.0} MB/s, peak {peak:.1} MB; \
             wc -l {wc:.0} MB/s; jq {jq:.0} MB/s, {:.1}x",
            size(&files),
            report["calls"],
            ours / jq,
        );
        fs::remove_dir_all(folder).unwrap();
    }
}
