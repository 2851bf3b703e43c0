//! The columns of the event table, and the rows that several events start from.
//!
//! The stages ask an event's [`Spec`] instead of matching on its name, so a new event usually needs
//! only a new row in [`table`](super::table).

use std::time::Duration;

use super::columns::{
    AppliesTo, Audience, Block, Framing, Halt, OpenOutput, Product, Progress, Subject, Voting,
};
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
    /// Whether a block sends the agent back to work. `onFailure: "block"` is ignored on these
    /// events, because a broken hook would otherwise keep the agent from ever stopping.
    pub resumes_work: bool,
    /// Whether its hooks guard a tool call. One invalid entry under such an event makes Claude Code
    /// drop the whole file.
    pub(crate) guards: bool,
    /// Whether managed hooks finish before the others start.
    pub(crate) managed_go_first: bool,
    /// Whether all its hooks share one budget of time.
    pub(crate) shares_budget: bool,
    /// Whether the agent is about to stop. Such events carry `stop_hook_active`, and hooks can
    /// refuse them only so many times in a row.
    pub(crate) is_stop: bool,
    /// What it does to the count of those refusals.
    pub(crate) progress: Progress,

    /// Whether every exit status but 0 is a failure, even with an answer.
    pub only_zero_counts: bool,
    /// Whether `hookSpecificOutput` is read only on exit 0.
    pub(crate) outputs_need_zero: bool,
    /// Whether `decision: "block"` does what exit 2 does.
    pub(crate) json_blocks: bool,
    /// Whether exit 2 still blocks when it comes with an answer for another event.
    pub(crate) exit_two_survives: bool,
    /// The hooks whose exit 2 is a mere failure when stderr says that a file is missing.
    pub(crate) excuses_missing_script: AppliesTo,
    /// The hooks whose timeout blocks the event.
    pub(crate) timeout_blocks: AppliesTo,
    /// What becomes of unfinished JSON while a leftover child holds the output open.
    pub(crate) unfinished_json: OpenOutput,
    /// What becomes of an answer that allows, rewrites or adds context, while the output is held
    /// open.
    pub(crate) open_grant: OpenOutput,

    /// How hooks' permission decisions are counted.
    pub(crate) voting: Voting,
    /// What ending the turn does to the thing that the event announces.
    pub(crate) halt: Halt,
    /// A field without which `continue: false` is ignored.
    pub(crate) halts_only_with: Option<&'static str>,
    /// A subject for which blocks are ignored.
    pub(crate) unblockable: Option<&'static str>,
    /// What the hooks make.
    pub(crate) product: Product,

    /// The words around a block's reason.
    pub(crate) framing: Framing,
    /// Whether all hooks' context reaches the model as one text.
    pub(crate) joins_context: bool,
    /// Whether plain stdout is passed on as `additionalContext` is.
    pub(crate) text_is_context: bool,
    /// Whether messages name the subject after the event, as in `SessionStart:startup`.
    pub(crate) names_subject: bool,
    /// The event's own fields in a typical call, as JSON.
    pub(super) example: &'static str,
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
        guards: false,
        managed_go_first: true,
        shares_budget: false,
        is_stop: false,
        progress: Progress::None,
        only_zero_counts: false,
        outputs_need_zero: false,
        json_blocks: true,
        exit_two_survives: false,
        excuses_missing_script: AppliesTo::NoHook,
        timeout_blocks: AppliesTo::NoHook,
        unfinished_json: OpenOutput::Accept,
        open_grant: OpenOutput::Accept,
        voting: Voting::None,
        halt: Halt::Afterwards,
        halts_only_with: None,
        unblockable: None,
        product: Product::Nothing,
        framing: Framing::Error,
        joins_context: false,
        text_is_context: false,
        names_subject: false,
        example: "{}",
    };

    /// An event within a turn: every handler type runs, and hooks can add context or end the turn.
    pub(super) const IN_TURN: Self = Self {
        handlers: &HandlerKind::CONFIGURABLE,
        message: Audience::User,
        outputs: &["additionalContext"],
        halts: true,
        ..Self::OBSERVED
    };

    /// A prompt on its way to the model.
    pub(super) const PROMPT: Self = Self {
        block: Block::Prevents(Audience::User),
        text: Audience::Model,
        timeout_blocks: AppliesTo::Callbacks,
        unfinished_json: OpenOutput::Block,
        halt: Halt::DropsPrompt,
        framing: Framing::DroppedPrompt,
        ..Self::IN_TURN
    };

    /// An agent that is about to stop.
    pub(super) const STOP: Self = Self {
        block: Block::Prevents(Audience::Model),
        resumes_work: true,
        is_stop: true,
        excuses_missing_script: AppliesTo::AllHooks,
        framing: Framing::PrefacedFeedback,
        ..Self::IN_TURN
    };

    /// A step in the life of a task or a teammate.
    pub(super) const TEAMWORK: Self = Self {
        block: Block::Prevents(Audience::Model),
        message: Audience::Nobody,
        outputs: &[],
        framing: Framing::Feedback,
        ..Self::IN_TURN
    };

    /// An MCP server's question, or the answer to it.
    pub(super) const ELICITATION: Self = Self {
        subject: Subject::Field("mcp_server_name"),
        block: Block::Prevents(Audience::Nobody),
        outputs: &["action", "content"],
        outputs_need_zero: true,
        exit_two_survives: true,
        product: Product::Reply,
        ..Self::OBSERVED
    };

    /// Whether the person gets a notice when a hook fails.
    pub(crate) fn reports_failures(&self) -> bool {
        self.message == Audience::User || self.block.audience() == Audience::User
    }
}
