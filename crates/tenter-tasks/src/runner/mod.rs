//! The scheduler, which runs in the board's process.
//!
//! Twice a second it looks at the clock and the store. It queues the runs that are due, starts a
//! `job` for each, and starts a `review` for each change that an agent has proposed.

mod always;
mod conversation;
mod job;
mod launch;
mod review;
mod tile;

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use tenter_board::{Board, State};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use self::job::Job;
use self::tile::Tile;
use crate::due::{self, Absence};
use crate::lease::Lease;
use crate::store::{Active, Proposal};
use crate::tasks::{BOARD_ENDED, mark_interrupted};
use crate::{Name, Origin, Result, Status, Tasks, limits};

/// How often the clock is read. A timer would not do, since timers stop while a computer sleeps.
const TICK: Duration = Duration::from_millis(500);
/// The next start is worked out again at least this often, since the time zone may change.
const REFRESH: Duration = Duration::from_secs(60);
/// How long the tile of a run that has ended stays on the board.
const LINGER: Duration = Duration::from_secs(30 * 60);

/// The programs that a run starts.
#[derive(Clone, Debug)]
pub struct Programs {
    /// Claude Code: a whole path, or a name to look for on the `PATH` of the tasks' environment.
    pub client: PathBuf,
    /// Tenter, which serves a run its MCP tools.
    pub tenter: PathBuf,
}

/// Starts runs when they are due, and puts agents' changes to a person.
pub struct Runner {
    tasks: Tasks,
    board: Board,
    programs: Programs,
    /// By the run's id.
    jobs: HashMap<i64, (Tile, JoinHandle<()>)>,
    /// By the proposal's id.
    reviews: HashMap<i64, JoinHandle<()>>,
    /// The tiles of runs that have ended, and when they did.
    lingering: HashMap<Name, (Tile, Instant)>,
    absence: Absence,
    next_start: Option<Timestamp>,
    /// The store's version at the last look, and when that was.
    seen: Option<((u32, u64), Instant)>,
    _lock: Lease,
}

impl Runner {
    /// Takes charge of the tasks, and marks the runs that an earlier process left unfinished.
    pub async fn start(tasks: Tasks, board: Board, programs: Programs) -> Result<Self> {
        let lock = Lease::take(&tasks.lease("runner")).await?;
        tasks.store().write(mark_interrupted)?;
        tokio::spawn(job::tidy_leftovers(tasks.clone(), job::leftovers(&tasks)?));
        Ok(Self {
            tasks,
            board,
            programs,
            jobs: HashMap::new(),
            reviews: HashMap::new(),
            lingering: HashMap::new(),
            absence: Absence::Stopped,
            next_start: None,
            seen: None,
            _lock: lock,
        })
    }

    /// Works until `stop` resolves, and then ends the runs that are under way.
    pub async fn run(mut self, stop: impl Future<Output = ()>) {
        let error_tile = Tile::new(&self.board, "/scheduler", "Scheduled tasks");
        let mut stop = std::pin::pin!(stop);
        let mut is_failing = false;
        loop {
            // An error such as a full disk may pass, so it is shown and the tick is tried again.
            match self.tick() {
                Err(error) if !is_failing => {
                    error_tile.show(State::Error, Some(error.to_string()));
                    is_failing = true;
                }
                Ok(()) if is_failing => {
                    error_tile.remove();
                    is_failing = false;
                }
                _ => {}
            }
            if tokio::time::timeout(TICK, &mut stop).await.is_ok() {
                break;
            }
        }
        for review in self.reviews.values() {
            review.abort();
        }
        for (tile, _) in self.jobs.values() {
            tile.stop(Status::Interrupted, BOARD_ENDED);
        }
        for (_, job) in self.jobs.into_values() {
            _ = job.await;
        }
    }

    fn tick(&mut self) -> Result<()> {
        let now = ZonedDateTime::now();
        let version = self.tasks.store().read(|db| db.version())?;
        let is_current =
            self.seen.is_some_and(|(seen, at)| seen == version && at.elapsed() < REFRESH)
                && self.next_start.is_none_or(|start| now.timestamp() < start);
        if is_current && self.jobs.is_empty() && self.reviews.is_empty() {
            return Ok(());
        }
        if !is_current {
            self.next_start =
                self.tasks.store().write(|db| due::advance(db, &now, self.absence))?;
            // From now on the board is running, so a missed time means that the computer slept.
            self.absence = Absence::Asleep;
            self.seen = Some((version, Instant::now()));
        }
        self.update_runs()?;
        self.update_proposals()?;
        self.remove_old_tiles()
    }

    /// Brings the jobs into line with the store: stops those that were asked to, and starts queued
    /// runs.
    fn update_runs(&mut self) -> Result<()> {
        for (_, (tile, _)) in self.jobs.extract_if(|_, (_, job)| job.is_finished()) {
            self.lingering.extend(tile.id().parse().map(|name| (name, (tile, Instant::now()))));
        }
        let active = self.tasks.store().read(|db| db.active_runs())?;
        for (id, (tile, _)) in &self.jobs {
            if active
                .iter()
                .find(|active| active.run.id == *id)
                .is_none_or(|active| active.stopping)
            {
                tile.stop(Status::Stopped, "it was stopped");
            }
        }
        let mut working =
            active.iter().filter(|active| active.run.status == Status::Running).count();
        for Active { task, mut run, .. } in active {
            if run.status == Status::Queued && working < limits::WORKING_RUNS {
                self.begin(task, run.id)?;
                working += 1;
            } else if run.status != Status::Queued && !self.jobs.contains_key(&run.id) {
                run.end(Status::Interrupted, "its end could not be recorded");
                self.tasks.store().write(|db| db.save_run(&run))?;
            }
        }
        Ok(())
    }

    /// Starts a queued run. It is marked as running before any process starts, so it never starts
    /// twice.
    fn begin(&mut self, task: i64, run: i64) -> Result<()> {
        let claimed = self.tasks.store().write(|db| {
            let run = db.run(run)?.filter(|run| run.status == Status::Queued);
            let Some((task, mut run)) = db.task_by_id(task)?.zip(run) else { return Ok(None) };
            run.status = Status::Running;
            run.started_at = Some(Timestamp::now());
            db.save_run(&run).map(|()| Some((task, run)))
        })?;
        let Some((task, record)) = claimed else { return Ok(()) };
        let name = &task.settings.name;
        self.lingering.remove(name);
        let tile = Tile::new(&self.board, name.as_str(), name.as_str()).at(&task.settings.folder);
        let (tasks, programs) = (self.tasks.clone(), self.programs.clone());
        let job = Job { tasks, programs, tile: tile.clone(), task, run: record };
        self.jobs.insert(run, (tile, tokio::spawn(job.work())));
        Ok(())
    }

    /// Starts a review for each open proposal, and drops the proposals whose process has gone.
    fn update_proposals(&mut self) -> Result<()> {
        let mut open = self.tasks.store().read(|db| db.open_proposals())?;
        let is_orphan = |(id, _): &mut (i64, _)| !Lease::is_held(&self.tasks.proposal_lease(*id));
        for (id, _) in open.extract_if(.., is_orphan) {
            self.tasks.forget_proposal(id)?;
        }
        let withdrawn = self.reviews.extract_if(|id, _| open.iter().all(|(open, _)| open != id));
        for (_, review) in withdrawn {
            review.abort();
        }
        for (id, proposal) in open {
            if self.reviews.get(&id).is_none_or(JoinHandle::is_finished) {
                let tile = self.tile_of(id, &proposal);
                let review = review::review(self.tasks.clone(), tile, id, proposal);
                self.reviews.insert(id, tokio::spawn(review));
            }
        }
        Ok(())
    }

    /// The tile for a proposal's card. A run's proposal uses the run's own tile, so that the run
    /// counts as waiting.
    fn tile_of(&self, id: i64, proposal: &Proposal) -> Tile {
        match proposal.origin {
            Origin::Run(run) if self.jobs.contains_key(&run) => self.jobs[&run].0.clone(),
            _ => Tile::new(&self.board, &format!("/change/{id}"), "An agent").ending_with_card(),
        }
    }

    /// Removes the tiles of runs that ended long ago, or whose task is gone.
    fn remove_old_tiles(&mut self) -> Result<()> {
        let names = self.tasks.store().read(|db| db.names())?;
        let is_over = |name: &Name, (_, ended): &mut (Tile, Instant)| {
            ended.elapsed() > LINGER || !names.iter().any(|known| known == name.as_str())
        };
        for (_, (tile, _)) in self.lingering.extract_if(is_over) {
            tile.remove();
        }
        Ok(())
    }
}
