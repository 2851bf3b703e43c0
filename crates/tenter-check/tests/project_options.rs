//! Silencing, the project's file, the baseline, and other agents' files.

mod support;

use serde_json::json;
use support::Project;
use tenter_check::{Baseline, CheckResult, LintOptions};
use tenter_engine::tools::load::Drafts;

const FAULT: &str = "if grep -q rm; then echo blocked >&2; exit 1; fi\n";

fn with_guard(script: &str, comment: &str) -> Project {
    let project = Project::new();
    let handler = json!({"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/g.sh", "_comment": comment});
    let settings = json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}});
    project.write(".claude/settings.json", &format!("{settings:#}"));
    project.write("g.sh", script);
    project
}

fn check(project: &Project) -> CheckResult {
    let mut checker = project.checker();
    checker.lint_options = LintOptions::load(&project.root, &Drafts::default()).unwrap();
    let mut checked = checker.check().unwrap();
    checked.diagnostics.retain(|it| checker.lint_options.wants(&it.finding));
    checked
}

fn lines(project: &Project) -> Vec<usize> {
    check(project).diagnostics.iter().map(|it| it.finding.location.line).collect()
}

#[test]
fn a_reason_silences_one_finding_where_it_stands() {
    let plea = "tenter: ignore[stop-loop, exit-1-as-block] only a notice";
    let above = with_guard(&format!("# {plea}\n# More words.\n{FAULT}{FAULT}"), "");
    assert_eq!((lines(&above), check(&above).silenced), (vec![4], 1));
    assert_eq!(lines(&with_guard(&format!("{} # {plea}\n{FAULT}", FAULT.trim()), "")), [2]);
    assert!(lines(&with_guard(FAULT, plea)).is_empty());
    assert_eq!(lines(&with_guard(FAULT, "tenter: ignore[bashism] another rule")), [1]);
}

#[test]
fn without_a_reason_nothing_is_silenced() {
    let checked = check(&with_guard(FAULT, "tenter: ignore[exit-1-as-block]"));
    assert!(
        checked.diagnostics[0]
            .finding
            .fix
            .as_ref()
            .unwrap()
            .ends_with("add a reason after the `]`")
    );
}

#[test]
fn the_projects_file_chooses_and_its_mistakes_are_named() {
    let project = with_guard(FAULT, "");
    for choice in ["ignore = ['exit-1-as-block']", "select = ['bashism']", "exclude = ['g.sh']"] {
        project.write("tenter.toml", &format!("\u{feff}[check]\r\n{choice}\r\n"));
        assert!(lines(&project).is_empty(), "{choice}");
    }
    for (text, problem) in [
        ("[check]\nignor = []", "did you mean `ignore`"),
        ("[check]\nselect = ['bashsm']", "did you mean `bashism`"),
        ("[check]\nsystems = ['mac']", "not linux, macos or windows"),
        ("[check]\ntarget-version = 2.1", "must be a string"),
        ("info = true", "under `[check]`"),
    ] {
        project.write("tenter.toml", text);
        let error = LintOptions::load(&project.root, &Drafts::default()).unwrap_err().to_string();
        assert!(error.contains("tenter.toml") && error.contains(problem), "{error}");
    }
}

#[test]
fn a_baseline_follows_a_finding_that_moves_and_lets_no_new_one_pass() {
    let project = with_guard(FAULT, "");
    Baseline::of(&check(&project).diagnostics, &project.root).save(&project.root).unwrap();
    project.write("g.sh", &format!("# A new line.\n  {FAULT}"));
    assert_eq!((lines(&project), check(&project).baselined), (vec![], 1));
    project.write("g.sh", &format!("{}{FAULT}{FAULT}", FAULT.replace("rm", "mv")));
    assert_eq!(lines(&project), [1, 3]);
}

#[test]
fn another_agents_file_is_named_and_not_judged() {
    let grouped = |event: &str| json!({"hooks": {event: [{"hooks": [{"type": "command", "command": "./x", "timeout": 5000}]}]}});
    let flat = |field: &str| json!({"version": 1, "hooks": {"sessionStart": [{field: "./x"}]}});
    for (path, content, agent) in [
        (".codex/hooks.json", grouped("Stop"), Some("Codex")),
        ("kit/hooks/codex-hooks.json", grouped("Stop"), Some("Codex")),
        ("a/hooks.json", flat("command"), Some("Cursor")),
        (".github/hooks/audit.json", flat("command"), Some("Copilot")),
        ("a/hooks.json", flat("bash"), Some("Copilot")),
        ("a/settings.json", grouped("BeforeTool"), Some("Gemini CLI")),
        ("codex-tools/hooks.json", grouped("Stop"), None),
        (".claude/settings.json", flat("command"), None),
    ] {
        let project = Project::new();
        project.write(path, &content.to_string());
        let mut checker = project.checker();
        checker.paths = vec![project.root.join(path)];
        let checked = checker.check().unwrap();
        assert_eq!(checked.other_agents_files.first().map(|(_, agent)| *agent), agent, "{path}");
        assert_eq!(checked.diagnostics.is_empty(), agent.is_some(), "{path}");
    }
}
