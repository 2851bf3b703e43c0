//! `tenter hook`: the forwarder that agents run at every event.
//!
//! It runs before the arguments of any other command are set up, and whatever happens it exits 0:
//! to an agent, another status is an error on screen or a blocked call.

use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result};
use tenter_board::dialect::{Agent, claude};
use tenter_board::remote::Remote;

use crate::forwarder::{self, variable};

const EXAMPLES: &str = "\
It always exits 0, and prints nothing but a person's answer. `tenter connect` installs it.

Variables:
  TENTER_BOARD=off      Send nothing
  TENTER_HOLD=1         Let a request of `claude -p` wait for the board
  TENTER_BOARD_URL      Send to the board of another host, which only shows the session
  TENTER_BOARD_TOKEN    That board's token, from `tenter board token`
  TENTER_BOARD_CERT     A copy of that board's cert.pem
  TENTER_HOOK_DEBUG=1   Say on standard error what went wrong

Examples:
  tenter hook < payload.json
  tenter hook --agent codex < payload.json";

// Clap uses these only for `--help` and completions. `intercept` parses the real arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The agent that sent the payload
    #[arg(long, value_name = "NAME", default_value = claude::NAME)]
    #[arg(value_parser = Agent::ALL.map(Agent::name))]
    agent: String,
    /// The event, for agents whose payloads do not name it
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Tenter's state folder, unless TENTER_HOME names one
    #[arg(long, value_name = "DIR")]
    home: Option<String>,
    /// As the last argument, marks a hook that `tenter connect` wrote on Windows
    #[arg(long)]
    connected: bool,
}

/// Does the job if the command is `tenter hook`, and says whether it was.
pub(crate) fn intercept(arguments: &[OsString]) -> bool {
    let Some(words) = forwarder::words(arguments) else { return false };
    let is_debugged = env::var_os("TENTER_HOOK_DEBUG").is_some();
    forwarder::run(is_debugged, || forward(words, is_debugged));
    true
}

fn forward(words: &[OsString], is_debugged: bool) -> Result<()> {
    let Some(outgoing) = forwarder::read(words)? else { return Ok(()) };
    if is_debugged {
        outgoing.hook.check(&outgoing.payload)?;
    }
    let Some(url) = variable("TENTER_BOARD_URL") else { return forwarder::send(outgoing) };
    let token = variable("TENTER_BOARD_TOKEN").context("TENTER_BOARD_TOKEN is not set")?;
    let certificate = variable("TENTER_BOARD_CERT").map(Into::into);
    let runtime = crate::runtime()?;
    let sent = runtime
        .block_on(Remote { url, token, certificate }.forward(&outgoing.hook, outgoing.payload));
    // A normal shutdown would wait for a stuck DNS lookup, and so would the agent.
    runtime.shutdown_background();
    Ok(sent?)
}
