//! Running an event's hooks side by side, and noting the order in which they finish.

use std::sync::Arc;
use std::time::Instant;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tracing::Instrument;

use crate::combine::{Answers, Finished, counted_decision};
use crate::event::Voting;
use crate::execute::{Job, Task, shell};
use crate::interpret::{RunMode, diagnose, interpret};
use crate::{Choice, Event, Finding, Hook, HookRun, Notice, TimeLimits};

/// Runs one event's hooks, and gathers their results.
pub(super) struct Runner {
    /// Every hook of the event, in configuration order.
    pub(super) records: Vec<HookRun>,
    /// In order of finishing.
    pub(super) finished: Vec<Finished>,
    pub(super) findings: Vec<Finding>,
    started: usize,
    /// A PermissionRequest has its answer, and waits for no other.
    is_decided: bool,
}

impl Runner {
    pub(super) fn new(records: Vec<HookRun>) -> Self {
        Self { records, finished: Vec::new(), findings: Vec::new(), started: 0, is_decided: false }
    }

    pub(super) fn answers<'a>(&'a self, event: &'a Event) -> Answers<'a> {
        Answers { event, runs: &self.records, finished: &self.finished }
    }

    /// Runs those of the firing hooks that `takes_part` picks.
    pub(super) async fn run(&mut self, job: &Arc<Job>, takes_part: impl Fn(&Hook) -> bool) {
        let limits = TimeLimits::new(&job.config, self.records.iter().map(|record| &*record.hook));
        let mut running = FuturesUnordered::new();
        for (index, record) in self.records.iter().enumerate() {
            let Choice::Fires(firing) = record.choice else { continue };
            if takes_part(&record.hook) {
                let (hook, limit) = (Arc::clone(&record.hook), limits.of(&record.hook));
                let task = Task {
                    job: Arc::clone(job),
                    hook,
                    record: record.clone(),
                    ordinal: self.started,
                    view: firing.view,
                    limit,
                    when_late: super::background::ended,
                };
                running.push(run_one(index, task));
                self.started += 1;
            }
        }
        while !self.is_decided
            && let Some((index, record, reading, findings)) = running.next().await
        {
            // A dry session waits for every hook, so that tools can show the answers that lost.
            self.is_decided = counted_decision(&record).is_some()
                && job.event.kind().spec().voting == Voting::First
                && !job.config.options.dry;
            self.records[index] = record;
            self.finished.push((index, reading));
            self.findings.extend(findings);
        }
        if !running.is_empty() {
            // Claude Code lets the remaining hooks finish, though their answers no longer count.
            let services = &job.services;
            services
                .tasks
                .spawn(services.closing.clone().run_until_cancelled_owned(running.count()));
        }
    }
}

async fn run_one(
    index: usize,
    task: Task,
) -> (usize, HookRun, crate::interpret::Reading, Vec<Finding>) {
    let (job, hook) = (&task.job, &*task.hook);
    let span = tracing::info_span!(
        "hook", index, kind = hook.handler.kind().name(), source = %hook.source, at = %hook.location, status = tracing::field::Empty,
    );
    job.services.notifier.send(Notice::HookStarted { dispatch: job.number, index, hook });
    let started = Instant::now();
    let reply = task.execute().instrument(span.clone()).await;
    let duration = started.elapsed();

    let is_fallback = job.config.shell == shell::Shell::Missing;
    let mode = if is_fallback { RunMode::FallbackShell } else { RunMode::Awaited };
    let reading = interpret(hook, &reply, mode);
    let findings = diagnose(hook, &job.event, &reply, &reading);
    let mut record = task.record.clone();
    record.complete(reply, &reading, duration);
    span.record("status", tracing::field::debug(record.status));
    job.services.notifier.send(Notice::HookEnded { dispatch: job.number, index, hook: &record });
    (index, record, reading, findings)
}
