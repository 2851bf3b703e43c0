//! Asking the engine which hooks today's configuration fires on a past event.
//!
//! A log has very many events, so a plan is cached unless it can depend on the call's input.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use tenter_client::roster::Roster;
use tenter_client::transcript::{Entry, Gate, Happening, Setting};
use tenter_engine::event::Subject;
use tenter_engine::tools::{Choice, Config, Hook, Plan, Skip};
use tenter_engine::{EventKind, Session};

use crate::{Evidence, Occasion, Run};

const MAX_CACHED_PLANS: usize = 256;

pub(crate) struct Planner {
    config: Arc<Config>,
    roster: Roster,
    /// A session in which these skills have been invoked.
    session: (Vec<String>, Session),
    cache: Vec<CachedPlan>,
    unconfirmed: Vec<PathBuf>,
    /// The current session's transcript, and the unconfirmed plugins that it has named.
    confirmed: (String, HashSet<PathBuf>),
}

struct CachedPlan {
    event: EventKind,
    subject: String,
    agent_type: String,
    planned: Arc<Planned>,
}

pub(crate) struct Planned {
    plan: Plan,
    /// The numbers of the hooks that fire.
    pub(crate) firing: Vec<usize>,
}

impl Planner {
    pub(crate) fn new(config: Arc<Config>, unconfirmed: Vec<PathBuf>) -> Self {
        Self {
            roster: Roster::of(&config),
            session: (Vec::new(), Roster::session(&config, &[])),
            config,
            cache: Vec::new(),
            unconfirmed,
            confirmed: Default::default(),
        }
    }

    pub(crate) fn hooks(&self) -> &[Arc<Hook>] {
        &self.roster.hooks
    }

    pub(crate) fn planned(&mut self, entry: &Entry, event: EventKind) -> Option<Arc<Planned>> {
        if !self.roster.has_hooks_on(event) {
            return None;
        }
        self.enter(&entry.setting);
        let (subject, agent_type) = (subject(entry, event), &entry.setting.agent_type);
        let is_same = |known: &&CachedPlan| {
            known.event == event && known.subject == subject && known.agent_type == *agent_type
        };
        // A deny rule can end a call before any hook.
        let was_denied = entry.call().is_some_and(|call| call.gate == Gate::Denied);
        if !was_denied && let Some(known) = self.cache.iter().find(is_same) {
            return Some(Arc::clone(&known.planned));
        }
        let plan = self.plan(entry, event)?;
        // If today's rules deny a call that went ahead at the time, its hooks did run.
        let fires = |choice: &Choice| match choice {
            Choice::Fires(_) => true,
            Choice::Skipped(skip) => matches!(skip, Skip::CallRefused) && !was_denied,
        };
        let firing = plan.steps().filter(|step| fires(step.choice));
        let firing = firing.filter_map(|step| self.roster.position(step.hook)).collect();
        let depends_on_input = plan.steps().any(|step| {
            step.hook.condition.is_some() && !matches!(step.choice, Choice::Skipped(Skip::Matcher))
        });
        let planned = Arc::new(Planned { plan, firing });
        if !(depends_on_input || was_denied || subject == "Monitor")
            && self.cache.len() < MAX_CACHED_PLANS
        {
            let (subject, agent_type) = (subject.to_owned(), agent_type.clone());
            let planned = Arc::clone(&planned);
            self.cache.push(CachedPlan { event, subject, agent_type, planned });
        }
        Some(planned)
    }

    /// The hooks of an occasion's event that did not run, each with the reason.
    pub(crate) fn skipped(&mut self, occasion: &Occasion) -> Vec<(usize, String)> {
        let Some(planned) = self.planned(&occasion.entry, occasion.event) else {
            return Vec::new();
        };
        let mut skipped = Vec::new();
        for step in planned.plan.steps() {
            let Some(number) = self.roster.position(step.hook) else { continue };
            let may_yet_run = step.fires() && occasion.entry.is_last;
            if may_yet_run || occasion.runs.iter().any(|run| run.hook == number) {
                continue;
            }
            let unseen = "it would fire today, and this session shows no sign of it";
            skipped.push((number, if step.fires() { unseen.to_owned() } else { step.reason() }));
        }
        skipped
    }

    /// Takes out the inferred runs of plugins that the session has shown no sign of.
    pub(crate) fn drop_unconfirmed(&mut self, entry: &Entry, runs: &mut Vec<Run>) {
        if self.unconfirmed.is_empty() {
            return;
        }
        if self.confirmed.0 != entry.setting.transcript {
            self.confirmed = (entry.setting.transcript.clone(), HashSet::new());
        }
        let root = |run: &Run| Some(&self.roster.hooks.get(run.hook)?.source.plugin()?.root);
        let named = runs.iter().filter(|run| run.evidence == Evidence::Recorded);
        self.confirmed.1.extend(named.filter_map(root).cloned());
        let is_doubtful =
            |root| self.unconfirmed.contains(root) && !self.confirmed.1.contains(root);
        runs.retain(|run| {
            run.evidence != Evidence::Inferred || !root(run).is_some_and(is_doubtful)
        });
    }

    /// Switches to a session with the same skills as the entry's, since skills bring hooks.
    fn enter(&mut self, setting: &Setting) {
        if self.roster.has_skills && self.session.0 != setting.skills {
            self.session = (setting.skills.clone(), Roster::session(&self.config, &setting.skills));
            self.cache.clear();
        }
    }

    fn plan(&self, entry: &Entry, kind: EventKind) -> Option<Plan> {
        let mut event = entry.event(&self.config.places().home).ok()?;
        if event.kind() != kind {
            event = entry.sequel(event, kind).ok()?;
        }
        self.session.1.plan(&event).ok()
    }
}

/// What matchers are compared with, apart from an agent's type.
fn subject(entry: &Entry, event: EventKind) -> &str {
    match &entry.happening {
        Happening::Call(call) => &call.tool,
        Happening::Other(_, Some((name, text))) if event.spec().subject == Subject::Field(name) => {
            text
        }
        Happening::Other(..) => "",
    }
}
