//! `tenter board`: run the board, or talk to the one that runs.

mod ask;
mod reports;
mod serve;
mod terminal;

use std::path::PathBuf;

use anyhow::{Context, Result};
use tenter_engine::Environment;

use crate::Exit;

const EXAMPLES: &str = "\
Examples:
  tenter board                   For a browser on this machine
  tenter board --lan             For a phone too, over TLS
  tenter board --demo            With made-up sessions
  tenter board status --json
  tenter board ask 'Deploy now?' && ./deploy

There is no command to pair a device or answer a request, because an agent could run it.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the sessions on the running board
    #[command(after_help = "Examples:\n  tenter board status\n  tenter board status --json")]
    Status(Format),
    /// Ask on the board, and wait for the answer
    Ask(ask::Args),
    /// List the paired devices and the adapter tokens
    #[command(after_help = "Examples:\n  tenter board devices")]
    Devices(Format),
    /// Lock out a device or a token, at once
    #[command(after_help = "Examples:\n  tenter board revoke 3fa9c210")]
    Revoke {
        /// Its id, as `tenter board devices` shows it
        id: String,
    },
    /// Make a token with which a script can publish sessions and ask, but never answer
    #[command(after_help = "Examples:\n  TOKEN=$(tenter board token nightly)")]
    Token {
        /// The agent name that the board shows for its sessions
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Show who decided what, newest first
    #[command(after_help = "Examples:\n  tenter board audit --limit 200 --json")]
    Audit {
        /// How many entries
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args, Clone, Copy)]
struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let environment = Environment::inherit();
    let state_dir: PathBuf =
        crate::args::state_dir(&environment).context("neither HOME nor TENTER_HOME is set")?;
    match &args.command {
        None => return serve::execute(&args.serve, &state_dir, &environment),
        Some(Command::Ask(args)) => return ask::execute(args, &state_dir),
        Some(Command::Status(format)) => reports::status(&state_dir, *format),
        Some(Command::Devices(format)) => reports::devices(&state_dir, *format),
        Some(Command::Revoke { id }) => reports::revoke(&state_dir, id),
        Some(Command::Token { name, format }) => reports::token(&state_dir, name, *format),
        Some(Command::Audit { limit, format }) => reports::audit(&state_dir, *limit, *format),
    }
    .map(|()| Exit::Success)
}
