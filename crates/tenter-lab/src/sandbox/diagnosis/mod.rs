//! Findings that reading a hook's code cannot be sure of, and that a contained run can show.
//!
//! The verdict always comes from the first run, which is not instrumented. The extra runs here come
//! afterwards, in new sandboxes, and only where running a hook again can do no harm.

mod command;
mod inside;

use std::time::Duration;

use serde_json::Value;
use tenter_base::head;
use tenter_engine::event::Audience;
use tenter_engine::tools::{Config, Handler, Hook, RuleId, Severity};
use tenter_engine::{CancellationToken, Event, EventKind, Finding, Status};
use tenter_scripts::{Cache, sounds_like_an_instruction};
use tenter_system::contain::Needs;

use super::watch::Failure;
use super::{Effect, EffectKind, Fired, Firing, Mechanism, Request, Sandboxes, Setup};
use crate::Result;
use crate::test::opposes;

/// A hook that took longer is not run again.
const MAX_RERUN_TIME: Duration = Duration::from_secs(5);

pub(super) struct Diagnosis<'a> {
    pub(super) sandboxes: &'a Sandboxes,
    pub(super) config: &'a Config,
    pub(super) setup: Setup,
    pub(super) firing: Firing,
    pub(super) stop: &'a CancellationToken,
}

impl Diagnosis<'_> {
    pub(super) async fn findings(&self, fired: &Fired, effects: &[Effect]) -> Result<Vec<Finding>> {
        let mut findings = Vec::from_iter(rewritten_edit(fired, effects));
        findings.extend(misdirected_message(fired));
        let isolation = self.sandboxes.isolation();
        let is_sealed =
            isolation.mechanism.is_some_and(|it| it != Mechanism::Copy) && !isolation.network;
        let runs = &fired.outcome.hooks;
        if !is_sealed || runs.iter().any(|run| run.duration > MAX_RERUN_TIME) {
            return Ok(findings);
        }
        findings.extend(self.misread_command(fired).await?);
        let cache = Cache::default();
        for run in runs.iter().filter(|run| matches!(run.hook.handler, Handler::Command(_))) {
            let trace = || tenter_scripts::read_hook(&run.hook, self.config, &cache);
            if fired.hindrance_of(&run.hook).is_some() {
                continue;
            }
            findings.extend(match run.status {
                Status::Failed | Status::Blocked => self.unmeant_status(run, &trace()).await?,
                Status::Success if !fired.outcome.blocked && !opposes(run) => {
                    self.swallowed_failure(run, &trace()).await?
                }
                _ => None,
            });
        }
        Ok(findings)
    }

    async fn fire_again(&self, setup: Setup, event: Event) -> Result<(Fired, Vec<Failure>)> {
        let firing = Firing { event, background_wait: Duration::ZERO, ..self.firing.clone() };
        let mut sandbox = self.sandboxes.start(Needs::default(), self.stop).await?;
        let work = async {
            let session = sandbox.open(Setup { skips_background_hooks: true, ..setup }).await?;
            Ok((sandbox.fire(session, firing).await?, sandbox.ask(Request::Failures).await?.0))
        };
        let result = work.await;
        sandbox.close().await;
        result
    }
}

/// A PostToolUse hook that removed something from the file that the tool had just written.
fn rewritten_edit(fired: &Fired, effects: &[Effect]) -> Option<Finding> {
    let file = fired.event.tool()?.1.get("file_path")?.as_str()?;
    let changed = effects.iter().find(|it| it.kind == EffectKind::Changed && it.target == file)?;
    let diff = changed.diff.as_deref()?;
    let lines = |sign: char| diff.lines().filter_map(move |line| line.strip_prefix(sign));
    let words = |line: &str| {
        line.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect::<Vec<_>>()
    };
    let kept: std::collections::HashSet<_> = lines('+').flat_map(words).collect();
    // A formatter moves words, and takes none away.
    let lost = lines('-')
        .find(|line| words(line).iter().any(|word| !word.is_empty() && !kept.contains(word)))?;

    let ran: Vec<_> =
        fired.outcome.hooks.iter().filter(|run| run.status != Status::Skipped).collect();
    let who = if ran.len() == 1 { "this hook" } else { "one of the hooks" };
    let message =
        format!("{who} took `{}` out of the file that was just written", head(lost.trim(), 200));
    let fix = "leave fixes that remove code to a Stop hook";
    let hook = &ran.first()?.hook;
    (hook.event == EventKind::PostToolUse)
        .then(|| finding(RuleId::HookRewritesEdit, hook, message, fix))
}

/// An instruction that went to the person, on an event that could have given it to the model.
fn misdirected_message(fired: &Fired) -> Option<Finding> {
    let (outcome, spec) = (&fired.outcome, fired.event.kind().spec());
    if spec.context != Audience::Model || spec.resumes_work || !outcome.for_model.is_empty() {
        return None;
    }
    let run = outcome.hooks.iter().filter(|run| !opposes(run)).find(|run| {
        let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        answer["systemMessage"].as_str().is_some_and(sounds_like_an_instruction)
    })?;
    let message = "only the user sees `systemMessage`, so the model hears nothing of this";
    let fix = "for the model, put it in `hookSpecificOutput.additionalContext`";
    Some(finding(RuleId::MessageMissesModel, &run.hook, message.to_owned(), fix))
}

fn finding(rule: RuleId, hook: &Hook, message: String, fix: &str) -> Finding {
    Finding::new(rule, Severity::Warning, hook.location.clone(), message).with_fix(fix)
}
