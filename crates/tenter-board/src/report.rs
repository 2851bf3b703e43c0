//! The board's own form of an agent's events. Each dialect translates payloads into these types, so
//! the model knows nothing of any one agent.

use crate::{Request, State};

/// One event of one session.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionReport {
    /// The agent's own id for the session.
    pub session: String,
    /// Where it works.
    pub cwd: Option<String>,
    /// Its name, where the payload has one.
    pub title: Option<String>,
    /// Who in the session it happened to, if not the main thread.
    pub subagent: Option<Subagent>,
    /// What happened.
    pub event: Event,
}

/// A thread of a session other than the main one.
#[derive(Clone, Debug, PartialEq)]
pub struct Subagent {
    /// Unique in the session.
    pub id: String,
    /// What to call it.
    pub kind: String,
}

/// One use of a tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The agent's own id for it, if it gives one.
    pub id: Option<String>,
    /// The same for the same tool and input. A request has no id, and is tied to its call by this.
    pub fingerprint: String,
    /// The tool's name.
    pub tool: String,
    /// The command, path or the like.
    pub summary: String,
}

/// What can happen in a session.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// It began or was resumed.
    Started,
    /// A turn began, with this prompt.
    Prompted(String),
    /// A call is about to be checked and run.
    ToolStarted(Call),
    /// A call ran, well or not.
    ToolEnded {
        /// Which.
        call: Call,
        /// Why it failed, if the agent says that it did.
        error: Option<String>,
    },
    /// All of this thread's calls are over, denied ones too.
    BatchEnded,
    /// A call waits for a person.
    Asked {
        /// What to show.
        request: Request,
        /// The [`Call::fingerprint`] of its call.
        call: String,
        /// What it costs the agent to wait.
        hold: Hold,
    },
    /// It waits for a person, and does not say for what.
    Waiting(State),
    /// More text from the model.
    Said {
        /// The message that it belongs to.
        message: String,
        /// The new part.
        text: String,
    },
    /// The conversation is being shortened.
    Compacting,
    /// It has been, outside a turn.
    Compacted,
    /// The turn ended.
    Stopped {
        /// Its last message.
        words: Option<String>,
        /// Tasks that still run.
        background: usize,
    },
    /// The turn was cut short, or is found to be over.
    Interrupted,
    /// The turn ended in this error.
    Failed(String),
    /// [`SessionReport::subagent`] began.
    SubagentStarted,
    /// [`SessionReport::subagent`] ended.
    SubagentStopped,
    /// The session ended, and its process goes on with a new one.
    Cleared,
    /// The session ended.
    Ended,
    /// Nothing but a sign of life.
    Seen,
}

/// What keeping a request waiting does to its agent, and so how long the board may hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    /// The agent shows its own dialog meanwhile, and the first answer wins. The request is held for
    /// as long as that dialog is open.
    AlongsideDialog,
    /// The agent shows no dialog until the hook ends. The request is held only while the board is
    /// in use, and for a limited time.
    HidesDialog,
    /// The session runs unattended, so waiting would stall it. The request is held only if a dialog
    /// turns out to be open.
    Unattended,
    /// The board is the only place to answer. The request is held for as long as the asker waits.
    BoardOnly,
    /// The agent takes no answer from a hook.
    Never,
}

/// A session as its owner describes it. What is `None` stays as it was.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Published {
    /// What to call it.
    pub name: Option<String>,
    /// What it is doing.
    pub state: Option<State>,
    /// Its latest words.
    pub words: Option<String>,
    /// Where it works.
    pub cwd: Option<String>,
    /// The host that it is on, if not this one.
    pub host: Option<String>,
    /// Seconds of silence after which it is dropped.
    pub ttl: Option<u32>,
}
