//! What other tools learn from a hook's code, and how they change its command.

mod support;

use serde_json::json;
use tenter_check::{FixPlan, HookCode, hook_code};
use tenter_engine::tools::{Config, Handler};

use self::support::Project;

fn read_hook(project: &Project, settings: &str) -> HookCode {
    project.write(".claude/settings.json", settings);
    hook_code(&Config::load(project.checker().options).unwrap()).remove(0)
}

fn only_observes(event: &str, command: &str, script: &str) -> bool {
    let project = Project::new();
    project.write("hook", script);
    let hooks = json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}});
    read_hook(&project, &hooks.to_string()).only_observes
}

#[test]
fn a_logger_only_observes() {
    let python =
        "import json, sys\nopen('log', 'a').write(json.load(sys.stdin)['cwd'])\nsys.exit(0)\n";
    let node = "const fs = require('fs');\nfs.appendFileSync('log', fs.readFileSync(0));\n";
    assert!(only_observes("PreToolUse", "jq -c .tool_input >>~/log", ""));
    assert!(only_observes("PostToolUse", "python3 hook", python));
    assert!(only_observes("PostToolUse", "node hook", node));
    assert!(!only_observes("Stop", "python3 hook", python));
}

#[test]
fn code_that_might_answer_or_act_is_no_observer() {
    for (command, script) in [
        ("sh hook", "grep -q rare && exit 2\nexit 0"),
        ("sh hook", "status=$(jq .code); exit $status"),
        ("sh hook", "jq -c 'select(.rare) | {a: 1}'"),
        ("sh hook", "guard >/dev/null"),
        ("sh hook", "cat \"$(jq -r .tool_input.file_path)\" >>backup"),
        ("./missing >/dev/null", ""),
        ("npx guard >/dev/null", ""),
        ("python3 hook", "import guard\n"),
        ("python3 hook", "import sys\nif 'rare' in sys.stdin.read(): raise SystemExit(2)\n"),
        ("python3 hook", "import sys\nif 'rare' in sys.stdin.read(): print('{}')\n"),
        ("python3 hook", "import sys\nends = {'rare': sys.exit}\nends.get(input(), int)(2)\n"),
        ("node hook", "if (require('fs').readFileSync(0).includes('rare')) process.exitCode = 2"),
    ] {
        assert!(!only_observes("PreToolUse", command, script), "{command}: {script}");
    }
}

#[test]
fn rewording_keeps_the_layout() {
    let settings = |handler: &str| {
        format!(
            "\u{feff}{{\r\n\t\"hooks\": {{\"Stop\": [{{\"hooks\": [{{{handler}\r\n\t}}]}}]}}\r\n}}"
        )
    };
    let project = Project::new();
    let reworded = |before: &str, command: &str, args: Option<Vec<String>>| {
        let code = read_hook(&project, before);
        let Handler::Command(mut new) = code.hook.handler.clone() else { unreachable!() };
        (new.command, new.args) = (command.to_owned(), args);
        FixPlan::for_new_commands([(&code, &new)]).save().unwrap();
        std::fs::read_to_string(project.root.join(".claude/settings.json")).unwrap()
    };
    let shell = settings("\r\n\t\t\"type\": \"command\",\r\n\t\t\"command\": \"a é\"");
    let exec = shell.replace("\"a é\"", "\"a\",\r\n\t\t\"args\": [\"é\"]");
    assert_eq!(reworded(&shell, "a", Some(vec!["é".into()])), exec);
    assert_eq!(reworded(&exec, "a é", None), shell);
}
