//! Each rule against several spellings of its fault, and against look-alikes that are fine.
//!
//! `cases/*.yaml` gives each rule `bad` and `good` cases, and `with`, the defaults for both. A case
//! is a command, or a map of:
//!
//! | Key | Meaning |
//! |---|---|
//! | `event`, `matcher` | Where the hook stands; PreToolUse and none by default |
//! | `run`, `also` | Its command, and that of a second handler |
//! | `sh`, `py`, `js` | A script, saved as `h.sh`, `h.py` or `h.js`, with a `#!` line if it has none. The hook runs it, unless `run` is given |
//! | `has`, `group`, `settings` | More fields for the handler, its group and the settings file |
//! | `in` | `plugin`, `skill` or `agent`, if not in the project's settings |
//! | `files`, `mode`, `target`, `system` | Other files, the script's permissions, `--target-version`, `--systems` |
//! | `says`, `marks`, `fixed` | Text within the finding, the whole text of its span, and text within a fixed file |

mod support;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use support::{Project, set_mode};
use tenter_check::{Checker, Diagnostic, Rule, Safety};

fn cases() -> BTreeMap<String, Value> {
    let files =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let read = |path: std::path::PathBuf| -> BTreeMap<String, Value> {
        let options = serde_saphyr::options! { strict_booleans: true };
        let parsed =
            serde_saphyr::from_str_with_options(&std::fs::read_to_string(&path).unwrap(), options);
        parsed.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    };
    let mut all = BTreeMap::new();
    for (id, cases) in files.flat_map(|file| read(file.unwrap().path())) {
        assert!(!all.contains_key(&id), "the cases of {id} are in two files");
        all.insert(id, cases);
    }
    all
}

fn merged(mut base: Value, more: &Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| base[key] = value.clone());
    base
}

fn set_up(case: &Value) -> (Project, Checker) {
    // A misspelt key would otherwise switch an assertion off.
    const KEYS: &str = "event matcher run also sh py js has group settings in files mode target \
        system says marks fixed";
    for key in case.as_object().unwrap().keys() {
        assert!(KEYS.split(' ').any(|known| known == key), "a case has the unknown key `{key}`");
    }
    let (project, text) = (Project::new(), |key: &str| case[key].as_str());
    let mut command = "true".to_owned();
    for (kind, interpreter) in [("sh", "bash"), ("py", "python3"), ("js", "node")] {
        let (Some(code), path) = (text(kind), format!("h.{kind}")) else { continue };
        let shebang = if code.contains("#!") {
            String::new()
        } else {
            format!("#!/usr/bin/env {interpreter}\n")
        };
        project.write(&path, &(shebang + code));
        if let Some(mode) = text("mode") {
            set_mode(&project.root.join(&path), u32::from_str_radix(mode, 8).unwrap());
        }
        command = format!("\"$CLAUDE_PROJECT_DIR\"/{path}");
    }
    let handler = |command: &str| json!({"type": "command", "command": command});
    let first = merged(handler(text("run").unwrap_or(&command)), &case["has"]);
    let handlers: Vec<_> = [first].into_iter().chain(text("also").map(handler)).collect();
    let group = text("matcher").map_or(json!({}), |matcher| json!({"matcher": matcher}));
    let group = merged(merged(group, &case["group"]), &json!({"hooks": handlers}));
    let hooks = json!({"hooks": {text("event").unwrap_or("PreToolUse"): [group]}});
    let frontmatter = format!("---\nname: x\nhooks: {}\n---\n", hooks["hooks"]);
    match text("in") {
        Some("plugin") => project.write("plug/hooks/hooks.json", &format!("{hooks:#}")),
        Some("skill") => project.write(".claude/skills/x/SKILL.md", &frontmatter),
        Some("agent") => project.write(".claude/agents/x.md", &frontmatter),
        _ => {}
    }
    let settings = merged(if text("in").is_some() { json!({}) } else { hooks }, &case["settings"]);
    project.write(".claude/settings.json", &format!("{settings:#}"));
    for (path, content) in case["files"].as_object().into_iter().flatten() {
        project
            .write(path, &content.as_str().map_or_else(|| format!("{content:#}"), str::to_owned));
    }
    let mut checker = project.checker();
    if let Some(version) = text("target") {
        checker.lint_options.target = version.parse().unwrap();
    }
    checker.lint_options.systems = text("system").map(|system| vec![system.parse().unwrap()]);
    (project, checker)
}

fn judge(rule: &str, case: &Value, is_bad: bool) -> Result<(), String> {
    let case =
        serde_json::from_str(&case.to_string().replace("<LONG>", &"word ".repeat(2100))).unwrap();
    let (_project, checker) = set_up(&case);
    let is_own = |diagnostic: &Diagnostic| diagnostic.finding.rule == rule;
    let all = checker.check().unwrap().diagnostics;
    let Some(found) = all.iter().find(|it| is_own(it)) else {
        let others: Vec<_> = all.iter().map(|it| &it.finding.message).collect();
        return if is_bad { Err(format!("not found; there is {others:?}")) } else { Ok(()) };
    };
    let said = format!(
        "{}: {} ({})",
        found.finding.severity,
        found.finding.message,
        found.finding.fix.as_ref().unwrap()
    );
    let marked = &found.document.as_ref().unwrap().text()[found.finding.location.span.clone()];
    if !is_bad
        || case["says"].as_str().is_some_and(|it| !said.contains(it))
        || case["marks"].as_str().is_some_and(|it| it != marked)
    {
        return Err(format!("{said}, at `{marked}`"));
    }

    let fixed = checker.fix(Safety::Unsafe, is_own).unwrap();
    let texts: String = fixed.files.values().map(|file| &*file.after).collect();
    fixed.save().unwrap();
    let left = checker.check().unwrap().diagnostics;
    let is_new_damage =
        |it: &Diagnostic| it.finding.rule == "config-shape" && rule != "config-shape";
    match left
        .iter()
        .find(|it| (is_own(it) && it.repair.is_some()) || (fixed.repairs > 0 && is_new_damage(it)))
    {
        Some(left) => Err(format!("after the fix: {}\n{texts}", left.finding.message)),
        None if case["fixed"].as_str().is_some_and(|it| !texts.contains(it)) => {
            Err(format!("fixed as: {texts}"))
        }
        None => Ok(()),
    }
}

#[test]
fn every_rule_catches_its_fault_and_spares_its_look_alikes() {
    let (cases, mut failures) = (cases(), Vec::new());
    let rules = Rule::all().iter().filter(|rule| !rule.needs_a_run());
    let ids: Vec<_> = rules.map(|rule| rule.id.as_str()).collect();
    for id in cases.keys() {
        assert!(ids.contains(&id.as_str()), "there are cases for {id}, which is not a rule");
    }
    for id in ids {
        assert!(cases.contains_key(id), "{id} has no cases in tests/cases");
        // Some of their cases describe Unix: modes, `/dev/fd` and nvm's folder.
        let of_unix = ["script-not-runnable", "script-missing", "program-not-found"];
        if cfg!(windows) && of_unix.contains(&id) {
            continue;
        }
        for (kind, least) in [("bad", 3), ("good", 1)] {
            let list = cases[id][kind].as_array().unwrap();
            assert!(list.len() >= least, "{id} needs {least} {kind} cases");
            for case in list {
                let own = if case.is_string() { json!({"run": case}) } else { case.clone() };
                let whole = merged(merged(json!({}), &cases[id]["with"]), &own);
                failures.extend(
                    judge(id, &whole, kind == "bad")
                        .err()
                        .map(|why| format!("{id}, {kind}: {case}\n    {why}")),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Each report is a set-up from a public bug report, with a `twin`: the parts that correct it.
#[test]
#[cfg_attr(windows, ignore = "the reports count on programs that Linux has, such as git")]
fn each_report_gives_its_rule_and_its_twin_gives_nothing() {
    let files =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reports")).unwrap();
    let faults = |report: &Value| {
        let project = Project::new();
        project.write(".claude/settings.json", &report["settings"].to_string());
        for (path, text) in report["files"].as_object().unwrap() {
            project.write(path, text.as_str().unwrap());
            if let Some(mode) = report["setup"]["modes"][path].as_str() {
                set_mode(&project.root.join(path), u32::from_str_radix(mode, 8).unwrap());
            }
        }
        for program in ["curl", "git", "npm", "ruff"] {
            project.write(&format!("../bin/{program}"), "#!/bin/sh\n");
        }
        let findings =
            project.checker().check().unwrap().diagnostics.into_iter().map(|it| it.finding);
        findings.filter(|it| it.severity > tenter_engine::tools::Severity::Info).collect::<Vec<_>>()
    };
    let mut count = 0;
    for path in files.map(|file| file.unwrap().path()) {
        let report: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        let found = faults(&report);
        assert!(
            found.iter().any(|it| it.rule.as_str() == report["rule"]),
            "{}: {found:#?}",
            path.display()
        );
        let mut twin = merged(report.clone(), &report["twin"]);
        twin["files"] = merged(report["files"].clone(), &report["twin"]["files"]);
        assert_eq!(faults(&twin), [], "{}", path.display());
        count += 1;
    }
    assert_eq!(count, 50);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 150, ..tenter_testing::seeded() })]

    #[test]
    fn any_code_is_read_without_a_panic_and_fixed_without_damage(
        code in r#"(if |then |fi|;|\n|\(|\)|\{|\}|"|'|\$|\\|é| |&&|\|\||&|>|<<|exit 1|f|f\(\)|=|jq |\.a|echo |print\(|def f\(\):|=>|cat /dev/stdin|\$CLAUDE_PROJECT_DIR|bash -c |C:\\a){0,14}"#,
    ) {
        let also = r#""$CLAUDE_PROJECT_DIR"/h.sh; "$CLAUDE_PROJECT_DIR"/h.py; "$CLAUDE_PROJECT_DIR"/h.js"#;
        let (_project, checker) = set_up(&json!({"run": code, "matcher": code, "also": also, "sh": code, "py": code, "js": code}));
        let left = checker.fix(Safety::Unsafe, |_| true).unwrap().remaining.diagnostics;
        proptest::prop_assert!(left.iter().all(|it| it.finding.rule != "config-shape" && it.repair.is_none()), "{left:#?}");
    }
}
