//! The values that the columns of the event table take.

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

/// The hooks to which a column of the table applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AppliesTo {
    NoHook,
    Callbacks,
    Plugins,
    AllHooks,
}

/// What Claude Code does with a hook's output while a process that the hook left behind still holds
/// it open, so that more could follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpenOutput {
    /// It is read as usual.
    Accept,
    /// The answer is discarded, and the hook counts as failed.
    Discard,
    /// The answer is discarded, and the event is blocked.
    Block,
}

/// How the hooks' permission decisions are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Voting {
    /// The outcome has no permission.
    None,
    /// The strictest decision wins, and then the rules and the mode have their say.
    Strictest,
    /// The first decision to arrive wins, and the person is not asked.
    First,
}

/// What `continue: false` does to the thing that the event announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It still happens, and the turn ends afterwards. Blocks are ignored.
    Afterwards,
    /// The prompt, with any context for it, is dropped by the first hook that blocks or halts.
    DropsPrompt,
    /// It does not happen, and the reasons of any blocks are passed on as well.
    BesideBlock,
}

/// What an event's hooks produce on Claude Code's behalf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Nothing,
    /// Instructions for a summary: a successful hook's stdout, even if it is JSON.
    Instructions,
    /// A reply to an MCP server's question.
    Reply,
    NewWorktree,
    RemovedWorktree,
}

/// The words that Claude Code puts around a block's reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    /// `hook error:`
    Error,
    /// `hook blocking error from command:`
    FromCommand,
    /// `hook feedback:`
    Feedback,
    /// The same, after a paragraph on how far to trust a hook.
    PrefacedFeedback,
    /// `operation blocked by hook:`, and the prompt.
    DroppedPrompt,
    /// `[not run: blocked by hook: ...]`
    SkippedCommand,
}

/// What an event shows about an agent that hooks have sent back to work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    None,
    /// It is working, so the count of refused stops starts again.
    Work,
    /// That turn is over.
    NewTurn,
}

impl Product {
    /// Whether plain stdout is the product itself, and not a message for anyone.
    pub(crate) fn is_read_from_stdout(self) -> bool {
        matches!(self, Self::Instructions | Self::NewWorktree)
    }

    /// Whether the event is decided by whether a folder exists, and not by blocks.
    pub(crate) fn is_a_folder(self) -> bool {
        matches!(self, Self::NewWorktree | Self::RemovedWorktree)
    }
}

impl Block {
    /// Who hears the reason.
    pub fn audience(self) -> Audience {
        let (Self::Prevents(audience) | Self::Halts(audience) | Self::OnlyTells(audience)) = self;
        audience
    }
}
