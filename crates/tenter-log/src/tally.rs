//! Adding up one hook's runs as they are read, without keeping each run.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenter_client::transcript::Entry;

use crate::chart::{Chart, Column};
use crate::{Ending, Evidence, Occasion, Run, TroubleKind};

/// A hook's runs, by how they ended. One run can be in several of these.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    /// All of them.
    pub runs: u64,
    /// Those that left no record, and that today's configuration implies.
    pub inferred: u64,
    /// Those whose record names no hook, and can only be this one's.
    pub deduced: u64,
    /// Those of which the transcript does not show how they ended.
    pub unknown: u64,
    /// Refusals, those of `onFailure` included.
    pub blocked: u64,
    /// The refusals whose record names no hook.
    pub deduced_blocks: u64,
    /// Crashes, failures to start, and invalid answers.
    pub failed: u64,
    /// Timeouts.
    pub timed_out: u64,
    /// Answers that the client threw away, whole or in part.
    pub discarded: u64,
    /// The text that they added to the model's context.
    pub context_bytes: u64,
}

/// Durations, rounded down to two significant figures so that their histogram stays small.
#[derive(Default)]
pub(crate) struct Times {
    pub(crate) count: u64,
    pub(crate) total_ms: f64,
    microseconds: BTreeMap<u64, u64>,
}

/// The runs of one hook that went wrong in one way.
pub(crate) struct Faults {
    pub(crate) count: u64,
    /// How many of their calls then ran, and how many of those were commands.
    pub(crate) calls_ran: u64,
    pub(crate) commands_ran: u64,
    pub(crate) blocked: u64,
    pub(crate) first: Option<Timestamp>,
    pub(crate) last: Option<Timestamp>,
    pub(crate) latest: (Arc<Entry>, Run),
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) counts: Counts,
    pub(crate) times: Times,
    /// The times of the runs that did not fail.
    pub(crate) usual_times: Times,
    pub(crate) chart: Chart,
    pub(crate) first: Option<Timestamp>,
    pub(crate) last_success: Option<Timestamp>,
    pub(crate) faults: BTreeMap<TroubleKind, Faults>,
}

impl Times {
    pub(crate) fn add(&mut self, microseconds: u64) {
        let unit = 10u64.pow(microseconds.checked_ilog10().unwrap_or(0).saturating_sub(1));
        self.count += 1;
        self.total_ms += microseconds as f64 / 1000.0;
        *self.microseconds.entry(microseconds / unit * unit).or_default() += 1;
    }

    pub(crate) fn median_ms(&self) -> Option<f64> {
        let mut seen = 0;
        let (middle, _) = self.microseconds.iter().find(|&(_, count)| {
            seen += count;
            2 * seen >= self.count
        })?;
        Some(*middle as f64 / 1000.0)
    }
}

impl Tally {
    pub(crate) fn add(&mut self, occasion: &Occasion, run: &Run) {
        let (counts, at) = (&mut self.counts, occasion.at());
        // A background hook's run was counted when it began, if the configuration has that hook.
        let is_new = !occasion.is_late || counts.inferred == 0;
        counts.runs += u64::from(is_new);
        counts.inferred += u64::from(run.evidence == Evidence::Inferred);
        counts.deduced += u64::from(run.evidence == Evidence::Deduced);
        counts.unknown += u64::from(run.ending == Ending::Unknown);
        counts.blocked += u64::from(run.blocked);
        counts.deduced_blocks += u64::from(run.blocked && run.evidence == Evidence::Deduced);
        counts.failed += u64::from(run.ending == Ending::Failed);
        counts.timed_out += u64::from(run.ending == Ending::TimedOut);
        counts.discarded += u64::from(run.discarded);
        counts.context_bytes += run.context_bytes as u64;
        if let Some(milliseconds) = run.duration_ms {
            self.times.add(milliseconds.saturating_mul(1000));
            if run.ending != Ending::Failed {
                self.usual_times.add(milliseconds.saturating_mul(1000));
            }
        }
        if let Some(at) = at {
            self.chart.add(at, Column { runs: is_new.into(), faulty: run.is_faulty().into() });
        }
        self.first = earliest(self.first, at);
        match TroubleKind::of(run) {
            Some(kind) => self.add_fault(kind, occasion, run),
            None if run.ending == Ending::Finished => self.last_success = self.last_success.max(at),
            None => {}
        }
    }

    fn add_fault(&mut self, kind: TroubleKind, occasion: &Occasion, run: &Run) {
        let (at, example) = (occasion.at(), || (Arc::clone(&occasion.entry), run.clone()));
        let faults = self.faults.entry(kind).or_insert_with(|| Faults {
            count: 0,
            calls_ran: 0,
            commands_ran: 0,
            blocked: 0,
            first: at,
            last: at,
            latest: example(),
        });
        let is_command = occasion.entry.call().is_some_and(|call| call.tool == "Bash");
        faults.count += 1;
        faults.calls_ran += u64::from(occasion.call_ran());
        faults.commands_ran += u64::from(occasion.call_ran() && is_command);
        faults.blocked += u64::from(run.blocked);
        faults.first = earliest(faults.first, at);
        if at > faults.last {
            faults.last = at;
            faults.latest = example();
        }
    }
}

pub(crate) fn earliest(a: Option<Timestamp>, b: Option<Timestamp>) -> Option<Timestamp> {
    a.into_iter().chain(b).min()
}
