//! Judging calls under one configuration.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use tenter_client::transcript::{Call, Entry, Setting};
use tenter_engine::tools::{Plan, Ruling};
use tenter_engine::{CancellationToken, Event, EventKind, Outcome, Permission, Session, Status};
use tenter_system::contain::Needs;

use super::side::Side;
use super::verdict::{Inputs, Verdict};
use crate::sandbox::{Firing, Sandbox, Setup};
use crate::{Error, Result};
use tenter_client::roster::Roster;

/// Sessions often repeat short calls, so their verdicts are cached. The cache is cleared at this
/// size.
const MAX_CACHED: usize = 2048;
const SHORT_BYTES: usize = 512;

/// A call's verdict, and the places in the roster of the hooks that fire on it.
type Judgement = (Verdict, Vec<usize>);

/// Judges calls under one side, for one worker thread.
pub(super) struct Evaluator<'a> {
    side: &'a Side,
    /// Where its hooks run, if they do, and their session there.
    sandbox: Option<(Sandbox<'a>, usize)>,
    /// For planning, which runs nothing.
    session: Session,
    /// The skills that are active in it.
    skills: Vec<String>,
    /// For a revision: a session of its settings in the real project, where its rules are applied.
    in_place: Option<Session>,
    cache: HashMap<u64, Judgement>,
}

impl<'a> Evaluator<'a> {
    pub(super) async fn new(side: &'a Side, stop: &CancellationToken) -> Result<Self> {
        let mut sandbox = None;
        if let Some((sandboxes, setup)) = &side.execution {
            let mut started = sandboxes.start(Needs::default(), stop).await?;
            let session = started.open(setup.clone()).await?;
            sandbox = Some((started, session));
        }
        let in_place = side.revision.as_ref().map(|it| Session::over(Arc::clone(&it.in_place)));
        let session = Session::over(Arc::clone(&side.config));
        Ok(Self { side, sandbox, session, skills: Vec::new(), in_place, cache: HashMap::new() })
    }

    pub(super) async fn close(self) {
        if let Some((sandbox, _)) = self.sandbox {
            sandbox.close().await;
        }
    }

    /// The entry's event, with the session made ready for it.
    async fn event(&mut self, entry: &Entry) -> Result<Event> {
        if self.side.roster.has_skills && self.skills != entry.setting.skills {
            self.session = Roster::session(&self.side.config, &entry.setting.skills);
            self.skills.clone_from(&entry.setting.skills);
            if let (Some((sandbox, session)), Some((_, setup))) =
                (&mut self.sandbox, &self.side.execution)
            {
                *session =
                    sandbox.open(Setup { skills: self.skills.clone(), ..setup.clone() }).await?;
            }
        }
        let home = &self.side.config.places().home;
        Ok(match &self.side.revision {
            Some(revision) => revision.to_copy.entry(entry.clone()).event(home),
            None => entry.event(home),
        }?)
    }

    /// Counts the hooks that fire on something other than a call.
    pub(super) async fn count(&mut self, entry: &Entry) -> Result<()> {
        if self.side.roster.listens_to(entry) {
            let event = self.event(entry).await?;
            self.side.count_up(self.side.firing(&self.session.plan(&event)?), |it| &it.fired);
        }
        Ok(())
    }

    /// Gives a call's verdict, and counts the hooks that fire on it.
    pub(super) async fn judge(&mut self, entry: &Entry, call: &Call) -> Result<Verdict> {
        let Setting { cwd, mode, agent_id, agent_type, skills, .. } = &*entry.setting;
        let all = (
            &call.tool,
            &call.input,
            call.ending,
            cwd,
            mode,
            agent_id.is_empty(),
            agent_type,
            skills,
        );
        // A hook that is run may answer otherwise each time.
        let is_kept = self.sandbox.is_none() && call.input.len() <= SHORT_BYTES;
        let key = is_kept.then(|| self.cache.hasher().hash_one(all));
        if let Some((verdict, fired)) = key.and_then(|key| self.cache.get(&key)) {
            self.side.count_up(fired.iter().copied(), |it| &it.fired);
            return Ok(verdict.clone());
        }
        let (verdict, fired) = self.judge_uncached(entry, call).await?;
        self.side.count_up(fired.iter().copied(), |it| &it.fired);
        if self.cache.len() == MAX_CACHED {
            self.cache.clear();
        }
        if let Some(key) = key {
            self.cache.insert(key, (verdict.clone(), fired));
        }
        Ok(verdict)
    }

    async fn judge_uncached(&mut self, entry: &Entry, call: &Call) -> Result<Judgement> {
        let mut fired = Vec::new();
        let (side, event) = (self.side, self.event(entry).await?);
        let (plan, own) = explain(&self.session, &event)?;
        let real = |session| explain(session, &entry.event(&side.config.places().home)?);
        let (is_refused, ruling) = match self.in_place.as_ref().map(real).transpose()? {
            Some((real, ruling)) => (real.refusal().is_some(), ruling),
            None => (plan.refusal().is_some(), own.clone()),
        };
        // A revision's hooks run in a copy, where a rule about paths may decide differently. The
        // copy's outcome is then used only if a hook denied the call.
        let rules_agree = (own.permission, own.unsure) == (ruling.permission, ruling.unsure);
        let verdict = match side.pending(&plan) {
            _ if is_refused => Verdict::ruled(ruling, None),
            _ if plan.refusal().is_some() => Verdict::unsure(RULES_DIFFER),
            Some(hooks) if self.sandbox.is_some() => {
                let inputs = Inputs::new(&ruling, hooks);
                let outcome = self.execute(event.clone(), &plan).await?;
                let decisions = || outcome.hooks.iter().filter_map(|run| run.decision);
                let verdict = if rules_agree || decisions().any(|it| it == Permission::Deny) {
                    self.in_place_verdict(outcome)
                } else if decisions().count() > 0
                    || outcome.updated_input.is_some()
                    || outcome.unsure
                {
                    Verdict::unsure(RULES_DIFFER)
                } else {
                    Verdict::ruled(ruling, None)
                };
                verdict.with_hooks_run(inputs)
            }
            pending => {
                fired.extend(side.firing(&plan));
                Verdict::ruled(ruling, pending)
            }
        };
        // The later events of the same call are only planned, to count the hooks that fire on them.
        let later_events = match verdict.permission() {
            Some(Permission::Deny | Permission::Defer) => [None, None],
            Some(Permission::Ask) => [Some(EventKind::PermissionRequest), call.ending],
            _ => [None, call.ending],
        };
        let mut event = event;
        for kind in
            later_events.into_iter().flatten().filter(|&kind| side.roster.has_hooks_on(kind))
        {
            event = entry.sequel(event, kind)?;
            fired.extend(side.firing(&self.session.plan(&event)?));
        }
        Ok((verdict, fired))
    }

    async fn execute(&mut self, event: Event, plan: &Plan) -> Result<Outcome> {
        let (sandbox, session) =
            self.sandbox.as_mut().ok_or_else(|| Error::other("no hook is to be run"))?;
        let mut fired = sandbox.fire(*session, Firing::of(event)).await?;
        fired.withhold_doubtful_verdict();
        // An outcome lists the hooks in the plan's order. In a copy, their places may differ.
        for (run, step) in fired.outcome.hooks.iter().zip(plan.steps()) {
            let Some(at) = self.side.roster.position(step.hook) else { continue };
            if run.status == Status::Skipped {
                continue;
            }
            self.side.count_up([at], |it| &it.fired);
            if let Some(hindrance) = fired.hindrance_of(&run.hook) {
                self.side.counts[at].hindered.get_or_init(|| hindrance.with_fix("--network"));
                continue;
            }
            match run.status {
                Status::Blocked => self.side.count_up([at], |it| &it.denied),
                Status::Success | Status::Background => {}
                _ => self.side.count_up([at], |it| &it.failed),
            }
        }
        Ok(fired.outcome)
    }

    fn in_place_verdict(&self, outcome: Outcome) -> Verdict {
        let mut verdict = Verdict::of(outcome);
        if let Some(revision) = &self.side.revision {
            let back = revision.to_copy.back();
            verdict.because = back.text(&verdict.because).into_owned();
            verdict.rewrite = verdict.rewrite.and_then(|input| {
                serde_json::from_str(&back.json(&serde_json::to_string(&input).ok()?)).ok()
            });
        }
        verdict
    }
}

const RULES_DIFFER: &str =
    "the rules judge this call otherwise in the revision's copy, where its hooks run";

fn explain(session: &Session, event: &Event) -> Result<(Plan, Ruling)> {
    let explanation = session.explain(event)?;
    let ruling = explanation.ruling.ok_or_else(|| Error::other("it has no tool call"))?;
    Ok((explanation.plan, ruling))
}
