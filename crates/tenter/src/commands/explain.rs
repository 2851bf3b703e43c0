//! `tenter explain` prints the engine's plan for one event, and runs no hook.

use anyhow::Result;
use tenter_engine::Session;

use crate::args::{ConfigArgs, EventArgs};
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter explain --bash 'git push --force'
  tenter explain --event SessionStart --set source=compact")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    event: EventArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let session = Session::new(args.config.options()?)?;
    let event = args.event.prepare(&session, &args.config)?;
    let explanation = session.explain(&event)?;
    if args.json {
        render::print_json(&explanation)?;
    } else {
        render::print(|out| render::explanation(out, &event, &explanation, &session.config()))?;
    }
    Ok(Exit::Success)
}
