//! `tenter task service` installs or removes the user service that starts the board at login.

use anyhow::{Context, Result, anyhow, bail};
use clap::Parser;
use serde_json::json;
use tenter_engine::Environment;
use tenter_tasks::Tasks;
use tenter_tasks::service::{Manager, Service};

use crate::installed::Installed;
use crate::render::{self, Escaped};
use crate::{Cli, Exit};

/// The prefixes of variables that Claude Code needs to log in. The service does not inherit them.
const LOGIN_VARIABLES: [&str; 4] =
    ["ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_USE_", "HTTPS_PROXY"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter task service                Install it, and start it now and at each login
  tenter task service -- --lan       The same, for `tenter board --lan`
  tenter task service --print
  tenter task service --remove

Pair a device first, with `tenter board` in a terminal: a service shows no code.")]
pub(super) struct Args {
    /// Print the service's file, and change nothing
    #[arg(long)]
    print: bool,
    /// Stop the service and delete its file
    #[arg(long, conflicts_with_all = ["print", "flags"])]
    remove: bool,
    /// Start the board in the background and do no more, as Windows asks at login
    #[arg(long, hide = true, conflicts_with_all = ["print", "remove", "flags"])]
    launch: bool,
    /// Options to pass to `tenter board`
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(super) fn execute(args: &Args, tasks: &Tasks, json: bool) -> Result<Exit> {
    let environment = Environment::inherit();
    let service = Service::new(Manager::native(), environment.clone())?;
    let (path, installed) = (service.path(), Installed::find(&environment, tasks.state_dir())?);
    if !args.print && tasks.enclosing_run()?.is_some() {
        bail!("a scheduled run cannot change the service");
    }
    if args.launch {
        service.launch()?;
        return Ok(Exit::Success);
    }
    let message = if args.remove {
        if service.remove()? {
            format!("Stopped the service, and deleted {}\n", path.display())
        } else {
            "No service is installed.\n".to_owned()
        }
    } else if args.print {
        text(&service, &installed, &args.flags)?
    } else {
        let text = text(&service, &installed, &args.flags)?;
        if tasks.is_served() && !path.exists() {
            bail!("a board is running: stop it, so that the service can take its place");
        }
        installed.copy_if_needed()?;
        service.install(&text)?;
        for name in environment.iter().filter_map(|(name, _)| name.to_str()) {
            if LOGIN_VARIABLES.iter().any(|start| name.to_uppercase().starts_with(start)) {
                let advice = "If runs need it, put it under `env` in Claude Code's settings.";
                super::remark(&format!("{name} is not copied to the service. {advice}"));
            }
        }
        format!("Wrote {}\nThe board starts now, and at each login.\n", path.display())
    };
    if json {
        render::print_json(&json!({"file": path, "message": message}))?;
    } else {
        render::print(|out| write!(out, "{}", Escaped(&message)))?;
    }
    Ok(Exit::Success)
}

fn text(service: &Service, installed: &Installed, flags: &[String]) -> Result<String> {
    let folder = std::env::current_dir()?;
    Ok(service
        .text(&command(installed, flags)?, folder.to_str().context("a path is not UTF-8")?)?)
}

fn command(installed: &Installed, flags: &[String]) -> Result<Vec<String>> {
    let program = installed.tenter().to_str().context("a path is not UTF-8")?;
    let command = [&[program.to_owned(), "board".to_owned()], flags].concat();
    // A flag that the board refuses would show only in the service's log.
    Cli::try_parse_from(&command).map_err(|error| {
        let problem = error.to_string();
        anyhow!("{}", problem.trim_start_matches("error: ").lines().next().unwrap_or_default())
    })?;
    Ok(command)
}
