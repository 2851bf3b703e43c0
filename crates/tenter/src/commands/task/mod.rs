//! `tenter task` manages scheduled runs of Claude Code. [`tenter_tasks`] stores them, and the
//! board's process runs them.

mod fields;
mod reports;
mod service;

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use tenter_engine::Environment;
use tenter_tasks::{Applied, Change, Error, Fields, Name, Status, Tasks, mcp};

use self::fields::FieldArgs;
use crate::Exit;
use crate::render::{self, Escaped};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter task add review --schedule 'weekdays 09:00' --folder . --prompt 'Review new commits'
  tenter task run review --wait
  tenter task history review

Tasks run in the board's process: `tenter board`, or `tenter task service`.")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a task. Its folder is treated as trusted: runs use its hooks and MCP servers
    #[command(after_help = "Examples:
  tenter task add review --schedule 'weekdays 09:00' --folder . --prompt 'Review new commits'
  tenter task add deps --schedule '0 6 * * 1' --folder ~/app --prompt-file deps.md --worktree
  tenter task add from-desktop --adopt --schedule daily --folder ~/app")]
    #[command(mut_arg("schedule", |it| it.required(true)), mut_arg("folder", |it| it.required(true)))]
    Add {
        /// Letters, digits, `-` and `_`
        name: Name,
        #[command(flatten)]
        fields: FieldArgs,
        /// Use the prompt that is already in scheduled-tasks/NAME/SKILL.md
        #[arg(long, conflicts_with_all = ["prompt", "prompt_file", "description"])]
        adopt: bool,
    },
    /// List the tasks, with their next and latest runs
    #[command(after_help = "Examples:\n  tenter task list\n  tenter task list --json")]
    List,
    /// Show a task's settings and prompt
    #[command(after_help = "Examples:\n  tenter task show review")]
    Show { name: Name },
    /// Change a task, from its next run on
    #[command(after_help = "Examples:
  tenter task edit review --schedule 'daily 7:30' --permission-mode acceptEdits")]
    Edit {
        name: Name,
        #[command(flatten)]
        fields: FieldArgs,
    },
    /// Start a run now, on the running board
    #[command(after_help = "Examples:\n  tenter task run review\n  tenter task run review --wait")]
    Run {
        name: Name,
        /// Wait for its result; the exit status is 1 unless it succeeds
        #[arg(long)]
        wait: bool,
    },
    /// End the run that is under way
    #[command(after_help = "Examples:\n  tenter task stop review")]
    Stop { name: Name },
    /// Stop starting a task on its schedule
    #[command(after_help = "Examples:\n  tenter task pause review")]
    Pause { name: Name },
    /// Resume a paused task. The runs that it missed are skipped
    #[command(after_help = "Examples:\n  tenter task resume review")]
    Resume { name: Name },
    /// Show a task's runs and skips, newest first
    #[command(after_help = "Examples:\n  tenter task history review --limit 100 --json")]
    History {
        name: Name,
        /// How many entries
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: u32,
    },
    /// List what "always allow" has saved for a task
    #[command(after_help = "Examples:\n  tenter task approvals review")]
    Approvals { name: Name },
    /// Forget a saved approval, so that the next run asks again
    #[command(after_help = "Examples:
  tenter task revoke review 3
  tenter task revoke review 'Bash(npm test *)'
  tenter task revoke review --all")]
    Revoke {
        name: Name,
        /// The approval's id or rule, as `tenter task approvals` shows it
        #[arg(value_name = "ID|RULE", required_unless_present = "all")]
        approval: Option<String>,
        /// Forget all of the task's approvals
        #[arg(long, conflicts_with = "approval")]
        all: bool,
    },
    /// Remove a task, with its approvals and history
    #[command(after_help = "Examples:\n  tenter task remove review --delete-prompt")]
    Remove {
        name: Name,
        /// Delete its SKILL.md too
        #[arg(long)]
        delete_prompt: bool,
    },
    /// Keep the board running as a user service
    Service(service::Args),
    /// Run an MCP server with which agents can list tasks and propose changes for approval
    #[command(
        after_help = "Examples:\n  claude mcp add --scope user scheduled-tasks -- tenter task mcp"
    )]
    Mcp,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let environment = Environment::inherit();
    let state_dir = crate::args::state_dir(&environment).context("HOME is not set")?;
    let (tasks, json) = (Tasks::open(&state_dir, environment)?, args.json);
    let pause = |paused| Change::Edit(Fields { paused: Some(paused), ..Fields::default() });
    let (name, change) = match &args.command {
        Command::List => return reports::list(&tasks, json),
        Command::Show { name } => return reports::show(&tasks, name, json),
        Command::History { name, limit } => return reports::history(&tasks, name, *limit, json),
        Command::Approvals { name } => return reports::approvals(&tasks, name, json),
        Command::Service(args) => return service::execute(args, &tasks, json),
        Command::Mcp => return serve(tasks),
        Command::Add { name, fields, adopt } => {
            (name, Change::Add { fields: fields.read()?, adopt: *adopt })
        }
        Command::Edit { name, fields } => (name, Change::Edit(fields.read()?)),
        Command::Run { name, .. } => (name, Change::Run),
        Command::Stop { name } => (name, Change::Stop),
        Command::Pause { name } => (name, pause(true)),
        Command::Resume { name } => (name, pause(false)),
        Command::Revoke { name, approval, .. } => (name, Change::Revoke(approval.clone())),
        Command::Remove { name, delete_prompt } => {
            (name, Change::Remove { delete_prompt: *delete_prompt })
        }
    };
    let applied = match apply_or_propose(&tasks, name, &change)? {
        Err(Error::NotApproved(why)) => {
            remark(&why);
            return Ok(Exit::Failure);
        }
        made => made?,
    };
    match (&args.command, applied.run) {
        (Command::Run { wait: true, .. }, Some(id)) => return wait(&tasks, id, json),
        _ if json => render::print_json(&applied)?,
        _ => render::print(|out| writeln!(out, "{}", Escaped(&applied.message)))?,
    }
    if matches!(args.command, Command::Add { .. } | Command::Resume { .. }) && !json {
        reports::warn_if_unserved(&tasks);
    }
    Ok(Exit::Success)
}

/// Applies a change. Inside a scheduled run it needs approval first, or the run could give itself
/// more permissions.
fn apply_or_propose(tasks: &Tasks, name: &Name, change: &Change) -> Result<Result<Applied, Error>> {
    let Some(origin) = tasks.enclosing_run()? else { return Ok(tasks.apply(name, change)) };
    remark("This is a scheduled run, so the change needs a person's approval on the board.");
    Ok(crate::runtime()?.block_on(tasks.propose(name, change, origin)))
}

fn wait(tasks: &Tasks, id: i64, json: bool) -> Result<Exit> {
    let mut was = Status::Queued;
    loop {
        let run = tasks.run(id)?;
        match run.status {
            Status::Queued if !tasks.is_served() => return Err(Error::BoardDown.into()),
            Status::Waiting if was != run.status => remark("Waiting for an answer on the board."),
            status if status.is_active() => {}
            status => {
                reports::ending(&run, json)?;
                return Ok(if status == Status::Succeeded { Exit::Success } else { Exit::Failure });
            }
        }
        was = run.status;
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn serve(tasks: Tasks) -> Result<Exit> {
    let runtime = crate::runtime()?;
    let served = runtime.block_on(mcp::serve(tasks, tokio::io::stdin(), tokio::io::stdout()));
    // A read of standard input cannot be cancelled.
    runtime.shutdown_background();
    Ok(served.map(|()| Exit::Success)?)
}

fn remark(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", Escaped(text));
}
