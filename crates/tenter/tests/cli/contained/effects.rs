//! What hooks would have done is listed, and can be expected.

use super::{listed, run_contained, sandboxes, shell, with_hook};
use crate::support::Project;
use crate::test::TESTS;

fn busy_project() -> Project {
    let script = r#"
        echo two >>kept; rm gone; mkdir -p logs empty; printf '\033[2Jred\n' >logs/today
        echo yours >~/.claude/notes.md; cat same >copy; cat copy >same; rm copy"#;
    let project = with_hook("Stop", script);
    for name in ["kept", "gone", "same"] {
        project.write(name, "one\n");
    }
    project
}

#[test]
fn files_are_listed_at_their_real_paths_with_a_diff() {
    for sandbox in sandboxes() {
        let project = busy_project();
        let report = run_contained(&project, sandbox, &["--event", "Stop"]);
        let expected = [
            "changed home/.claude/notes.md",
            "created my prôject/empty/",
            "removed my prôject/gone",
            "changed my prôject/kept",
            "created my prôject/logs/today",
        ];
        assert_eq!(listed(&project, &report), expected, "{sandbox}");
        assert_eq!(report["effects"][3]["diff"], "@@ -1 +1,2 @@\n one\n+two\n");
    }
}

#[test]
fn the_terminal_shows_them_as_text() {
    let screen = busy_project().screen(&["run", "--event", "Stop", "--contained"], "");
    insta::assert_snapshot!(screen.replace(r"logs\today", "logs/today"));
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_commit_is_one_line() {
    let project = with_hook("Stop", "git -c user.name=t -c user.email=t@example.com commit -qm a");
    shell(&project, "git init -qb trunk; git add -A");
    let screen = project.screen(&["run", "--event", "Stop", "--contained"], "");
    assert!(screen.contains("files, refs/heads/trunk)"), "{screen}");
}

#[test]
fn a_real_run_has_no_effects_to_list() {
    let project = busy_project();
    assert!(project.json(&["run", "--event", "Stop"]).get("effects").is_none());
    assert_eq!(project.read("kept"), "one\ntwo\n");
}

#[test]
fn a_test_can_expect_them() {
    let tests = "
- {name: holds, event: Stop, expect: {effects: [{kind: removed, target: <project>/gone}, {diff: +two}]}}
- {name: given, event: Stop, files: {mine: x}, expect: {effects: {not: {target: mine}}}}
- {name: none, event: Stop, expect: {effects: []}}
- {name: no removal, event: Stop, expect: {effects: {not: {kind: removed}}}}
";
    for sandbox in sandboxes() {
        let project = busy_project();
        project.write(TESTS, tests);
        let report = project.json(&["test", "--containment", sandbox]);
        let statuses = report["tests"].as_array().unwrap().iter().map(|test| &test["status"]);
        let statuses: Vec<_> = statuses.collect();
        assert_eq!(statuses, ["passed", "passed", "failed", "failed"], "{sandbox}: {report:#}");
    }
    let project = busy_project();
    project.write(TESTS, tests);
    assert!(project.screen(&["test", "none", "--in-place"], "").contains("cannot be seen"));
}

#[test]
fn a_profile_lists_them() {
    let project = busy_project();
    let report = project.json(&["profile"]);
    assert!(listed(&project, &report["hooks"][0]).contains(&"removed my prôject/gone".to_owned()));
}
