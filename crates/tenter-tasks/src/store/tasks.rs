//! The `tasks` and `approvals` tables.

use jiff::Timestamp;
use rusqlite::Row;

use super::{Db, json, time};
use crate::task::{Cursor, Task};
use crate::{Approval, Damaged, Error, Name, Result, Settings};

fn task(row: &Row) -> Result<Task> {
    Ok(Task { id: row.get("id")?, settings: json(row, "settings")?, cursor: json(row, "cursor")? })
}

impl Db<'_> {
    /// Every task whose row can be read.
    pub(crate) fn tasks(&self) -> Result<Vec<Task>> {
        let all = self.select("SELECT * FROM tasks ORDER BY name", [], |row| Ok(task(row).ok()))?;
        Ok(all.into_iter().flatten().collect())
    }

    pub(crate) fn damaged_tasks(&self) -> Result<Vec<Damaged>> {
        let all = self.select("SELECT * FROM tasks ORDER BY name", [], |row| {
            Ok(task(row).is_err().then(|| self.damage(row)))
        })?;
        Ok(all.into_iter().flatten().collect())
    }

    fn damage(&self, row: &Row) -> Damaged {
        let name: String = row.get("name").unwrap_or_default();
        let file = self.0.path().unwrap_or("tasks.db");
        let problem = format!(
            "the task `{name}` is damaged in {file}, and does not run: remove it, and add it again"
        );
        Damaged { name, problem }
    }

    pub(crate) fn names(&self) -> Result<Vec<String>> {
        self.select("SELECT name FROM tasks", [], |row| Ok(row.get(0).unwrap_or_default()))
    }

    pub(crate) fn task(&self, name: &Name) -> Result<Task> {
        let sql = "SELECT * FROM tasks WHERE name = ?";
        let named = |row: &Row| task(row).map_err(|_| Error::Conflict(self.damage(row).problem));
        if let Some(task) = self.select(sql, [name.as_str()], named)?.pop() {
            return Ok(task);
        }
        let names = self.names()?;
        let hint = tenter_base::nearest(name.as_str(), names.iter().map(String::as_str))
            .map(|nearest| format!("; did you mean `{nearest}`?"));
        Err(Error::Missing(format!("there is no task `{name}`{}", hint.unwrap_or_default())))
    }

    pub(crate) fn task_by_id(&self, id: i64) -> Result<Option<Task>> {
        let sql = "SELECT * FROM tasks WHERE id = ?";
        let mut found = self.select(sql, [id], |row| Ok(task(row).ok()))?;
        Ok(found.pop().flatten())
    }

    /// Adds the task, or replaces the settings of the one with its name.
    pub(crate) fn save_task(&self, settings: &Settings, cursor: Cursor) -> Result<()> {
        let sql = "INSERT INTO tasks (name, settings, cursor) VALUES (?1, ?2, ?3)
                   ON CONFLICT (name) DO UPDATE SET settings = ?2, cursor = ?3";
        let (json, cursor) = (serde_json::to_string(settings)?, serde_json::to_string(&cursor)?);
        self.execute(sql, (settings.name.as_str(), json, cursor)).map(drop)
    }

    pub(crate) fn remove_task(&self, name: &Name) -> Result<()> {
        self.execute("DELETE FROM tasks WHERE name = ?", [name.as_str()]).map(drop)
    }

    pub(crate) fn approvals(&self, task: i64) -> Result<Vec<Approval>> {
        self.select("SELECT * FROM approvals WHERE task = ? ORDER BY id", [task], |row| {
            Ok(Approval {
                id: row.get("id")?,
                rule: row.get("rule")?,
                granted_at: time(row, "granted_at").unwrap_or_default(),
                device: row.get("device")?,
            })
        })
    }

    pub(crate) fn approve(&self, task: i64, rule: &str, device: &str) -> Result<()> {
        let sql = "INSERT INTO approvals (task, rule, granted_at, device) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO NOTHING";
        self.execute(sql, (task, rule, Timestamp::now().to_string(), device)).map(drop)
    }

    pub(crate) fn revoke(&self, approval: i64) -> Result<()> {
        self.execute("DELETE FROM approvals WHERE id = ?", [approval]).map(drop)
    }
}
