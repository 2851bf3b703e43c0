//! Reading stories from the history, as the JSON that the page takes.
//!
//! A row that cannot be read is shown as damaged, or left out of a summary. It never fails a query.

use rusqlite::{Connection, Result, Row, named_params, params};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Entry, History, Kind, SessionInfo};
use crate::text::{closing_question, head};
use crate::{Error, markdown};

/// Characters of a prompt or a closing message in a list.
const PREVIEW_CHARS: usize = 300;

const SUMMARIES: &str = "
    SELECT key, subject, latest, entries, is_news, ending,
        (SELECT entry FROM entries WHERE id = latest) AS latest_entry,
        (SELECT entry FROM entries WHERE id = prompt) AS prompt_entry,
        (SELECT entry FROM entries WHERE id = ending) AS ending_entry
    FROM stories";

fn parsed<T: DeserializeOwned>(row: &Row, column: &str) -> Option<T> {
    serde_json::from_str(&row.get::<_, String>(column).ok()?).ok()
}

fn summary(row: &Row) -> Result<Value> {
    let subject: SessionInfo = parsed(row, "subject").unwrap_or_default();
    let entry = |column| parsed::<Entry>(row, column);
    let ending = entry("ending_entry").map(|ending| {
        let gist = closing_question(&ending.text).unwrap_or(&ending.text);
        let gist = markdown::words(&head(gist, PREVIEW_CHARS));
        json!({"kind": ending.kind, "at": ending.at, "text": gist})
    });
    let mut summary = json!(subject);
    summary["story"] = row.get::<_, String>("key")?.into();
    summary["latest"] = row.get::<_, i64>("latest")?.into();
    summary["entries"] = row.get::<_, i64>("entries")?.into();
    summary["at"] = json!(entry("latest_entry").map(|latest| latest.at));
    summary["prompt"] =
        json!(entry("prompt_entry").map(|prompt| head(&prompt.text, PREVIEW_CHARS)));
    summary["is_news"] = (ending.is_some() && row.get("is_news")?).into();
    summary["ending"] = json!(ending);
    Ok(summary)
}

fn summaries(
    database: &Connection,
    rest: &str,
    values: impl rusqlite::Params,
) -> Result<Vec<Value>> {
    let mut query = database.prepare_cached(&format!("{SUMMARIES} {rest}"))?;
    Ok(query.query_map(values, summary)?.map_while(Result::ok).collect())
}

fn shown_entry(row: &Row) -> Result<Value> {
    let damaged = || Entry::new(Kind::Warning, "This entry is damaged.".into(), 0);
    let entry = parsed(row, "entry").unwrap_or_else(damaged);
    let mut shown = json!(entry);
    shown["id"] = row.get::<_, i64>("id")?.into();
    if matches!(entry.kind, Kind::Message | Kind::Finished | Kind::Question) {
        shown["text"] = "".into();
        shown["markdown"] = json!(markdown::parse(&entry.text));
    }
    for column in ["outcome", "error", "verdict", "device", "note"] {
        shown[column] = json!(row.get::<_, String>(column).ok());
    }
    Ok(shown)
}

impl History {
    /// The id of the latest entry, after which new ones must come.
    pub(crate) fn latest_id(&self) -> u64 {
        let latest = "SELECT coalesce(max(id), 0) FROM entries";
        let latest = self.with(|database| database.query_one(latest, [], |row| row.get(0)));
        latest.map_or(0, i64::cast_unsigned)
    }

    /// A page of stories, the most recently changed first.
    pub(super) fn stories(&self, before: i64, limit: u32) -> Result<Vec<Value>, Error> {
        let rest =
            "WHERE id IN (SELECT id FROM stories WHERE latest < ? ORDER BY latest DESC LIMIT ?)
            ORDER BY latest DESC";
        self.with(|database| summaries(database, rest, params![before, limit]))
    }

    /// The stories whose ending nobody has seen, the latest first.
    pub(super) fn news(&self, limit: u32) -> Result<Vec<Value>, Error> {
        let rest = "WHERE is_news AND ending_entry NOT NULL ORDER BY ending DESC LIMIT ?";
        self.with(|database| summaries(database, rest, [limit]))
    }

    pub(super) fn story(&self, key: &str) -> Result<Option<Value>, Error> {
        Ok(self.with(|database| summaries(database, "WHERE key = ?", [key]))?.pop())
    }

    /// The last prompt of the story with this key.
    pub(crate) fn prompt(&self, key: &str) -> Option<String> {
        let story = self.story(key).ok().flatten()?;
        story["prompt"].as_str().map(str::to_owned)
    }

    /// A page of a story's entries, newest first.
    pub(super) fn entries(&self, key: &str, before: i64, limit: u32) -> Result<Vec<Value>, Error> {
        let query = "SELECT * FROM entries WHERE story = (SELECT id FROM stories WHERE key = ?)
            AND id < ? ORDER BY id DESC LIMIT ?";
        self.with(|database| {
            let mut query = database.prepare_cached(query)?;
            let rows = query.query_map(params![key, before, limit], shown_entry)?;
            Ok(rows.map_while(Result::ok).collect())
        })
    }

    /// Marks the ending of one story, or of all, as seen. An ending after the entry `until` stays
    /// unseen, because the page had not shown it yet.
    pub(super) fn mark_seen(&self, key: Option<&str>, until: i64) -> Result<(), Error> {
        let update = "UPDATE stories SET is_news = 0
            WHERE is_news AND ending <= :until AND (:key IS NULL OR key = :key)";
        let values = named_params! {":until": until, ":key": key};
        self.with(|database| database.execute(update, values).map(drop))
    }
}
