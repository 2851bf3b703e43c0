//! `tenter connect`. The real agents, and a running board, are in `e2e/test_connect.py`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::Project;

const GEMINI: &str = "../home/.gemini/settings.json";

#[test]
fn it_shows_what_it_changes_and_no_more_of_the_file() {
    let project = Project::new(&json!({}));
    let own = "{\n  \"apiKey\": \"secret\",\n  \"theme\": \"dark\"\n}\n";
    project.write(GEMINI, own);
    let preview = project.screen(&["connect", "gemini", "--dry-run"], "");
    assert!(preview.contains("+    \"BeforeTool\": [") && !preview.contains("secret"), "{preview}");
    assert_eq!(project.read(GEMINI), own);

    let done = project.json(&["connect", "gemini"]);
    assert_eq!((&done["applied"], &done["changes"][0]["action"]), (&json!(true), &json!("edit")));
    assert!(preview.starts_with(done["changes"][0]["diff"].as_str().unwrap()));
    assert_eq!(project.json(&["connect", "gemini"])["changes"], json!([]));
    assert!(project.screen(&["connect", "gemini", "--undo"], "").contains("Disconnected"));
    assert_eq!(project.read(GEMINI), own);
}

#[test]
fn the_plugin_passes_our_own_linter() {
    let project = Project::new(&json!({}));
    assert_eq!(project.json(&["connect", "claude"])["obstacle"], json!(null));
    assert!(project.screen(&["hooks"], "").contains("PermissionRequest"));
    assert_eq!(project.json(&["check"])["findings"], json!([]));
}

#[test]
fn a_check_says_no_without_hooks_or_without_a_board() {
    let project = Project::new(&json!({}));
    let check = || project.screen(&["connect", "zcode", "--check"], "");
    assert_eq!(check(), "installed  no   there are no hooks: run `tenter connect zcode`\n[exit 1]");
    project.json(&["connect", "zcode"]);
    assert!(check().ends_with("the board is not running: start it with `tenter board`\n[exit 1]"));
}

#[test]
fn a_damaged_file_is_exit_2_and_names_the_line() {
    let project = Project::new(&json!({}));
    project.write(GEMINI, "{\n  \"theme\": }");
    let screen = project.screen(&["connect", "gemini"], "");
    assert!(
        screen.contains("settings.json: it is not JSON") && screen.contains("line 2"),
        "{screen}"
    );
    assert!(screen.ends_with("[exit 2]"));
}

#[test]
fn hooks_outlive_a_folder_that_an_upgrade_removes() {
    let project = Project::new(&json!({}));
    let usual = project.tenter(&[]);
    let (built, folder) = (Path::new(usual.get_program()), usual.get_current_dir().unwrap());
    let unpacked = folder.join(concat!("tenter-", env!("CARGO_PKG_VERSION")));
    let tenter = unpacked.join(built.file_name().unwrap());
    fs::create_dir(&unpacked).unwrap();
    fs::hard_link(built, &tenter).or_else(|_| fs::copy(built, &tenter).map(drop)).unwrap();
    let mut connect = Command::new(&tenter);
    connect.args(["connect", "claude"]).current_dir(folder).env_clear();
    connect.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert!(connect.output().unwrap().status.success());
    fs::remove_dir_all(unpacked).unwrap();

    let outcome = project.json(&["run", "--event", "Stop"]);
    assert_eq!(outcome["hooks"][0]["exit_code"], 0, "{outcome}");
    assert!(!outcome["hooks"][0]["handler"].to_string().contains(env!("CARGO_PKG_VERSION")));
}
