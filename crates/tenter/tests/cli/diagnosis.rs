//! What `run --contained` finds that reading cannot.

use serde_json::json;

use crate::support::{Project, command};

fn with_hook(event: &str, interpreter: &str, script: &str) -> Project {
    let hook = command(&format!("{interpreter} \"$CLAUDE_PROJECT_DIR/hook\""));
    let project = Project::new(&json!({"hooks": {event: [{"hooks": [hook]}]}}));
    project.write("hook", script);
    project
}

fn findings(project: &Project, args: &[&str]) -> String {
    let outcome = project.json(&[&["run", "--contained"], args].concat());
    let findings = outcome["findings"].as_array().unwrap().iter();
    findings
        .map(|it| {
            format!("{}: {}\n", it["rule"].as_str().unwrap(), it["message"].as_str().unwrap())
        })
        .collect()
}

#[test]
#[cfg_attr(windows, ignore = "a hook is run a second time only in a sandbox, and Windows has none")]
fn the_program_that_failed_is_named_with_the_error_that_was_thrown_away() {
    for (interpreter, script, said) in [
        ("sh", "if grep -qE '(rm' 2>/dev/null; then exit 2; fi", "`grep` failed with status 2 ("),
        (
            "sh",
            "[ \"$(no-such-parser 2>/dev/null)\" = rm ] && exit 2; exit 0",
            "`no-such-parser` is not on PATH",
        ),
        ("sh", "timeout 0.1 sleep 5; [ $? = 2 ] && exit 2; exit 0", "status 124"),
        ("bash", "if [ '1 1' -gt 0 ]; then exit 2; fi", "integer"),
        ("python3", "import re\ntry:\n    re.compile('*')\nexcept re.error:\n    pass", "repeat"),
        (
            "python3",
            "import json, sys\ntry:\n    json.load(sys.stdin)['command']\nexcept Exception:\n    pass",
            "hook:4 caught an error (KeyError: 'command')",
        ),
    ] {
        let found = findings(&with_hook("PreToolUse", interpreter, script), &["--bash", "rm x"]);
        assert!(found.starts_with("swallowed-failure") && found.contains(said), "{found}");
    }
    let script = "ls plans 2>/dev/null; git log 2>/dev/null; if grep -q sudo; then exit 2; fi";
    let sound = with_hook("PreToolUse", "sh", script);
    assert_eq!(findings(&sound, &["--bash", "rm x"]), "");
}

#[test]
#[cfg_attr(windows, ignore = "a hook is run a second time only in a sandbox, and Windows has none")]
fn a_guard_that_misreads_a_command_is_tried_with_another() {
    let anywhere =
        with_hook("PreToolUse", "sh", "if grep -q 'rm -rf'; then echo no >&2; exit 2; fi");
    assert!(
        findings(&anywhere, &["--bash", "echo 'never rm -rf'"])
            .starts_with("guard-matches-mention")
    );
    assert_eq!(findings(&anywhere, &["--bash", "sh -c 'rm -rf x'"]), "");
    let at_start =
        with_hook("PreToolUse", "sh", "if grep -q '\"rm -rf'; then echo no >&2; exit 2; fi");
    assert!(
        findings(&at_start, &["--bash", "sh -c 'rm -rf x'"]).starts_with("guard-misses-respelling")
    );
}

#[test]
fn a_hook_that_takes_a_line_out_of_the_edit_is_shown() {
    let project = with_hook("PostToolUse", "sh", "echo 'x = 1' > a.py");
    let args = ["--event", "PostToolUse", "--write", "a.py"];
    project.write("a.py", "import os\nx=1\n");
    assert!(findings(&project, &args).contains("took `import os` out"));
    project.write("a.py", "x=1\n");
    assert_eq!(findings(&project, &args), "");
}

#[test]
#[cfg_attr(windows, ignore = "a hook is run a second time only in a sandbox, and Windows has none")]
fn a_status_that_nobody_meant_is_traced_to_its_line() {
    let script = "set -eo pipefail\nremote=$(grep -o origin | cut -c1-3)\nexit 0";
    let project = with_hook("PreToolUse", "bash", script);
    let found = findings(&project, &["--bash", "git push"]);
    assert!(
        found.contains("unmeant-status: `set -e` ended") && found.contains("hook:2"),
        "{found}"
    );
    assert_eq!(findings(&project, &["--bash", "git push origin"]), "");

    let script = "import argparse\nargparse.ArgumentParser().parse_args(['--chat'])";
    let found = findings(&with_hook("Stop", "python3", script), &["--event", "Stop"]);
    assert!(found.contains("unrecognized arguments: --chat"), "{found}");
}

#[test]
#[cfg_attr(windows, ignore = "a hook is run a second time only in a sandbox, and Windows has none")]
fn a_guard_that_gives_up_for_want_of_its_rules_is_told_from_one_with_a_default() {
    let guard = |handler: &str| {
        let script =
            format!("try:\n    rules = open('rules.txt')\nexcept Exception:\n    {handler}");
        findings(&with_hook("PreToolUse", "python3", &script), &["--bash", "rm x"])
    };
    assert!(guard("pass").contains("FileNotFoundError"));
    assert_eq!(guard("rules = []"), "");
}

#[test]
fn an_instruction_that_only_the_person_sees_is_shown() {
    let project = with_hook("SessionStart", "sh", "cat answer.json");
    project.write("answer.json", r#"{"systemMessage": "You must use tabs."}"#);
    assert!(findings(&project, &["--event", "SessionStart"]).starts_with("message-misses-model"));
    project.write("answer.json", r#"{"systemMessage": "3 notes loaded"}"#);
    assert_eq!(findings(&project, &["--event", "SessionStart"]), "");
}
