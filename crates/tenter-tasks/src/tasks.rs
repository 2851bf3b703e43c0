//! [`Tasks`], the handle on a user's tasks, and the listings that it gives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Serialize, Serializer};
use tenter_engine::tools::rules::Places;
use tenter_engine::{Environment, Options, Trust};
use tenter_system::files::keep_private;

use crate::lease::Lease;
use crate::skill::Skill;
use crate::store::{Db, Store};
use crate::task::Task;
use crate::{Applied, Approval, Change, Error, Name, Result, Run, Settings, Status, due, strays};

pub(crate) const BOARD_ENDED: &str = "the board's process ended during the run";

/// A user's tasks. Clones share one connection to the store.
#[derive(Clone)]
pub struct Tasks(Arc<Shared>);

struct Shared {
    store: Store,
    state_dir: PathBuf,
    places: Places,
    environment: Environment,
}

/// A task in a list.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// What was set.
    #[serde(flatten)]
    pub settings: Settings,
    /// From its `SKILL.md`.
    pub description: String,
    /// When the next run starts, the delay included. In the past if the board is not running.
    #[serde(serialize_with = "in_local_time")]
    pub next_run: Option<Timestamp>,
    /// How long after its time each run starts.
    pub delay_seconds: i64,
    /// The active run, or else the run or skip that ended last.
    pub last_run: Option<Run>,
    /// Why its `SKILL.md` cannot be read.
    pub problem: Option<String>,
}

/// Everything about a task except its history.
#[derive(Clone, Debug, Serialize)]
pub struct Details {
    /// As in a list.
    #[serde(flatten)]
    pub summary: Summary,
    /// As its `SKILL.md` has it now.
    pub prompt: String,
    /// What "always allow" has saved.
    pub approvals: Vec<Approval>,
}

fn in_local_time<S: Serializer>(time: &Option<Timestamp>, out: S) -> Result<S::Ok, S::Error> {
    let local = |time: Timestamp| time.display_with_offset(TimeZone::system().to_offset(time));
    time.map(|time| local(time).to_string()).serialize(out)
}

impl Tasks {
    /// Opens the store in `tasks/` under Tenter's state folder, making it if need be.
    ///
    /// `environment` says where the client's configuration is, and is what runs inherit.
    pub fn open(state_dir: &Path, environment: Environment) -> Result<Self> {
        let state_dir = std::path::absolute(state_dir).map_err(Error::file(state_dir))?;
        let leases = state_dir.join("tasks").join("leases");
        keep_private(&state_dir.join("tasks")).map_err(Error::file(&state_dir))?;
        std::fs::create_dir_all(&leases).map_err(Error::file(&leases))?;
        let options = Options::new(".", Trust::Trusted, environment);
        let places = tenter_engine::tools::load::places(&options)
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let store = Store::open(&leases.with_file_name("tasks.db"))?;
        let environment = options.environment;
        Ok(Self(Arc::new(Shared { store, state_dir, places, environment })))
    }

    /// Every task, by name. The results of their latest runs, which can be long, are left out.
    pub fn list(&self) -> Result<Vec<Summary>> {
        let with_run = |db: &Db, task: Task| {
            Ok((latest(db, &task)?.map(|run| Run { result: None, ..run }), task))
        };
        let tasks: Vec<_> =
            self.read(|db| db.tasks()?.into_iter().map(|task| with_run(db, task)).collect())?;
        // The prompt files are read after the transaction, so that they do not hold up other
        // processes.
        Ok(tasks.into_iter().map(|(run, task)| summarise(task, run).0).collect())
    }

    /// One task.
    pub fn show(&self, name: &Name) -> Result<Details> {
        self.read(|db| {
            let task = db.task(name)?;
            let approvals = db.approvals(task.id)?;
            let run = latest(db, &task)?;
            let (summary, prompt) = summarise(task, run);
            Ok(Details { summary, prompt, approvals })
        })
    }

    /// A task's latest runs and skips, newest first.
    pub fn history(&self, name: &Name, limit: u32) -> Result<Vec<Run>> {
        self.read(|db| db.history(db.task(name)?.id, limit))
    }

    /// One run as it now stands.
    pub fn run(&self, id: i64) -> Result<Run> {
        self.read(|db| db.run(id))?.ok_or_else(|| Error::Missing("the task was removed".into()))
    }

    /// Makes a change that a person asked for. An agent's change goes through [`Tasks::propose`].
    pub fn apply(&self, name: &Name, change: &Change) -> Result<Applied> {
        self.mark_abandoned_runs()?;
        self.store().write(|db| {
            if let Change::Remove { .. } = change
                && let Some(removed) = strays::remove_if_damaged(db, name)?
            {
                return Ok(removed);
            }
            self.plan(db, name, change, &ZonedDateTime::now())?.commit(db)
        })
    }

    /// Whether a board's process is there to run the tasks.
    pub fn is_served(&self) -> bool {
        Lease::is_held(&self.lease("runner"))
    }

    fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.mark_abandoned_runs()?;
        self.store().read(work)
    }

    /// Marks runs as interrupted if no board is running. A board that was killed could not do so
    /// itself.
    fn mark_abandoned_runs(&self) -> Result<()> {
        if self.is_served() || self.store().read(|db| db.active_runs())?.is_empty() {
            return Ok(());
        }
        // A board that starts from here on must wait for this transaction to start a run.
        self.store().write(|db| if self.is_served() { Ok(()) } else { mark_interrupted(db) })
    }

    pub(crate) fn store(&self) -> &Store {
        &self.0.store
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.0.environment
    }

    pub(crate) fn home(&self) -> &Path {
        &self.0.places.home
    }

    /// Tenter's state folder.
    pub fn state_dir(&self) -> &Path {
        &self.0.state_dir
    }

    pub(crate) fn prompts_dir(&self) -> PathBuf {
        self.0.places.config_dir.join("scheduled-tasks")
    }

    pub(crate) fn worktrees_dir(&self) -> PathBuf {
        self.state_dir().join("tasks").join("worktrees")
    }

    /// The path of the lock file with this name.
    pub(crate) fn lease(&self, name: &str) -> PathBuf {
        self.state_dir().join("tasks").join("leases").join(name)
    }
}

pub(crate) fn mark_interrupted(db: &Db) -> Result<()> {
    for mut run in db.active_runs()?.into_iter().map(|active| active.run) {
        if run.status != Status::Queued {
            run.end(Status::Interrupted, BOARD_ENDED);
            db.save_run(&run)?;
        }
    }
    Ok(())
}

/// The entry for [`Summary::last_run`].
fn latest(db: &Db, task: &Task) -> Result<Option<Run>> {
    if let Some(active) = db.active_run(task.id)? {
        return Ok(Some(active));
    }
    match db.history(task.id, 1)?.pop() {
        // The run that caused this skip ended after it, and so is the later news.
        Some(skip) if due::was_behind_a_run(&skip) => {
            let outlasting =
                db.history(task.id, 100)?.into_iter().find(|run| run.status != Status::Skipped);
            Ok(outlasting.or(Some(skip)))
        }
        latest => Ok(latest),
    }
}

/// Returns the summary, and the prompt.
fn summarise(task: Task, last_run: Option<Run>) -> (Summary, String) {
    let (description, prompt, problem) = match Skill::read(&task.settings.prompt_file) {
        Ok(skill) => (skill.description(), skill.prompt(), None),
        Err(error) => (String::new(), String::new(), Some(error.to_string())),
    };
    let summary = Summary {
        next_run: task.next_start(&TimeZone::system()),
        delay_seconds: task.settings.name.delay().as_secs(),
        last_run,
        settings: task.settings,
        description,
        problem,
    };
    (summary, prompt)
}
