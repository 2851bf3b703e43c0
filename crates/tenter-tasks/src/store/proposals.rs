//! The `proposals` table: agents' changes that wait for a person, and the verdicts on them.

use serde::{Deserialize, Serialize};

use super::{Db, json};
use crate::{Applied, Change, Name, Origin, Result};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) name: Name,
    pub(crate) change: Change,
    pub(crate) origin: Origin,
}

/// What was done, or why nothing was.
pub(crate) type Verdict = Result<Applied, String>;

impl Db<'_> {
    pub(crate) fn propose(&self, proposal: &Proposal) -> Result<i64> {
        let sql = "INSERT INTO proposals (proposal) VALUES (?)";
        self.execute(sql, [serde_json::to_string(proposal)?])?;
        Ok(self.0.last_insert_rowid())
    }

    pub(crate) fn open_proposals(&self) -> Result<Vec<(i64, Proposal)>> {
        let sql = "SELECT * FROM proposals WHERE verdict IS NULL ORDER BY id";
        let read = |row: &rusqlite::Row| Some((row.get("id").ok()?, json(row, "proposal").ok()?));
        // One that is damaged cannot be shown, and so is never allowed.
        Ok(self.select(sql, [], |row| Ok(read(row)))?.into_iter().flatten().collect())
    }

    pub(crate) fn verdict(&self, id: i64) -> Result<Option<Verdict>> {
        let sql = "SELECT verdict FROM proposals WHERE id = ? AND verdict IS NOT NULL";
        Ok(self.select(sql, [id], |row| json(row, "verdict"))?.pop())
    }

    pub(crate) fn decide(&self, id: i64, verdict: &Verdict) -> Result<()> {
        let sql = "UPDATE proposals SET verdict = ? WHERE id = ?";
        self.execute(sql, (serde_json::to_string(verdict)?, id)).map(drop)
    }

    pub(crate) fn withdraw(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM proposals WHERE id = ?", [id]).map(drop)
    }
}
