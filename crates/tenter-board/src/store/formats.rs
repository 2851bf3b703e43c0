//! The formats of `board.db`. A new database goes through every step, as an old one does.

use rusqlite::{Connection, TransactionBehavior};

use super::retention::{self, RetentionClock};
use crate::now;

pub(super) const FORMAT: i64 = 2;

const FORMAT_1: &str = "
    CREATE TABLE credentials (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,
        created_at INTEGER NOT NULL, last_seen_at INTEGER
    ) STRICT;
    CREATE TABLE audit (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, entry TEXT NOT NULL) STRICT;
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
";

/// In format 1, the table of subscriptions is there only if the board has run.
const FORMAT_2: &str = "
    CREATE TABLE IF NOT EXISTS subscriptions (
        device TEXT PRIMARY KEY REFERENCES credentials(id) ON DELETE CASCADE,
        endpoint TEXT NOT NULL UNIQUE, p256dh TEXT NOT NULL, auth TEXT NOT NULL
    ) STRICT;
    ALTER TABLE audit ADD COLUMN kept_from INTEGER NOT NULL DEFAULT 0;
    UPDATE audit SET kept_from = at;
";

/// Brings the database to [`FORMAT`], wholly or not at all. Gives its format, which may be newer.
pub(super) fn upgrade(database: &mut Connection) -> rusqlite::Result<i64> {
    let upgrade = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = upgrade.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if found >= FORMAT {
        return Ok(found);
    }
    if found == 0 {
        upgrade.execute_batch(FORMAT_1)?;
    }
    upgrade.execute_batch(FORMAT_2)?;

    // The clock may be wrong at this very start, so the retention clock begins at the latest entry.
    let latest: Option<i64> =
        upgrade.query_one("SELECT max(at) FROM audit", [], |row| row.get(0))?;
    let start = latest.map_or(now(), |latest| latest.cast_unsigned().min(now()));
    let start = serde_json::json!(RetentionClock::starting_at(start)).to_string();
    upgrade.execute("REPLACE INTO settings VALUES (?, ?)", [retention::SETTING, &start])?;

    upgrade.pragma_update(None, "user_version", FORMAT)?;
    upgrade.commit().map(|()| FORMAT)
}
