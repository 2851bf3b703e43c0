//! What Tenter writes for the user loses nothing and leaks nothing: `run --save`, JUnit and fixes.

use std::fs;

use serde_json::json;

use crate::support::{Project, command};
use crate::test::TESTS;

fn save(project: &Project, name: &str) -> String {
    project.screen(&["run", "--bash", "ls", "--save", name], "")
}

#[test]
fn a_saved_test_holds_no_value_of_the_environment() {
    let script =
        r#"echo "export TOKEN=$MY_TOKEN" >>"$CLAUDE_ENV_FILE"; echo "Hello, $MY_TOKEN, again""#;
    let project = Project::new(&json!({"hooks": {"SessionStart": [{"hooks": [command(script)]}]}}));
    let mut run = project.tenter(&["run", "--event", "SessionStart", "--save", "start"]);
    assert!(run.env("MY_TOKEN", "first-secret").output().unwrap().status.success());
    let saved = project.read(TESTS);
    assert!(saved.contains("Hello") && !saved.contains("first-secret"), "{saved}");

    let output = project.tenter(&["test"]).env("MY_TOKEN", "other-secret").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn an_event_that_holds_a_credential_is_not_saved() {
    let project = Project::guarded_by(&["true"]);
    for (name, value) in [
        ("MY_TOKEN", "first-secret"),
        ("MY_PASSWORD", r#"back\slash"quote"#),
        ("DATABASE_URL", "postgres://me:word@db.example.com/app"),
    ] {
        let mut run = project.tenter(&["run", "--bash", &format!("login {value}"), "--save", "a"]);
        let output = run.env(name, value).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(name), "{output:?}");
        assert_eq!(project.read(TESTS), "");
    }
}

#[test]
fn a_value_that_a_hook_prints_as_json_is_left_out_too() {
    let dump = "python3 -c 'import json, os; print(json.dumps(os.environ[\"WORD\"]), 1)' >&2";
    let project = Project::guarded_by(&[&format!("{dump}; exit 2")]);
    let mut run = project.tenter(&["run", "--bash", "ls", "--save", "a"]);
    run.env("WORD", r#"back\slash"quote"#).output().unwrap();
    let saved = project.read(TESTS);
    assert!(saved.contains("reason") && !saved.contains("slash"), "{saved}");
}

#[test]
fn text_in_another_encoding_is_kept_byte_for_byte() {
    let latin = b"- {name: acc\xe8s, bash: ls, expect: {blocked: false}}\n".to_vec();
    let text = "\u{feff}- {name: accès, bash: ls, expect: {blocked: false}}\r\n";
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for before in [latin, utf16] {
        let project = Project::guarded_by(&["true"]);
        let file = project.root.join(TESTS);
        fs::write(&file, &before).unwrap();
        assert!(save(&project, "two").contains("Saved"));
        assert!(fs::read(&file).unwrap().starts_with(&before));
        assert!(project.screen(&["test"], "").contains("2 passed"));
    }
}

#[test]
fn two_encodings_are_never_mixed_in_one_file() {
    let project = Project::guarded_by(&["true"]);
    fs::write(project.root.join(TESTS), b"# acc\xe8s\n").unwrap();
    assert!(save(&project, "refusé").contains("is not UTF-8"));
    assert_eq!(fs::read(project.root.join(TESTS)).unwrap(), b"# acc\xe8s\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn a_link_stays_a_link_even_if_it_leads_nowhere_yet() {
    let project = Project::guarded_by(&["true"]);
    tenter_system::files::link("../shared.yaml".as_ref(), &project.root.join(TESTS)).unwrap();
    save(&project, "one");
    save(&project, "two");
    assert!(project.root.join(TESTS).is_symlink());
    assert_eq!(project.read("shared.yaml").matches("- name").count(), 2);
}

#[test]
fn saves_at_the_same_time_are_all_kept() {
    let project = Project::guarded_by(&["true"]);
    let start = |number: i32| {
        project.tenter(&["run", "--bash", "ls", "--save", &format!("t{number}")]).spawn().unwrap()
    };
    let running: Vec<_> = (0..12).map(start).collect();
    for run in running {
        assert!(run.wait_with_output().unwrap().status.success());
    }
    assert_eq!(project.read(TESTS).matches("- name").count(), 12);
}

#[test]
fn junit_is_xml_whatever_a_hook_prints() {
    let project = Project::guarded_by(&["cat said >&2; exit 2"]);
    let controls: String = ('\0'..' ').collect();
    project.write("said", &format!("{controls}\u{fffe}\u{ffff}]]><&\"'"));
    project.write(TESTS, "- {name: \"a\\uFFFF\\e\", bash: ls, expect: {for_model: other}}");
    project.output(&["test", "--junit", "report.xml"], "");
    let mut parser = std::process::Command::new("python3");
    parser.args(["-c", "import xml.dom.minidom as xml; xml.parse('report.xml')"]);
    let output = parser.current_dir(&project.root).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_fix_leaves_a_default_with_a_tilde_as_it_is() {
    let project = Project::guarded_by(&["sh ${CLAUDE_PLUGIN_ROOT:-~/guard}/deny.sh"]);
    project.write("../home/guard/deny.sh", "echo refused >&2; exit 2");
    project.output(&["check", "--fix"], "");
    assert!(project.json(&["run", "--bash", "ls"])["reason"].to_string().contains("refused"));
}
