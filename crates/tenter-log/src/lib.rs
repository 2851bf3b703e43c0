//! `tenter log`: what hooks did in real sessions, read from transcripts. No hook is run.
//!
//! Transcripts give events, and notes about some of the hooks that fired on them. Today's
//! configuration gives the hooks that should have fired. [`Log`] puts the two together into
//! [`Occasion`]s, in which each run says whether it is recorded or inferred. A [`Summary`] adds
//! those up for each hook, and says what went wrong.

mod attribute;
mod chart;
mod hooks;
mod moment;
mod occasion;
mod planner;
mod summary;
mod tally;
mod trouble;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use jiff::Timestamp;
use tenter_client::transcript::{Entry, Reader, Totals, Transcript};
use tenter_engine::Result;
use tenter_engine::tools::Config;

pub use self::chart::Column;
pub use self::hooks::{Hooks, Identity, Known};
pub use self::moment::{Moment, Name, Part, Skipped};
pub use self::occasion::{Ending, Evidence, Occasion, Run};
use self::planner::Planner;
pub use self::summary::{HookSummary, Summary, TimedCall};
pub use self::tally::Counts;
pub use self::trouble::{Cure, Trouble, TroubleKind};

/// Entries pass from the reading thread to the analysing one in batches of this size.
const BATCH_BYTES: usize = 256 << 10;

/// Reads past sessions, and compares them with today's configuration.
pub struct Log {
    hooks: Hooks,
    planner: Planner,
    since: Option<Timestamp>,
}

impl Log {
    /// `unconfirmed` are the folders of plugins that the sessions may not have loaded. Their hooks
    /// are taken to have run only once a session has named one of them.
    pub fn new(config: Arc<Config>, unconfirmed: Vec<PathBuf>, since: Option<Timestamp>) -> Self {
        let planner = Planner::new(Arc::clone(&config), unconfirmed);
        Self { hooks: Hooks::new(config, planner.hooks()), planner, since }
    }

    /// The hooks that runs are numbered by.
    pub fn hooks(&self) -> &Hooks {
        &self.hooks
    }

    /// Gives `take` each event of these transcripts, with the hooks that ran on it.
    pub fn read(
        &mut self,
        reader: Reader,
        transcripts: &[Transcript],
        mut take: impl FnMut(&Hooks, Occasion),
    ) -> Result<Totals> {
        let reader = Reader { keeps_notes: true, ..reader };
        let (sender, batches) = mpsc::sync_channel(4);
        let (returner, spent) = mpsc::channel();
        std::thread::scope(|scope| {
            let reading =
                scope.spawn(move || read_in_batches(&reader, transcripts, &sender, &spent));
            for batch in batches {
                for entry in &batch {
                    if entry.at.zip(self.since).is_none_or(|(at, since)| at >= since) {
                        self.analyse(entry, &mut take);
                    }
                }
                _ = returner.send(batch);
            }
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn analyse(&mut self, entry: &Arc<Entry>, take: &mut impl FnMut(&Hooks, Occasion)) {
        for event in occasion::events_of(entry) {
            let planned = self.planner.planned(entry, event);
            let expected = planned.as_ref().map_or(&[][..], |planned| &planned.firing);
            let mut runs = attribute::runs(&mut self.hooks, entry, event, expected);
            self.planner.drop_unconfirmed(entry, &mut runs);
            take(&self.hooks, Occasion { event, entry: Arc::clone(entry), runs, is_late: false });
        }
        for (event, run) in attribute::late_runs(&mut self.hooks, entry) {
            let (entry, runs) = (Arc::clone(entry), vec![run]);
            take(&self.hooks, Occasion { event, entry, runs, is_late: true });
        }
    }
}

/// The reading thread. Used batches come back through `spent` to be freed here, since freeing them
/// on the other thread makes both wait for the allocator's lock.
fn read_in_batches(
    reader: &Reader,
    transcripts: &[Transcript],
    sender: &mpsc::SyncSender<Vec<Arc<Entry>>>,
    spent: &mpsc::Receiver<Vec<Arc<Entry>>>,
) -> Result<Totals> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let totals = reader.read(transcripts, &mut |entry| {
        bytes += entry.weight();
        batch.push(Arc::new(entry));
        if bytes > BATCH_BYTES {
            bytes = 0;
            spent.try_iter().for_each(drop);
            if sender.send(std::mem::take(&mut batch)).is_err() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    });
    _ = sender.send(batch);
    totals
}
