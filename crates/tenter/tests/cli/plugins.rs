//! The commands in a plugin's own repository, and in a marketplace, with no flags.

use serde_json::{Value, json};

use crate::support::{Project, command};

const LAUNCHED: &str =
    r#"sh "${CLAUDE_PLUGIN_ROOT}/scripts/launch.sh" "${CLAUDE_PLUGIN_ROOT}/scripts/guard.sh""#;

/// Adds a plugin whose guard refuses commands that match `pattern`.
fn add_plugin(project: &Project, folder: &str, name: &str, pattern: &str) {
    let hooks =
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [command(LAUNCHED)]}]}});
    project
        .write(&format!("{folder}/.claude-plugin/plugin.json"), &json!({"name": name}).to_string());
    project.write(&format!("{folder}/hooks/hooks.json"), &hooks.to_string());
    project.write(&format!("{folder}/scripts/launch.sh"), "sh \"$1\"\n");
    project.write(
        &format!("{folder}/scripts/guard.sh"),
        &format!("if grep -q '{pattern}'; then echo no >&2; exit 2; fi\n"),
    );
}

fn marketplace() -> Project {
    let project = Project::new(&json!({}));
    let listed =
        json!({"plugins": [{"name": "a", "source": "./a"}, {"name": "b", "source": "./b"}]});
    project.write(".claude-plugin/marketplace.json", &listed.to_string());
    add_plugin(&project, "a", "a", "push.*main");
    add_plugin(&project, "b", "b", "rm -rf");
    project
}

fn column(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_command_finds_the_plugins_that_it_stands_in() {
    let project = marketplace();
    let sources =
        |args: &[&str]| column(&project.json(&[&["hooks"], args].concat())["hooks"], "source");
    assert_eq!(sources(&[]), ["plugin:a", "plugin:b"]);
    assert_eq!(sources(&["--project", "b/scripts"]), ["plugin:b"]);
    assert_eq!(sources(&["--plugin-dir", "a"]), ["plugin:a"]);
    assert_eq!(sources(&["--no-plugin-dir"]), [""; 0]);
    assert_eq!(project.json(&["run", "--bash", "rm -rf x"])["permission"], "deny");
    let screen = project.screen(&["run", "--bash", "ls"], "");
    assert!(screen.contains("guard.sh") && !screen.contains("launch.sh"), "{screen}");
}

#[test]
fn each_plugin_gets_its_own_tests_and_each_is_of_one_danger() {
    let project = marketplace();
    let written = project.json(&["test", "--init"]);
    assert_eq!(
        column(&written["files"], "file"),
        ["a", "b"].map(|name| format!("{name}{}hooks/hook-tests.yaml", std::path::MAIN_SEPARATOR))
    );
    let report = project.json(&["test"]);
    assert_eq!(
        column(&report["tests"], "name"),
        [
            "a: PreToolUse for Bash runs `guard.sh`",
            "a: a push to main is refused",
            "b: PreToolUse for Bash runs `guard.sh`",
            "b: a recursive delete is refused",
        ]
    );
    assert_eq!(column(&report["tests"], "status"), ["passed"; 4]);
    assert_eq!(
        column(&project.json(&["test", "--project", "b"])["tests"], "status"),
        ["passed"; 2]
    );

    project.output(&["run", "--project", "a", "--bash", "ls", "--save", "saved"], "");
    assert!(project.read("a/hooks/hook-tests.yaml").contains("name: saved"));
    // Both plugins take part in this one, so it is the project's.
    project.output(&["run", "--bash", "rm -rf x", "--save", "both"], "");
    assert!(project.read(".claude/hook-tests.yaml").contains("name: both"));
    assert_eq!(column(&project.json(&["test"])["tests"], "status"), ["passed"; 6]);

    let screen = project.screen(&["test", "--faults", "refused"], "");
    assert_eq!(screen.matches("when the hook crashes").count(), 1, "{screen}");
}

#[test]
fn init_writes_nothing_where_there_is_nothing_to_test() {
    let project = Project::new(&json!({}));
    assert!(project.screen(&["test", "--init"], "").ends_with("[exit 2]"));
    assert!(!project.root.join(".claude/hook-tests.yaml").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs cksum and grep -o, which the Wine kit lacks")]
fn a_test_can_be_several_events_of_one_session() {
    let state = r#"state=$(grep -o '"session_id":"[^"]*"\|"transcript_path":"[^"]*"' | cksum)"#;
    let project = Project::new(&json!({"hooks": {
        "PostToolUse": [{"matcher": "Read", "hooks": [command(&format!("{state}; touch \"$state\""))]}],
        "PreToolUse": [{"matcher": "Edit", "hooks": [command(&format!("{state}; [ -f \"$state\" ] || exit 2"))]}],
    }}));
    let tests = "\
- {name: unread, edit: a, expect: {permission: deny}}
- {name: read, before: [{event: PostToolUse, read: a}], edit: a, expect: {blocked: false}}
- {name: wrong, before: [{edit: a, expect: {blocked: false}}], edit: a, expect: {blocked: true}}
";
    project.write(".claude/hook-tests.yaml", tests);
    let report = project.json(&["test"]);
    assert_eq!(column(&report["tests"], "status"), ["passed", "passed", "failed"]);
    assert_eq!(report["tests"][2]["mismatches"][0]["field"], "before 1: blocked");
    assert_eq!(report["unreached"], json!([]));
}

#[test]
fn a_hook_that_waits_for_its_skill_is_not_said_to_be_absent() {
    let project = Project::new(&json!({}));
    let skill = "---\nname: careful\nhooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: date >log}\n---\n";
    project.write(".claude/skills/careful/SKILL.md", skill);
    for args in [&["run", "--bash", "ls"][..], &["explain", "--bash", "ls"], &["hooks"]] {
        let screen = project.screen(args, "");
        assert!(screen.contains("waits") && !screen.contains("none on"), "{screen}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "bash on Windows runs a script that has CRLF")]
fn run_names_the_real_cause_of_a_crash() {
    let project = Project::guarded_by(&[
        "./crlf.sh",
        "printf 'loader:1\\n\\nError: Cannot find module\\n' >&2; exit 1",
    ]);
    project.write("crlf.sh", "#!/usr/bin/env sh\r\nexit 2\r\n");
    crate::support::set_mode(&project.root.join("crlf.sh"), 0o755);
    let screen = project.screen(&["run", "--bash", "ls"], "");
    assert!(screen.contains("status 1: Error: Cannot find module"), "{screen}");
    assert!(
        screen.contains("script-not-runnable") && !screen.contains("program-not-found"),
        "{screen}"
    );
}
