//! `tenter check`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Project, command};

const HOOKS: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "ls ${CLAUDE_PLUGIN_ROOT}"}]}]}}"#;
const SKILL: &str = "---\nhooks:\n  Stop:\n    - hooks:\n        - {type: command, command: date, timeout: 5000}\n---\n";

fn faulty() -> Project {
    let guard = command("sh $CLAUDE_PROJECT_DIR/guard.sh");
    let project =
        Project::new(&json!({"hooks": {"PreToolUse": [{"matcher": "bash", "hooks": [guard]}]}}));
    project.write("guard.sh", "if grep -q 'rm -rf'; then\n  echo 'blocked' >&2\n  exit 1\nfi\n");
    project
}

fn rules(project: &Project, args: &[&str]) -> Vec<String> {
    let report = project.json(&[&["check"], args].concat());
    let findings = report["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_finding_shows_its_span_consequence_and_cure() {
    assert_snapshot!(faulty().screen(&["check"], ""));
}

#[test]
fn a_diff_changes_nothing() {
    let project = faulty();
    assert_snapshot!(project.screen(&["check", "--unsafe-fixes", "--diff"], ""));
    assert_eq!(rules(&project, &[]).len(), 3);
}

#[test]
fn safe_fixes_leave_dead_hooks_dead_and_keep_the_formatting() {
    let project = faulty();
    let saved = format!(
        "\u{feff}{}",
        project.read(".claude/settings.json").replace('\n', "\r\n").replace("  ", "\t")
    );
    project.write(".claude/settings.json", &saved);
    assert_eq!(rules(&project, &["--fix"]), ["matcher-dead", "exit-1-as-block"]);
    let quoted = saved.replace("$CLAUDE_PROJECT_DIR", "\\\"$CLAUDE_PROJECT_DIR\\\"");
    assert_eq!(project.read(".claude/settings.json"), quoted);

    assert!(project.output(&["check", "--unsafe-fixes"], "").status.success());
    assert_eq!(project.json(&["run", "--bash", "rm -rf x"])["permission"], "deny");
}

#[test]
fn a_file_that_is_not_utf8_is_not_rewritten() {
    let project = faulty();
    let text = format!("\u{feff}{}", project.read(".claude/settings.json"));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let path = project.root.join(".claude/settings.json");
    std::fs::write(&path, &bytes).unwrap();
    assert!(project.screen(&["check", "--fix"], "").ends_with("so nothing was fixed\n[exit 2]"));
    assert_eq!(std::fs::read(path).unwrap(), bytes);
}

#[test]
fn managed_files_are_checked_and_never_fixed() {
    let project = Project::new(&json!({}));
    let managed = HOOKS.replace("PLUGIN_ROOT", "PROJECT_DIR");
    project.write("../managed/managed-settings.json", &managed);
    assert_eq!(rules(&project, &["--unsafe-fixes"]), ["unquoted-placeholder"]);
    assert_eq!(project.read("../managed/managed-settings.json"), managed);
}

#[test]
fn rules_can_be_selected_and_ignored_and_advice_is_on_request() {
    let project = Project::guarded_by(&["ls $CLAUDE_PROJECT_DIR >&2; exit 2"]);
    assert_eq!(rules(&project, &[]), ["unquoted-placeholder"]);
    assert_eq!(rules(&project, &["--select", "guard-fails-open"]), ["guard-fails-open"]);
    let args = ["check", "--info", "--ignore", "unquoted-placeholder"];
    assert!(project.screen(&args, "").contains("info[guard-fails-open]"));
    assert!(project.output(&args, "").status.success());
    assert!(
        project.screen(&["check", "--ignore", "bashisms"], "").contains("did you mean `bashism`")
    );
    assert!(project.screen(&["check", "--rule", "stop-loop"], "").starts_with("# stop-loop\n"));
}

#[test]
fn a_marketplace_is_followed_to_its_plugins_and_their_skills() {
    let project = Project::new(&json!({}));
    let entry = json!({"name": "b", "source": "./.b", "hooks": {"AfterEdit": []}});
    let catalogue =
        json!({"name": "m", "owner": {}, "plugins": [{"name": "a", "source": "./a"}, entry]});
    project.write(".claude-plugin/marketplace.json", &catalogue.to_string());
    project.write("a/hooks/hooks.json", HOOKS);
    project.write("a/skills/s/SKILL.md", SKILL);
    project.write(".b/README.md", "");
    for args in [&[][..], &["."], &[".claude-plugin/marketplace.json"]] {
        assert_eq!(
            rules(&project, args),
            ["unquoted-placeholder", "timeout-units", "unknown-event"]
        );
    }
}

#[test]
fn a_loose_file_is_known_by_its_name_or_its_content() {
    let project = faulty();
    for (name, text, expected) in [
        ("x.hooks.json", HOOKS, &["unquoted-placeholder"][..]),
        ("x.json", HOOKS, &["unquoted-placeholder"]),
        ("x.settings.json", HOOKS, &["placeholder-scope", "unquoted-placeholder"]),
        ("notes.txt", SKILL, &["timeout-units"]),
    ] {
        project.write(name, text);
        assert_eq!(rules(&project, &[name]), expected, "{name}");
    }
    assert!(
        project.screen(&["check", "guard.sh"], "").ends_with("the hook that names it\n[exit 2]")
    );
    assert!(project.screen(&["check", "absent"], "").ends_with("[exit 2]"));
}

#[test]
fn one_habit_is_one_finding() {
    let project = Project::guarded_by(&["ls $CLAUDE_PROJECT_DIR", "du ${CLAUDE_PROJECT_DIR}"]);
    let findings = &project.json(&["check"])["findings"];
    assert_eq!(
        (findings.as_array().unwrap().len(), &findings[0]["also"][0]["line"]),
        (1, &json!(12))
    );
}

#[test]
fn other_programs_get_sarif_and_annotations() {
    let project = faulty();
    let output = project.output(&["check", "--format", "sarif"], "").stdout;
    let sarif: Value = serde_json::from_slice(&output).unwrap();
    let region = json!({"startLine": 3, "startColumn": 3, "endLine": 3, "endColumn": 9});
    assert_eq!(
        sarif["runs"][0]["results"][2]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "guard.sh"}, "region": region})
    );
    let annotations = project.screen(&["check", "--format", "github"], "");
    assert!(
        annotations
            .contains("\n::warning file=guard.sh,line=3,col=3,endColumn=9,title=exit-1-as-block::")
    );
}

#[test]
fn escape_sequences_do_not_reach_the_terminal() {
    let project = Project::new(&json!({"hooks": {"\u{1b}[2J\u{9b}": []}}));
    for format in ["text", "json", "sarif", "github"] {
        let screen = project.screen(&["check", "--format", format], "");
        assert!(screen.contains("[2J") && !screen.contains(['\u{1b}', '\u{9b}']), "{screen}");
    }
}

#[test]
fn a_script_past_the_limit_is_said_to_be_unread() {
    let project = faulty();
    project.write("guard.sh", &"# a comment\n".repeat(30_000));
    assert!(project.screen(&["check"], "").contains("(.claude/settings.json:7)"));
    assert_eq!(project.json(&["check"])["unread"][0]["line"], 7);
}

#[test]
fn a_folder_without_hooks_passes() {
    let project = Project::new(&json!({}));
    project.write("skills/s/SKILL.md", "---\nname: s\n---\n");
    let screen = project.screen(&["check", "skills"], "");
    assert_eq!(screen, "Checked 0 hooks in 0 files: no faults.\n[exit 0]");
}

#[test]
fn equal_copies_are_quoted_together_or_not_at_all() {
    let project = Project::guarded_by(&["ls $CLAUDE_PROJECT_DIR"]);
    let (shared, local) = (".claude/settings.json", ".claude/settings.local.json");
    let before = project.read(shared);
    project.write(local, &before);
    assert_eq!(rules(&project, &["--fix", shared]), ["unquoted-placeholder"]);
    assert_eq!(project.read(shared), before);
    assert!(rules(&project, &["--fix"]).is_empty());
    assert_eq!(project.read(shared), project.read(local));
}

#[test]
fn a_fix_that_would_drop_the_file_is_withheld_and_the_others_are_made() {
    let stop = json!([{"hooks": [command("ls $CLAUDE_PROJECT_DIR")]}]);
    let project =
        Project::new(&json!({"hooks": {"preToolUse": [{"command": "ls"}], "Stop": stop}}));
    assert_eq!(rules(&project, &["--unsafe-fixes"]), ["unknown-event"]);
}

#[test]
fn two_keys_are_not_given_one_name() {
    let [one, two] = ["ls one", "ls two"].map(|it| json!([{"hooks": [command(it)]}]));
    let project = Project::new(&json!({"hooks": {"pre_tool_use": one, "preToolUse": two}}));
    assert_eq!(rules(&project, &["--unsafe-fixes"]), ["unknown-event"]);
    assert_eq!(project.read(".claude/settings.json").matches("\"ls ").count(), 2);
}

#[test]
fn one_read_only_file_stops_all_writing() {
    let project = faulty();
    let (script, before) = (project.root.join("guard.sh"), project.read(".claude/settings.json"));
    let mut permissions = script.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&script, permissions).unwrap();
    let screen = project.screen(&["check", "--unsafe-fixes"], "");
    assert!(screen.ends_with("read-only, so nothing was written\n[exit 2]"), "{screen}");
    assert_eq!(project.read(".claude/settings.json"), before);
    assert!(tenter_base::replace_file(&script, "").is_err());
}

/// It needs a symbolic link to a device.
#[test]
#[cfg(unix)]
fn a_path_that_is_no_regular_file_is_refused() {
    let project = Project::new(&json!({}));
    std::os::unix::fs::symlink("/dev/null", project.root.join("x.settings.json")).unwrap();
    let screen = project.screen(&["check", "x.settings.json"], "");
    assert!(screen.ends_with("nor a folder\n[exit 2]"), "{screen}");
}

#[test]
fn a_baseline_puts_the_findings_off_until_they_are_asked_for() {
    let project = faulty();
    assert!(project.screen(&["check", "--write-baseline"], "").contains("Recorded 3 findings"));
    assert!(project.output(&["check"], "").status.success());
    assert_eq!(rules(&project, &["--no-baseline"]).len(), 3);
}

#[test]
fn after_an_edit_the_model_hears_of_that_file_alone() {
    let project = faulty();
    project.write("other.sh", "exit 1");
    let heard = |file: &str| {
        let event =
            json!({"tool_name": "Write", "tool_input": {"file_path": project.root.join(file)}});
        let output = project.output(&["check", "--after-edit"], &event.to_string());
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let answer: Value = serde_json::from_str(&heard("guard.sh")).unwrap();
    let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!(
        context.contains("guard.sh:3: warning[exit-1-as-block]")
            && !context.contains("matcher-dead")
    );
    assert_eq!(heard("other.sh"), "");
}
