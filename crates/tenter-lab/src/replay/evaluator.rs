//! Judging calls under one configuration.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use tenter_client::transcript::{Call, Entry, Setting};
use tenter_engine::tools::{Plan, Ruling};
use tenter_engine::{CancellationToken, Event, EventKind, Outcome, Permission, Session, Status};
use tenter_system::contain::Needs;

use super::side::Side;
use super::verdict::{Grounds, Verdict};
use crate::sandbox::{Firing, Sandbox, Setup};
use crate::{Error, Result};
use tenter_client::roster::Roster;

/// Sessions repeat short calls. This many are remembered before starting afresh.
const REMEMBERED: usize = 2048;
const SHORT_BYTES: usize = 512;

/// A call's verdict, and the places in the roster of the hooks that fire on it.
type Judgement = (Verdict, Vec<usize>);

/// One worker's sessions of a side.
pub(super) struct Seat<'a> {
    side: &'a Side,
    /// Where its hooks run, if they do, and their session there.
    sandbox: Option<(Sandbox<'a>, usize)>,
    /// For planning, which runs nothing.
    session: Session,
    /// The skills that are active in it.
    skills: Vec<String>,
    in_place: Option<Session>,
    known: HashMap<u64, Judgement>,
}

impl<'a> Seat<'a> {
    pub(super) async fn new(side: &'a Side, stop: &CancellationToken) -> Result<Self> {
        let mut sandbox = None;
        if let Some((sandboxes, setup)) = &side.execution {
            let mut started = sandboxes.start(Needs::default(), stop).await?;
            let session = started.open(setup.clone()).await?;
            sandbox = Some((started, session));
        }
        let in_place = side.revision.as_ref().map(|it| Session::over(Arc::clone(&it.in_place)));
        let session = Session::over(Arc::clone(&side.config));
        Ok(Self { side, sandbox, session, skills: Vec::new(), in_place, known: HashMap::new() })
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
            self.side.note(self.side.firing(&self.session.plan(&event)?), |it| &it.fired);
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
        let key = is_kept.then(|| self.known.hasher().hash_one(all));
        if let Some((verdict, fired)) = key.and_then(|key| self.known.get(&key)) {
            self.side.note(fired.iter().copied(), |it| &it.fired);
            return Ok(verdict.clone());
        }
        let (verdict, fired) = self.judge_afresh(entry, call).await?;
        self.side.note(fired.iter().copied(), |it| &it.fired);
        if self.known.len() == REMEMBERED {
            self.known.clear();
        }
        self.known.extend(key.map(|key| (key, (verdict.clone(), fired))));
        Ok(verdict)
    }

    async fn judge_afresh(&mut self, entry: &Entry, call: &Call) -> Result<Judgement> {
        let mut fired = Vec::new();
        let (side, event) = (self.side, self.event(entry).await?);
        let (plan, own) = explain(&self.session, &event)?;
        let real = |session| explain(session, &entry.event(&side.config.places().home)?);
        let (is_refused, ruling) = match self.in_place.as_ref().map(real).transpose()? {
            Some((real, ruling)) => (real.refusal().is_some(), ruling),
            None => (plan.refusal().is_some(), own.clone()),
        };
        let rules_agree = (own.permission, own.unsure) == (ruling.permission, ruling.unsure);
        let verdict = match side.pending(&plan) {
            _ if is_refused => Verdict::ruled(ruling, None),
            _ if plan.refusal().is_some() => Verdict::unsure(RULES_DIFFER),
            Some(hooks) if self.sandbox.is_some() => {
                let grounds = Grounds::new(&ruling, hooks);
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
                verdict.heard(grounds)
            }
            pending => {
                fired.extend(side.firing(&plan));
                Verdict::ruled(ruling, pending)
            }
        };
        let sequels = match verdict.permission() {
            Some(Permission::Deny | Permission::Defer) => [None, None],
            Some(Permission::Ask) => [Some(EventKind::PermissionRequest), call.ending],
            _ => [None, call.ending],
        };
        let mut event = event;
        for kind in sequels.into_iter().flatten().filter(|&kind| side.roster.has_hooks_on(kind)) {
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
            self.side.note([at], |it| &it.fired);
            if let Some(hindrance) = fired.hindrance_of(&run.hook) {
                self.side.counts[at].hindered.get_or_init(|| hindrance.with_cure("--network"));
                continue;
            }
            match run.status {
                Status::Blocked => self.side.note([at], |it| &it.denied),
                Status::Success | Status::Background => {}
                _ => self.side.note([at], |it| &it.failed),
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
