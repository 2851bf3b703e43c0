//! What a list of tasks would otherwise pass over: damaged rows, and the worktrees of tasks that
//! were removed.

use std::path::PathBuf;

use serde::Serialize;

use crate::store::Db;
use crate::{Applied, Name, Result, Tasks};

/// A task whose row in the store cannot be read. It does not run, and can only be removed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Damaged {
    /// Its name.
    pub name: String,
    /// A sentence that names the file and the cure.
    pub problem: String,
}

impl Tasks {
    /// The tasks that [`Tasks::list`] leaves out.
    pub fn damaged(&self) -> Result<Vec<Damaged>> {
        self.store().read(|db| db.damaged_tasks())
    }

    /// Worktrees that were kept for the work in them, and whose task has since been removed.
    pub fn left_behind(&self) -> Result<Vec<PathBuf>> {
        let Ok(entries) = self.worktrees_dir().read_dir() else { return Ok(Vec::new()) };
        let mut found: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        let known = self.store().read(|db| db.worktree_paths())?;
        found.retain(|path| !known.contains(path));
        found.sort();
        Ok(found)
    }
}

/// Removes the task of this name if it is damaged. Its prompt stays, since its place is not known.
pub(crate) fn remove_if_damaged(db: &Db, name: &Name) -> Result<Option<Applied>> {
    if db.damaged_tasks()?.iter().all(|damaged| damaged.name != name.as_str()) {
        return Ok(None);
    }
    db.remove_task(name)?;
    let message = format!("Removed {name}, which was damaged. Its prompt file stays.");
    Ok(Some(Applied { message, run: None }))
}
