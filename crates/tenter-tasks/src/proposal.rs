//! The agent's side of a change: it stores a proposal, and waits for the board's process to make
//! it.
//!
//! Claude Code's own permission prompt cannot protect a task, since a mode, a rule or a hook can
//! answer it, and other agents may have none. So the asking process never makes the change itself.
//! `runner::review` is the other side.

use std::time::Duration;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};
use tenter_system::process::Process;

use crate::lease::Lease;
use crate::store::Proposal;
use crate::{Applied, Change, Error, Name, Result, Tasks, limits};

/// The variable that gives a run's id to every process that the run starts.
pub(crate) const RUN_VARIABLE: &str = "TENTER_TASK_RUN";
const POLL: Duration = Duration::from_millis(200);

/// Who wants a change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The scheduled run with this id.
    Run(i64),
    /// Any other agent.
    Agent,
}

/// A proposal that is waiting. Its card leaves the board if this is dropped, or its process dies.
struct Pending<'a> {
    tasks: &'a Tasks,
    id: i64,
    _alive: Option<Lease>,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        // If this fails, the board sees that the lease has ended.
        _ = self.tasks.forget_proposal(self.id);
    }
}

impl Tasks {
    /// The run that this process is part of: by its environment or by its ancestors.
    pub fn enclosing_run(&self) -> Result<Option<Origin>> {
        if let Some(id) = self.environment().get(RUN_VARIABLE) {
            return Ok(Some(id.parse().map_or(Origin::Agent, Origin::Run)));
        }
        if !self.is_served() {
            return Ok(None);
        }
        let runs = self.store().read(|db| db.active_runs())?;
        let run_of =
            |process: Process| runs.iter().find(|active| active.run.pid == Some(process.pid));
        Ok(Process::ancestors().find_map(run_of).map(|active| Origin::Run(active.run.id)))
    }

    /// Puts a change on the board, and waits for a person however long that takes.
    pub async fn propose(&self, name: &Name, change: &Change, origin: Origin) -> Result<Applied> {
        let pending = self.store().write(|db| {
            // A change that cannot be made is not worth a person's time.
            self.plan(db, name, change, &ZonedDateTime::now())?;
            if !self.is_served() {
                return Err(Error::NotApproved(format!(
                    "nothing was changed: a person must approve it on the board, and {}",
                    Error::BoardDown
                )));
            }
            if db.open_proposals()?.len() >= limits::PROPOSALS {
                return Err(Error::Conflict("too many changes are waiting for approval".into()));
            }
            let id =
                db.propose(&Proposal { name: name.clone(), change: change.clone(), origin })?;
            Ok((id, Lease::try_take(&self.proposal_lease(id))?))
        });
        let pending = pending.map(|(id, _alive)| Pending { tasks: self, id, _alive })?;
        loop {
            tokio::time::sleep(POLL).await;
            // This is read before the verdict, so that a verdict given as the board stops is still
            // seen.
            let is_served = self.is_served();
            match self.store().read(|db| db.verdict(pending.id))? {
                Some(verdict) => return verdict.map_err(Error::NotApproved),
                None if is_served => {}
                None => {
                    let problem = "nothing was changed: the board stopped before anyone answered";
                    return Err(Error::NotApproved(problem.into()));
                }
            }
        }
    }

    pub(crate) fn proposal_lease(&self, id: i64) -> std::path::PathBuf {
        self.lease(&format!("proposal-{id}"))
    }

    pub(crate) fn forget_proposal(&self, id: i64) -> Result<()> {
        _ = std::fs::remove_file(self.proposal_lease(id));
        self.store().write(|db| db.withdraw(id))
    }
}
