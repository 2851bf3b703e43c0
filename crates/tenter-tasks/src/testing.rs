//! A fixture for unit tests: a task store, a home and a project in a temporary folder.

use std::path::PathBuf;

use jiff::ZonedDateTime;
use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_engine::Environment;

use crate::{Applied, Change, Result, Tasks};

pub(crate) struct Scratch {
    pub(crate) tasks: Tasks,
    pub(crate) project: PathBuf,
    root: TempDir,
}

fn open(root: &TempDir) -> Tasks {
    let home = root.path().join("home");
    let environment = Environment::from_iter(tenter_testing::environment(&home));
    let tasks = Tasks::open(&root.path().join("state"), environment).unwrap();
    tasks.store().skip_syncing();
    tasks
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let project = tenter_system::files::real_path(root.path()).unwrap().join("my prôject");
        std::fs::create_dir(&project).unwrap();
        Self { tasks: open(&root), project, root }
    }

    pub(crate) fn reopen(&mut self) {
        self.tasks = open(&self.root);
    }

    pub(crate) fn add_at(&self, name: &str, mut fields: Value, now: &ZonedDateTime) {
        (fields["folder"], fields["prompt"]) = (json!(self.project), json!("Go."));
        let change = Change::Add { fields: serde_json::from_value(fields).unwrap(), adopt: false };
        self.apply(name, &change, now).unwrap();
    }

    pub(crate) fn edit_at(
        &self,
        name: &str,
        fields: Value,
        now: &ZonedDateTime,
    ) -> Result<Applied> {
        self.apply(name, &Change::Edit(serde_json::from_value(fields).unwrap()), now)
    }

    fn apply(&self, name: &str, change: &Change, now: &ZonedDateTime) -> Result<Applied> {
        self.tasks.store().write(|db| self.tasks.plan(db, &name.parse()?, change, now)?.commit(db))
    }
}
