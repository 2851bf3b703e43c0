//! Reading past sessions' transcripts for the profiler, the replay and the log.
//!
//! A session may have run in another checkout, so its paths are rewritten as if it had happened in
//! this project.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use jiff::Timestamp;
use tenter_client::transcript::{Entry, Move, Reader, Totals, Transcript};
use tenter_engine::tools::Config;
use tenter_engine::tools::rules::Places;
use tenter_engine::{CancellationToken, PermissionMode, Result};

/// Which sessions to read, and how far the reading has come.
#[derive(Default)]
pub struct History {
    /// Their transcripts.
    pub transcripts: Vec<Transcript>,
    /// Leaves out what happened before this.
    pub since: Option<Timestamp>,
    /// Replaces the modes that are recorded.
    pub mode: Option<PermissionMode>,
    /// Ends the work early.
    pub stop: CancellationToken,
    /// The bytes read so far.
    pub bytes: AtomicU64,
    /// The calls dealt with so far.
    pub calls: AtomicU64,
}

impl History {
    /// The bytes that there are to read.
    pub fn size(&self) -> u64 {
        self.transcripts.iter().map(|it| it.bytes).sum()
    }

    pub(crate) fn read(
        &self,
        config: &Config,
        keeps_responses: bool,
        take: &mut dyn FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<Totals> {
        let reader = Reader { keeps_responses, keeps_notes: true, ..self.reader() };
        reader.read(&self.transcripts, &mut |mut entry| {
            if entry.at.zip(self.since).is_some_and(|(at, since)| at < since) {
                return ControlFlow::Continue(());
            }
            if self.mode.is_some() {
                Arc::make_mut(&mut entry.setting).mode = self.mode;
            }
            take(moved_here(entry, config.places()))
        })
    }

    /// A reader that reports its progress to this history, and stops when `stop` is cancelled.
    pub fn reader(&self) -> Reader<'_> {
        Reader { progress: Some(&self.bytes), stop: self.stop.clone(), ..Reader::default() }
    }
}

/// An entry as if its session had begun in the project.
pub fn moved_here(entry: Entry, places: &Places) -> Entry {
    let start = Path::new(&entry.setting.start);
    // If the session began in a parent of the project or the home, rewriting its paths would move
    // more than a project.
    if start.starts_with(&places.project)
        || [&places.project, &places.home].iter().any(|it| it.starts_with(start))
    {
        return entry;
    }
    let to = places.project.to_string_lossy().into_owned();
    Move { from: entry.setting.start.clone(), to }.entry(entry)
}
