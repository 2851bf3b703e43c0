//! What differs between the agents' settings: where hooks go, which events exist, and how a
//! handler is written.

use std::path::PathBuf;

use serde_json::{Value, json};
use tenter_engine::Environment;

use crate::{Agent, Error, Invocation, Result, plugin};

/// The timeout of a hook that waits for an answer. The board decides how long a request waits, so
/// the agent's own limit is set too high to matter.
const DAY_SECONDS: u64 = 24 * 60 * 60;

/// What a person must do before an agent runs newly installed hooks.
pub fn next_step(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "In a session that is already running, type /reload-plugins.",
        _ => "Start a new session to use them.",
    }
}

/// The layout of an agent's settings.
pub(crate) trait AgentSettings {
    /// The user's file that takes the hooks.
    fn hooks_file(self, environment: &Environment) -> Result<PathBuf>;

    /// The keys that lead to the object of events in that file.
    fn events_path(self) -> &'static [&'static str];

    /// The events that the board needs to hear of.
    fn events(self) -> &'static [&'static str];

    /// The handler that runs the forwarder for an event.
    fn handler(self, event: &str, invocation: &Invocation) -> Value;

    /// What goes into the event's list, to run `handler` every time.
    fn entry(self, event: &str, handler: Value) -> Value;
}

impl AgentSettings for Agent {
    fn hooks_file(self, environment: &Environment) -> Result<PathBuf> {
        let named = |variable| environment.get_os(variable).map(PathBuf::from);
        let in_home = |path| environment.home().map(|home| home.join(path));
        let file = match self {
            Self::Claude => named("CLAUDE_CONFIG_DIR")
                .or_else(|| in_home(".claude"))
                .map(|config| plugin::hooks_file(&config)),
            Self::Codex => named("CODEX_HOME")
                .or_else(|| in_home(".codex"))
                .map(|folder| folder.join("hooks.json")),
            Self::Gemini => named("GEMINI_CLI_HOME")
                .or_else(|| environment.home())
                .map(|home| home.join(".gemini/settings.json")),
            Self::Zcode => in_home(".zcode/cli/config.json"),
            Self::Antigravity => in_home(".gemini/config/hooks.json"),
        };
        let file = file.ok_or(Error::NoHome)?;
        std::path::absolute(&file).map_err(Error::file(&file))
    }

    fn events_path(self) -> &'static [&'static str] {
        match self {
            Self::Claude | Self::Codex | Self::Gemini => &["hooks"],
            Self::Zcode => &["hooks", "events"],
            Self::Antigravity => &["tenter"],
        }
    }

    fn events(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[
                "SessionStart",
                "SessionEnd",
                "UserPromptSubmit",
                "MessageDisplay",
                "PreToolUse",
                "PermissionRequest",
                "PostToolUse",
                "PostToolUseFailure",
                "PostToolBatch",
                "Notification",
                "Stop",
                "StopFailure",
                "SubagentStart",
                "SubagentStop",
                "PreCompact",
                "PostCompact",
            ],
            Self::Codex => &[
                "SessionStart",
                "SessionEnd",
                "UserPromptSubmit",
                "PreToolUse",
                "PermissionRequest",
                "PostToolUse",
                "Stop",
                "Interrupt",
                "SubagentStart",
                "SubagentStop",
                "PreCompact",
                "PostCompact",
            ],
            Self::Gemini => &[
                "SessionStart",
                "SessionEnd",
                "BeforeAgent",
                "BeforeTool",
                "Notification",
                "AfterTool",
                "AfterAgent",
            ],
            Self::Zcode => &[
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PermissionRequest",
                "PostToolUse",
                "PostToolUseFailure",
                "Stop",
            ],
            // PreToolUse is left out because a hook there must answer with a decision, and
            // `allow` might count as the user's approval.
            Self::Antigravity => &["PreInvocation", "PostToolUse", "Stop"],
        }
    }

    fn handler(self, event: &str, invocation: &Invocation) -> Value {
        let mut handler = json!({"type": "command", "command": invocation.command});
        if let Some(args) = &invocation.args {
            handler["args"] = json!(args);
            if self == Self::Zcode {
                handler["type"] = "process".into();
            }
        }
        match (self, event) {
            (Self::Claude | Self::Codex, "PermissionRequest") => {
                handler["timeout"] = DAY_SECONDS.into()
            }
            (Self::Zcode, "PermissionRequest") => {
                handler["timeoutMs"] = (DAY_SECONDS * 1000).into()
            }
            // Gemini CLI shows the name while the hook runs. Without one it shows the whole command.
            (Self::Gemini, _) => handler["name"] = "tenter".into(),
            _ => {}
        }
        handler
    }

    fn entry(self, event: &str, handler: Value) -> Value {
        match (self, event) {
            (Self::Antigravity, "PostToolUse") => json!({"matcher": "*", "hooks": [handler]}),
            (Self::Antigravity, _) => handler,
            _ => json!({"hooks": [handler]}),
        }
    }
}
