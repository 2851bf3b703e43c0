//! The events on which a hook is tried.

use std::collections::VecDeque;
use std::path::Path;

use tenter_engine::event::Subject;
use tenter_engine::tools::{Hook, Object};
use tenter_engine::{Event, Result};

use crate::test::dangers::DANGERS;
use crate::test::init::{call, candidates};
use tenter_client::transcript::main_input;

/// How many events are taken from transcripts, from stock examples, and from the dangerous calls.
const RECORDED: usize = 5;
const STOCK: usize = 2;
const DANGEROUS: usize = 3;

/// The latest events on which a hook fired, with at most one of each kind.
#[derive(Default)]
pub(super) struct Recorded {
    ordinary: VecDeque<(String, Event)>,
    /// The latest that a hook denied.
    denied: Option<Event>,
}

impl Recorded {
    pub(super) fn offer(&mut self, event: &Event, is_denied: bool) {
        if is_denied {
            self.denied = Some(event.clone());
            return;
        }
        // Commands are grouped by their program, and files by their extension.
        let main = event.tool().and_then(|(_, input)| main_input(input)).unwrap_or_default();
        let word = main.split(' ').next().and_then(|word| word.rsplit(['.', '/']).next());
        let kind = format!("{} {}", event.subject().unwrap_or_default(), word.unwrap_or_default());
        self.ordinary.retain(|(known, _)| *known != kind);
        self.ordinary.push_front((kind, event.clone()));
        self.ordinary.truncate(RECORDED);
    }
}

/// Events that fire `hook`: from transcripts or else from stock, then some that guards often
/// refuse.
pub(super) fn for_hook(
    hook: &Hook,
    recorded: &Recorded,
    project: &Path,
    fires: impl Fn(&Event) -> bool,
) -> Vec<Event> {
    let usable = |event: Event| in_one_place(event, project).ok().filter(&fires);
    let build = |mut test: crate::test::Test| {
        test.event = Some(hook.event.name().to_owned());
        usable(test.event(project).ok()?)
    };
    let past = recorded.ordinary.iter().map(|(_, event)| event).chain(&recorded.denied);
    let mut events: Vec<_> = past.cloned().filter_map(usable).collect();
    if events.is_empty() {
        events.extend(candidates(hook).into_iter().filter_map(build).take(STOCK));
    }
    if hook.event.is_guard() && hook.event.spec().subject == Subject::Tool {
        let dangers = DANGERS.iter().map(|danger| call(danger.tool, Some(danger.input)));
        events.extend(dangers.filter_map(build).take(DANGEROUS));
    }
    events
}

/// The event with all its usual fields, moved to the profiler's own session and the project's
/// folder, because a standby serves only one session and folder.
fn in_one_place(event: Event, project: &Path) -> Result<Event> {
    let mut fields: Object = Event::example(event.kind(), project).into_fields();
    fields.extend(event.into_fields());
    fields.retain(|name, _| !matches!(&**name, "session_id" | "cwd"));
    Event::try_from(serde_json::Value::Object(fields))
}
