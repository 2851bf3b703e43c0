//! How a run's client is started and set up.

use std::path::{Component, Path, Prefix};

use serde_json::{Value, json};
use tenter_base::git;
use tokio::process::Command;

use super::Programs;
use crate::proposal::RUN_VARIABLE;
use crate::{Approval, Settings, Tasks, mcp};

/// These describe the session or pane that the board was started in, which a run is no part of.
const NOT_INHERITED: [&str; 5] =
    ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PID", "TMUX", "TMUX_PANE"];

/// The prompt and the rules are not here: they go down the client's input, where they cannot be
/// taken for flags or be read by other users.
pub(super) fn command(
    tasks: &Tasks,
    client: &Path,
    settings: &Settings,
    run: i64,
    folder: &Path,
) -> Command {
    let mut command = Command::new(client);
    command.current_dir(folder).env_clear().envs(tasks.environment().iter());
    for name in NOT_INHERITED.iter().chain(&git::REPOSITORY_VARIABLES) {
        command.env_remove(name);
    }
    command.env("PWD", folder).env(RUN_VARIABLE, run.to_string());
    // The run is on the board already; the user's forwarder would put it there again.
    command.env("TENTER_BOARD", "off");
    command.env("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1");
    command.arg(format!("--permission-mode={}", settings.permission_mode));
    command.arg(format!("--name={}", settings.name));
    command.args(settings.model.iter().map(|model| format!("--model={model}")));
    command
}

/// The control requests that come before the prompt.
///
/// The approvals become allow rules of this process alone. So the client itself weighs them against
/// the user's deny and ask rules and hooks, and no settings file is touched.
pub(super) fn opening(
    tasks: &Tasks,
    programs: &Programs,
    approvals: &[Approval],
    run: i64,
) -> [Value; 3] {
    let state = tasks.state_dir();
    let server = json!({
        "type": "stdio",
        "command": programs.tenter.to_string_lossy(),
        "args": ["task", "mcp"],
        "env": {"TENTER_HOME": state.to_string_lossy(), RUN_VARIABLE: run.to_string()},
    });
    [
        json!({"subtype": "initialize"}),
        json!({"subtype": "apply_flag_settings", "settings": settings(tasks, approvals)}),
        json!({"subtype": "mcp_set_servers", "servers": {mcp::SERVER: server}}),
    ]
}

/// What a run has beside its settings files.
pub(super) fn settings(tasks: &Tasks, approvals: &[Approval]) -> Value {
    // These tools ask on the board by themselves, and one card is enough.
    let own_tools = mcp::TOOLS.iter().map(|tool| format!("mcp__{}__{tool}", mcp::SERVER));
    let allow: Vec<_> = approvals.iter().map(|it| it.rule.clone()).chain(own_tools).collect();
    // An ask rule holds in every mode, and above any allow rule.
    let state = tasks.state_dir();
    let ask = [
        format!("{}/**", pattern(&tasks.prompts_dir())),
        format!("{}/tasks.db*", pattern(&state.join("tasks"))),
        format!("{}/**", pattern(&state.join("board"))),
    ];
    let ask = ask.map(|files| super::always::edit_rule(format!("/{files}")).to_string());
    json!({"permissions": {"allow": allow, "ask": ask}})
}

/// A path in a rule, where it is read as gitignore reads it. `C:\a` is written `/c/a`.
pub(super) fn pattern(path: &Path) -> String {
    let mut names = Vec::new();
    if path.has_root() {
        names.push(String::new());
    }
    for part in path.components() {
        match part {
            Component::RootDir => {}
            Component::Prefix(prefix) => names.push(match prefix.kind() {
                Prefix::Disk(drive) | Prefix::VerbatimDisk(drive) => {
                    char::from(drive.to_ascii_lowercase()).to_string()
                }
                _ => prefix.as_os_str().to_string_lossy().replacen('\\', "", 1).replace('\\', "/"),
            }),
            _ => names.push(part.as_os_str().to_string_lossy().into_owned()),
        }
    }
    let escaped = |c| ["\\*?[]".contains(c).then_some('\\'), Some(c)];
    names.join("/").chars().flat_map(escaped).flatten().collect()
}
