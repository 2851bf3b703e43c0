//! The columns of the event table.

use std::time::Duration;

use crate::HandlerKind;

/// Everything that sets one event apart from the others.
#[derive(Debug)]
#[non_exhaustive]
pub struct Spec {
    /// What matchers are compared with.
    pub subject: Subject,
    /// Every value that the subject can have, where that is a closed set.
    pub values: &'static [&'static str],
    /// Whether an exact matcher admits only letters, digits, `_` and `|`.
    pub narrow_matcher: bool,
    /// The handler types that run.
    pub handlers: &'static [HandlerKind],
    /// The default timeout of command, http and mcp_tool hooks.
    pub timeout: Duration,
    /// Whether command hooks get `CLAUDE_ENV_FILE`.
    pub env_file: bool,
    /// What exit 2 or `decision: "block"` does.
    pub block: Block,
    /// Who hears plain stdout of a successful hook.
    pub text: Audience,
    /// Who hears `systemMessage`.
    pub message: Audience,
    /// Who hears `additionalContext`, if it is among the outputs.
    pub context: Audience,
    /// The fields of `hookSpecificOutput`.
    pub outputs: &'static [&'static str],
    /// Whether `continue: false` ends the turn.
    pub halts: bool,
    /// Whether a block sends the agent back to work. A failure must not do that, or a broken hook
    /// would never let it rest.
    pub resumes_work: bool,
    /// The event's own fields in a typical call, as JSON.
    pub(super) example: &'static str,
}

/// What an event's matchers are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Nothing: the matcher is ignored.
    None,
    /// `tool_name`. These are the events on which `if` works.
    Tool,
    /// This field.
    Field(&'static str),
    /// The last part of `file_path`.
    FileName,
    /// The canonical name of `to_model`.
    Model,
}

/// What a block does, and who hears its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// What the event announces does not happen.
    Prevents(Audience),
    /// The turn ends.
    Halts(Audience),
    /// Nothing is prevented or undone.
    OnlyTells(Audience),
}

/// Who hears a piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It goes to the debug log at most.
    Nobody,
    /// The model.
    Model,
    /// The person.
    User,
    /// Both.
    Both,
}

impl Spec {
    /// An event that hooks can only observe. Each row of the table says how it differs from this.
    pub(super) const OBSERVED: Self = Self {
        subject: Subject::None,
        values: &[],
        narrow_matcher: false,
        handlers: &[HandlerKind::Command, HandlerKind::Http, HandlerKind::McpTool],
        timeout: Duration::from_secs(600),
        env_file: false,
        block: Block::OnlyTells(Audience::Nobody),
        text: Audience::Nobody,
        message: Audience::Nobody,
        context: Audience::Model,
        outputs: &[],
        halts: false,
        resumes_work: false,
        example: "{}",
    };

    /// An event within a turn: every handler type runs, and hooks can add context or end the turn.
    pub(super) const STEERED: Self = Self {
        handlers: &HandlerKind::CONFIGURABLE,
        message: Audience::User,
        outputs: &["additionalContext"],
        halts: true,
        ..Self::OBSERVED
    };

    /// Whether the person gets a notice when a hook fails.
    pub(crate) fn reports_failures(&self) -> bool {
        self.message == Audience::User || self.block.audience() == Audience::User
    }
}

impl Block {
    /// Who hears the reason.
    pub fn audience(self) -> Audience {
        let (Self::Prevents(audience) | Self::Halts(audience) | Self::OnlyTells(audience)) = self;
        audience
    }
}
