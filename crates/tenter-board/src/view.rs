//! What the board sends to devices, as JSON. All text in it comes from agents and scripts, so a
//! device must treat it as untrusted.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Millis, Request, State, markdown};

/// A session, as its tile shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionView {
    /// The agent's own id, which changes with `/clear`.
    pub id: String,
    /// Which agent or adapter it is.
    pub agent: String,
    /// Its title, or else its project.
    pub name: String,
    /// What it is doing.
    pub state: State,
    /// Its latest words.
    pub words: String,
    /// The tile's own id, which never changes.
    pub key: String,
    /// The last part of `cwd`.
    pub project: String,
    /// Where it works.
    pub cwd: String,
    /// The tool that runs or waits.
    pub tool: Option<String>,
    /// The other host that it is on. Such a session cannot be answered.
    pub host: Option<String>,
    /// Its tmux pane.
    pub pane: Option<String>,
    /// Whether it is made up.
    pub demo: bool,
    /// Whether a script published it.
    pub adapter: bool,
    /// How many subagents are at work.
    pub subagents: usize,
    /// When it came to this state.
    pub since: Millis,
    /// Names its story in the history.
    pub story: String,
    /// Whether it is done, with a closing message that ends in a question.
    pub ends_in_question: bool,
}

/// Where a request stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestStatus {
    /// It can be answered.
    Open,
    /// It was, and the agent has yet to show that it took the answer.
    Sent,
    /// It waits in its terminal.
    Watch,
}

/// A request, as its card shows it. It dereferences to its [`Request`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RequestView {
    /// Never used twice, even after a restart.
    pub id: String,
    /// Its session's `key`.
    pub session: String,
    /// A hash of the id and all that is shown. An answer must repeat it.
    pub digest: String,
    /// When it was asked.
    pub at: Millis,
    /// Where it stands.
    pub status: RequestStatus,
    /// The kind of subagent that asks.
    pub subagent: Option<String>,
    /// What its session was last asked to do.
    pub prompt: Option<String>,
    /// A plan, parsed.
    pub markdown: Vec<markdown::Step>,
    /// What is asked.
    #[serde(flatten)]
    pub request: Request,
    /// Whether it is kept from the terminal, and can be sent there.
    pub releasable: bool,
    /// When it goes to the terminal by itself.
    pub expires_at: Option<Millis>,
    /// The answer given.
    pub sent: Option<Sent>,
}

impl Deref for RequestView {
    type Target = Request;

    fn deref(&self) -> &Request {
        &self.request
    }
}

/// An answer on its way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sent {
    /// [`crate::Answer::word`].
    pub decision: &'static str,
    /// Who gave it.
    pub device: String,
}

/// Counters for the data that a page fetches separately. When one changes, the page fetches again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Versions {
    /// Any story.
    pub history: u64,
    /// Which endings are unseen.
    pub news: u64,
    /// The audit log's decisions.
    pub decisions: u64,
    /// How many devices have paired since the board started.
    pub pairings: u64,
}

/// The board, or what has changed on it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Update {
    /// Whether this is everything.
    pub full: bool,
    /// The board's clock.
    pub now: Millis,
    /// The key of every session: those that wait first, longest wait first, then oldest first.
    pub order: Vec<String>,
    /// The id of every request, oldest first.
    pub open: Vec<String>,
    /// The sessions that changed, in that order.
    pub sessions: Vec<Arc<SessionView>>,
    /// The requests that changed, in that order.
    pub requests: Vec<Arc<RequestView>>,
    /// What else has changed.
    pub versions: Versions,
    /// What to ask for changes since.
    #[serde(skip)]
    pub revision: u64,
}
