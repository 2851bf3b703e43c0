//! `tenter hooks` as a whole process, in a pipe.

use serde_json::{Value, json};

use crate::support::{Project, command};

pub(crate) fn settings(line: &str) -> Value {
    let groups = json!([{"hooks": [command(line)]}]);
    json!({"hooks": {"SessionStart": groups, "ConfigChange": groups}})
}

#[test]
fn a_pipe_gets_a_table_without_escape_sequences() {
    let table = Project::new(&settings("echo '\x1b[2J'")).screen(&["hooks", "configchange"], "");
    assert!(table.ends_with("[exit 0]") && !table.contains('\x1b'));
    assert!(table.lines().nth(1).unwrap().starts_with("ConfigChange  *"), "{table}");
}

#[test]
fn json_takes_the_configuration_flags() {
    let project = Project::new(&settings("true"));
    let report = project.json(&["hooks", "--settings", r#"{"disableAllHooks":true}"#]);
    assert_eq!(report["hooks"][0]["off"], "`disableAllHooks` is set at <--settings>:1");
    assert_eq!(report["findings"][0]["rule"], "hooks-disabled");
}

#[test]
fn configuration_that_stops_the_client_is_an_error() {
    let project = Project::new(&settings("true"));
    project.write("../managed/managed-settings.json", "{");
    let screen = project.screen(&["hooks"], "");
    assert!(screen.contains("Claude Code does not start") && screen.ends_with("[exit 2]"));
}
