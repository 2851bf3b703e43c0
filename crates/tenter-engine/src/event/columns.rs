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

/// The hooks that a column holds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whose {
    Nobody,
    Callbacks,
    Plugins,
    Everybody,
}

/// What the client does with output to which more may yet be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Distrust {
    /// It is read as usual.
    None,
    Drops,
    Blocks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Voting {
    /// The outcome has no permission.
    None,
    /// The strictest decision wins, and then the rules and the mode have their say.
    Strictest,
    /// The first decision to arrive wins, in the person's place.
    First,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It still happens, and blocks are ignored.
    Afterwards,
    /// The prompt goes with the first hook to block or halt, and so does its context.
    DropsPrompt,
    /// It does not happen, and blocks are heard as well.
    BesideBlock,
}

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
    /// Whether plain stdout is the product, and no message.
    pub(crate) fn is_read_from_stdout(self) -> bool {
        matches!(self, Self::Instructions | Self::NewWorktree)
    }

    /// Whether the event goes by what became of a folder, and not by blocks.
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
