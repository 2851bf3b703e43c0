//! The coding agents that the board works with.
//!
//! `tenter-connect` installs hooks in each, and `tenter-board` reads what those hooks send. Both
//! match on [`Agent`], so adding a variant makes the compiler point at what each must learn.

/// A coding agent.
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

impl Agent {
    /// Every agent, in the order in which they are listed for people.
    pub const ALL: [Self; 5] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Zcode, Self::Antigravity];

    /// The agent with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name() == name)
    }

    /// Its name on the command line and on the board.
    pub const fn name(self) -> &'static str {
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

    /// What a hook with no opinion must print, if the agent does not accept silence.
    pub fn neutral_reply(self, event: Option<&str>) -> Option<&'static str> {
        match (self, event) {
            // A Stop hook must give a decision, and only `continue` keeps the agent working.
            (Self::Antigravity, Some("Stop")) => Some(r#"{"decision":"stop"}"#),
            (Self::Antigravity, _) => Some("{}"),
            _ => None,
        }
    }
}
