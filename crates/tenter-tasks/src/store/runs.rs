//! The `runs` table: each task's history of runs and skips.

use std::path::PathBuf;

use rusqlite::Row;

use super::{Db, json};
use crate::{Result, Run, Status};

/// A run that has not ended. A task has at most one.
pub(crate) struct Active {
    pub(crate) task: i64,
    pub(crate) run: Run,
    /// Someone has asked for it to stop.
    pub(crate) stopping: bool,
}

fn run(row: &Row) -> Result<Run> {
    let damaged = |_| {
        let reason = Some("this entry is damaged in tasks.db".to_owned());
        Run { status: Status::Interrupted, reason, ..Run::default() }
    };
    Ok(Run { id: row.get("id")?, ..json(row, "record").unwrap_or_else(damaged) })
}

impl Db<'_> {
    /// Newest first.
    pub(crate) fn history(&self, task: i64, limit: u32) -> Result<Vec<Run>> {
        self.select(
            "SELECT * FROM runs WHERE task = ? ORDER BY id DESC LIMIT ?",
            (task, limit),
            run,
        )
    }

    pub(crate) fn run(&self, id: i64) -> Result<Option<Run>> {
        Ok(self.select("SELECT * FROM runs WHERE id = ?", [id], run)?.pop())
    }

    pub(crate) fn active_run(&self, task: i64) -> Result<Option<Run>> {
        Ok(self.select("SELECT * FROM runs WHERE active AND task = ?", [task], run)?.pop())
    }

    /// Oldest first.
    pub(crate) fn active_runs(&self) -> Result<Vec<Active>> {
        let sql = "SELECT * FROM runs INDEXED BY no_overlap WHERE active ORDER BY id";
        self.select(sql, [], |row| {
            Ok(Active { task: row.get("task")?, run: run(row)?, stopping: row.get("stopping")? })
        })
    }

    pub(crate) fn runs_with_worktrees(&self, task: i64) -> Result<Vec<Run>> {
        let sql = "SELECT * FROM runs WHERE task = ? AND record ->> 'worktree' IS NOT NULL";
        self.select(sql, [task], run)
    }

    pub(crate) fn worktree_paths(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT * FROM runs INDEXED BY worktrees WHERE record ->> 'worktree' IS NOT NULL";
        let runs = self.select(sql, [], run)?;
        Ok(runs.into_iter().filter_map(|run| Some(run.worktree?.path)).collect())
    }

    /// Adds a run, and returns it with its id.
    pub(crate) fn add_run(&self, task: i64, run: Run) -> Result<Run> {
        let sql = "INSERT INTO runs (task, active, record) VALUES (?, ?, ?)";
        self.execute(sql, (task, run.status.is_active(), serde_json::to_string(&run)?))?;
        Ok(Run { id: self.0.last_insert_rowid(), ..run })
    }

    /// Does nothing if the run has gone with its task.
    pub(crate) fn save_run(&self, run: &Run) -> Result<()> {
        let sql = "UPDATE runs SET active = ?, record = ? WHERE id = ?";
        self.execute(sql, (run.status.is_active(), serde_json::to_string(run)?, run.id)).map(drop)
    }

    pub(crate) fn ask_to_stop(&self, run: i64) -> Result<()> {
        self.execute("UPDATE runs SET stopping = 1 WHERE id = ?", [run]).map(drop)
    }
}
