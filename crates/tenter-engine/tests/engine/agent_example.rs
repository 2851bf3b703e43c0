//! `examples/agent.rs`, against a scripted model.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Project, answering, command, serve};

#[test]
fn the_example_agent_honours_a_projects_hooks() {
    let group = |handlers: &[Value]| json!([{"hooks": handlers}]);
    let mut rewrite = answering(
        "PreToolUse",
        json!({"permissionDecision": "allow", "updatedInput": {"command": "touch $NAME"}}),
    );
    rewrite["if"] = "Bash(make)".into();
    let project = Project::new(&json!({"hooks": {
        "SessionStart": group(&[command("echo NAME=made >\"$CLAUDE_ENV_FILE\"; echo Be careful.")]),
        "PreToolUse": group(&[command("grep -q 'rm -rf' || exit 0; echo Not that. >&2; exit 2"), rewrite]),
        "Stop": group(&[command("grep -q 'active\":true' && exit 0; echo Check again. >&2; exit 2")]),
    }}));
    project.write("build/kept", "");

    let last_request = Arc::new(Mutex::new(Value::Null));
    let seen = Arc::clone(&last_request);
    let url = serve(move |_, request| {
        let call = |command| json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}});
        let content = match request["messages"].as_array().unwrap().len() {
            1 => json!([call("rm -rf build"), call("make"), call("touch unapproved")]),
            _ => json!([{"type": "text", "text": "Done."}]),
        };
        *seen.lock().unwrap() = request;
        (200, json!({"content": content}))
    });

    let example =
        std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join("agent");
    let mut agent = Command::new(example);
    agent
        .arg(&project.root)
        .arg("Tidy up.")
        .env_clear()
        .envs(project.options.environment.iter())
        .stdin(Stdio::null());
    agent
        .env("TENTER_MANAGED_DIR", project.root.join("managed"))
        .env("ANTHROPIC_BASE_URL", url)
        .env("ANTHROPIC_API_KEY", "key");
    let output = agent.output().expect("a plain `cargo test` builds the example");
    assert!(output.status.success(), "{output:?}");

    assert_eq!(
        ["build/kept", "made", "unapproved"].map(|file| project.root.join(file).exists()),
        [true, true, false]
    );
    let conversation = last_request.lock().unwrap().to_string();
    assert!(
        ["Be careful.", "Not that.", "Check again."].iter().all(|said| conversation.contains(said)),
        "{conversation}"
    );
}
