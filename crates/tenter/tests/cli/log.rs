//! `tenter log`, held to real sessions in which each hook wrote down how it ended.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Project, command};

const RECORDED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/endings");
const COUNTS: [&str; 6] = ["runs", "blocked", "failed", "timed_out", "discarded", "context_bytes"];

fn transcripts(project: &Project) -> PathBuf {
    let name = project.root.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    project.root.with_file_name("home").join(".claude/projects").join(name)
}

/// The project of a recorded session, with its transcripts.
fn recorded(session: &str) -> Project {
    let project = Project::new(&json!({}));
    let files = std::fs::read(Path::new(RECORDED).join("files.json")).unwrap();
    for (name, content) in serde_json::from_slice::<BTreeMap<String, Value>>(&files).unwrap() {
        let text = content.as_str().map_or_else(|| format!("{content:#}"), str::to_owned);
        project.write(name.trim_start_matches("project/"), &text);
    }
    let source = Path::new(RECORDED).join(session).join("projects/-box-project");
    for file in walkdir::WalkDir::new(&source).sort_by_file_name().into_iter().flatten() {
        let Ok(text) = std::fs::read_to_string(file.path()) else { continue };
        let in_json = |path: &Path| path.to_str().unwrap().replace('\\', r"\\");
        let text = text.replace("/box/project", &in_json(&project.root));
        let text = text.replace("/box/plugin", &in_json(&project.root.join("plugin")));
        let copy = transcripts(&project).join(file.path().strip_prefix(&source).unwrap());
        project.write(copy.to_str().unwrap(), &text);
    }
    project
}

/// What the hooks wrote down, as the log's counts for each event and script.
fn written_down(session: &str) -> BTreeMap<String, [u64; 6]> {
    let mut all = BTreeMap::<String, [u64; 6]>::new();
    let notes =
        std::fs::read_to_string(Path::new(RECORDED).join(session).join("notes.txt")).unwrap();
    for line in notes.lines() {
        let [event, name, way] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let has_failed = ["exit1", "missing", "killed", "shape"].contains(&way);
        let is_refusal = ["deny", "refuse", "block", "exit2"].contains(&way);
        let is_heard = way == "context" || (way == "text" && event == "UserPromptSubmit");
        let counts = [
            1,
            u64::from(is_refusal || (name == "strict" && (has_failed || way == "slow"))),
            u64::from(has_failed),
            u64::from(way == "slow"),
            u64::from(way == "shape" || way == "banner"),
            10 * u64::from(is_heard),
        ];
        let sums = all.entry(format!("{event} {name}.sh")).or_default();
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
    }
    all
}

/// How far each hook's counts are from what it wrote down.
fn differences(session: &str) -> Vec<String> {
    let report = recorded(session).json(&["log", "--plugin-dir", "plugin"]);
    assert_eq!(report["unnamed"], json!([]));
    let (mut truth, mut differences) = (written_down(session), Vec::new());
    for hook in report["hooks"].as_array().unwrap() {
        let key =
            format!("{} {}", hook["event"].as_str().unwrap(), hook["label"].as_str().unwrap());
        for (field, expected) in COUNTS.into_iter().zip(truth.remove(&key).unwrap_or_default()) {
            if hook[field] != expected {
                differences.push(format!("{key}: {field} {}, not {expected}", hook[field]));
            }
        }
    }
    assert_eq!(truth, BTreeMap::new());
    differences
}

#[test]
fn it_agrees_with_the_hooks_of_a_headless_session() {
    // A fork is not given context that it has already.
    let repeated = "SessionStart greet.sh: context_bytes 20, not 30";
    // The agent that writes the summary of a compaction leaves no transcript.
    let helper = "SubagentStop scout.sh: runs 2, not 3";
    assert_eq!(differences("headless"), [repeated, helper]);
}

#[test]
fn it_agrees_with_the_hooks_of_an_interactive_session() {
    // When the person interrupts the hooks after a call, the transcript has the call as stopped.
    let [format, audit] =
        ["format", "audit"].map(|it| format!("PostToolUse {it}.sh: runs 26, not 27"));
    let helper = "SubagentStop scout.sh: runs 1, not 2".to_owned();
    assert_eq!(differences("interactive"), [format, audit, helper]);
}

/// A call, and with `note` what the client noted of a hook, or else that a hook denied it.
fn call(number: usize, text: &str, note: Option<Value>) -> String {
    let id = format!("toolu_{number:06}");
    let record = |kind: &str, mut fields: Value| {
        fields["type"] = kind.into();
        fields["timestamp"] = format!("2020-01-07T10:00:{number:02}Z").into();
        (fields["sessionId"], fields["cwd"], fields["version"]) =
            (json!("s1"), json!("/p"), json!("2.1.300"));
        format!("{fields}\n")
    };
    let used = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": text}});
    let mut lines = record("assistant", json!({"message": {"id": id, "content": [used]}}));
    let mut result = json!({"type": "tool_result", "tool_use_id": id, "content": ""});
    if let Some(mut note) = note {
        (note["hookEvent"], note["toolUseID"]) = (json!("PreToolUse"), json!(id));
        lines += &record("attachment", json!({"attachment": note}));
    } else {
        (result["is_error"], result["content"]) =
            (json!(true), json!("PreToolUse:Bash hook error: No."));
    }
    lines + &record("user", json!({"message": {"content": [result]}}))
}

const GUARD: &str = "\"$CLAUDE_PROJECT_DIR/guard.py\"";

fn failure() -> Option<Value> {
    Some(
        json!({"type": "hook_non_blocking_error", "command": GUARD, "exitCode": 127, "durationMs": 4,
        "stderr": "Failed with non-blocking status code: sh: guard.py: not found\u{1b}[2J"}),
    )
}

fn with_session(project: Project, text: &str) -> Project {
    project.write(transcripts(&project).join("s1.jsonl").to_str().unwrap(), text);
    project
}

fn broken_guard() -> Project {
    let settings = json!({"hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [command(GUARD)]}, {"matcher": "Edit", "hooks": [command("true")]}],
        "SessionEnd": [{"hooks": [command("true")]}],
    }});
    let calls: String = (1..=3).map(|number| call(number, "git push -f", failure())).collect();
    with_session(Project::new(&settings), &calls)
}

fn screen(project: &Project, args: &[&str]) -> String {
    let output = project.tenter(args).env("TZ", "UTC").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let text =
        text.replace(transcripts(project).file_name().unwrap().to_str().unwrap(), "-project");
    format!("{}[exit {}]", tenter_testing::slashed(&text), output.status.code().unwrap())
}

#[test]
fn it_opens_with_what_went_wrong_and_can_show_a_session_or_a_call() {
    let project = broken_guard();
    insta::assert_snapshot!("session", screen(&project, &["log", "--last"]));
    insta::assert_snapshot!("call", screen(&project, &["log", "--call", "002"]));
}

#[test]
fn replay_points_to_the_log() {
    let text = screen(&broken_guard(), &["replay"]);
    assert!(text.contains("HOOKS FAILED") && text.contains("tenter log"), "{text}");
}

#[test]
fn a_denial_that_two_hooks_could_have_given_is_put_down_to_neither() {
    let twins = Project::guarded_by(&["echo deny 1", "echo deny 2", "true"]);
    let report = with_session(twins, &call(1, "ls", None)).json(&["log"]);
    let counts = |field: &str| {
        report["hooks"].as_array().unwrap().iter().map(|it| it[field].clone()).collect::<Value>()
    };
    assert_eq!((counts("blocked"), counts("unknown")), (json!([0, 0, 0]), json!([1, 1, 0])));
    assert_eq!(report["unnamed"][0]["blocked"], 1);
}

#[test]
fn a_hook_that_is_no_longer_configured_keeps_its_record() {
    let report = with_session(Project::new(&json!({})), &call(1, "ls", failure())).json(&["log"]);
    let hook = &report["hooks"][0];
    assert_eq!(
        (&hook["command"], &hook["file"], &hook["failed"]),
        (&json!(GUARD), &Value::Null, &json!(1))
    );
}

#[test]
fn a_call_becomes_a_test_but_a_failure_is_not_made_the_rule() {
    let project = broken_guard();
    let save = ["log", "--call", "last", "--save", "no force push"];
    assert!(screen(&project, &save).contains("say what should have happened"));
    assert!(screen(&project, &[&save[..], &["--expect", "deny"]].concat()).ends_with("[exit 0]"));
    assert_eq!(project.json(&["test"])["tests"][0]["status"], "failed");
    project.write("guard.py", "#!/bin/sh\n! grep -q 'push -f' || exit 2");
    crate::support::set_mode(&project.root.join("guard.py"), 0o755);
    assert_eq!(project.json(&["test"])["tests"][0]["status"], "passed");
}

#[test]
fn following_shows_each_new_run_once() {
    let project = broken_guard();
    let mut child = project.tenter(&["log", "--follow", "--json"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next =
        || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["call"].clone();
    let earlier = [next(), next(), next()];
    let mut file =
        std::fs::File::options().append(true).open(transcripts(&project).join("s1.jsonl")).unwrap();
    file.write_all(call(4, "ls", failure()).as_bytes()).unwrap();
    let new = next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((&earlier[2], &new), (&json!("toolu_000003"), &json!("toolu_000004")));
}

#[test]
fn no_sessions_is_no_all_clear() {
    assert!(screen(&Project::guarded_by(&["true"]), &["log"]).ends_with("[exit 2]"));
}

#[test]
fn the_times_that_warm_kept_fill_in_for_silent_runs_and_profile_shows_them_first() {
    let project = with_session(Project::guarded_by(&["cat"]), &call(1, "ls", failure()));
    let state = project.root.with_file_name("state");
    let record = |session: &str, microseconds: u64| {
        let call = json!({"started_ms": 1, "duration_us": microseconds, "command": "cat", "session": session, "warm": true});
        format!("{}\n", json!({"ended": ["name", call]}))
    };
    project.write("../state/warm/calls.jsonl", &(record("s1", 250_000) + &record("other", 9)));
    crate::support::set_mode(&state.join("warm"), 0o700);
    let stdout =
        |args: &[&str]| project.tenter(args).env("TENTER_HOME", &state).output().unwrap().stdout;
    let hook = &serde_json::from_slice::<Value>(&stdout(&["log", "--json"])).unwrap()["hooks"][0];
    assert_eq!((&hook["median_ms"], &hook["timed_runs"]), (&json!(250.0), &json!(1)));
    let profile = String::from_utf8(stdout(&["profile", "--event", "Stop"])).unwrap();
    assert!(profile.starts_with("In real sessions\n   250 ms  cat"), "{profile}");
    assert!(profile.contains("Hooks add 250 ms to each tool call"), "{profile}");
}
