//! The recorded tables of Windows paths and PowerShell commands. They need neither Wine nor
//! PowerShell here, since no hook has a say in them.

use std::path::Path;

use serde_json::Value;
use tenter_rules::{Behavior, Condition, HookVerdict, Places, Rules, ToolCall};

#[test]
fn windows_verdicts_are_the_clients() {
    replay(
        include_str!("../../../conformance/windows/rules.json"),
        r"C:\project",
        r"C:\users\user",
    );
}

#[test]
fn powershell_verdicts_are_the_clients() {
    replay(include_str!("../../../conformance/powershell/tool.json"), "/box/project", "/box/home");
}

fn replay(file: &str, project: &str, home: &str) {
    let config_dir = Path::new(home).join(".claude");
    let places = Places { project: project.into(), home: home.into(), config_dir };
    let tables: Value = serde_json::from_str(file).unwrap();
    for table in list(&tables) {
        let settings = &table["files"]["project/.claude/settings.json"];
        let rules = rules(&settings["permissions"], &places.project);
        let mode = table["flags"]["permission-mode"].as_str().unwrap_or("default").parse().unwrap();
        for step in list(&table["steps"]) {
            let input = step["input"].as_object().unwrap();
            let call = ToolCall::new(text(&step["tool"]), input, &places.project, &places).unwrap();
            let ruling = rules.decide(&call, mode, HookVerdict::default());
            assert_eq!(ruling.permission.to_string(), text(&step["seen"]["permission"]), "{step}");
            if rules.before_hooks(&call, mode).is_none() {
                let seen: Vec<_> = list(&step["seen"]["ran"]).iter().map(text).collect();
                assert_eq!(firing(settings, &call), seen, "{step}");
            }
        }
    }
}

fn rules(permissions: &Value, project: &Path) -> Rules {
    let mut rules = Rules::default();
    let lists = [(Behavior::Allow, "allow"), (Behavior::Ask, "ask"), (Behavior::Deny, "deny")];
    for (behavior, name) in lists {
        for rule in list(&permissions[name]) {
            rules.add(behavior, text(rule), project, "settings.json".into()).unwrap();
        }
    }
    for folder in list(&permissions["additionalDirectories"]) {
        rules.add_directory(project, text(folder).as_ref());
    }
    rules
}

/// Each hook of a table marks its place in the list.
fn firing(settings: &Value, call: &ToolCall) -> Vec<String> {
    let hooks = list(&settings["hooks"]["PreToolUse"][0]["hooks"]).iter().enumerate();
    let fired = hooks.filter(|(_, hook)| Condition::parse(text(&hook["if"])).test(call).fires());
    fired.map(|(place, _)| format!("/{place}")).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
