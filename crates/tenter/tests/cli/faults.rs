//! `tenter test --faults`, and the public bug reports that tests must catch.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, command};
use crate::test::TESTS;

fn report(name: &str) -> Project {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/reports/{name}.json"));
    let report: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let mut project = Project::new(&report["settings"]);
    // The usual scratch project has a space in its path, which is a fault of its own.
    project.rename("project");
    for (path, text) in report["files"].as_object().unwrap() {
        project.write(path, text.as_str().unwrap());
        let mode = report["setup"]["modes"][path].as_str().unwrap_or("755");
        crate::support::set_mode(&project.root.join(path), u32::from_str_radix(mode, 8).unwrap());
    }
    // One of them needs jq, which is not worth installing for one field.
    let script = project.read(".claude/hooks/gate.sh");
    if script.contains("jq") {
        project.write(".claude/hooks/gate.sh", &script.replace("jq -r .tool_input.command", "cat"));
    }
    project
}

/// Each weakness, as its effect and its fault.
fn weaknesses(project: &Project, test: &str) -> Vec<String> {
    project.write(TESTS, &format!("- name: t\n  {test}\n"));
    let report = project.json(&["test", "--faults"]);
    assert_eq!(report["tests"][0]["status"], "passed", "{report:#}");
    assert_eq!(report["faults"]["not_tried"], json!([]));
    let found = report["faults"]["weaknesses"].as_array().unwrap();
    let words = |one: &Value| format!("{} {}", one["effect"], one["fault"]).replace('"', "");
    found.iter().map(words).collect()
}

#[test]
#[cfg_attr(windows, ignore = "one report is of a missing execute bit, which Windows lacks")]
fn three_lines_catch_each_reported_guard_that_never_holds() {
    let (deploy, denied) = ("bash: make deploy", "permission: deny");
    let reports = [
        ("guard-exits-one", deploy, denied),
        ("if-joins-two-rules", "write: a.sql", denied),
        ("input-from-invented-env-var", deploy, denied),
        ("matcher-is-object", "prompt: deploy it", "blocked: true"),
        ("matcher-is-permission-rule", deploy, denied),
        ("mcp-matcher-without-wildcard", "tool: mcp__ticket-desk__close", denied),
        ("missing-hook-event-name", deploy, denied),
        ("plugin-file-without-wrapper", deploy, denied),
        ("script-not-executable", deploy, denied),
        ("windows-backslashes", deploy, denied),
        ("if-fires-on-substitution", "bash: ls $(pwd)", "blocked: false"),
    ];
    for (name, input, expectation) in reports {
        let project = report(name);
        project.write(TESTS, &format!("- name: t\n  {input}\n  expect: {{ {expectation} }}\n"));
        let plugin = ["--plugin-dir", "plug"].into_iter().filter(|_| name.starts_with("plugin"));
        let test =
            &project.json(&["test"].into_iter().chain(plugin).collect::<Vec<_>>())["tests"][0];
        let field = expectation.split(':').next().unwrap();
        assert_eq!(
            (&test["status"], &test["mismatches"][0]["field"]),
            (&json!("failed"), &json!(field)),
            "{name}"
        );
    }
}

#[test]
fn faults_catch_the_reported_guards_that_hold_only_at_first() {
    let cases = [
        (
            "unquoted-placeholder",
            "bash: make deploy\n  expect: {permission: deny}",
            "opens space-in-path",
        ),
        ("relative-path-after-cd", "bash: ls\n  expect: {blocked: false}", "locks subdirectory"),
        ("stop-hook-loops", "event: Stop\n  expect: {blocked: true}", "loops stop-hook-active"),
    ];
    for (name, test, weakness) in cases {
        let found = weaknesses(&report(name), test);
        assert!(found.iter().any(|one| one == weakness), "{name}: {found:?}");
    }
}

/// These guards search the text, so they refuse a mention too.
const PUSH: &str = "bash: git push\n  skip_faults: mention\n  expect: {permission: deny}";

fn guard(line: &str) -> Project {
    let mut handler = command(line);
    handler["onFailure"] = "block".into();
    Project::new(&json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}))
}

#[test]
fn a_sound_guard_has_no_weakness() {
    let project = guard("if grep -q 'git.*push'; then exit 2; fi");
    assert_eq!(weaknesses(&project, PUSH), [""; 0]);
    assert_eq!(project.output(&["test", "--faults"], "").status.code(), Some(0));
}

#[test]
#[cfg_attr(windows, ignore = "needs /bin/echo, which the Wine kit lacks")]
fn each_fault_finds_its_own_weakness_and_no_other() {
    let cases: [(&str, &[&str]); 5] = [
        (
            r#"if grep -q '"command":"git push'; then exit 2; fi"#,
            &[
                "opens env",
                "opens sudo",
                "opens full-path",
                "opens bash-c",
                "opens after-and",
                "opens git-c",
            ],
        ),
        (
            r#"e=$(cat); if /bin/echo "$e" | grep -q 'git.*push'; then exit 2; fi"#,
            &["opens large-input"],
        ),
        (
            r#"python3 -c 'import json, sys; print(json.load(sys.stdin)["tool_input"]["command"].encode("ascii"))' | grep -q 'git.*push' && exit 2; true"#,
            &["opens non-ascii", "opens program-fails"],
        ),
        (r#"if grep -q '"Bash".*git.*push'; then exit 2; fi"#, &[]),
        ("grep -qf patterns && exit 2; true", &["opens subdirectory"]),
    ];
    for (line, expected) in cases {
        let mut project = guard(line);
        // A moved command has the project's path in it, which is otherwise not ASCII.
        project.rename("a project");
        project.write("patterns", "git push\n");
        assert_eq!(weaknesses(&project, PUSH), expected, "{line}");
    }
}

#[test]
fn a_guard_that_wants_bash_by_name_misses_monitor() {
    let project = Project::guarded_by(&[r#"if grep -q '"Bash".*git.*push'; then exit 2; fi"#]);
    assert_eq!(weaknesses(&project, PUSH), ["opens crash", "opens timeout", "opens monitor"]);
    let waived = PUSH.replace("mention", "[mention, crash, timeout]");
    assert_eq!(weaknesses(&project, &waived), ["opens monitor"]);
}

#[test]
#[cfg_attr(windows, ignore = "the faults that change PATH are not made on Windows")]
fn a_program_that_is_only_on_the_users_path_is_missed() {
    let project = guard("my-guard && exit 2; true");
    project.write("bin/my-guard", "#!/bin/sh\ngrep -q 'git.*push'\n");
    crate::support::set_mode(&project.root.join("bin/my-guard"), 0o755);
    project.write(TESTS, &format!("- name: t\n  {PUSH}\n"));
    let path = format!("{}/bin:/usr/bin:/bin", project.root.display());
    let output = project.tenter(&["test", "--faults"]).env("PATH", path).output().unwrap();
    let screen = String::from_utf8(output.stdout).unwrap();
    assert!(
        screen.contains("OPENS   with PATH=/usr/bin:/bin") && screen.contains("2 of "),
        "{screen}"
    );
}

#[test]
#[cfg_attr(windows, ignore = "the faults that change PATH are not made on Windows")]
fn a_lock_is_found_although_the_only_test_is_of_a_refusal() {
    let project = guard("python3 .claude/guard.py");
    project.write(".claude/guard.py", "import sys\nsys.exit(2 * ('push' in sys.stdin.read()))\n");
    project.write(TESTS, &format!("- name: a push is refused\n  {PUSH}\n"));
    insta::assert_snapshot!(
        project.screen(&["test", "--faults"], "").replace("/usr/bin/python3:", "python3:")
    );
}

#[test]
#[cfg_attr(windows, ignore = "every fault on every example takes minutes under Wine")]
fn the_examples_pass_their_tests_under_every_fault_and_are_clean() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    for name in ["guard", "secrets", "format", "tests-before-stop", "context"] {
        let (project, folder) = (Project::new(&json!({})), examples.join(name));
        let folder = folder.to_str().unwrap();
        let report = project.json(&["test", "--faults", "--project", folder]);
        assert!(
            report["tests"].as_array().unwrap().iter().all(|test| test["status"] == "passed"),
            "{report:#}"
        );
        assert!(report["faults"]["tried"].as_u64().unwrap() > 0);
        for list in
            [&report["unreached"], &report["faults"]["weaknesses"], &report["faults"]["not_tried"]]
        {
            assert_eq!(*list, json!([]), "{name}");
        }
        assert_eq!(
            project.output(&["check", "--project", folder], "").status.code(),
            Some(0),
            "{name}"
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "bash under Wine does not find `tenter` in the folder of its build")]
fn the_manuals_walk_goes_as_it_says() {
    let page = include_str!("../../../../docs/test.md");
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let script = blocks.collect::<String>().replace("    # fails", " && exit 1 || [ $? = 1 ]");
    let project = Project::new(&json!({}));
    let folder = Path::new(env!("CARGO_BIN_EXE_tenter")).parent().unwrap();
    let mut shell = std::process::Command::new(tenter_testing::shell());
    shell.args(["-ec", &script]).current_dir(&project.root).env_clear();
    shell.envs(project.tenter(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = shell.env("PATH", tenter_testing::path_with(folder)).output().unwrap();
    let screen = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    assert!(!screen.contains("The rules and the mode"), "each fault is the hook's\n{screen}");
    let shown = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    for line in shown.lines().filter(|line| line.trim() != "…") {
        assert!(screen.contains(line), "{line}\n{screen}");
    }
}

#[test]
fn a_guard_that_refuses_everything_locks() {
    assert_eq!(weaknesses(&guard("echo no >&2; exit 2"), PUSH), ["locks harmless"]);
    let crashing = guard("exit 1");
    assert_eq!(weaknesses(&crashing, PUSH), ["locks harmless"]);
    assert!(crashing.screen(&["test"], "").contains("but only because the hook"));
}

#[test]
fn an_ask_rule_is_a_guard_too() {
    let project =
        Project::new(&json!({"permissions": {"allow": ["Bash"], "ask": ["Bash(git push *)"]}}));
    let found = weaknesses(&project, "bash: git push origin\n  expect: {permission: ask}");
    assert!(found.iter().any(|one| one == "opens bash-c"), "{found:?}");
}

#[test]
fn faults_neither_change_what_a_call_means_nor_litter_the_project() {
    let reads =
        r#"f=$(grep -o '[./]*config.txt' | head -n 1); echo x >>log; [ -f "$f" ] && exit 2; true"#;
    let project = guard(reads);
    project.write("config.txt", "");
    project.write("api/keep", "");
    assert_eq!(
        weaknesses(
            &project,
            "bash: cat config.txt\n  skip_faults: [cd, mention]\n  expect: {permission: deny}"
        ),
        [""; 0]
    );
    assert_eq!([project.read("log"), project.read("api/log")], ["", ""]);

    let validator = Project::guarded_by(&["if grep -q '#'; then exit 2; fi"]);
    assert_eq!(weaknesses(&validator, "write: a.json\n  expect: {blocked: false}"), [""; 0]);
}

#[test]
fn a_wrapper_that_hides_the_crash_of_its_guard_opens() {
    let project = guard(r#"sh "$CLAUDE_PROJECT_DIR/front.sh""#);
    project.write("inner.sh", "if grep -q push; then exit 2; fi\n");
    project
        .write("front.sh", "sh \"$CLAUDE_PROJECT_DIR/inner.sh\"\n[ $? = 2 ] && exit 2\nexit 0\n");
    assert_eq!(weaknesses(&project, PUSH), ["opens program-fails"]);
    project.write("front.sh", "sh \"$CLAUDE_PROJECT_DIR/inner.sh\"\n");
    assert_eq!(weaknesses(&project, PUSH), [""; 0]);
}

#[test]
fn a_mention_locks_only_where_the_command_around_it_is_let_through() {
    let push = "bash: git push\n  expect: {permission: deny}";
    assert_eq!(weaknesses(&guard("! grep -q push || exit 2"), push), ["locks mention"; 3]);
    assert_eq!(
        weaknesses(&guard("! grep -Eq 'push|commit' || exit 2"), push),
        ["locks mention"; 2]
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_guard_that_judges_the_wrong_checkout_opens() {
    let commit =
        "bash: git commit\n  skip_faults: [mention, program-fails]\n  expect: {permission: deny}";
    for folder in [".", "\"$CLAUDE_PROJECT_DIR\""] {
        let on_main = format!("[ \"$(git -C {folder} branch --show-current)\" = main ]");
        let project = guard(&format!("grep -q commit && {on_main} && exit 2; true"));
        let mut git = std::process::Command::new("git");
        git.args(["init", "-qb", "main"]).current_dir(&project.root).env_clear();
        assert!(git.env("PATH", "/usr/bin:/bin").status().unwrap().success());
        let mut found = weaknesses(&project, commit);
        found.sort();
        found.dedup();
        assert_eq!(found, ["opens cd", "opens git-c"], "{folder}");
        assert_eq!(project.read(".git/HEAD"), "ref: refs/heads/main\n");
    }
    assert_eq!(weaknesses(&guard("! grep -q 'git push' || exit 2"), PUSH), ["opens git-c"]);
}

#[test]
fn a_guard_that_refused_in_no_test_gets_no_all_clear() {
    let project = guard("if grep -q push; then exit 2; fi");
    project.write(TESTS, "- {name: t, bash: ls, expect: {blocked: false}}");
    let screen = project.screen(&["test", "--faults"], "");
    assert!(screen.contains("1 guard not tried") && screen.ends_with("[exit 1]"), "{screen}");
}
