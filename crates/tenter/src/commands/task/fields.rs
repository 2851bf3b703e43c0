//! The flags that `add` and `edit` share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tenter_engine::PermissionMode;
use tenter_engine::tools::load::read_text;
use tenter_tasks::{Fields, Schedule, TimeLimit};

#[derive(clap::Args)]
pub(super) struct FieldArgs {
    /// In local time: manual, hourly, 'daily 09:00', 'weekdays 09:00', 'weekly mon 09:00', five
    /// cron fields, or 'once 2030-01-31 09:00'
    #[arg(long, value_name = "WHEN")]
    schedule: Option<String>,
    /// The folder in which it runs
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The prompt for each run
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Copy the prompt from this file
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    prompt_file: Option<PathBuf>,
    /// A one-line description [new tasks: the prompt's first line]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// manual, acceptEdits, plan, auto, dontAsk or bypassPermissions [new tasks: manual]
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<PermissionMode>,
    /// A model's name or alias; `default` leaves the choice to Claude Code
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Give each run a git worktree of its own
    #[arg(long)]
    worktree: bool,
    /// Run in the folder itself, as new tasks do
    #[arg(long, conflicts_with = "worktree")]
    no_worktree: bool,
    /// How long a run may work, not counting waits for an answer [new tasks: 1h]
    #[arg(long, value_name = "TIME")]
    time_limit: Option<TimeLimit>,
}

impl FieldArgs {
    pub(super) fn read(&self) -> Result<Fields> {
        let from_file = |path: &PathBuf| -> Result<String> {
            let cannot = || format!("cannot read {}", path.display());
            let text = read_text(path).with_context(cannot)?;
            let text = text.context("there is no such file").with_context(cannot)?;
            Ok(text.trim_start_matches('\u{feff}').to_owned())
        };
        let absolute = |path: &PathBuf| {
            if path.starts_with("~") { Ok(path.clone()) } else { std::path::absolute(path) }
        };
        Ok(Fields {
            schedule: self.schedule.as_deref().map(str::parse::<Schedule>).transpose()?,
            folder: self.folder.as_ref().map(absolute).transpose()?,
            prompt: self.prompt_file.as_ref().map(from_file).transpose()?.or(self.prompt.clone()),
            description: self.description.clone(),
            permission_mode: self.permission_mode,
            model: self.model.clone(),
            worktree: (self.worktree || self.no_worktree).then_some(self.worktree),
            time_limit: self.time_limit,
            paused: None,
        })
    }
}
