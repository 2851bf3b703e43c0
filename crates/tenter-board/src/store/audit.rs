//! The audit log: who decided what, and who paired or revoked a device.
//!
//! An entry is built only from what its card showed, so no environment variable can end up in it.

use std::time::Duration;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Device, RetentionClock, Store};
use crate::text::head;
use crate::{Answer, Error, Millis, RequestView, SessionView, now};

/// The most entries that are kept.
const ENTRIES: i64 = 50_000;
/// Characters in a summary or a detail.
const TEXT: usize = 2_000;
/// Rows read at a time, so that a long search never keeps a decision waiting for the database.
const ROWS_PER_READ: u32 = 500;

/// A decision on a request, or a change to the paired devices and tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    /// When.
    pub at: Millis,
    /// The name of who acted.
    pub device: String,
    /// Its id, since names need not differ.
    pub device_id: String,
    /// The session's agent.
    pub agent: String,
    /// The session's id.
    pub session: String,
    /// What the session was called. Entries from 0.1.0 have none.
    #[serde(default)]
    pub name: String,
    /// Names the session's story in the history.
    #[serde(default)]
    pub story: String,
    /// The session's folder.
    pub project: String,
    /// The request's tool.
    pub tool: String,
    /// The command, path, plan or first question; or the credential's name.
    pub summary: String,
    /// The digest of all that was shown.
    pub digest: String,
    /// `allow`, `always`, `deny`, `answers` or `released`; or `paired`, `token`, `renamed` or
    /// `revoked`; or `damaged` for an entry that cannot be read.
    pub decision: String,
    /// The rule, reason or answers; or the credential's id.
    pub detail: String,
}

impl AuditEntry {
    fn new(by: &Device, decision: &str, summary: &str, detail: &str) -> Self {
        Self {
            at: now(),
            device: by.name.clone(),
            device_id: by.id.clone(),
            decision: decision.to_owned(),
            summary: head(summary, TEXT),
            detail: head(detail, TEXT),
            ..Self::default()
        }
    }

    /// With no answer, the request was sent to the terminal.
    pub(crate) fn decision(
        by: &Device,
        session: &SessionView,
        request: &RequestView,
        answer: Option<&Answer>,
    ) -> Self {
        let detail = answer.and_then(|answer| request.details_of(answer));
        let decision = answer.map_or("released", Answer::word);
        Self {
            agent: if session.demo { "demo".to_owned() } else { session.agent.clone() },
            session: session.id.clone(),
            name: session.name.clone(),
            story: session.story.clone(),
            project: session.cwd.clone(),
            tool: head(&request.tool, TEXT),
            digest: request.digest.clone(),
            ..Self::new(by, decision, &request.summary(), &detail.unwrap_or_default())
        }
    }

    pub(crate) fn credential(by: &Device, change: &str, holder: &Device) -> Self {
        Self::new(by, change, &holder.name, &holder.id)
    }

    /// Whether each of `words`, which are in lower case, is somewhere in it.
    fn mentions(&self, words: &[&str]) -> bool {
        let verb = match self.decision.as_str() {
            "allow" | "always" => "allowed",
            "deny" => "denied",
            "answers" => "answered",
            _ => "",
        };
        let Self { device, agent, session, name, project, tool, summary, decision, detail, .. } =
            self;
        let fields: [&str; 10] =
            [device, agent, session, name, project, tool, summary, decision, detail, verb];
        let text = fields.join("\n").to_lowercase();
        words.iter().all(|word| text.contains(word))
    }
}

impl Store {
    pub(crate) fn record(&self, entry: &AuditEntry) -> Result<(), Error> {
        let json = serde_json::to_string(entry).expect("an entry is plain data");
        let kept_from = self.retention_clock().stamp(entry.at);
        let values = params![entry.at.cast_signed(), kept_from.cast_signed(), json];
        let insert = "INSERT INTO audit (at, kept_from, entry) VALUES (?, ?, ?)";
        self.with(|db| db.execute(insert, values))?;
        Ok(())
    }

    /// The latest entries, newest first.
    pub fn audit(&self, limit: u32) -> Result<Vec<AuditEntry>, Error> {
        Ok(self.audit_before(i64::MAX, limit)?.into_iter().map(|(_, entry)| entry).collect())
    }

    /// The entries before an id, newest first, each with its own id.
    fn audit_before(&self, id: i64, limit: u32) -> Result<Vec<(i64, AuditEntry)>, Error> {
        let query = "SELECT id, at, entry FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?";
        let read = |row: &rusqlite::Row| {
            let json = row.get::<_, String>(2).unwrap_or_default();
            let at = row.get::<_, i64>(1)?.cast_unsigned();
            let damaged =
                |_| AuditEntry { at, decision: "damaged".into(), ..AuditEntry::default() };
            Ok((row.get(0)?, serde_json::from_str(&json).unwrap_or_else(damaged)))
        };
        Ok(self.with(|db| {
            db.prepare_cached(query)?.query_map(params![id, limit], read)?.collect::<Result<_, _>>()
        })?)
    }

    /// The decisions before an id that hold every word of `search`, newest first, with their ids.
    pub(crate) fn decisions(
        &self,
        search: &str,
        mut before: i64,
        limit: usize,
    ) -> Result<Vec<(i64, AuditEntry)>, Error> {
        let search = search.to_lowercase();
        let words: Vec<_> = search.split_whitespace().collect();
        let is_wanted = |(_, entry): &(i64, AuditEntry)| {
            (!entry.digest.is_empty() || entry.decision == "damaged") && entry.mentions(&words)
        };
        let mut found = Vec::new();
        while found.len() < limit {
            let rows = self.audit_before(before, ROWS_PER_READ)?;
            let Some(&(oldest, _)) = rows.last() else { break };
            before = oldest;
            found.extend(rows.into_iter().filter(is_wanted));
        }
        found.truncate(limit);
        Ok(found)
    }

    /// Drops the entries that are too old or too many. Gives whether there were any.
    pub(crate) fn prune(
        &self,
        calendar: RetentionClock,
        retention: Duration,
    ) -> Result<bool, Error> {
        let postdated = "UPDATE audit SET kept_from = ? WHERE kept_from > ?";
        let expired =
            "DELETE FROM audit WHERE kept_from < ? OR id <= (SELECT max(id) FROM audit) - ?";
        let dropped = self.with(|db| {
            db.execute(postdated, [calendar.believed.cast_signed(), calendar.horizon()])?;
            db.execute(expired, [calendar.expiry(retention), ENTRIES])
        })?;
        Ok(dropped > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    fn record(store: &Store, summary: &str, at: Millis) {
        let entry = AuditEntry::new(&Device::built_in("test"), "allow", summary, "");
        store.record(&AuditEntry { at, ..entry }).unwrap();
    }

    fn kept(store: &Store) -> Vec<String> {
        store.audit(9).unwrap().into_iter().map(|entry| entry.summary).collect()
    }

    #[test]
    fn old_entries_and_those_past_the_limit_go() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        let later = now() + 7_200_000;
        record(&store, "old secret", now());
        record(&store, "first", later);
        record(&store, "second", later);
        let calendar = store.advance_retention_clock(later, Duration::ZERO).unwrap();
        store.prune(calendar, HOUR).unwrap();
        assert_eq!(kept(&store), ["second", "first"]);
        let file = std::fs::read(home.path().join("board/board.db")).unwrap();
        assert!(!String::from_utf8_lossy(&file).contains("old secret"));

        store.with(|db| db.execute("UPDATE audit SET id = ? WHERE id = 3", [ENTRIES + 2])).unwrap();
        store.prune(calendar, HOUR).unwrap();
        assert_eq!(kept(&store), ["second"]);
    }

    #[test]
    fn neither_a_wrong_clock_nor_a_damaged_row_costs_another_entry() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        let next_year = now() + 365 * 24 * 3_600_000;
        for (summary, clock) in [("today", now()), ("ahead", next_year), ("behind", 5), ("", now())]
        {
            let calendar = store.advance_retention_clock(clock, Duration::ZERO).unwrap();
            record(&store, summary, clock);
            assert!(!store.prune(calendar, HOUR).unwrap());
        }
        store.with(|db| db.execute("UPDATE audit SET entry = '{' WHERE id = 4", [])).unwrap();
        assert_eq!(kept(&store), ["", "behind", "ahead", "today"]);
        assert_eq!(store.audit(1).unwrap()[0].decision, "damaged");
    }
}
