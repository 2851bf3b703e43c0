//! The command, the environment and the settings with which a run starts Claude Code.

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

/// The command that starts Claude Code. The prompt and the rules are sent on its standard input
/// instead, where they cannot be taken for flags or be read by other users.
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
    // The run is already on the board, and the user's `tenter hook` would add it a second time.
    command.env("TENTER_BOARD", "off");
    command.env("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1");
    command.arg(format!("--permission-mode={}", settings.permission_mode));
    command.arg(format!("--name={}", settings.name));
    command.args(settings.model.iter().map(|model| format!("--model={model}")));
    command
}

/// The control requests that come before the prompt.
///
/// The saved approvals become allow rules of this process alone. Claude Code itself then weighs
/// them against the user's other rules and hooks, and no settings file is touched.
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

/// The settings that a run gets on top of its settings files.
pub(super) fn settings(tasks: &Tasks, approvals: &[Approval]) -> Value {
    // These tools ask on the board themselves, so a permission prompt would be a second card.
    let own_tools = mcp::TOOLS.iter().map(|tool| format!("mcp__{}__{tool}", mcp::SERVER));
    let allow: Vec<_> =
        approvals.iter().map(|approval| approval.rule.clone()).chain(own_tools).collect();
    // A run must not edit tasks or the board unasked. An ask rule holds in every mode, and
    // overrides any allow rule.
    let state = tasks.state_dir();
    let ask = [
        format!("{}/**", pattern(&tasks.prompts_dir())),
        format!("{}/tasks.db*", pattern(&state.join("tasks"))),
        format!("{}/**", pattern(&state.join("board"))),
    ];
    let ask = ask.map(|files| super::always::edit_rule(format!("/{files}")).to_string());
    json!({"permissions": {"allow": allow, "ask": ask}})
}

/// Writes a path for a permission rule, which has gitignore's syntax. `C:\a` becomes `/c/a`.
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
    let mut escaped = String::new();
    for c in names.join("/").chars() {
        if "\\*?[]".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
