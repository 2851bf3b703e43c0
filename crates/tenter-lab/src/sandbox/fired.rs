//! What came of one event in a sandbox.

use std::sync::Arc;

use tenter_engine::tools::{Config, Hook};
use tenter_engine::{
    BackgroundResult, CancellationToken, Event, HookRun, Options, Outcome, Permission, Status,
    Verdict,
};
use tenter_system::contain::{Needs, Refusal};

use super::diagnosis::Diagnosis;
use super::request::FireReply;
use super::{Effect, Firing, Hindrance, Isolation, Mechanism, Sandboxes, Setup};
use crate::Result;
use crate::test::opposes;

/// An event's outcome, with what stood in its hooks' way.
pub struct Fired {
    /// The event.
    pub event: Event,
    /// The engine's verdict, on the answers that the hooks gave there.
    pub outcome: Outcome,
    /// What the background hooks that ended in time said.
    pub background: Vec<BackgroundResult>,
    /// What the sandbox kept the hooks from doing.
    pub hindrances: Vec<Hindrance>,
    /// Whether the hooks ran in a copy of the project, and not at its real path.
    pub is_from_copy: bool,
}

/// Fires one event in a sandbox of its own, and adds to its findings what only such a run can show.
pub async fn fire_once(
    options: &Options,
    config: Arc<Config>,
    isolation: &Isolation,
    firing: Firing,
    stop: &CancellationToken,
) -> Result<(Fired, Option<Vec<Effect>>)> {
    let mut setup = Setup::new(options, &config.places().project, isolation);
    setup.asks_models = setup.calls_servers;
    let sandboxes = Sandboxes::new(isolation, Arc::clone(&config), options)?;
    let mut sandbox = sandboxes.start(Needs::default(), stop).await?;
    let work = async {
        let session = sandbox.open(setup.clone()).await?;
        Ok::<_, crate::Error>((
            sandbox.fire(session, firing.clone()).await?,
            sandbox.effects().await?,
        ))
    };
    let result = work.await;
    sandbox.close().await;
    let (mut fired, effects) = result?;
    let diagnosis = Diagnosis { sandboxes: &sandboxes, config: &config, setup, firing, stop };
    let findings = diagnosis.findings(&fired, effects.as_deref().unwrap_or_default()).await?;
    fired.outcome.findings.extend(findings);
    Ok((fired, effects))
}

impl Fired {
    pub(super) fn new(
        reply: FireReply,
        refusals: &[Refusal],
        mechanism: Option<Mechanism>,
    ) -> Self {
        let FireReply { event, outcome, background, processes, withheld } = reply;
        let mut outcome = outcome.0;
        let background: Vec<_> = background.into_iter().map(|packed| packed.0).collect();

        let mut hindrances: Vec<_> = withheld
            .iter()
            .map(|&position| Hindrance::withheld(&outcome.hooks[position].hook))
            .collect();
        // The sandbox reports refusals by process, which is matched to the hook that started it.
        for refusal in refusals {
            let process = processes.iter().find(|(id, _)| Some(*id) == refusal.child);
            let hook = process.map(|&(_, position)| &outcome.hooks[position].hook);
            hindrances.push(Hindrance::refused(hook, refusal, mechanism));
        }
        if mechanism.is_some_and(Mechanism::refuses_unseen) {
            let runs = outcome.hooks.iter().chain(background.iter().map(|late| &late.hook));
            hindrances.extend(runs.filter_map(Hindrance::suspected));
        }
        for hindrance in hindrances.iter().filter(|hindrance| hindrance.matters()) {
            excuse_failure(&mut outcome, hindrance);
        }
        Self { event, outcome, background, hindrances, is_from_copy: false }
    }

    /// The hindrances that may have changed the verdict.
    pub fn decisive_hindrances(&self) -> impl Iterator<Item = &Hindrance> {
        let mattering = || self.hindrances.iter().filter(|hindrance| hindrance.matters());
        let is_hindered = move |run: &HookRun| mattering().any(|it| it.concerns(&run.hook));
        // Nothing that another hook might have said outranks a block.
        let blocks_freely =
            |run: &HookRun| run.status == Status::Blocked && opposes(run) && !is_hindered(run);
        let is_settled = self.outcome.blocked && self.outcome.hooks.iter().any(blocks_freely);
        let affects_verdict =
            |run: &&HookRun| !matches!(run.status, Status::Skipped | Status::Background);
        mattering().filter(move |hindrance| {
            !is_settled
                && self
                    .outcome
                    .hooks
                    .iter()
                    .filter(affects_verdict)
                    .any(|run| hindrance.concerns(&run.hook))
        })
    }

    /// Whether `hook` may have acted otherwise outside the sandbox.
    pub fn hindrance_of(&self, hook: &Hook) -> Option<&Hindrance> {
        self.hindrances.iter().find(|hindrance| hindrance.matters() && hindrance.concerns(hook))
    }

    /// If the sandbox may have changed the verdict, marks the outcome unsure and returns the
    /// reason.
    pub fn withhold_doubtful_verdict(&mut self) -> Option<String> {
        let reason = self.decisive_hindrances().next()?.with_fix("--network");
        let outcome = &mut self.outcome;
        outcome.unsure = true;
        outcome.verdict = Verdict::Unsure;
        outcome.because = Some(reason.clone());
        if outcome.permission == Some(Permission::Allow) {
            outcome.permission = Some(Permission::Ask);
        }
        Some(reason)
    }
}

/// Replaces the problem of a hook that failed after a refusal, and removes the finding that blamed
/// it.
fn excuse_failure(outcome: &mut Outcome, hindrance: &Hindrance) {
    let Some(hook) = &hindrance.hook else { return };
    let Some(run) = outcome.hooks.iter_mut().find(|run| run.hook.location == hook.location) else {
        return;
    };
    if matches!(run.status, Status::Failed | Status::TimedOut) {
        let own = run.problem.replace(format!("it {}", hindrance.what()));
        let is_blame = |finding: &tenter_engine::Finding| {
            finding.location == hook.location && Some(&finding.message) == own.as_ref()
        };
        outcome.findings.retain(|finding| !is_blame(finding));
    }
}
