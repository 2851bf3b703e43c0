//! How often each set of hooks fires, and the events on which they did.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use jiff::{SignedDuration, Timestamp};
use tenter_client::transcript::{Entry, Gate, Happening};
use tenter_engine::tools::Config;
use tenter_engine::{Event, EventKind, Result, Session};

use super::samples::Recorded;
use crate::history::History;
use crate::test::init::call;
use tenter_client::roster::Roster;

/// A longer silence is a break, and counts as this much work.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(5);
/// Past this many sequences, new names of tools are counted under one.
const SEQUENCES: usize = 2000;

/// An hour of work, for a project that has no transcripts.
const ASSUMED_CALLS: [(&str, usize); 4] = [("Bash", 70), ("Read", 70), ("Edit", 45), ("Write", 15)];
const ASSUMED_EVENTS: [(EventKind, usize); 4] = [
    (EventKind::SessionStart, 1),
    (EventKind::UserPromptSubmit, 10),
    (EventKind::PostToolBatch, 150),
    (EventKind::Stop, 10),
];

/// The hooks that fire on one tool call or other event: for each stage, their places in the roster.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sequence {
    pub(super) name: String,
    pub(super) is_call: bool,
    pub(super) stages: Vec<Vec<usize>>,
}

#[derive(Default)]
pub(super) struct Usage {
    pub(super) is_assumed: bool,
    pub(super) calls: usize,
    pub(super) hours: f64,
    pub(super) sequences: BTreeMap<Sequence, usize>,
    /// For each hook of the roster.
    pub(super) samples: Vec<Recorded>,
}

impl Usage {
    pub(super) fn of(history: &History, config: &Arc<Config>, roster: &Roster) -> Result<Self> {
        let empty = || {
            let samples = roster.hooks.iter().map(|_| Recorded::default()).collect();
            Self { samples, ..Self::default() }
        };
        let (mut usage, mut latest) = (empty(), None);
        let (mut session, mut skills) = (Roster::session(config, &[]), Vec::new());
        history.read(config, true, &mut |entry| {
            usage.pass_time(&entry, &mut latest);
            if roster.has_skills && skills != entry.setting.skills {
                skills.clone_from(&entry.setting.skills);
                session = Roster::session(config, &skills);
            }
            // An event that the engine refuses is one that fires nothing.
            if roster.listens_to(&entry) && let Ok(events) = events(&entry, config, roster) {
                let is_denied = matches!(&entry.happening, Happening::Call(it) if it.gate == Gate::DeniedByHook);
                usage.add(&session, roster, &events, 1, is_denied);
            }
            history.calls.store(usage.calls as u64, Ordering::Relaxed);
            ControlFlow::Continue(())
        })?;
        if usage.calls == 0 {
            usage = Self { is_assumed: true, hours: 1.0, ..empty() };
            usage.assume(config, roster);
        }
        usage.hours = usage.hours.max(1.0 / 60.0);
        Ok(usage)
    }

    fn assume(&mut self, config: &Arc<Config>, roster: &Roster) {
        let (session, project) = (Roster::session(config, &[]), &config.places().project);
        for (tool, times) in ASSUMED_CALLS {
            let event = |kind: EventKind| {
                let mut test = call(tool, None);
                test.event = Some(kind.name().to_owned());
                test.event(project).ok()
            };
            let events = [EventKind::PreToolUse, EventKind::PostToolUse].map(event);
            self.add(&session, roster, &Vec::from_iter(events.into_iter().flatten()), times, false);
        }
        for (kind, times) in ASSUMED_EVENTS {
            self.add(&session, roster, &[Event::example(kind, project)], times, false);
        }
    }

    /// Adds the time since the previous entry. A subagent's entries are skipped, because its time
    /// lies within its session's.
    fn pass_time(&mut self, entry: &Entry, latest: &mut Option<(Arc<Path>, Timestamp)>) {
        if !entry.setting.agent_id.is_empty() {
            return;
        }
        let Some(at) = entry.at else { return };
        match latest {
            Some((file, before)) if Arc::ptr_eq(file, &entry.file) => {
                let pause = at.duration_since(*before).clamp(SignedDuration::ZERO, LONGEST_PAUSE);
                self.hours += pause.as_secs_f64() / 3600.0;
                *before = at.max(*before);
            }
            _ => *latest = Some((Arc::clone(&entry.file), at)),
        }
    }

    fn add(
        &mut self,
        session: &Session,
        roster: &Roster,
        events: &[Event],
        times: usize,
        is_denied: bool,
    ) {
        let Some(first) = events.first() else { return };
        let mut stages = Vec::new();
        for (event, plan) in events.iter().filter_map(|it| Some((it, session.plan(it).ok()?))) {
            let fired = plan.steps().filter(|step| step.fires());
            let fired: Vec<_> = fired.filter_map(|step| roster.position(step.hook)).collect();
            fired.iter().for_each(|&at| self.samples[at].offer(event, is_denied));
            let (early, late): (Vec<_>, Vec<_>) =
                fired.iter().partition(|&&at| roster.hooks[at].goes_first());
            stages.extend([early, late].into_iter().filter(|stage| !stage.is_empty()));
        }
        let name = first.tool().map_or(first.kind().name(), |(tool, _)| tool).to_owned();
        let mut sequence = Sequence { name, is_call: first.tool().is_some(), stages };
        if self.sequences.len() >= SEQUENCES && !self.sequences.contains_key(&sequence) {
            sequence.name = "(others)".to_owned();
        }
        self.calls += if sequence.is_call { times } else { 0 };
        *self.sequences.entry(sequence).or_default() += times;
    }
}

/// The events that follow from an entry, in order.
fn events(entry: &Entry, config: &Config, roster: &Roster) -> Result<Vec<Event>> {
    let mut events = vec![entry.event(&config.places().home)?];
    if let Happening::Call(call) = &entry.happening {
        let request = (call.gate == Gate::Asked).then_some(EventKind::PermissionRequest);
        for kind in request.into_iter().chain(call.ending).filter(|&it| roster.has_hooks_on(it)) {
            events.push(entry.sequel(events[0].clone(), kind)?);
        }
    }
    Ok(events)
}
