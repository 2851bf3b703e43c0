//! Opening, creating and erasing `history.db`. Its tables are defined here.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode};

use crate::Error;

const FORMAT: i64 = 1;

/// A story is one session's history, and its `subject` is that session's description as JSON.
/// `prompt` and `ending` are ids of entries. `is_news` marks an ending that nobody has seen yet.
/// An entry's time in the history is counted from `kept_from`.
const TABLES: &str = "
    CREATE TABLE stories (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, subject TEXT NOT NULL,
        is_demo INTEGER NOT NULL, latest INTEGER NOT NULL,
        entries INTEGER NOT NULL, bytes INTEGER NOT NULL,
        prompt INTEGER, ending INTEGER, is_news INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, story INTEGER NOT NULL, kept_from INTEGER NOT NULL,
        is_call INTEGER NOT NULL, entry TEXT NOT NULL,
        outcome TEXT, error TEXT, verdict TEXT, device TEXT, note TEXT
    ) STRICT;
    CREATE INDEX entries_by_story ON entries (story);
";

/// Run at each start: closes whatever the last process left open, and drops its demo sessions.
const CLOSE_OPEN_CALLS: &str = "
    UPDATE entries SET verdict = 'withdrawn', note = 'The board stopped.' WHERE verdict = 'waiting';
    UPDATE entries SET outcome = 'unknown' WHERE outcome = 'running';
    DELETE FROM entries WHERE story IN (SELECT id FROM stories WHERE is_demo);
    DELETE FROM stories WHERE is_demo;
";

/// A power cut may lose the last writes, and cannot damage the rest.
const SETTINGS: &str = "
    PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON; PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 8000000;
";

/// Opens the database. A damaged file is moved aside, and a message about it is returned too.
pub(super) fn open(path: &Path) -> Result<(Connection, Option<String>), Error> {
    let is_damaged = |error: &rusqlite::Error| {
        let code = error.sqlite_error_code();
        matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    };
    match connect(path) {
        Err(Error::Database(error)) if is_damaged(&error) => {
            let aside = beside(path, ".damaged");
            std::fs::rename(path, &aside).map_err(Error::io(format!("move {}", path.display())))?;
            let problem =
                format!("The history was damaged, and is set aside as {}.", aside.display());
            Ok((connect(path)?, Some(problem)))
        }
        opened => Ok((opened?, None)),
    }
}

fn connect(path: &Path) -> Result<Connection, Error> {
    let made = tenter_system::files::private_file().create(true).append(true).open(path);
    drop(made.map_err(Error::io(format!("use {}", path.display())))?);

    let database = Connection::open(path)?;
    let found = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found > FORMAT {
        return Err(Error::NewerStore { path: path.to_owned(), found, known: FORMAT });
    }
    database.execute_batch(SETTINGS)?;
    if found == 0 {
        database
            .execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {FORMAT}; COMMIT"))?;
    }
    database.execute_batch(CLOSE_OPEN_CALLS)?;
    Ok(database)
}

pub(super) fn in_memory() -> rusqlite::Result<Connection> {
    let database = Connection::open_in_memory()?;
    database.execute_batch(TABLES)?;
    Ok(database)
}

pub(super) fn erase(path: &Path) -> Result<(), Error> {
    for ending in ["-wal", "-shm", ".damaged", ""] {
        let file = beside(path, ending);
        match std::fs::remove_file(&file) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io(format!("delete {}", file.display()))(error));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Deletes a damaged file once it has expired, since it holds the same private text as the history.
pub(super) fn expire_damaged(path: &Path, expiry: i64) {
    let aside = beside(path, ".damaged");
    let Ok(written) = aside.metadata().and_then(|file| file.modified()) else { return };
    if jiff::Timestamp::try_from(written).is_ok_and(|at| at.as_millisecond() < expiry) {
        _ = std::fs::remove_file(aside);
    }
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
