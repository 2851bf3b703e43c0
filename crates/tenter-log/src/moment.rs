//! The timeline of `tenter log`. A [`Moment`] is an [`Occasion`] made ready to show, with each
//! hook's name and the reasons why the other hooks did not fire.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenter_client::transcript::{Entry, Happening};
use tenter_engine::EventKind;

use crate::{Log, Occasion, Run};

/// One event of a timeline.
#[derive(Debug, Serialize)]
pub struct Moment {
    /// The event.
    pub event: EventKind,
    /// When it happened.
    pub at: Option<Timestamp>,
    /// Its session's id.
    pub session: String,
    /// The type of the subagent in which it happened.
    pub agent: Option<String>,
    /// The id of its tool call.
    pub call: Option<String>,
    /// That call's tool.
    pub tool: Option<String>,
    /// The call's command or path, the prompt, or how the session started.
    pub subject: String,
    /// Whether the call ran.
    pub call_ran: Option<bool>,
    /// Whether this is only the end of a background hook.
    pub is_late: bool,
    /// The hooks that ran.
    pub runs: Vec<Part<Run>>,
    /// The hooks of the event that did not, by today's configuration.
    pub skipped: Vec<Part<Skipped>>,
    /// What the transcript has of it.
    #[serde(skip)]
    pub entry: Arc<Entry>,
}

/// One hook's part in a moment.
#[derive(Debug, Serialize)]
pub struct Part<T> {
    /// The hook.
    #[serde(flatten)]
    pub hook: Arc<Name>,
    /// What it did.
    #[serde(flatten)]
    pub part: T,
}

/// Which hook it is.
#[derive(Debug, Serialize)]
pub struct Name {
    /// The script that does its work, or else its command.
    pub label: String,
    /// Its command, URL, tool or prompt.
    pub command: String,
    /// Its source, such as a settings file or a plugin. `None` if it is not configured today.
    pub source: Option<String>,
    /// Where it is defined.
    pub file: Option<String>,
    /// Its line there.
    pub line: Option<usize>,
}

/// A hook that did not fire.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// Why not, as a clause.
    pub reason: String,
}

impl Log {
    /// The timeline of these occasions, in order of time. It has every tool call, and every other
    /// event that has hooks.
    pub fn moments(&mut self, mut occasions: Vec<Occasion>) -> Vec<Moment> {
        occasions.sort_by_key(Occasion::at);
        let names: Vec<_> =
            (0..self.hooks.all().len()).map(|hook| Arc::new(self.hooks.name(hook))).collect();
        let name = |hook: usize| Arc::clone(&names[hook]);
        let mut moments = Vec::new();
        for occasion in occasions {
            let skipped =
                if occasion.is_late { Vec::new() } else { self.planner.skipped(&occasion) };
            let at = occasion.at();
            let Occasion { event, entry, runs, is_late } = occasion;
            if runs.is_empty() && skipped.is_empty() && event != EventKind::PreToolUse {
                continue;
            }
            let call = if is_late { None } else { entry.call() };
            let skipped = skipped
                .into_iter()
                .map(|(hook, reason)| Part { hook: name(hook), part: Skipped { reason } });
            moments.push(Moment {
                event,
                at,
                session: entry.setting.session.clone(),
                agent: Some(entry.setting.agent_type.clone()).filter(|name| !name.is_empty()),
                call: call.map(|call| call.id.clone()),
                tool: call.map(|call| call.tool.clone()),
                subject: if is_late { String::new() } else { subject(&entry) },
                call_ran: call.map(|call| call.ending.is_some()),
                is_late,
                runs: runs
                    .into_iter()
                    .map(|run| Part { hook: name(run.hook), part: run })
                    .collect(),
                skipped: skipped.collect(),
                entry,
            });
        }
        moments
    }
}

fn subject(entry: &Entry) -> String {
    match &entry.happening {
        Happening::Call(call) => {
            let input = tenter_base::parse_json(call.input.as_bytes()).unwrap_or_default();
            let main = input.as_object().and_then(tenter_client::transcript::main_input);
            main.or(input["description"].as_str()).unwrap_or_default().to_owned()
        }
        Happening::Other(_, field) => {
            field.as_ref().map(|(_, text)| text.clone()).unwrap_or_default()
        }
    }
}
