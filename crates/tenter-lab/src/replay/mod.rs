//! `tenter replay`: putting the tool calls of past sessions through a configuration, or through
//! two.
//!
//! Each configuration is a [`Side`]. One thread reads the transcripts, and each worker has a
//! [`Evaluator`] for each side, which gives a call its [`Verdict`]. The verdict under the current
//! configuration is compared with the one under the [`Baseline`], or else with what the transcript
//! records.

mod baseline;
mod checkout;
mod evaluator;
mod report;
mod side;
mod verdict;

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};

use tenter_base::lock;
use tenter_client::transcript::{Entry, Happening};
use tenter_engine::Options;
use tenter_engine::tools::Config;
use tenter_engine::tools::rules::with_link_cache;

pub use self::baseline::Baseline;
use self::evaluator::Evaluator;
use self::report::Tally;
pub use self::report::{Case, Change, HookCount, ReplayReport, Verdicts};
use self::side::{Settings, Side};
use self::verdict::Verdict;
use crate::history::History;
use crate::sandbox::Isolation;
use crate::{Error, Result};

/// Entries go to the workers in batches of about this size, unless hooks are run.
const BATCH_BYTES: usize = 64 << 10;

/// One replay.
pub struct Replay {
    /// The current configuration.
    pub options: Options,
    /// The sessions.
    pub history: History,
    /// What to compare with. By default, what Claude Code decided at the time.
    pub against: Option<Baseline>,
    /// How PreToolUse hooks are run. With none, they are not.
    pub execution: Option<Isolation>,
    /// How many calls are judged at once.
    pub jobs: NonZero<usize>,
}

struct Work<'a> {
    replay: &'a Replay,
    now: Side,
    before: Option<Side>,
    tally: Mutex<Tally>,
}

impl Replay {
    /// Reads the transcripts on this thread, and judges their calls on others.
    pub fn run(&self) -> Result<ReplayReport> {
        let scratch = tempfile::Builder::new().prefix("tenter-replay-").tempdir();
        let scratch = scratch.map_err(Error::io(std::env::temp_dir()))?;
        let mut options = self.options.clone();
        options.dry = true;
        let config = Arc::new(Config::load(options.clone())?);
        let load = |baseline: &Baseline| baseline.load(options.clone(), &config, scratch.path());
        let mut before = self.against.as_ref().map(load).transpose()?;
        let mut now = Side::new(Settings::new(options))?;
        if let Some(isolation) = &self.execution {
            for side in [&mut now].into_iter().chain(&mut before) {
                side.prepare_to_execute(isolation)?;
            }
        }
        let work = Work { replay: self, now, before, tally: Mutex::default() };

        let (sender, receiver) = sync_channel(2);
        // Only the workers hold the receiver, so if they all end, sending fails and the reading
        // stops.
        let receivers = std::iter::repeat_n(Arc::new(Mutex::new(receiver)), self.jobs.get());
        let mut failures = 0;
        let totals = std::thread::scope(|scope| {
            let work = &work;
            let spawn =
                |receiver: Arc<_>| scope.spawn(move || with_link_cache(|| work.serve(&receiver)));
            let workers: Vec<_> = receivers.map(spawn).collect();
            let (mut batch, mut bytes) = (Vec::new(), 0);
            let totals = self.history.read(&work.now.config, false, &mut |mut entry| {
                work.forget_default_mode(&mut entry);
                let notes = std::mem::take(&mut entry.notes);
                failures += notes.iter().filter(|note| note.is_failure()).count();
                bytes += entry.weight();
                batch.push(entry);
                if self.execution.is_some() || bytes >= BATCH_BYTES {
                    bytes = 0;
                    if sender.send(std::mem::take(&mut batch)).is_err() {
                        return ControlFlow::Break(());
                    }
                }
                ControlFlow::Continue(())
            });
            _ = sender.send(batch);
            drop(sender);
            for worker in workers {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            Ok::<_, Error>(totals?)
        })?;
        let tally = work.tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        let report = tally.report(self, totals, &work.now, work.before.as_ref());
        Ok(ReplayReport { past_failures: failures, ..report })
    }
}

impl Work<'_> {
    /// If the sides have different default modes, forgets a recorded mode that is one of them, so
    /// that each side judges the call in its own default.
    fn forget_default_mode(&self, entry: &mut Entry) {
        let Some(before) = &self.before else { return };
        let defaults = [before, &self.now].map(|side| Some(side.config.permission_mode()));
        if defaults[0] != defaults[1] && defaults.contains(&entry.setting.mode) {
            Arc::make_mut(&mut entry.setting).mode = None;
        }
    }

    fn serve(&self, batches: &Mutex<Receiver<Vec<Entry>>>) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::other)?;
        let stop = &self.replay.history.stop;
        let mut now = runtime.block_on(Evaluator::new(&self.now, stop))?;
        let before = self.before.as_ref().map(|side| runtime.block_on(Evaluator::new(side, stop)));
        let mut before = before.transpose()?;
        for batch in std::iter::from_fn(|| lock(batches).recv().ok()) {
            runtime.block_on(stop.run_until_cancelled(async {
                for entry in &batch {
                    self.judge(entry, &mut now, before.as_mut()).await;
                }
            }));
        }
        for evaluator in [now].into_iter().chain(before) {
            runtime.block_on(evaluator.close());
        }
        Ok(())
    }

    async fn judge<'a>(
        &self,
        entry: &Entry,
        now: &mut Evaluator<'a>,
        before: Option<&mut Evaluator<'a>>,
    ) {
        let Happening::Call(call) = &entry.happening else {
            // An event that the engine refuses is one that fires nothing.
            for evaluator in [now].into_iter().chain(before) {
                _ = evaluator.count(entry).await;
            }
            return;
        };
        let before = match before {
            Some(evaluator) => evaluator.judge(entry, call).await,
            None => Ok(Verdict::recorded(call.gate)),
        };
        let now = now.judge(entry, call).await;
        self.replay.history.calls.fetch_add(1, Ordering::Relaxed);
        match before.and_then(|before| Ok((before, now?))) {
            Ok((before, now)) => lock(&self.tally).add(entry, call, before, now),
            Err(error) => lock(&self.tally).refuse(entry, &error),
        }
    }
}
