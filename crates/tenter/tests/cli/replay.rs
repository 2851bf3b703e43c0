use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, STUBBORN, command, eventually, is_running};

const RECORDED: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/transcripts/projects");
const GUARD: &str = r#"sh "$CLAUDE_PROJECT_DIR/.claude/guard.sh""#;

/// Gives the project one past session in which these calls ran, a minute apart.
pub(crate) fn past_session(project: &Project, calls: &[(&str, Value)]) {
    let cwd = project.root.to_str().unwrap();
    let folder: String =
        cwd.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let mut lines = String::new();
    for (id, (tool, input)) in calls.iter().enumerate() {
        let call = json!({"type": "tool_use", "id": id.to_string(), "name": tool, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id.to_string(), "content": "ok"});
        for (role, block) in [("assistant", call), ("user", result)] {
            let at = format!("2027-01-02T10:{id:02}:00Z");
            let record = json!({"type": role, "cwd": cwd, "sessionId": "s", "timestamp": at, "message": {"content": [block]}});
            lines += &format!("{record}\n");
        }
    }
    project.write(&format!("../home/.claude/projects/{folder}/s.jsonl"), &lines);
}

pub(crate) fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

/// Each change as `certain before after subject`.
fn changes(report: &Value) -> Vec<String> {
    let all = report["changes"].as_array().unwrap().iter().flat_map(|change| {
        change["cases"].as_array().unwrap().iter().map(move |case| {
            let [before, after, subject] = [&change["before"], &change["after"], &case["subject"]]
                .map(|it| it.as_str().unwrap());
            format!("{} {before} > {after}: {subject}", change["certain"])
        })
    });
    all.collect()
}

fn git(folder: &Path, line: &str) -> String {
    let output = Command::new("git")
        .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
        .args(line.split(' '))
        .current_dir(folder)
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn commit(project: &Project) {
    ["init -q", "add -A", "commit -qm first"].iter().for_each(|line| _ = git(&project.root, line));
}

#[test]
#[cfg_attr(windows, ignore = "the sessions were recorded on Linux")]
fn the_clients_own_transcripts_give_counts_and_changes_and_nothing_runs() {
    let hook = |matcher: &str| json!({"matcher": matcher, "hooks": [command(&format!("touch ran # {matcher}"))]});
    let project = Project::new(&json!({
        "permissions": {"allow": ["Bash(false)", "Skill"], "deny": ["Bash(echo *)", "Bash(curl *)"]},
        "hooks": {
            "PreToolUse": [hook("Edit|Write"), hook("WebFetch")],
            "PostToolUse": [hook("Bash")],
            "SubagentStop": [hook("scout")],
            "SessionStart": [hook("compact")],
            "Notification": [hook("idle_prompt")],
        },
    }));
    insta::assert_snapshot!(project.screen(&["replay", RECORDED], ""));
    assert!(!project.root.join("ran").exists());
}

#[test]
fn a_verdict_that_rests_on_a_hook_is_claimed_only_once_the_hook_has_run() {
    let rewrite = r#"! grep -q curl || echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","updatedInput":{"command":"ls"}}}'"#;
    let project = Project::new(&json!({
        "permissions": {"deny": ["Bash(curl *)", "Read(.env)"]},
        "hooks": {"PreToolUse": [{"hooks": [command(rewrite), command("! grep -q 'rm -r' || exit 2")]}]},
    }));
    past_session(
        &project,
        &[bash("curl x"), bash("rm -r x"), ("Read", json!({"file_path": ".env"}))],
    );

    let unrun = project.json(&["replay"]);
    assert_eq!(changes(&unrun), ["true ran > deny: .env", "false ran > hooks, else deny: curl x"]);
    assert_eq!(
        (&unrun["verdicts"]["up_to_hooks"], &unrun["verdicts"]["deny"]),
        (&json!(2), &json!(1))
    );

    let run = project.json(&["replay", "--execute"]);
    assert_eq!(changes(&run), ["true ran > deny: rm -r x", "true ran > deny: .env"]);
    assert_eq!((&run["hooks"][1]["fired"], &run["hooks"][1]["denied"]), (&json!(2), &json!(1)));
}

#[test]
fn a_call_that_is_made_again_counts_again() {
    let group = json!([{"matcher": "Bash", "hooks": [command("echo >>ran")]}]);
    let project = Project::new(&json!({"hooks": {"PreToolUse": group, "PostToolUse": group}}));
    past_session(&project, &vec![bash("ls"); 3]);
    for args in [&["replay"][..], &["replay", "--execute", "--in-place"]] {
        let hooks = &project.json(args)["hooks"];
        assert_eq!([&hooks[0]["fired"], &hooks[1]["fired"]], [3, 3]);
    }
    assert_eq!(project.read("ran"), "\n\n\n");
}

#[test]
fn a_file_stands_in_for_the_projects_settings() {
    let project = Project::new(&json!({"permissions": {"allow": ["Bash(make *)"]}}));
    project.write("old.json", "\u{feff}{\"permissions\":\r\n{\"deny\": [\"Edit(/src/**)\"]}}");
    let write = ("Write", json!({"file_path": "src/a", "content": ""}));
    past_session(&project, &[bash("make all"), bash("ls"), write]);
    let report = project.json(&["replay", "--against", "old.json"]);
    assert_eq!(changes(&report), ["true ask > allow: make all", "true deny > ask: src/a"]);
    let status = |args| project.output(args, "").status.code();
    assert_eq!(status(&["replay", "--against", "old.json"]), Some(1));
    assert_eq!(status(&["replay", "--against", ".claude/settings.json"]), Some(0));
    assert_eq!(project.json(&["replay", "--since", "2027-01-02T10:02:00Z"])["calls"], 1);
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_revision_brings_its_scripts_and_their_data_and_leaves_the_checkout_alone() {
    let project = Project::guarded_by(&[GUARD]);
    project.write(".claude/guard.sh", ". ./vendor/lib.sh; refuse_if \"$(cat .claude/word)\"\n");
    project.write("vendor/lib.sh", "refuse_if() { ! grep -q \"$1\" || exit 2; }\n");
    project.write(".claude/word", "alpha");
    project.write(".gitignore", "vendor/\n");
    commit(&project);
    past_session(&project, &[bash("make alpha"), bash("make beta"), bash("ls")]);
    for args in
        [&["replay", "--against", "HEAD"][..], &["replay", "--against", "HEAD", "--execute"]]
    {
        assert_eq!(changes(&project.json(args)), [""; 0]);
    }

    project.write(".claude/word", "beta");
    let repository = || {
        (
            git(&project.root, "--no-optional-locks status --short"),
            std::fs::read(project.root.join(".git/index")).unwrap(),
        )
    };
    let before = repository();
    let mut replay = project.tenter(&["replay", "--against", "HEAD", "--execute", "--json"]);
    let output = replay.env("GIT_INDEX_FILE", project.root.join(".git/index")).output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(changes(&report), ["true ask > deny: make beta", "true deny > ask: make alpha"]);
    assert_eq!(repository(), before);

    project.write(".claude/guard.sh", "exit 0\n");
    let unrun = project.json(&["replay", "--against", "HEAD"]);
    assert_eq!(changes(&unrun).len(), 3);
    assert!(changes(&unrun).iter().all(|change| change.starts_with("false hooks")));
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_variable_or_a_file_that_a_hook_names_may_change_its_verdict() {
    let project = Project::guarded_by(&["perl .claude/guard.pl"]);
    project.write(".claude/guard.pl", "exit 0");
    commit(&project);
    past_session(&project, &[bash("make")]);
    let since_head = || changes(&project.json(&["replay", "--against", "HEAD"]));
    project.write("other-guard.pl", "");
    assert_eq!(since_head(), [""; 0]);

    let doubt = ["false hooks, else ask > hooks, else ask: make"];
    project.write(".claude/guard.pl", "exit 2");
    assert_eq!(since_head(), doubt);

    project.write(".claude/guard.pl", "exit 0");
    let settings = project.read(".claude/settings.json");
    project.write(".claude/settings.json", &settings.replacen('{', r#"{"env": {"LAX": "1"},"#, 1));
    assert_eq!(since_head(), doubt);
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_hook_that_answers_otherwise_in_the_copy_is_no_certain_change() {
    let project = Project::guarded_by(&[GUARD]);
    let file = project.root.join("locked");
    project.write(".claude/guard.sh", &format!("! grep -qF '{}' || exit 2", file.display()));
    commit(&project);
    past_session(&project, &[bash(&format!("make {}", file.display()))]);
    let found = changes(&project.json(&["replay", "--against", "HEAD", "--execute"]));
    assert!(found.len() == 1 && found[0].starts_with("false ask > deny"), "{found:?}");
}

#[test]
fn another_default_mode_changes_the_sessions_that_were_in_it() {
    let project = Project::new(&json!({"permissions": {"defaultMode": "dontAsk"}}));
    project.write("old.json", "{}");
    let found = changes(&project.json(&["replay", "--against", "old.json", RECORDED]));
    assert!(found.contains(&"true ask > deny: rm -rf build".to_owned()), "{found:?}");
}

#[test]
fn a_call_of_unknown_mode_is_not_certain_to_be_asked_about() {
    let project = Project::new(&json!({}));
    let input = json!({"file_path": "a", "content": ""});
    let call = json!({"type": "tool_use", "id": "1", "name": "Write", "input": input});
    let used = json!({"type": "assistant", "cwd": project.root, "message": {"content": [call]}});
    let result = json!({
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]},
        "permissionDecision": {"decision": "accept", "source": "config", "reasonType": "mode"},
    });
    project.write("s.jsonl", &format!("{used}\n{result}\n"));
    assert_eq!(changes(&project.json(&["replay", "s.jsonl"])), ["false allow > ask: a"]);
    let known = project.json(&["replay", "s.jsonl", "--permission-mode", "default"]);
    assert_eq!(changes(&known), ["true allow > ask: a"]);
}

/// It needs git, which the Wine kit lacks.
#[cfg(unix)]
#[test]
fn checking_a_revision_out_starts_no_git_hook() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new(&json!({}));
    commit(&project);
    past_session(&project, &[bash("ls")]);
    let hooks = project.root.join("hooks");
    project.write("../home/.gitconfig", &format!("[core]\nhooksPath = {}", hooks.display()));
    project.write("hooks/post-index-change", "#!/bin/sh\ntouch \"$0.ran\"");
    let runnable = PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(hooks.join("post-index-change"), runnable).unwrap();
    assert_eq!(project.json(&["replay", "--against", "HEAD"])["calls"], 1);
    assert!(!hooks.join("post-index-change.ran").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn rules_that_reach_outside_the_project_do_not_change_with_a_revision() {
    let mut settings = json!({"hooks": {"PreToolUse": [{"hooks": [command("true")]}]}});
    settings["permissions"] = json!({"additionalDirectories": ["../lib"]});
    let project = Project::new(&settings);
    commit(&project);
    past_session(
        &project,
        &[("Read", json!({"file_path": project.root.with_file_name("lib").join("a")}))],
    );
    let report = project.json(&["replay", "--against", "HEAD", "--execute"]);
    assert_eq!((changes(&report).len(), &report["verdicts"]["allow"]), (0, &json!(1)));
}

#[test]
fn a_skills_and_an_agents_hooks_fire_only_within_them() {
    let project = Project::new(&json!({}));
    let hooks = "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: exit 2}]\n";
    project.write(".claude/skills/tidy/SKILL.md", &format!("---\nname: tidy\n{hooks}---\n"));
    project.write(
        ".claude/agents/scout.md",
        &format!("---\nname: scout\ndescription: d\n{hooks}---\n"),
    );
    let mut denied = changes(&project.json(&["replay", "--execute", RECORDED]));
    denied.retain(|change| change.contains("> deny"));
    assert_eq!(denied, ["true allow > deny: echo after", "true allow > deny: echo inside"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn what_cannot_be_done_is_named() {
    let project = Project::new(&json!({}));
    assert!(project.screen(&["replay"], "").contains("there are no transcripts"));
    assert!(project.screen(&["replay", "absent.jsonl"], "").contains("cannot use absent.jsonl"));
    std::fs::write(project.root.join("wide.jsonl"), b"\xFF\xFE{\0}\0").unwrap();
    assert!(project.screen(&["replay", "wide.jsonl"], "").contains("it is UTF-16"));
    project.write("list.jsonl", "[]");
    let empty = project.screen(&["replay", "list.jsonl"], "");
    assert!(empty.contains("no tool calls to judge") && empty.ends_with("[exit 2]"), "{empty}");
    past_session(&project, &[bash("ls")]);
    commit(&project);
    let screen = project.screen(&["replay", "--against", "absent"], "");
    assert!(
        screen.contains("`absent` is neither a file nor a git revision")
            && screen.ends_with("[exit 2]")
    );
}

#[test]
fn a_signal_ends_the_hooks() {
    let project = Project::guarded_by(&[STUBBORN]);
    past_session(&project, &[bash("ls")]);
    let mut replay = project.tenter(&["replay", "--execute", "--in-place"]).spawn().unwrap();
    eventually(|| !project.read("pid").is_empty());
    crate::support::interrupt(&replay);
    assert_eq!(replay.wait().unwrap().code(), Some(143));
    eventually(|| !is_running(&project.read("pid")));
}
