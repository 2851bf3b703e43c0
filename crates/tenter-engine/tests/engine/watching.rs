//! Changes to the settings during a session.

use serde_json::json;

use crate::support::{Project, bash, command, eventually, hooks};

const SETTINGS: &str = ".claude/settings.json";

/// Makes a change, waits until the session has dealt with it, and gives why it was refused.
fn change(project: &Project, edit: impl FnOnce()) -> Option<String> {
    let before = project.notices("reloaded").len();
    edit();
    eventually(|| project.notices("reloaded").len() > before);
    project.notices("reloaded").pop().unwrap()["refused"].as_str().map(str::to_owned)
}

fn save(project: &Project, path: &str, text: &str) -> Option<String> {
    change(project, || tenter_base::replace_file(&project.root.join(path), text).unwrap())
}

#[test]
fn a_half_written_file_leaves_the_guard_on() {
    let project = Project::with("PreToolUse", &[command("exit 2")]);
    let session = project.start();
    for (text, why) in [
        ("", "is empty"),
        ("{\"hooks\": {", "is not JSON"),
        (r#"{"hooks":{"PreToolUse":[{}]}}"#, "`hooks` is missing"),
    ] {
        assert!(save(&project, SETTINGS, text).unwrap().contains(why), "{text}");
        assert!(session.dispatch(bash("make")).unwrap().blocked, "{text}");
    }
    assert_eq!(save(&project, SETTINGS, "{}"), None);
    assert!(!session.dispatch(bash("make")).unwrap().blocked);
}

#[test]
fn a_guard_holds_while_its_file_is_rewritten_again_and_again() {
    let project = Project::with("PreToolUse", &[command("exit 2")]);
    let session = project.start();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 0..6 {
                let text =
                    hooks("PreToolUse", &[command(&format!("exit 2 # {round}"))]).to_string();
                std::fs::remove_file(project.root.join(SETTINGS)).unwrap();
                for length in [0, text.len() / 2, text.len()] {
                    std::thread::sleep(std::time::Duration::from_millis(60));
                    project.write(SETTINGS, &text[..length]);
                }
            }
        });
        while !writer.is_finished() {
            assert!(session.dispatch(bash("make")).unwrap().blocked);
        }
    });
    eventually(|| session.config().hooks()[0].handler.label().ends_with('5'));
}

#[test]
fn a_file_in_a_new_folder_is_found_and_its_removal_counts() {
    let project = Project::new(&json!({}));
    let session = project.start();
    let guard = hooks("PreToolUse", &[command("exit 2")]).to_string();
    for path in ["../home/.claude/settings.json", "../managed/managed-settings.d/10-guard.json"] {
        assert_eq!(save(&project, path, &guard), None);
        assert!(session.dispatch(bash("make")).unwrap().blocked);
        assert_eq!(
            change(&project, || std::fs::remove_file(project.root.join(path)).unwrap()),
            None
        );
        assert!(!session.dispatch(bash("make")).unwrap().blocked);
    }
}

#[test]
fn a_refused_change_does_not_come_in_with_a_later_one() {
    let mut settings = hooks("PreToolUse", &[command("exit 2")]);
    settings["hooks"]["ConfigChange"] =
        json!([{"matcher": "project_settings", "hooks": [command("exit 2")]}]);
    let project = Project::new(&settings);
    let session = project.start();
    assert!(save(&project, SETTINGS, "{}").unwrap().contains("blocked it"));

    assert_eq!(save(&project, ".claude/settings.local.json", "{}"), None);
    let update = json!({"type": "addRules", "rules": [{"toolName": "Read"}], "behavior": "allow", "destination": "projectSettings"});
    session.update_permissions(&[serde_json::from_value(update).unwrap()]).unwrap();
    assert!(session.dispatch(bash("make")).unwrap().blocked);
}

#[test]
fn busy_writers_hold_up_neither_a_dispatch_nor_a_reload() {
    let project = Project::with("PreToolUse", &[command("exit 0")]);
    let logs = ["a", "b", "c"].map(|name| project.root.join(".claude").join(name));
    // The writers end when this is dropped, even by a failure.
    let busy = std::sync::Arc::new(());
    for mut log in logs.map(|path| std::fs::File::create(path).unwrap()) {
        let busy = std::sync::Arc::downgrade(&busy);
        std::thread::spawn(move || {
            while busy.strong_count() > 0 {
                std::io::Write::write_all(&mut log, b"x").unwrap();
            }
        });
    }
    let session = project.start();
    assert!(!session.dispatch(bash("make")).unwrap().blocked);
    let guard = hooks("PreToolUse", &[command("exit 2")]).to_string();
    assert_eq!(save(&project, SETTINGS, &guard), None);
    assert!(session.dispatch(bash("make")).unwrap().blocked);
}
