//! What a session remembers, and the hooks and rules that follow from it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use tenter_rules::Rules;

use super::skills::Skills;
use super::stops::StopCounts;
use super::updates::SessionPermissions;
use crate::load::{ComponentKind, Loaded};
use crate::plan::HookSet;
use crate::{Config, Event, EventKind, Finding, Hook, Off, PermissionMode, Result};

/// Agent types whose hooks are kept ready.
const MAX_CACHED_AGENTS: usize = 256;

pub(super) struct State {
    pub(super) config: Arc<Config>,
    pub(super) skills: Skills,
    pub(super) callbacks: Vec<Arc<Hook>>,
    pub(super) permissions: SessionPermissions,
    pub(super) stops: StopCounts,
    /// The files that hooks have asked to watch.
    pub(super) watch_paths: Vec<PathBuf>,
    /// Where the main shell is, if it has moved.
    pub(super) cwd: Option<PathBuf>,
    pub(super) env_folder: Option<PathBuf>,
    /// The env folders that this session made, and so may remove.
    pub(super) made_folders: Vec<PathBuf>,
    main: Option<Arc<Snapshot>>,
    /// By agent type, and whether it runs as a subagent.
    agents: HashMap<(String, bool), Arc<Snapshot>>,
}

/// Everything that one event is judged by. It never changes, so a dispatch is not disturbed by a
/// reload.
pub(super) struct Snapshot {
    pub(super) config: Arc<Config>,
    pub(super) hooks: HookSet,
    pub(super) rules: Arc<Rules>,
    pub(super) mode: PermissionMode,
    pub(super) findings: Vec<Finding>,
}

impl State {
    pub(super) fn new(config: Arc<Config>) -> Self {
        Self {
            config,
            skills: Skills::default(),
            callbacks: Vec::new(),
            permissions: SessionPermissions::default(),
            stops: StopCounts::default(),
            watch_paths: Vec::new(),
            cwd: None,
            env_folder: None,
            made_folders: Vec::new(),
            main: None,
            agents: HashMap::new(),
        }
    }

    /// Makes a change that affects hooks or rules, and so discards the cached snapshots.
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        self.main = None;
        self.agents.clear();
        change(self)
    }

    pub(super) fn mode(&self) -> PermissionMode {
        self.permissions.mode.unwrap_or(self.config.mode)
    }

    /// The snapshot for this event. An agent's hooks are added for the events that carry its type,
    /// so they need no registering or removing.
    pub(super) fn snapshot_for(&mut self, event: &Event) -> Result<Arc<Snapshot>> {
        let Some(agent) = event.text("agent_type").filter(|name| !name.is_empty()) else {
            let main = self.main.take().unwrap_or_else(|| self.compose(Loaded::default()));
            return Ok(Arc::clone(self.main.insert(main)));
        };
        let is_subagent = event.text("agent_id").is_some()
            || matches!(event.kind(), EventKind::SubagentStart | EventKind::SubagentStop);
        let key = (agent.to_owned(), is_subagent);
        if let Some(known) = self.agents.get(&key) {
            return Ok(Arc::clone(known));
        }
        let mut own = self.config.component(ComponentKind::Agent, agent)?.unwrap_or_default();
        if is_subagent {
            for hook in &mut own.hooks {
                match hook.event {
                    // When an agent runs as a subagent, its stop is a SubagentStop.
                    EventKind::Stop => hook.event = EventKind::SubagentStop,
                    EventKind::SubagentStart => {
                        hook.off = Some(Off::Ignored("an agent's hooks begin after its own start"))
                    }
                    _ => {}
                }
            }
        }
        if self.agents.len() == MAX_CACHED_AGENTS {
            self.agents.clear();
        }
        let composed = self.compose(own);
        self.agents.insert(key, Arc::clone(&composed));
        Ok(composed)
    }

    fn compose(&self, agent: Loaded) -> Arc<Snapshot> {
        let config = &self.config;
        let others: Vec<_> =
            self.skills.hooks(config).chain(agent.hooks.into_iter().map(Arc::new)).collect();
        Arc::new(Snapshot {
            config: Arc::clone(config),
            hooks: HookSet::new(config.hooks.iter().chain(&others).chain(&self.callbacks)),
            rules: self.permissions.on_top_of(config),
            mode: self.mode(),
            findings: config
                .findings
                .iter()
                .chain(self.skills.findings())
                .cloned()
                .chain(agent.findings)
                .collect(),
        })
    }
}
