//! Which hooks today's configuration fires on a past event. The engine is asked, and its answers are
//! remembered where they cannot depend on the call.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use tenter_client::roster::Roster;
use tenter_client::transcript::{Entry, Gate, Happening, Setting};
use tenter_engine::event::Subject;
use tenter_engine::tools::{Choice, Config, Hook, Plan, Skip};
use tenter_engine::{EventKind, Session};

use crate::{Evidence, Occasion, Run};

const REMEMBERED: usize = 256;

pub(crate) struct Planner {
    config: Arc<Config>,
    roster: Roster,
    /// A session in which these skills have been invoked.
    session: (Vec<String>, Session),
    remembered: Vec<Remembered>,
    unconfirmed: Vec<PathBuf>,
    /// The session in hand, and those of these plugins that it has named.
    confirmed: (String, HashSet<PathBuf>),
}

struct Remembered {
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
            remembered: Vec::new(),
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
        let is_same = |it: &&Remembered| {
            it.event == event && it.subject == subject && it.agent_type == *agent_type
        };
        // A deny rule can end a call before any hook.
        let was_denied = entry.call().is_some_and(|call| call.gate == Gate::Denied);
        if let Some(known) = self.remembered.iter().find(is_same).filter(|_| !was_denied) {
            return Some(Arc::clone(&known.planned));
        }
        let plan = self.plan(entry, event)?;
        // A rule of today's did not keep the hooks from a call that went on at the time.
        let fires = |choice: &Choice| match choice {
            Choice::Fires(_) => true,
            Choice::Skipped(skip) => matches!(skip, Skip::CallRefused) && !was_denied,
        };
        let firing = plan.steps().filter(|step| fires(step.choice));
        let firing = firing.filter_map(|it| self.roster.position(it.hook)).collect();
        let depends_on_input = plan.steps().any(|step| {
            step.hook.condition.is_some() && !matches!(step.choice, Choice::Skipped(Skip::Matcher))
        });
        let planned = Arc::new(Planned { plan, firing });
        if !(depends_on_input || was_denied || subject == "Monitor")
            && self.remembered.len() < REMEMBERED
        {
            let (subject, agent_type) = (subject.to_owned(), agent_type.clone());
            let planned = Arc::clone(&planned);
            self.remembered.push(Remembered { event, subject, agent_type, planned });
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

    fn enter(&mut self, setting: &Setting) {
        if self.roster.has_skills && self.session.0 != setting.skills {
            self.session = (setting.skills.clone(), Roster::session(&self.config, &setting.skills));
            self.remembered.clear();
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
