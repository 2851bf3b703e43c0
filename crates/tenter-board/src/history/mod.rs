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

pub(crate) use self::entry::{CallStatus, Entry, Kind, Outcome, Record, SessionInfo, Verdict};
pub(crate) use self::routes::routes;
use self::write::Bounds;
use crate::store::RetentionClock;
use crate::{Error, lock};

/// The least time between two writes, which is the most that a crash loses on a quiet board.
const INTERVAL: Duration = Duration::from_millis(100);
/// If the disk falls this far behind, new records are dropped.
const MAX_QUEUED: usize = 40_000;

pub(crate) struct History {
    path: PathBuf,
    queue: Mutex<Vec<Record>>,
    storage: Mutex<Storage>,
}

/// The open database, and its condition.
struct Storage {
    database: Connection,
    /// False when the database is in memory.
    is_on_disk: bool,
    clock: RetentionClock,
    /// What went wrong with the file, for the page to show.
    problem: Option<String>,
}

impl Storage {
    fn open(path: &Path, is_on: bool, clock: RetentionClock) -> Result<Self, Error> {
        let mut storage =
            Self { database: file::in_memory()?, is_on_disk: false, clock, problem: None };
        if !is_on {
            storage.problem = file::erase(path).err().map(|error| error.to_string());
            return Ok(storage);
        }
        // The board is still useful without a history on disk, so this failure is only shown.
        match file::open(path) {
            Ok((database, problem)) => Ok(Self { database, is_on_disk: true, problem, ..storage }),
            Err(error) => {
                let problem = format!("History lasts only until the board stops: {error}.");
                Ok(Self { problem: Some(problem), ..storage })
            }
        }
    }
}

impl History {
    /// With `is_on` false, the file is erased, and stories last only as long as the process.
    pub(crate) fn open(
        path: PathBuf,
        is_on: bool,
        clock: RetentionClock,
    ) -> Result<Arc<Self>, Error> {
        let storage = Mutex::new(Storage::open(&path, is_on, clock)?);
        let history = Arc::new(Self { path, queue: Mutex::default(), storage });
        let weak = Arc::downgrade(&history);
        let writer = std::thread::Builder::new().name("history".into());
        writer.spawn(move || write_periodically(&weak)).map_err(Error::io("start a thread"))?;
        Ok(history)
    }

    /// Moves the records into the queue, without waiting for the disk.
    pub(crate) fn add(&self, records: &mut Vec<Record>) {
        let mut queue = lock(&self.queue);
        if queue.len() < MAX_QUEUED {
            queue.append(records);
        }
        records.clear();
    }

    /// Writes what has queued.
    pub(crate) fn flush(&self) {
        self.write_queued(&mut lock(&self.storage));
    }

    fn write_queued(&self, storage: &mut Storage) {
        let records = std::mem::take(&mut *lock(&self.queue));
        if records.is_empty() {
            return;
        }
        let bounds = if storage.is_on_disk { Bounds::ON_DISK } else { Bounds::IN_MEMORY };
        if let Err(error) = write::write(&mut storage.database, &records, storage.clock, bounds) {
            storage.problem = Some(format!("Some events could not be saved: {error}."));
        }
    }

    /// Runs `work` on the database, after writing the queue so that it sees every record.
    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let mut storage = lock(&self.storage);
        self.write_queued(&mut storage);
        Ok(work(&storage.database)?)
    }

    /// Erases every story, and starts again on disk if `is_on`, or else in memory.
    pub(crate) fn reset(&self, is_on: bool) -> Result<(), Error> {
        let mut storage = lock(&self.storage);
        lock(&self.queue).clear();
        // The file is closed before it is deleted.
        storage.database = file::in_memory()?;
        storage.is_on_disk = false;
        file::erase(&self.path)?;
        *storage = Storage::open(&self.path, is_on, storage.clock)?;
        Ok(())
    }

    /// Deletes expired entries, and returns whether there were any.
    pub(crate) fn prune(&self, clock: RetentionClock, retention: Duration) -> Result<bool, Error> {
        lock(&self.storage).clock = clock;
        file::expire_damaged(&self.path, clock.expiry(retention));
        self.with(|database| write::prune(database, clock, retention))
    }
}

impl Drop for History {
    fn drop(&mut self) {
        self.flush();
    }
}

/// The writer thread. It sleeps four times as long as it wrote, so under load the batches grow and
/// writing takes at most a fifth of a processor.
fn write_periodically(history: &Weak<History>) {
    loop {
        let began = Instant::now();
        match history.upgrade() {
            Some(history) => history.flush(),
            None => return,
        }
        std::thread::sleep((began.elapsed() * 4).clamp(INTERVAL, Duration::from_secs(1)));
    }
}
