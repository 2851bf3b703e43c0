//! `tenter warm` starts hooks' interpreters in advance, with [`tenter_warm`].
//!
//! With a command after `--` it runs as that hook, and `intercept` handles it before clap does. The
//! other forms turn warming on or off for all hooks, or report on it.

mod status;
mod switch;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};
use tenter_warm::Folder;

use self::switch::Switch;
use crate::{Exit, state};

// `--idle` is here only for `--help`. `intercept` parses it.
#[derive(clap::Args)]
#[command(
    override_usage = "tenter warm --on | --off | --status [--json] | --stop | --reset
       tenter warm [--idle SECONDS] -- COMMAND...",
    group = clap::ArgGroup::new("action").required(true),
    after_help = r#"With a command, the exit status is the command's.

Examples:
  tenter warm --on
  tenter warm --status
  "command": "tenter warm -- python3 \"$CLAUDE_PROJECT_DIR/.claude/hooks/guard.py\"""#
)]
pub(crate) struct Args {
    /// Warm every shell-form hook, plugins' included, through one line in your settings
    #[arg(long, group = "action")]
    on: bool,
    /// Undo --on
    #[arg(long, group = "action")]
    off: bool,
    /// Show each hook's recent calls, and why any runs cold
    #[arg(long, group = "action")]
    status: bool,
    /// Print JSON
    #[arg(long, conflicts_with_all = ["stop", "reset"])]
    json: bool,
    /// Stop every standby (an interpreter that waits for its hook's next call)
    #[arg(long, group = "action")]
    stop: bool,
    /// Stop, and delete the record of calls
    #[arg(long, group = "action")]
    reset: bool,
    /// End the command's standbys after this long without a call [default: 600]
    #[arg(long, value_name = "SECONDS", conflicts_with = "action")]
    idle: Option<String>,
}

/// Runs as a hook if the arguments name a command. `main` must call this before anything else.
pub(crate) fn intercept(arguments: &[OsString]) -> Option<ExitCode> {
    let prepare = || {
        tenter_system::handover::restore_pipe_signal();
        state::own_folder()
    };
    // SAFETY: `main` has started no thread.
    unsafe { tenter_warm::enter(arguments, prepare) }.map(ExitCode::from)
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let state = state::own_folder().context("neither HOME nor TENTER_HOME is set")?;
    let open = || Folder::open(&state).context("hooks run cold here");
    if args.on {
        open()?;
        Switch::open()?.turn_on(&state)?.print(args.json)?;
    } else if args.off {
        Switch::open()?.turn_off()?.print(args.json)?;
        if let Ok(folder) = open() {
            folder.stop();
        }
    } else if args.status {
        status::print(&open()?, Switch::open().and_then(|it| it.state()).ok(), args.json)?;
    } else {
        let folder = open()?;
        folder.stop();
        if args.reset {
            folder.forget_calls().context("cannot delete the record of calls")?;
        }
    }
    Ok(Exit::Success)
}
