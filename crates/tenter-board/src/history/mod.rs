//! Each session's story, kept in `history.db`.
//!
//! It is a file of its own, so that neither its traffic nor its loss can touch the credentials or
//! the audit log. A hook never waits for it: records queue, and a thread writes them in batches.

mod entry;
mod file;
mod read;
mod routes;
mod switch;
#[cfg(test)]
mod tests;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use rusqlite::Connection;

pub(crate) use self::entry::{Entry, Fate, Kind, Outcome, Record, Subject, Verdict};
pub(crate) use self::routes::routes;
use self::write::Bounds;
use crate::store::Calendar;
use crate::{Error, lock};

/// The least time between two writes, which is the most that a crash loses on a quiet board.
const PACE: Duration = Duration::from_millis(100);
/// If the disk falls this far behind, new records are dropped.
const MOST_QUEUED: usize = 40_000;

pub(crate) struct History {
    path: PathBuf,
    queue: Mutex<Vec<Record>>,
    kept: Mutex<Kept>,
}

struct Kept {
    database: Connection,
    /// If not, the database is in memory.
    is_on_disk: bool,
    calendar: Calendar,
    /// What went wrong with the file, for the page to show.
    problem: Option<String>,
}

impl Kept {
    fn open(path: &Path, is_on: bool, calendar: Calendar) -> Result<Self, Error> {
        let mut kept =
            Self { database: file::in_memory()?, is_on_disk: false, calendar, problem: None };
        if !is_on {
            kept.problem = file::erase(path).err().map(|error| error.to_string());
            return Ok(kept);
        }
        // A file that cannot be used is no reason to go without a board.
        match file::open(path) {
            Ok((database, problem)) => Ok(Self { database, is_on_disk: true, problem, ..kept }),
            Err(error) => {
                let problem = format!("History lasts only until the board stops: {error}.");
                Ok(Self { problem: Some(problem), ..kept })
            }
        }
    }
}

impl History {
    /// With `is_on` false, the file is erased, and stories last only as long as the process.
    pub(crate) fn open(path: PathBuf, is_on: bool, calendar: Calendar) -> Result<Arc<Self>, Error> {
        let kept = Mutex::new(Kept::open(&path, is_on, calendar)?);
        let history = Arc::new(Self { path, queue: Mutex::default(), kept });
        let weak = Arc::downgrade(&history);
        let writer = std::thread::Builder::new().name("history".into());
        writer.spawn(move || keep_writing(&weak)).map_err(Error::io("start a thread"))?;
        Ok(history)
    }

    pub(crate) fn add(&self, records: &mut Vec<Record>) {
        let mut queue = lock(&self.queue);
        if queue.len() < MOST_QUEUED {
            queue.append(records);
        }
        records.clear();
    }

    /// Writes what has queued.
    pub(crate) fn flush(&self) {
        self.write_queued(&mut lock(&self.kept));
    }

    fn write_queued(&self, kept: &mut Kept) {
        let records = std::mem::take(&mut *lock(&self.queue));
        if records.is_empty() {
            return;
        }
        let bounds = if kept.is_on_disk { Bounds::ON_DISK } else { Bounds::IN_MEMORY };
        if let Err(error) = write::write(&mut kept.database, &records, kept.calendar, bounds) {
            kept.problem = Some(format!("Some events could not be saved: {error}."));
        }
    }

    /// Lends the database with nothing left in the queue, so that a reader sees all that happened.
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let mut kept = lock(&self.kept);
        self.write_queued(&mut kept);
        Ok(work(&kept.database)?)
    }

    /// Erases every story, and goes on with the file or without it.
    pub(crate) fn start_afresh(&self, is_on: bool) -> Result<(), Error> {
        let mut kept = lock(&self.kept);
        lock(&self.queue).clear();
        // The file is closed before it is deleted.
        (kept.database, kept.is_on_disk) = (file::in_memory()?, false);
        file::erase(&self.path)?;
        *kept = Kept::open(&self.path, is_on, kept.calendar)?;
        Ok(())
    }

    /// Drops what has expired. Gives whether there was any.
    pub(crate) fn prune(&self, calendar: Calendar, retention: Duration) -> Result<bool, Error> {
        lock(&self.kept).calendar = calendar;
        file::expire_damaged(&self.path, calendar.expiry(retention));
        self.with(|database| write::prune(database, calendar, retention))
    }
}

impl Drop for History {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Under load the batches grow, so that writing never takes more than a fifth of a processor.
fn keep_writing(history: &Weak<History>) {
    loop {
        let began = Instant::now();
        match history.upgrade() {
            Some(history) => history.flush(),
            None => return,
        }
        std::thread::sleep((began.elapsed() * 4).clamp(PACE, Duration::from_secs(1)));
    }
}
