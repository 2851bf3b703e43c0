//! `board.db`, which holds the credentials, the audit log, push subscriptions and a few settings.
//! The history has its own file; see [`crate::history`].

mod audit;
mod credentials;
mod formats;
mod retention;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

pub use self::audit::AuditEntry;
pub use self::credentials::{Credential, Device, Role};
use self::formats::FORMAT;
pub(crate) use self::retention::RetentionClock;
use crate::{Error, lock};

/// The board's database. Commands may open it while the board runs.
pub struct Store {
    folder: PathBuf,
    database: Mutex<Connection>,
}

/// The board's folder in Tenter's state folder.
pub(crate) fn folder_in(state_dir: &Path) -> PathBuf {
    state_dir.join("board")
}

impl Store {
    /// Opens the store under Tenter's state folder, and makes it if there is none.
    pub fn open(state_dir: &Path) -> Result<Self, Error> {
        let folder = folder_in(state_dir);
        tenter_system::files::keep_private(&folder)
            .map_err(Error::io(format!("use {}", folder.display())))?;
        let path = folder.join("board.db");
        let unreadable = |cause| Error::Invalid(format!("cannot open {}: {cause}", path.display()));
        let mut database = Connection::open(&path).map_err(unreadable)?;
        match prepare(&mut database).map_err(unreadable)? {
            FORMAT => Ok(Self { folder, database: Mutex::new(database) }),
            found => Err(Error::NewerStore { path, found, known: FORMAT }),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs `work` on the locked connection. It must not call the board, which may need the same
    /// lock.
    pub fn with<T>(&self, work: impl FnOnce(&Connection) -> T) -> T {
        work(&lock(&self.database))
    }

    /// A value kept by name.
    pub fn setting(&self, name: &str) -> Result<Option<String>, Error> {
        let query = "SELECT value FROM settings WHERE name = ?";
        Ok(self.with(|db| db.query_row(query, [name], |row| row.get(0)).optional())?)
    }

    /// Keeps a value by name.
    pub fn set_setting(&self, name: &str, value: &str) -> Result<(), Error> {
        self.with(|db| db.execute("REPLACE INTO settings VALUES (?, ?)", [name, value]))?;
        Ok(())
    }
}

/// Gives the database's format, having upgraded it if it is older.
fn prepare(database: &mut Connection) -> rusqlite::Result<i64> {
    database.busy_timeout(Duration::from_secs(5))?;
    database.execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")?;
    formats::upgrade(database)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused_and_left_alone() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        store.with(|db| db.pragma_update(None, "user_version", 3)).unwrap();
        let read = || std::fs::read(home.path().join("board/board.db")).unwrap();
        let before = read();
        let error = Store::open(home.path()).err().unwrap().to_string();
        assert!(error.contains("is in format 3, from a newer Tenter"), "{error}");
        assert_eq!(read(), before);
    }
}
