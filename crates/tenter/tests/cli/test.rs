//! `tenter test`, `--init` and `run --save`.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Project, STUBBORN, command, eventually, is_running};

pub(crate) const TESTS: &str = ".claude/hook-tests.yaml";
const REFUSE: &str = "if grep -q push; then echo 'protected branch' >&2; exit 2; fi";
const PUSH: &str = "- name: a push is refused\n  bash: git push\n  expect: { permission: deny }\n";

fn statuses(project: &Project, args: &[&str]) -> Vec<Value> {
    let report = project.json(&[&["test"], args].concat());
    report["tests"].as_array().unwrap().iter().map(|test| test["status"].clone()).collect()
}

#[track_caller]
fn all_pass(project: &Project, tests: &str) {
    project.write(TESTS, tests);
    let screen = project.screen(&["test"], "");
    assert!(screen.ends_with("[exit 0]"), "{screen}");
}

#[test]
fn a_failure_shows_both_sides_and_the_engines_account() {
    let project = Project::new(&json!({"hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [command(&REFUSE.replace("exit 2", "exit 1"))]}],
        "Stop": [{"hooks": [command("true")]}],
    }}));
    project.write(
        TESTS,
        &format!("{PUSH}- {{name: \"ls \\e[2J runs\", bash: ls, expect: {{permission: allow}}}}\n"),
    );
    insta::assert_snapshot!(project.screen(&["test", "--junit", "out/junit.xml"], ""));
    let junit = project.read("out/junit.xml");
    assert!(junit.contains(r#"tests="2""#) && junit.contains(r#"failures="1""#), "{junit}");
    assert!(
        junit.contains("permission: expected &quot;deny&quot;, got &quot;ask&quot;")
            && !junit.contains('\x1b')
    );
    assert_eq!(statuses(&project, &["RUNS"]), ["passed"]);
}

#[test]
#[cfg_attr(windows, ignore = "it names /usr/bin/true as a client")]
fn what_cannot_be_run_is_exit_2() {
    let project = Project::guarded_by(&[REFUSE]);
    let mut screens = vec![project.screen(&["test"], "")];
    for text in
        ["", "- name: a\n  bash: ls\n  expcet: {blocked: true}\n", "- name: a\n  bash: ls\n"]
    {
        project.write(TESTS, text);
        screens.push(project.screen(&["test"], ""));
    }
    project.write(TESTS, PUSH);
    for args in [
        &["test", "pull"][..],
        &["test", "--init"],
        &["test", "--live", "--client", "/usr/bin/true"],
    ] {
        screens.push(project.screen(args, ""));
    }
    insta::assert_snapshot!(screens.join("\n"));
}

#[test]
fn user_and_managed_settings_count_only_when_asked_for() {
    let project = Project::new(&json!({}));
    project.write(TESTS, PUSH);
    let guard = json!({"hooks": {"PreToolUse": [{"hooks": [command(REFUSE)]}]}}).to_string();
    project.write("../home/.claude/settings.json", &guard);
    project.write("../managed/managed-settings.json", &guard);
    assert_eq!(statuses(&project, &[]), ["failed"]);
    for asked in [
        &["--setting-sources", "user,project"][..],
        &["--managed"],
        &["--managed-dir", "../managed"],
    ] {
        assert_eq!(statuses(&project, asked), ["passed"], "{asked:?}");
    }
}

#[test]
fn a_test_sets_the_scene_and_its_files_stay_out_of_the_project() {
    let say = r#"echo "$(cat "$CLAUDE_PROJECT_DIR/kept") $(cat note) $MOOD $(pwd -W 2>/dev/null || pwd)"; echo done >made"#;
    let project =
        Project::new(&json!({"hooks": {"UserPromptSubmit": [{"hooks": [command(say)]}]}}));
    project.write("kept", "old");
    project.write(
        ".claude/skills/s/SKILL.md",
        "---\nhooks:\n  Stop: [{hooks: [{type: command, command: exit 2}]}]\n---\n",
    );
    all_pass(
        &project,
        r#"
- name: scene
  prompt: hi
  cwd: web
  env: {MOOD: calm}
  files: {web/note: new}
  expect: {for_model: old new calm <project>/web, files: {web/made: done, other: null}}
- {name: mode, write: a, permission-mode: acceptEdits, expect: {permission: allow}}
- {name: settings, bash: ls, settings: {permissions: {deny: [Bash(ls)]}}, expect: {blocked: true, ran: []}}
- {name: skill, event: Stop, skill: s, expect: {blocked: true, hooks: {source: "skill:s", exit_code: 2}}}
- {name: no skill, event: Stop, expect: {blocked: false}}
"#,
    );
    assert!(!project.root.join("web").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs git, which the Wine kit lacks")]
fn a_copy_has_the_whole_repository_and_leaves_it_alone_even_under_a_git_hook() {
    let git = "git -c user.name=t -c user.email=t@example.com";
    let commit = format!(
        "cat ../shared; git diff --cached --name-only; git add -A; {git} commit -qm more; git branch"
    );
    let project = Project::new(&json!({}));
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [command(&commit)]}]}});
    project.write("app/.claude/settings.json", &hooks.to_string());
    let test = "- {name: a, event: SessionStart, files: {x: y}, expect: {for_model: [beside, staged, trunk]}}";
    project.write(&format!("app/{TESTS}"), test);
    project.write("shared", "beside");
    let shell = |line: &str| {
        let mut shell = std::process::Command::new("/bin/sh");
        shell
            .args(["-c", line])
            .current_dir(&project.root)
            .env_clear()
            .env("PATH", "/usr/bin:/bin");
        String::from_utf8(shell.output().unwrap().stdout).unwrap()
    };
    shell(&format!(
        "git init -qb trunk; git add -A; {git} commit -qm first; touch staged; git add staged"
    ));
    let mut tenter = project.tenter(&["test", "--project", "app"]);
    let output = tenter.env("GIT_DIR", project.root.join(".git")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(shell("git log --format=%s; git status --short"), "first\nA  staged\n");
}

#[test]
fn a_block_from_a_script_that_cannot_start_does_not_pass() {
    let project = Project::guarded_by(&["python3 missing.py"]);
    project.write(TESTS, PUSH);
    assert!(project.screen(&["test"], "").contains("blocked only because the hook at"));
    all_pass(&project, &PUSH.replace("deny", "deny, findings: script-missing"));
}

fn remote_hooks() -> Project {
    Project::new(&json!({"hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "http", "url": "http://127.0.0.1:9/policy", "onFailure": "block"}]},
            {"matcher": "Read", "hooks": [{"type": "mcp_tool", "server": "vault", "tool": "check"}]},
        ],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Are the tests green? $ARGUMENTS"}]}],
    }}))
}

#[test]
fn stand_ins_answer_for_http_mcp_and_models() {
    all_pass(
        &remote_hooks(),
        r#"
- {name: a, bash: ls, stand_ins: [{hook: /policy, reply: ""}], expect: {permission: allow}}
- {name: b, bash: ls, stand_ins: [{hook: /policy, fails: timeout}], expect: {permission: deny, hooks: {status: timed_out}}}
- {name: c, read: x, stand_ins: [{hook: vault/check, reply: {decision: block, reason: sealed}}], expect: {for_model: sealed}}
- {name: d, event: Stop, stand_ins: [{hook: tests green, reply: {ok: false, reason: red}}], expect: {blocked: true, for_model: red}}
- name: an allowlist still applies
  bash: ls
  settings: {allowedHttpHookUrls: []}
  stand_ins: [{hook: /policy, reply: {decision: block, reason: heard}}]
  expect: {for_model: {not: heard}}
"#,
    );
}

#[test]
fn an_outcome_that_proves_nothing_does_not_pass() {
    let project = remote_hooks();
    let doubtful = [
        ("event: Stop, expect: {blocked: false}", "asks a model"),
        (
            "write: x, stand_ins: [{hook: nowhere, reply: x}], expect: {blocked: false}",
            "fits no http",
        ),
        ("write: /x, permission_mode: auto, expect: {permission: ask}", "may decide otherwise"),
        ("write: x, cwd: missing, expect: {blocked: false}", "no folder `missing`"),
    ];
    for (test, problem) in doubtful {
        project.write(TESTS, &format!("- {{name: t, {test}}}"));
        let test = &project.json(&["test"])["tests"][0];
        assert!(
            test["status"] == "failed" && test["problem"].as_str().unwrap().contains(problem),
            "{test:#}"
        );
    }
}

#[test]
fn tests_run_side_by_side() {
    let meet = r#"touch "$ME"; until [ -e a ] && [ -e b ]; do sleep 0.01; done"#;
    let project = Project::new(
        &json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": meet, "timeout": 30}]}]}}),
    );
    let test = |me| {
        format!(
            "- {{name: {me}, event: Stop, env: {{ME: {me}}}, expect: {{hooks: {{status: success}}}}}}\n"
        )
    };
    project.write(TESTS, &(test("a") + &test("b")));
    // Only in place can one test see what another writes.
    assert_eq!(statuses(&project, &["--in-place"]), ["passed"; 2]);
}

#[test]
fn init_reaches_every_hook_and_pins_what_is_refused() {
    let narrowed = |rule: &str| json!({"type": "command", "command": "exit 2", "if": rule});
    let project = Project::new(&json!({"hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [command(REFUSE), narrowed("Bash(npm publish:*)")]},
            {"matcher": "Edit|Write", "hooks": [narrowed("Write(db/**/*.sql)")]},
            {"matcher": "mcp__jira__.*", "hooks": [{"type": "http", "url": "https://example.com/audit?key=1"}]},
            {"matcher": "bash", "hooks": [command("false")]},
        ],
        "SessionStart": [{"matcher": "compact", "hooks": [command("sh .claude/hooks/notes.sh")]}],
        "Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}],
    }}));
    project.write(".claude/hooks/notes.sh", "echo hi");
    let wrote = project.screen(&["test", "--init"], "");
    insta::assert_snapshot!([wrote, project.read(TESTS), project.screen(&["test"], "")].join("\n"));
}

#[test]
fn a_saved_run_passes_until_the_hook_changes() {
    let project = Project::guarded_by(&[REFUSE]);
    let before = "\u{feff}# Mine.\r\n  - {name: é, bash: ls, expect: {blocked: false}}";
    project.write(TESTS, before);
    let write = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": project.root.join(".claude"), "tool_name": "Write",
        "tool_input": {"file_path": project.root.join("a.txt"), "content": "push\nit: 'now'\n"}});
    project.output(
        &["run", "--bash", "git push # now", "--permission-mode", "plan", "--save", "no"],
        "",
    );
    project.output(&["run", "--save", "from JSON"], &write.to_string());
    project.output(
        &["run", "--event", "Stop", "--set", "stop_hook_active=true", "--save", "stop"],
        "",
    );
    let after = project.read(TESTS);
    assert!(after.starts_with(before) && !after.replace("\r\n", "").contains('\n'));
    insta::assert_snapshot!(after[before.len()..].replace('\r', ""));
    assert_eq!(statuses(&project, &[]), ["passed"; 4]);

    assert!(
        project
            .screen(&["run", "--bash", "ls", "--save", "no"], "")
            .contains("already a test named `no`")
    );
    assert_eq!(project.read(TESTS), after);
    project.write(".claude/settings.json", "{}");
    assert_eq!(statuses(&project, &[]), ["passed", "failed", "failed", "passed"]);
}

fn interrupt(child: &mut std::process::Child) {
    crate::support::interrupt(child);
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

#[test]
fn watch_runs_again_for_an_edit_and_outlives_a_broken_file() {
    let project = Project::guarded_by(&[r#"sh "$CLAUDE_PROJECT_DIR/tools/guard.sh""#]);
    project.write("tools/guard.sh", "echo ran >>.claude/log; exit 2");
    project.write(TESTS, PUSH);
    let log = File::create(project.root.with_file_name("screen")).unwrap();
    let mut watch = project.tenter(&["test", "--watch"]);
    let mut child = watch.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
    let shows = |text: &str| {
        eventually(|| {
            project
                .read("../screen")
                .rsplit_once(text)
                .is_some_and(|(_, rest)| rest.contains("Watching"))
        });
    };
    shows("1 passed");
    assert_eq!(project.read(".claude/log"), "");
    project.write("tools/guard.sh", "exit 0");
    shows("1 failed");
    project.write(TESTS, "- nme: x");
    shows("did you mean `name`");
    project.write(TESTS, &PUSH.replace("deny", "ask").replace("refused", "asked about"));
    shows("pass  a push is asked about");
    interrupt(&mut child);
}

#[test]
fn an_interruption_in_place_ends_the_hooks_and_removes_the_copies() {
    let project = Project::guarded_by(&[&format!("cd \"$OUT\"; {STUBBORN}")]);
    project.write(TESTS, "- {name: a, bash: ls, files: {x: y}, expect: {blocked: false}}");
    let temporary = project.root.with_file_name("tmp");
    fs::create_dir(&temporary).unwrap();
    let mut child = project
        .tenter(&["test", "--in-place"])
        .env("OUT", &project.root)
        .env("TMPDIR", &temporary)
        .spawn()
        .unwrap();
    eventually(|| !project.read("pid").is_empty());
    interrupt(&mut child);
    assert!(!is_running(&project.read("pid")));
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}
