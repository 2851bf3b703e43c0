//! One run from start to finish: taking the task's lock, making its worktree, holding the
//! conversation with Claude Code, tidying up and recording the result.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use tenter_board::State;
use tenter_client::headless::Headless;

use super::conversation::Conversation;
use super::tile::Tile;
use super::{Programs, launch};
use crate::lease::Lease;
use crate::skill::Skill;
use crate::task::Task;
use crate::{Error, Name, Result, Run, Status, Tasks, Worktree};

/// How long Claude Code gets to run its last hooks and exit. Without a limit, it would wait for
/// ever on a shell that it left in the background.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Job {
    pub(super) tasks: Tasks,
    pub(super) programs: Programs,
    pub(super) tile: Tile,
    pub(super) task: Task,
    pub(super) run: Run,
}

async fn lease(tasks: &Tasks, name: &Name) -> Result<Lease> {
    Lease::take(&tasks.lease(&format!("task-{name}"))).await
}

impl Job {
    pub(super) async fn work(mut self) {
        self.tile.show(State::Thinking, Some("Starting".into()));
        if let Err(error) = self.attempt().await {
            self.run.end(Status::Failed, error.to_string());
        }
        if let Some(worktree) = self.run.worktree.take() {
            self.run.worktree = worktree.tidy(self.tasks.environment()).await;
        }
        self.run.ended_at = Some(Timestamp::now());
        self.run.pid = None;
        if let Err(error) = self.save() {
            self.run.end(Status::Failed, error.to_string());
        }
        let Run { status, result, reason, .. } = self.run;
        let why = format!("{}: {}", status.word(), reason.unwrap_or_default());
        match status {
            Status::Succeeded => self.tile.show(State::Done, result),
            Status::Stopped => self.tile.show(State::Idle, Some("Stopped".into())),
            _ => self.tile.show(State::Error, Some(format!("The run {why}"))),
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        self.tasks.store().write(|db| db.save_run(&self.run))
    }

    async fn attempt(&mut self) -> Result<()> {
        let Some((lease, prompt, folder)) = self.prepare_in_time().await? else { return Ok(()) };
        let (tasks, program) = (&self.tasks, &self.programs.client);
        let approvals = tasks.store().read(|db| db.approvals(self.task.id))?;
        let opening = launch::opening(tasks, &self.programs, &approvals, self.run.id);
        let command = launch::command(tasks, program, &self.task.settings, self.run.id, &folder);
        // Claude Code inherits the lock, so the task's next run cannot start until it has exited,
        // even if the board is restarted meanwhile. That run waits for a while, and then fails.
        let mut client = Headless::start(command, Some(&lease.0)).map_err(|cause| {
            let hint = "name Claude Code with `tenter board --client PATH`";
            Error::Program(format!("cannot start {}: {cause}; {hint}", program.display()))
        })?;

        let pid = Some(client.id());
        self.run.pid = pid;
        let talked = Conversation::new(self, &mut client, folder).run(opening, &prompt).await;
        // Claude Code may take a while to exit. Save the result now, in case the board is killed
        // meanwhile.
        let talked = talked.and_then(|()| {
            let unfinished = Run { status: Status::Running, pid, ..self.run.clone() };
            self.tasks.store().write(|db| db.save_run(&unfinished))
        });
        let is_done =
            talked.is_ok() && matches!(self.run.status, Status::Succeeded | Status::Running);
        let ended = client.end(if is_done { EXIT_TIMEOUT } else { Duration::ZERO }).await;

        talked?;
        if self.run.status.is_active() {
            let ended = ended.map_err(Error::file(&self.programs.client))?;
            let reason = format!("the client ended early ({}). {}", ended.status, ended.stderr);
            self.run.end(Status::Failed, reason.trim_end());
        }
        Ok(())
    }

    /// Prepares the run within its time limit or 90 seconds, whichever is longer, since a git hook
    /// could hang. Returns `None` if the run was stopped or timed out first.
    async fn prepare_in_time(&mut self) -> Result<Option<(Lease, String, PathBuf)>> {
        let mut signals = self.tile.signals();
        let stopped = async { signals.wait_for(|signals| signals.stop.is_some()).await.ok()?.stop };
        let limit = self.task.settings.time_limit.duration().max(Duration::from_secs(90));
        let stop = tokio::select! {
            prepared = self.prepare() => return prepared.map(Some),
            () = tokio::time::sleep(limit) => None,
            stop = stopped => stop,
        };
        let (status, reason) = stop.unwrap_or((Status::TimedOut, "its worktree was never ready"));
        self.run.end(status, reason);
        Ok(None)
    }

    /// Returns the task's lock, its prompt, and the folder to run in.
    async fn prepare(&mut self) -> Result<(Lease, String, PathBuf)> {
        let settings = &self.task.settings;
        let lease = lease(&self.tasks, &settings.name).await?;
        let prompt = Skill::read(&settings.prompt_file)?.prompt();
        if prompt.is_empty() {
            let file = settings.prompt_file.display();
            return Err(Error::Invalid(format!("there is no prompt in {file}")));
        }
        if !settings.folder.is_dir() {
            return Err(Error::Invalid(format!(
                "there is no folder {}",
                settings.folder.display()
            )));
        }
        if !settings.worktree {
            return Ok((lease, prompt, settings.folder.clone()));
        }
        let started = self.run.started_at.unwrap_or_default().strftime("%Y%m%d");
        let name = format!("{}-{started}-{}", settings.name, self.run.id);
        let path = self.tasks.worktrees_dir().join(name);
        let worktree = Worktree::plan(&settings.folder, path, self.tasks.environment()).await?;
        self.run.worktree = Some(worktree.clone());
        self.save()?;
        Ok((lease, prompt, worktree.create(self.tasks.environment()).await?))
    }
}

/// The interrupted runs whose worktrees were never tidied.
pub(super) fn leftovers(tasks: &Tasks) -> Result<Vec<(Name, Run)>> {
    tasks.store().read(|db| {
        let mut found = Vec::new();
        for task in db.tasks()? {
            let mut runs = db.runs_with_worktrees(task.id)?;
            runs.retain(|run| {
                run.worktree.as_ref().is_some_and(|worktree| worktree.kept.is_none())
            });
            found.extend(runs.into_iter().map(|run| (task.settings.name.clone(), run)));
        }
        Ok(found)
    })
}

/// Tidies those worktrees. Whatever fails is tried again at the next start.
pub(super) async fn tidy_leftovers(tasks: Tasks, leftovers: Vec<(Name, Run)>) {
    for (name, mut run) in leftovers {
        if let (Ok(_client_gone), Some(worktree)) = (lease(&tasks, &name).await, run.worktree) {
            run.worktree = worktree.tidy(tasks.environment()).await;
            _ = tasks.store().write(|db| db.save_run(&run));
        }
    }
}
