//! What a handler gave back, before any meaning is put on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::RuleId;

#[derive(Debug)]
pub(crate) enum Reply {
    /// A command ran to its end.
    Exited(Exit),
    /// The body of a 2xx response, or what a callback returned: JSON or nothing.
    Document(String),
    /// An MCP tool's text, which is read like stdout.
    ToolText(String),
    /// A model's verdict.
    Judged(Judgement),
    /// The handler could not be started or reached, or reported an error.
    Failed(Failure),
    TimedOut(Duration),
    /// It goes on in the background.
    Detached,
    /// Its output is past this limit.
    OverLimit(String),
}

#[derive(Debug, Default)]
pub(crate) struct Exit {
    /// `None` after a signal.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// A leftover child still held stdout or stderr open when reading stopped.
    pub(crate) held_open: bool,
    /// There was more output than is kept.
    pub(crate) overflowed: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Judgement {
    pub(crate) ok: bool,
    #[serde(default)]
    pub(crate) reason: String,
    #[serde(default)]
    pub(crate) impossible: bool,
}

/// Why a handler gave no answer. Every failure must be classified, because the verdict is sure only
/// if Claude Code would have met the same failure.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The hook fails in Claude Code too, for one of the causes that are known to do that.
    Shared(SharedCause, String),
    /// The fault is Tenter's own, or may be. Claude Code may have had an answer, so the verdict is
    /// unsure.
    Internal(String),
}

/// The failures that do not depend on who runs the hook. Any other is [`Failure::Internal`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SharedCause {
    /// The hook cannot run as it is written. This lint rule names the mistake.
    Mistake(RuleId),
    /// Its server is not configured, does not start, or is not listening.
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    NoServer,
    /// Its server, model or callback was reached, and gave an error in place of an answer.
    ErrorReply,
}

impl Failure {
    pub(crate) fn mistake(rule: RuleId, message: impl Into<String>) -> Self {
        Self::Shared(SharedCause::Mistake(rule), message.into())
    }

    #[cfg(feature = "http")]
    pub(crate) fn no_server(message: impl Into<String>) -> Self {
        Self::Shared(SharedCause::NoServer, message.into())
    }

    pub(crate) fn error_reply(message: impl Into<String>) -> Self {
        Self::Shared(SharedCause::ErrorReply, message.into())
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::Internal(message.into())
    }

    /// The same failure, with `context` before its message.
    #[cfg(feature = "mcp")]
    pub(crate) fn within(mut self, context: &str) -> Self {
        let (Self::Shared(_, message) | Self::Internal(message)) = &mut self;
        *message = format!("{context}: {message}");
        self
    }
}
