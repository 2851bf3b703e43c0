//! A numbered list of every hook in a configuration, including those of skills and agents.
//!
//! The tools that read transcripts keep their counts by these numbers.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::transcript::{Entry, Happening};
use tenter_engine::tools::{Config, Hook, Source};
use tenter_engine::{EventKind, Session};

/// A file, and an offset in it.
pub type Place = (Arc<Path>, usize);

/// Where a hook is written.
pub fn place(hook: &Hook) -> Place {
    (Arc::clone(&hook.location.file), hook.location.span.start)
}

/// The hooks of one configuration.
pub struct Roster {
    /// Those of the settings and plugins, then those of skills and agents.
    pub hooks: Vec<Arc<Hook>>,
    /// Whether any skill has hooks.
    pub has_skills: bool,
    positions: HashMap<Place, usize>,
    events: Vec<EventKind>,
}

impl Roster {
    /// Lists them, reading each skill and agent.
    pub fn of(config: &Config) -> Self {
        let own = config.components().hooks.into_iter().map(Arc::new);
        let hooks: Vec<_> = config.hooks().iter().cloned().chain(own).collect();
        let mut events: Vec<_> = hooks.iter().map(|hook| hook.event).collect();
        // An agent's Stop hooks fire as SubagentStop.
        if events.contains(&EventKind::Stop) {
            events.push(EventKind::SubagentStop);
        }
        events.sort();
        events.dedup();
        Self {
            has_skills: hooks.iter().any(|hook| matches!(hook.source, Source::Skill(_))),
            positions: hooks.iter().map(|hook| place(hook)).zip(0..).collect(),
            hooks,
            events,
        }
    }

    /// A hook's number.
    pub fn position(&self, hook: &Hook) -> Option<usize> {
        self.positions.get(&place(hook)).copied()
    }

    /// Whether any hook may fire on this event.
    pub fn has_hooks_on(&self, event: EventKind) -> bool {
        self.events.contains(&event)
    }

    /// Whether any hook may fire on this entry. If not, its event need not be built.
    pub fn listens_to(&self, entry: &Entry) -> bool {
        !matches!(entry.happening, Happening::Other(kind, _) if !self.has_hooks_on(kind))
    }

    /// A session in which these skills have been invoked.
    pub fn session(config: &Arc<Config>, skills: &[String]) -> Session {
        let session = Session::over(Arc::clone(config));
        for name in skills {
            // A skill that is gone, or built in, has no hooks.
            _ = session.activate_skill(name);
        }
        session
    }
}
