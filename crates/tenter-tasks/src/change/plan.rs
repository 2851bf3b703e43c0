//! A [`Plan`]: a change that has been checked, and can now be shown as a diff or committed.

use std::fs;
use std::path::Path;

use jiff::ZonedDateTime;
use tenter_base::counted;
use tenter_board::review::signed_diff;

use crate::skill::Skill;
use crate::store::Db;
use crate::task::{Cursor, Task};
use crate::{Applied, Approval, Error, Name, Result, Run, Settings, Status, Trigger};

pub(crate) struct Plan {
    pub(super) name: Name,
    /// None for a new task.
    pub(super) before: Option<State>,
    pub(super) effect: Effect,
    pub(super) now: ZonedDateTime,
}

/// A task as it stands.
pub(super) struct State {
    pub(super) task: Task,
    /// None if it cannot be read.
    pub(super) skill: Option<Skill>,
    pub(super) approvals: Vec<Approval>,
}

pub(super) enum Effect {
    Save {
        settings: Settings,
        skill: Option<Skill>,
        writing: Writing,
    },
    Start,
    Stop(i64),
    Revoke(Vec<Approval>),
    /// True if its prompt file is deleted too.
    Remove(bool),
}

/// What saving a task does to its `SKILL.md`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writing {
    Nothing,
    File,
    /// The file, in a folder that must not be there yet.
    NewFolder,
}

impl State {
    pub(super) fn read(db: &Db, name: &Name) -> Result<Self> {
        let task = db.task(name)?;
        let skill = Skill::read(&task.settings.prompt_file).ok();
        Ok(Self { approvals: db.approvals(task.id)?, skill, task })
    }
}

impl Plan {
    pub(crate) fn title(&self) -> String {
        let verb = match self.effect {
            Effect::Save { .. } if self.before.is_none() => "Create",
            Effect::Save { .. } => "Change",
            Effect::Start => "Run",
            Effect::Stop(_) => "Stop",
            Effect::Revoke(_) => "Revoke approvals of",
            Effect::Remove(false) => "Remove",
            Effect::Remove(true) => "Delete the prompt of, and remove,",
        };
        format!("{verb} the task {}", self.name)
    }

    /// The whole task as a diff, for its card. The prompt has its own heading, so that no line of
    /// it can be mistaken for a setting.
    pub(crate) fn diff(&self) -> String {
        let [old, new] = self.sides();
        format!("{}\nPrompt\n{}", signed_diff(&old.0, &new.0), signed_diff(&old.1, &new.1))
    }

    /// The task before and after: its settings, and its prompt.
    pub(crate) fn sides(&self) -> [(String, String); 2] {
        let before = self.before.as_ref();
        let approvals = before.map_or(&[][..], |state| &state.approvals);
        let old = |approvals: &[Approval]| {
            before.map(|state| text(&state.task.settings, state.skill.as_ref(), approvals))
        };
        let new = match &self.effect {
            Effect::Save { settings, skill, .. } => Some(text(settings, skill.as_ref(), approvals)),
            Effect::Start | Effect::Stop(_) => old(approvals),
            Effect::Revoke(gone) => {
                let kept = approvals.iter().filter(|approval| !gone.contains(approval));
                old(&kept.cloned().collect::<Vec<_>>())
            }
            Effect::Remove(_) => None,
        };
        [old(approvals), new].map(Option::unwrap_or_default)
    }

    /// Carries the change out. The prompt file is written first, so that no stored task lacks one.
    pub(crate) fn commit(self, db: &Db) -> Result<Applied> {
        let Self { name, before, effect, now } = self;
        let id = before.as_ref().map_or(0, |state| state.task.id);
        let mut run = None;
        let message = match effect {
            Effect::Save { settings, skill, writing } => {
                if writing == Writing::NewFolder {
                    create_new_folder(settings.prompt_file.parent().unwrap_or(Path::new("")))?;
                }
                if writing != Writing::Nothing
                    && let Some(skill) = skill
                {
                    skill.write(&settings.prompt_file)?;
                }
                save(db, before.map(|state| state.task), settings, &now)?
            }
            Effect::Start => {
                let asked =
                    Run { due: now.timestamp(), trigger: Trigger::Manual, ..Run::default() };
                run = Some(db.add_run(id, asked)?.id);
                format!("Starting {name}.")
            }
            Effect::Stop(active) => {
                db.ask_to_stop(active)?;
                cancel_queued_run(db, id, Status::Stopped, "it was stopped before it started")?;
                run = Some(active);
                format!("Stopping {name}.")
            }
            Effect::Revoke(approvals) => {
                approvals.iter().try_for_each(|approval| db.revoke(approval.id))?;
                let caveat = match db.active_run(id)? {
                    Some(_) => " The run that is under way keeps what it had.",
                    None => "",
                };
                format!("Revoked {} of {name}.{caveat}", counted(approvals.len(), "approval"))
            }
            Effect::Remove(delete_prompt) => remove(db, &db.task(&name)?, delete_prompt)?,
        };
        Ok(Applied { message, run })
    }
}

/// A task as text: its settings, and its prompt.
fn text(settings: &Settings, skill: Option<&Skill>, approvals: &[Approval]) -> (String, String) {
    let rules = approvals.iter().map(|approval| ("Always allowed", approval.rule.clone()));
    let description = ("Description", skill.map(Skill::description).unwrap_or_default());
    let rows = settings.rows().into_iter().chain(rules).chain([description]);
    let lines = rows.map(|(label, value)| format!("{label}: {}\n", value.replace('\n', "\\n")));
    (lines.collect(), skill.map(Skill::prompt).unwrap_or_default() + "\n")
}

/// Creates the task's folder. This fails if something else has created it since the plan was made.
fn create_new_folder(folder: &Path) -> Result<()> {
    let above = folder.parent().map_or(Ok(()), fs::create_dir_all);
    above.and_then(|()| fs::create_dir(folder)).map_err(Error::file(folder))
}

fn save(db: &Db, before: Option<Task>, settings: Settings, now: &ZonedDateTime) -> Result<String> {
    let old = before.as_ref().map(|task| &task.settings);
    let verb = match old.map(|old| (old.paused, settings.paused)) {
        None => "Added",
        Some((false, true)) => "Paused",
        Some((true, false)) => "Resumed",
        Some(_) => "Saved",
    };
    // Times that passed under another schedule, or during a pause, do not count as missed.
    let restarts_cursor =
        verb == "Resumed" || old.is_none_or(|old| old.schedule != settings.schedule);
    let mut cursor = before.as_ref().map_or(Cursor::new(now.timestamp()), |task| task.cursor);
    if restarts_cursor {
        cursor = Cursor::new(cursor.time.max(now.timestamp()));
    }
    db.save_task(&settings, cursor)?;

    let task = db.task(&settings.name)?;
    if verb == "Paused" && db.active_run(task.id)?.is_some_and(|run| run.trigger != Trigger::Manual)
    {
        cancel_queued_run(db, task.id, Status::Skipped, "the task was paused")?;
    }
    let next = task.next_start(now.time_zone()).map(|start| {
        let start = start.max(now.timestamp()).to_zoned_datetime(now.time_zone().clone());
        format!(" Its next run is on {}.", start.strftime("%a %F at %H:%M %Z"))
    });
    if verb == "Resumed" && next.is_none() && settings.schedule.is_once() {
        let name = &settings.name;
        return Ok(format!(
            "{name} is not paused, but its one time has passed. Give it a new schedule."
        ));
    }
    Ok(format!("{verb} {}.{}", settings.name, next.unwrap_or_default()))
}

/// Ends the task's run if it has not started.
fn cancel_queued_run(db: &Db, task: i64, status: Status, reason: &str) -> Result<()> {
    let Some(mut run) = db.active_run(task)?.filter(|run| run.status == Status::Queued) else {
        return Ok(());
    };
    run.end(status, reason);
    db.save_run(&run)
}

fn remove(db: &Db, task: &Task, delete_prompt: bool) -> Result<String> {
    let (name, file) = (&task.settings.name, &task.settings.prompt_file);
    let worktrees = db.runs_with_worktrees(task.id)?.into_iter().filter_map(|run| run.worktree);
    let mut kept: Vec<_> = worktrees.map(|worktree| worktree.path).collect();
    db.remove_task(name)?;
    if !delete_prompt {
        kept.insert(0, file.clone());
    } else if file.exists() {
        fs::remove_file(file).map_err(Error::file(file))?;
        // This fails, and should, if the folder holds anything else.
        _ = file.parent().map(fs::remove_dir);
    }
    let kept = kept.iter().filter(|path| path.exists());
    let kept: String = kept.map(|path| format!("\nKept {}", path.display())).collect();
    Ok(format!("Removed {name}.{kept}"))
}
