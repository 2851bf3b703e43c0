//! What differs between the agents' settings.

use std::path::PathBuf;

use serde_json::{Value, json};
use tenter_engine::Environment;

use crate::{Error, Invocation, Result, plugin};

/// A coding agent that can be connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Z.ai's ZCode.
    Zcode,
    /// Google's Antigravity.
    Antigravity,
}

/// The board decides how long a request waits, so the agent's own limit is put out of the way.
const A_DAY: u64 = 24 * 60 * 60;

impl Agent {
    /// All of them.
    pub const ALL: [Self; 5] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Zcode, Self::Antigravity];

    /// Its name on the command line, and its dialect's on the board.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Zcode => "zcode",
            Self::Antigravity => "antigravity",
        }
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Zcode => "ZCode",
            Self::Antigravity => "Antigravity",
        }
    }

    /// What a person must do before new hooks run.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "In a session that is already running, type /reload-plugins.",
            _ => "Start a new session to use them.",
        }
    }

    /// The user's file that takes the hooks.
    pub(crate) fn hooks_file(self, environment: &Environment) -> Result<PathBuf> {
        let named = |variable| environment.get_os(variable).map(PathBuf::from);
        let in_home = |path| environment.home().map(|home| home.join(path));
        let file = match self {
            Self::Claude => named("CLAUDE_CONFIG_DIR")
                .or_else(|| in_home(".claude"))
                .map(|config| plugin::hooks_file(&config)),
            Self::Codex => {
                named("CODEX_HOME").or_else(|| in_home(".codex")).map(|it| it.join("hooks.json"))
            }
            Self::Gemini => named("GEMINI_CLI_HOME")
                .or_else(|| environment.home())
                .map(|home| home.join(".gemini/settings.json")),
            Self::Zcode => in_home(".zcode/cli/config.json"),
            Self::Antigravity => in_home(".gemini/config/hooks.json"),
        };
        let file = file.ok_or(Error::NoHome)?;
        std::path::absolute(&file).map_err(Error::file(&file))
    }

    /// The keys that lead to the object of events in that file.
    pub(crate) fn events_path(self) -> &'static [&'static str] {
        match self {
            Self::Claude | Self::Codex | Self::Gemini => &["hooks"],
            Self::Zcode => &["hooks", "events"],
            Self::Antigravity => &["tenter"],
        }
    }

    pub(crate) fn events(self) -> impl Iterator<Item = &'static str> {
        let events = match self {
            Self::Claude => {
                "SessionStart SessionEnd UserPromptSubmit MessageDisplay PreToolUse \
                 PermissionRequest PostToolUse PostToolUseFailure PostToolBatch Notification Stop \
                 StopFailure SubagentStart SubagentStop PreCompact PostCompact"
            }
            Self::Codex => {
                "SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse \
                 Stop Interrupt SubagentStart SubagentStop PreCompact PostCompact"
            }
            Self::Gemini => {
                "SessionStart SessionEnd BeforeAgent BeforeTool Notification AfterTool AfterAgent"
            }
            Self::Zcode => {
                "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse \
                 PostToolUseFailure Stop"
            }
            // Not PreToolUse: it must answer with a decision, and `allow` may be an approval.
            Self::Antigravity => "PreInvocation PostToolUse Stop",
        };
        events.split(' ')
    }

    pub(crate) fn handler(self, event: &str, invocation: &Invocation) -> Value {
        let mut handler = json!({"type": "command", "command": invocation.command});
        if let Some(args) = &invocation.args {
            handler["args"] = json!(args);
            if self == Self::Zcode {
                handler["type"] = "process".into();
            }
        }
        match (self, event) {
            (Self::Claude | Self::Codex, "PermissionRequest") => handler["timeout"] = A_DAY.into(),
            (Self::Zcode, "PermissionRequest") => handler["timeoutMs"] = (A_DAY * 1000).into(),
            // It shows this while the hook runs, or else the whole command.
            (Self::Gemini, _) => handler["name"] = "tenter".into(),
            _ => {}
        }
        handler
    }

    /// What goes into the event's list, to run `handler` every time.
    pub(crate) fn entry(self, event: &str, handler: Value) -> Value {
        match (self, event) {
            (Self::Antigravity, "PostToolUse") => json!({"matcher": "*", "hooks": [handler]}),
            (Self::Antigravity, _) => handler,
            _ => json!({"hooks": [handler]}),
        }
    }
}
