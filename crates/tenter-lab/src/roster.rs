//! Every hook that a configuration can bring into play, by number.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tenter_client::transcript::{Entry, Happening};
use tenter_engine::tools::{Config, Hook, Source};
use tenter_engine::{EventKind, Session};

/// Where a hook is written.
pub(crate) type Place = (Arc<Path>, usize);

pub(crate) fn place(hook: &Hook) -> Place {
    (Arc::clone(&hook.location.file), hook.location.span.start)
}

pub(crate) struct Roster {
    /// Those of the settings and plugins, then those of skills and agents.
    pub(crate) hooks: Vec<Arc<Hook>>,
    pub(crate) has_skills: bool,
    positions: HashMap<Place, usize>,
    events: Vec<EventKind>,
}

impl Roster {
    pub(crate) fn of(config: &Config) -> Self {
        let own = config.components().hooks.into_iter().map(Arc::new);
        let hooks: Vec<_> = config.hooks().iter().cloned().chain(own).collect();
        let mut events: Vec<_> = hooks.iter().map(|hook| hook.event).collect();
        // That is what an agent's Stop hooks become.
        events.extend(events.contains(&EventKind::Stop).then_some(EventKind::SubagentStop));
        events.sort();
        events.dedup();
        Self {
            has_skills: hooks.iter().any(|hook| matches!(hook.source, Source::Skill(_))),
            positions: hooks.iter().map(|hook| place(hook)).zip(0..).collect(),
            hooks,
            events,
        }
    }

    pub(crate) fn position(&self, hook: &Hook) -> Option<usize> {
        self.positions.get(&place(hook)).copied()
    }

    pub(crate) fn has_hooks_on(&self, event: EventKind) -> bool {
        self.events.contains(&event)
    }

    /// Whether it is worth building an entry's event.
    pub(crate) fn listens_to(&self, entry: &Entry) -> bool {
        !matches!(entry.happening, Happening::Other(kind, _) if !self.has_hooks_on(kind))
    }

    /// A session in which these skills have been invoked.
    pub(crate) fn session(config: &Arc<Config>, skills: &[String]) -> Session {
        let session = Session::over(Arc::clone(config));
        // One that is gone, or built in, has no hooks.
        skills.iter().for_each(|name| _ = session.activate_skill(name));
        session
    }
}
