//! One event of a session, and how each hook ended on it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenter_client::transcript::{Entry, Gate, Happening, NoteKind};
use tenter_engine::EventKind;

/// One firing of an event.
#[derive(Clone, Debug)]
pub struct Occasion {
    /// The event.
    pub event: EventKind,
    /// What the transcript has of it. All the events of one tool call share an entry.
    pub entry: Arc<Entry>,
    /// The hooks that ran.
    pub runs: Vec<Run>,
    /// Whether this is only the end of a background hook, whose start was an earlier occasion.
    pub is_late: bool,
}

/// One hook's part in an occasion.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// Its number among the [`Hooks`](crate::Hooks).
    #[serde(skip)]
    pub hook: usize,
    /// How it ended.
    pub ending: Ending,
    /// How that is known.
    pub evidence: Evidence,
    /// Whether it refused, on purpose or through `onFailure`.
    pub blocked: bool,
    /// Whether it gave an answer that the client threw away, whole or in part.
    pub discarded: bool,
    /// Whether it ended the turn.
    pub halted: bool,
    /// Its exit status, or that of its HTTP response.
    pub exit_code: Option<i32>,
    /// How long it ran.
    pub duration_ms: Option<u64>,
    /// How much text it added to the model's context.
    pub context_bytes: usize,
    /// Its error or its reason, or why its answer was thrown away.
    pub detail: String,
    /// What it printed.
    pub stdout: String,
    /// When the client noted its end.
    #[serde(skip)]
    pub at: Option<Timestamp>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It ran to its end, whether or not it refused.
    Finished,
    /// It did not start, crashed, or gave an invalid answer.
    Failed,
    /// It was stopped at its timeout.
    TimedOut,
    /// The person interrupted it.
    Interrupted,
    /// It went on in the background.
    Background,
    /// The transcript does not show how it ended.
    Unknown,
}

/// How a run is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The transcript names the hook.
    Recorded,
    /// The transcript has the ending without a name, and only one configured hook can have caused
    /// it.
    Deduced,
    /// The transcript has nothing, and today's configuration says that the hook fires.
    Inferred,
}

impl Run {
    pub(crate) fn new(hook: usize, ending: Ending, evidence: Evidence) -> Self {
        Self {
            hook,
            ending,
            evidence,
            blocked: false,
            discarded: false,
            halted: false,
            exit_code: None,
            duration_ms: None,
            context_bytes: 0,
            detail: String::new(),
            stdout: String::new(),
            at: None,
        }
    }

    /// Whether something went wrong with it.
    pub fn is_faulty(&self) -> bool {
        self.discarded
            || self.is_missing_script()
            || matches!(self.ending, Ending::Failed | Ending::TimedOut)
    }

    /// Whether its interpreter found no script. Python and sh exit 2 for that, which means "block".
    pub fn is_missing_script(&self) -> bool {
        let is_interpreters =
            |line: &str| line.contains(": can't open file ") || line.contains(": 0: cannot open ");
        self.blocked
            && self.ending == Ending::Finished
            && self.detail.lines().next().is_some_and(is_interpreters)
    }
}

impl Occasion {
    /// When it happened. All the events of a call have the time of the call.
    pub fn at(&self) -> Option<Timestamp> {
        let noted = self.runs.iter().find_map(|run| run.at);
        if self.is_late { noted } else { self.entry.at }
    }

    /// Whether Claude Code has finished writing about it.
    pub fn is_settled(&self) -> bool {
        let has_result = self.entry.call().is_some_and(|call| call.gate != Gate::Unknown);
        let is_summed_up = self.entry.notes.iter().any(|note| note.kind == NoteKind::Listed);
        !self.entry.is_last || is_summed_up || (has_result && self.event.decides_permission())
    }

    /// Whether the call that it is about ran.
    pub fn call_ran(&self) -> bool {
        self.entry.call().is_some_and(|call| call.ending.is_some())
    }
}

/// The events that an entry stands for, in their order.
pub(crate) fn events_of(entry: &Entry) -> Vec<EventKind> {
    let call = match &entry.happening {
        Happening::Other(event, _) => return vec![*event],
        Happening::Call(call) => call,
    };
    let was_asked = call.gate == Gate::Asked && !call.was_interrupted;
    let mut events = vec![EventKind::PreToolUse];
    if was_asked {
        events.push(EventKind::PermissionRequest);
    }
    let noted = entry.notes.iter().filter(|note| note.kind != NoteKind::Late);
    for event in noted.map(|note| note.event).chain(call.ending) {
        if !events.contains(&event) {
            events.push(event);
        }
    }
    events
}

/// Whether a hook's failure on this event is noted in the transcript. If not, the lack of a note
/// proves nothing. A compaction's hooks are listed only after `/compact`.
pub(crate) fn failures_are_noted(event: EventKind) -> bool {
    use EventKind::{PermissionRequest, PostCompact, PreCompact};
    !matches!(event, PermissionRequest | PreCompact | PostCompact)
}
