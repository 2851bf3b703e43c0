//! Writing batches of records to the history, and deleting old entries to keep it within its
//! limits.

use std::collections::HashMap;
use std::time::Duration;

use rusqlite::{Connection, Result, params};
use serde::Serialize;
use serde_json::{Value, json};

use super::{CallStatus, Entry, Kind, Record, SessionInfo};
use crate::store::RetentionClock;

/// What one session may hold, so that a busy one cannot push the others out.
const STORY_ENTRIES: i64 = 2_000;
const STORY_BYTES: i64 = 2 << 20;

/// The room that a row of `entries` takes.
const SIZE: &str = "octet_length(entry) + coalesce(octet_length(error), 0) \
    + coalesce(octet_length(note), 0)";

/// What all sessions together may hold.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) stories: i64,
    pub(super) entries: i64,
    pub(super) bytes: i64,
}

impl Bounds {
    pub(super) const ON_DISK: Self = Self { stories: 5_000, entries: 200_000, bytes: 128 << 20 };
    pub(super) const IN_MEMORY: Self = Self { stories: 500, entries: 10_000, bytes: 4 << 20 };
}

/// What one batch adds to a story.
struct Growth<'a> {
    /// Its row in `stories`.
    row: i64,
    subject: &'a SessionInfo,
    latest: i64,
    entries: i64,
    bytes: i64,
}

pub(super) fn write(
    database: &mut Connection,
    records: &[Record],
    clock: RetentionClock,
    bounds: Bounds,
) -> Result<()> {
    let batch = database.transaction()?;
    let mut grown: HashMap<&str, Growth> = HashMap::new();
    for record in records {
        match record {
            Record::Add { id, subject, entry } => {
                let mut growth = match grown.remove(subject.story.as_str()) {
                    Some(growth) => Growth { subject, ..growth },
                    None => begin(&batch, subject)?,
                };
                add(&batch, &mut growth, id.cast_signed(), entry, clock)?;
                grown.insert(&subject.story, growth);
            }
            Record::UpdateCall { id, status } => update_call(&batch, id.cast_signed(), status)?,
        }
    }
    for growth in grown.values() {
        finish(&batch, growth)?;
    }
    enforce_bounds(&batch, bounds)?;
    batch.commit()
}

/// Finds or creates the story's row.
fn begin<'a>(database: &Connection, subject: &'a SessionInfo) -> Result<Growth<'a>> {
    let mut find = database.prepare_cached("SELECT id FROM stories WHERE key = ?")?;
    let row = match find.query_one([&subject.story], |row| row.get(0)) {
        Err(rusqlite::Error::QueryReturnedNoRows) => {
            let insert = "INSERT INTO stories (key, subject, is_demo, latest, entries, bytes)
                VALUES (?, '{}', ?, 0, 0, 0)";
            database.prepare_cached(insert)?.insert(params![subject.story, subject.demo])?
        }
        found => found?,
    };
    Ok(Growth { row, subject, latest: 0, entries: 0, bytes: 0 })
}

fn add(
    database: &Connection,
    growth: &mut Growth,
    id: i64,
    entry: &Entry,
    clock: RetentionClock,
) -> Result<()> {
    let text = serde_json::to_string(entry).expect("an entry is plain data");
    let kept_from = clock.stamp(entry.at).cast_signed();
    let insert = "REPLACE INTO entries (id, story, kept_from, is_call, entry, outcome)
        VALUES (?1, ?2, ?3, ?4, ?5, iif(?4, 'running', NULL))";
    let values = params![id, growth.row, kept_from, entry.kind == Kind::Call, text];
    database.prepare_cached(insert)?.execute(values)?;
    growth.latest = id;
    growth.entries += 1;
    growth.bytes += text.len() as i64;

    // Whoever gives a new prompt has seen how the last turn ended.
    let update = match entry.kind {
        Kind::Prompt => "UPDATE stories SET prompt = ?, ending = NULL, is_news = 0 WHERE id = ?",
        kind if kind.is_ending() => "UPDATE stories SET ending = ?, is_news = 1 WHERE id = ?",
        _ => return Ok(()),
    };
    database.prepare_cached(update)?.execute([id, growth.row]).map(drop)
}

/// Updates a call's row with what is now known of it.
fn update_call(database: &Connection, id: i64, status: &CallStatus) -> Result<()> {
    let CallStatus { outcome, error, verdict, device, note } = status;
    let update = "UPDATE entries SET outcome = coalesce(?, outcome), error = coalesce(?, error),
        verdict = coalesce(?, verdict), device = coalesce(?, device), note = coalesce(?, note)
        WHERE id = ?";
    let values = params![word(outcome), error, word(verdict), device, note, id];
    database.prepare_cached(update)?.execute(values)?;
    let added: usize = error.iter().chain(note).map(String::len).sum();
    if added > 0 {
        let update = "UPDATE stories SET bytes = bytes + ?
            WHERE id = (SELECT story FROM entries WHERE id = ?)";
        database.prepare_cached(update)?.execute([added as i64, id])?;
    }
    Ok(())
}

/// A variant's name in JSON.
fn word(variant: impl Serialize) -> Option<String> {
    match json!(variant) {
        Value::String(word) => Some(word),
        _ => None,
    }
}

/// Updates a story's totals, and trims the story if it has outgrown its limits.
fn finish(database: &Connection, growth: &Growth) -> Result<()> {
    let Growth { row, subject, latest, entries, bytes } = growth;
    let subject = serde_json::to_string(subject).expect("a subject is plain data");
    let update = "UPDATE stories SET subject = ?, latest = ?, entries = entries + ?,
        bytes = bytes + ? WHERE id = ?";
    database.prepare_cached(update)?.execute(params![subject, latest, entries, bytes, row])?;

    let mut size = database.prepare_cached("SELECT entries, bytes FROM stories WHERE id = ?")?;
    loop {
        let (entries, bytes): (i64, i64) = size.query_one([row], |row| row.try_into())?;
        if entries <= STORY_ENTRIES && bytes <= STORY_BYTES {
            return Ok(());
        }
        // Entries are taken from the older half, calls first, since prompts and closing messages
        // are more useful to keep.
        let oldest = "id IN (SELECT id FROM (SELECT id, is_call FROM entries WHERE story = ?1
            ORDER BY id LIMIT ?2 * 5) ORDER BY is_call DESC, id LIMIT ?2)";
        if forget(database, oldest, [*row, entries / 10 + 1])? == 0 {
            return Ok(());
        }
    }
}

/// Deletes the oldest stories and entries until the whole history is within `bounds`.
fn enforce_bounds(database: &Connection, bounds: Bounds) -> Result<()> {
    let totals = "SELECT count(*), coalesce(sum(entries), 0), coalesce(sum(bytes), 0) FROM stories";
    loop {
        let (stories, entries, bytes): (i64, i64, i64) =
            database.prepare_cached(totals)?.query_one([], |row| row.try_into())?;
        let forgotten = if stories > bounds.stories {
            let stalest = "story IN (SELECT id FROM stories ORDER BY latest LIMIT ?)";
            forget(database, stalest, [stories - bounds.stories])?
        } else if entries > bounds.entries || bytes > bounds.bytes {
            let oldest = "id IN (SELECT id FROM entries ORDER BY id LIMIT ?)";
            forget(database, oldest, [entries / 100 + 1])?
        } else {
            0
        };
        if forgotten == 0 {
            return Ok(());
        }
    }
}

/// Deletes the entries that meet a condition, and any story left empty. Returns how many entries.
fn forget(database: &Connection, condition: &str, values: impl rusqlite::Params) -> Result<i64> {
    let mut lost: HashMap<i64, (i64, i64)> = HashMap::new();
    let delete = format!("DELETE FROM entries WHERE {condition} RETURNING story, {SIZE}");
    let mut delete = database.prepare_cached(&delete)?;
    for deleted in delete.query_map(values, |row| <(i64, i64)>::try_from(row))? {
        let (story, size) = deleted?;
        let (entries, bytes) = lost.entry(story).or_default();
        *entries += 1;
        *bytes += size;
    }
    for (story, (entries, bytes)) in &lost {
        let update = "UPDATE stories SET entries = entries - ?, bytes = bytes - ? WHERE id = ?";
        database.prepare_cached(update)?.execute([entries, bytes, story])?;
        database
            .prepare_cached("DELETE FROM stories WHERE id = ? AND entries <= 0")?
            .execute([story])?;
    }
    Ok(lost.values().map(|(entries, _)| entries).sum())
}

/// Deletes expired entries, and returns whether there were any.
pub(super) fn prune(
    database: &Connection,
    clock: RetentionClock,
    retention: Duration,
) -> Result<bool> {
    let batch = database.unchecked_transaction()?;
    let postdated = "UPDATE entries SET kept_from = ? WHERE kept_from > ?";
    batch.execute(postdated, [clock.believed.cast_signed(), clock.horizon()])?;
    let expired = forget(&batch, "kept_from < ?", [clock.expiry(retention)])?;
    batch.commit()?;
    if expired > 0 {
        // The write-ahead log still holds the deleted text, so it is emptied too.
        database.execute_batch("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")?;
    }
    Ok(expired > 0)
}
