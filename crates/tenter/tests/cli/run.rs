//! `tenter run`.

use insta::assert_snapshot;
use serde_json::{Value, json};
use tenter_engine::EventKind;

use crate::support::{Project, STUBBORN, command, eventually, is_running};

#[test]
fn the_example_refuses_a_recursive_delete() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/guard");
    let project = Project::new(&json!({}));
    assert_snapshot!(project.screen(&["run", "--project", example, "--bash", "rm -rf build"], ""));
    for (line, permission) in
        [("cd \"a b\" && sudo rm -f -r x", "deny"), ("rm notes.txt", "ask"), ("ls -R", "allow")]
    {
        assert_eq!(
            project.json(&["run", "--project", example, "--bash", line])["permission"],
            permission,
            "{line}"
        );
    }
}

#[test]
fn it_says_why_an_answer_is_thrown_away() {
    let project = Project::guarded_by(&["cat answer.json"]);
    project.write("answer.json", r#"{"decision": "block", "systemMessage": null}"#);
    assert_snapshot!(project.screen(&["run", "--bash", "make"], ""));
}

#[test]
fn it_shows_who_hears_what() {
    let group = |matcher: &str, handler: Value| json!({"matcher": matcher, "hooks": [handler]});
    let project = Project::new(&json!({"hooks": {"PostToolUse": [
        group("Edit", command("true")),
        group("Write", command("cat answer.json; echo working >&2")),
        group("Write", json!({"type": "command", "command": "cat answer.json", "async": true})),
    ]}}));
    let context = json!({"hookEventName": "PostToolUse", "additionalContext": "Run the tests."});
    project.write(
        "answer.json",
        &json!({"systemMessage": "Formatted.", "hookSpecificOutput": context}).to_string(),
    );
    let screen =
        project.screen(&["run", "--event", "PostToolUse", "--write", "src/é.rs", "--wait"], "");
    // In a long temporary folder, as on macOS, the path is cut before it can be masked.
    insta::with_settings!({filters => [("Write · .*…", "Write · /project/src/é.rs")]}, {
        assert_snapshot!(screen);
    });
}

#[test]
fn invisible_characters_are_spelt_out_and_survive_in_json() {
    let project = Project::guarded_by(&["echo 'a\u{2060}\u{e0041}b' >&2; exit 2"]);
    assert!(project.screen(&["run", "--bash", "a"], "").contains(r"a\u{2060}\u{e0041}b"));
    assert!(project.screen(&["run", "--json", "--bash", "a"], "").contains(r"\udb40\udc41"));
    assert_eq!(project.json(&["run", "--bash", "a"])["reason"], "a\u{2060}\u{e0041}b");
}

#[test]
fn escape_sequences_never_reach_the_terminal() {
    let project = Project::guarded_by(&[
        "printf '\\033[2J\\302\\233 \\342\\200\\256\\rx\\377' >&2; exit 2 # \x1b]0;t\x07",
    ]);
    for args in [
        &["run", "--bash", "\x1b[1A"][..],
        &["run", "--json", "--bash", "a"],
        &["explain", "--bash", "\x1b[1A"],
    ] {
        let screen = project.screen(args, "");
        assert!(!screen.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{screen:?}");
    }
    assert_eq!(
        project.json(&["run", "--bash", "a"])["reason"],
        "\x1b[2J\u{9b} \u{202e}\rx\u{fffd}"
    );
    assert!(!project.screen(&["run"], r#"{"hook_event_name": "\u001b[2J"}"#).contains('\x1b'));
}

#[test]
fn bad_input_is_exit_2_and_names_the_cause() {
    let project = Project::new(&json!({}));
    let runs: [(&[&str], &str); 9] = [
        (&[], ""),
        (&[], "{\"hook_event_name\":"),
        (&[], r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": "ls"}"#),
        (&["--event", "Stop", "--bash", "ls"], ""),
        (&["--event", "Stop", "--set", "stop_hook_active=yes"], ""),
        (&["--bash", "ls", "--project", "gone"], ""),
        (&["--bash", "ls", "--settings", "gone.json"], ""),
        (&["--bash", "ls", "--plugin-dir", "gone"], ""),
        (&["--bash", "ls", "--skill", "gone"], ""),
    ];
    assert_snapshot!(
        runs.map(|(args, stdin)| project.screen(&[&["run"], args].concat(), stdin)).join("\n")
    );
}

#[test]
fn a_flood_is_a_refusal() {
    let screen = Project::guarded_by(&[r#"awk 'BEGIN { for (;;) printf "%9999s", "x" }'"#])
        .screen(&["run", "--bash", "ls"], "");
    assert!(
        screen.starts_with("ASKS (unsure)")
            && screen.ends_with("over the limit of 32 MiB, and it was stopped\n[exit 2]"),
        "{screen}"
    );
}

#[test]
fn every_event_can_be_built_and_fired() {
    let hooks: Value = EventKind::ALL
        .iter()
        .map(|kind| {
            (kind.name(), json!([{"hooks": [command("cat >event; pwd -W 2>/dev/null || pwd")]}]))
        })
        .collect();
    let project = Project::new(&json!({"hooks": hooks}));
    for kind in EventKind::ALL {
        let outcome = project.json(&["run", "--event", kind.name(), "--set", "mine.deep=[1]"]);
        assert_eq!(
            (&outcome["hooks"][0]["status"], &outcome["blocked"]),
            (&json!("success"), &json!(false)),
            "{kind}"
        );
        let sent: Value = serde_json::from_str(&project.read("event")).unwrap();
        assert_eq!(
            (&sent["hook_event_name"], &sent["mine"]),
            (&json!(kind), &json!({"deep": [1]}))
        );
        assert_eq!(
            sent.as_object().unwrap().keys().take(3).collect::<Vec<_>>(),
            ["session_id", "transcript_path", "cwd"]
        );
    }
}

#[test]
fn typed_text_stays_text_where_text_belongs() {
    let project = Project::guarded_by(&["cat >event"]);
    project.json(&[
        "run",
        "--write",
        "a b.txt",
        "--set",
        "tool_input.content=123",
        "--permission-mode",
        "plan",
    ]);
    let sent: Value = serde_json::from_str(&project.read("event")).unwrap();
    assert_eq!(
        sent["tool_input"],
        json!({"file_path": project.root.join("a b.txt"), "content": "123"})
    );
    assert_eq!(sent["permission_mode"], "plan");
}

#[test]
fn a_skill_or_agent_is_activated_by_name() {
    let project = Project::new(&json!({}));
    let file = "---\nname: careful\nhooks:\n  PreToolUse:\n    - hooks:\n        - {type: command, command: exit 2}\n---\n";
    project.write(".claude/skills/careful/SKILL.md", file);
    project.write(".claude/agents/any.md", file);
    assert_eq!(project.json(&["run", "--bash", "make"])["blocked"], false);
    for (flag, source) in [("--skill", "skill:careful"), ("--agent", "agent:careful")] {
        let outcome = project.json(&["run", "--bash", "make", flag, "careful"]);
        assert_eq!(
            (&outcome["blocked"], &outcome["hooks"][0]["source"], &outcome["hooks"][0]["line"]),
            (&json!(true), &json!(source), &json!(6))
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "it sends signals; the test of replay covers an interruption")]
fn a_signal_ends_the_hooks() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let project = Project::guarded_by(&[STUBBORN]);
        let mut child = project.tenter(&["run", "--bash", "ls"]).spawn().unwrap();
        eventually(|| !project.read("pid").is_empty());
        std::process::Command::new("kill")
            .args([signal, &child.id().to_string()])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        eventually(|| !is_running(&project.read("pid")));
    }
}

#[test]
#[cfg_attr(windows, ignore = "it stops a process with a signal")]
fn a_denial_given_in_time_counts_after_a_suspension() {
    let guard = json!({"type": "command", "command": "cat >/dev/null; kill -STOP $PPID; echo $PPID >pid; exit 2", "timeout": 0.5});
    let project = Project::new(&json!({"hooks": {"PreToolUse": [{"hooks": [guard]}]}}));
    let mut child = project.tenter(&["run", "--bash", "ls"]).spawn().unwrap();
    eventually(|| !project.read("pid").is_empty());
    std::thread::sleep(std::time::Duration::from_millis(700));
    std::process::Command::new("kill").args(["-CONT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn check_can_be_told_which_skills_are_active() {
    let project = Project::new(&json!({}));
    for name in ["one", "two"] {
        project.write(
            &format!(".claude/skills/{name}/SKILL.md"),
            &format!("---\nhooks:\n  {name}: []\n---\n"),
        );
    }
    assert_eq!(project.json(&["check"])["findings"].as_array().unwrap().len(), 2);
    let findings = project.json(&["check", "--skill", "two"])["findings"].take();
    assert!(
        findings[1].is_null()
            && std::path::Path::new(findings[0]["file"].as_str().unwrap())
                .ends_with("two/SKILL.md")
    );
    assert_eq!(
        project.screen(&["check", "--agent", "two"], ""),
        "error: there is no agent `two`\n[exit 2]"
    );
}

#[test]
fn each_commands_help_starts_with_its_own_summary() {
    let project = Project::new(&json!({}));
    let overview = project.screen(&["-h"], "").split_whitespace().collect::<Vec<_>>().join(" ");
    for name in ["run", "explain", "check", "hooks", "rpc"] {
        let help = project.screen(&[name, "-h"], "");
        assert!(overview.contains(&format!("{name} {}", help.lines().next().unwrap())), "{help}");
    }
}
