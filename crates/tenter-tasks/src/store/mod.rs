//! The SQLite file that the board, the commands and the MCP server share.
//!
//! It is also how they talk: a command writes a row, and the board's process sees it.

mod proposals;
mod runs;
mod tasks;

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use serde::de::DeserializeOwned;
use tenter_base::lock;

pub(crate) use self::proposals::Proposal;
pub(crate) use self::runs::Active;
use crate::{Error, Result};

pub(crate) const FORMAT: u32 = 1;

const TABLES: &str = "
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        settings TEXT NOT NULL,
        cursor TEXT NOT NULL
    );
    CREATE TABLE approvals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        rule TEXT NOT NULL,
        granted_at TEXT NOT NULL,
        device TEXT NOT NULL,
        UNIQUE (task, rule)
    );
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        active INTEGER NOT NULL,
        stopping INTEGER NOT NULL DEFAULT 0,
        record TEXT NOT NULL
    );
    CREATE INDEX history ON runs (task, id);
    CREATE UNIQUE INDEX no_overlap ON runs (task) WHERE active;
    CREATE INDEX worktrees ON runs (task) WHERE record ->> 'worktree' IS NOT NULL;
    CREATE TABLE proposals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        proposal TEXT NOT NULL,
        verdict TEXT
    );";

pub(crate) struct Store(Mutex<Connection>);

/// One transaction.
pub(crate) struct Db<'a>(&'a Connection);

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let named = |error| match error {
            Error::Store(problem) => Error::Store(format!("{}: {problem}", path.display())),
            other => other,
        };
        Self::connect(path).map_err(named)
    }

    fn connect(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(30))?;
        // With EXTRA, a run that was recorded as started is not started again after a power cut.
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA")?;
        let store = Self(Mutex::new(connection));
        let is_new = |db: &Db| match db.pragma("user_version")? {
            found if found > FORMAT => Err(Error::NewerFormat { path: path.to_owned(), found }),
            found => Ok(found == 0),
        };
        if store.read(is_new)? {
            store.write(|db| {
                if is_new(db)? {
                    db.0.execute_batch(&format!("{TABLES} PRAGMA user_version = {FORMAT}"))?;
                }
                Ok(())
            })?;
        }
        Ok(store)
    }

    /// Stops waiting for the disk, for tests that commit many thousands of times.
    #[cfg(test)]
    pub(crate) fn skip_syncing(&self) {
        let settings = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY";
        lock(&self.0).execute_batch(settings).unwrap();
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Runs `work` in a transaction. When this returns, all of it is on disk or none of it is.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let mut connection = lock(&self.0);
        let transaction = connection.transaction_with_behavior(behavior)?;
        let done = work(&Db(&transaction))?;
        transaction.commit()?;
        Ok(done)
    }
}

impl Db<'_> {
    /// A value that changes whenever any process writes to the store.
    pub(crate) fn version(&self) -> Result<(u32, u64)> {
        Ok((self.pragma("data_version")?, self.0.total_changes()))
    }

    fn pragma(&self, name: &str) -> Result<u32> {
        Ok(self.0.pragma_query_value(None, name, |row| row.get(0))?)
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn select<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    Ok(serde_json::from_str(&row.get::<_, String>(column)?)?)
}

fn time(row: &Row, column: &str) -> Result<Timestamp> {
    row.get::<_, String>(column)?.parse().map_err(|error| Error::Store(format!("{error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_row_costs_only_its_own_task_which_can_be_removed() {
        let (scratch, now) = (crate::testing::Scratch::new(), jiff::ZonedDateTime::now());
        for name in ["bad", "good"] {
            scratch.add_at(name, serde_json::json!({"schedule": "daily"}), &now);
        }
        let damage = "UPDATE tasks SET settings = '{' WHERE name = 'bad';
            INSERT INTO runs (task, active, record) VALUES (2, 1, '[]');
            INSERT INTO proposals (proposal) VALUES ('{')";
        let tasks = &scratch.tasks;
        tasks.store().write(|db| Ok(db.0.execute_batch(damage)?)).unwrap();

        let look = |db: &Db| crate::due::advance(db, &now, crate::due::Absence::Stopped);
        assert!(tasks.store().write(look).unwrap().is_some());
        assert!(tasks.store().read(|db| db.open_proposals()).unwrap().is_empty());
        assert_eq!(tasks.list().unwrap().len(), 1);
        let bad = "bad".parse().unwrap();
        let problem = tasks.show(&bad).unwrap_err().to_string();
        assert!(problem.contains("`bad`") && problem.contains("tasks.db"), "{problem}");
        assert_eq!(tasks.damaged().unwrap()[0].problem, problem);
        tasks.apply(&bad, &crate::Change::Remove { delete_prompt: false }).unwrap();
        assert_eq!(tasks.damaged().unwrap(), []);
    }

    #[test]
    fn a_newer_or_damaged_store_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tasks.db");
        let store = Store::open(&path).unwrap();
        assert_eq!(store.read(|db| db.pragma("user_version")).unwrap(), FORMAT);
        store.write(|db| db.execute("PRAGMA user_version = 2", [])).unwrap();
        let newer = std::fs::read(&path).unwrap();

        for (bytes, problem) in [(newer, "has format 2"), (vec![b'x'; 4096], "not a database")] {
            std::fs::write(&path, &bytes).unwrap();
            let message = Store::open(&path).err().unwrap().to_string();
            assert!(message.contains("tasks.db") && message.contains(problem), "{message}");
            assert_eq!(std::fs::read(&path).unwrap(), bytes);
        }
    }
}
