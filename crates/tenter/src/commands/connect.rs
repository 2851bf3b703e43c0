//! `tenter connect` installs, removes or tests the hooks that send an agent's events to the board.
//! [`tenter_connect`] works out the changes, and this module shows and applies them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde_json::json;
use tenter_base::counted;
use tenter_board::local::{Client, probe_payload};
use tenter_connect::{Agent, Change, Connection, Forwarder};
use tenter_engine::{Environment, Options, Trust};
use tenter_system::HAS_POSIX_SHELL;

use crate::Exit;
use crate::args::state_dir;
use crate::installed::Installed;
use crate::render::style::{BAD, GOOD, STRONG, WARNING};
use crate::render::{self, Escaped};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter connect claude
  tenter connect codex --dry-run   what it would change
  tenter connect codex --check     send a test event through the installed hooks
  tenter connect gemini --undo")]
pub(crate) struct Args {
    /// The agent to connect
    #[arg(value_parser = agent())]
    agent: Agent,
    /// Change nothing, and prove that the installed hooks reach the running board
    #[arg(long, conflicts_with_all = ["undo", "dry_run"])]
    check: bool,
    /// Remove the hooks
    #[arg(long)]
    undo: bool,
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Read Claude Code's managed settings from here, not from the system's folder
    #[arg(long, value_name = "DIR", env = "TENTER_MANAGED_DIR", hide_env_values = true)]
    managed_dir: Option<PathBuf>,
}

fn agent() -> impl TypedValueParser<Value = Agent> {
    let choices = Agent::ALL.map(|agent| PossibleValue::new(agent.name()).help(agent.title()));
    PossibleValuesParser::new(choices).try_map(|name| Agent::named(&name).ok_or("unknown agent"))
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let environment = Environment::inherit();
    let state = state_dir(&environment).context("neither HOME nor TENTER_HOME is set")?;
    let mut options = Options::new(".", Trust::Trusted, environment.clone());
    options.managed_dir.clone_from(&args.managed_dir);
    let connection = Connection::new(args.agent, options)?;
    if args.check {
        ensure!(
            environment.get_os("TENTER_BOARD_URL").is_none(),
            "TENTER_BOARD_URL is set, and only a board on this host can be asked what arrived"
        );
        ensure!(
            environment.get("TENTER_BOARD") != Some("off"),
            "TENTER_BOARD is off, so the hooks send nothing"
        );
        return check(args, &connection, &Client::new(&state));
    }
    let installed = Installed::find(&environment, &state)?;
    let changes = if args.undo {
        connection.disconnect()?
    } else {
        connection.connect(&forwarder(&installed, &environment, &state)?)?
    };
    let is_installed = !args.undo && !args.dry_run;
    if is_installed {
        installed.copy_if_needed()?;
    }
    if !args.dry_run {
        tenter_connect::apply(&changes)?;
    }
    let obstacle = if is_installed {
        connection.obstacle().unwrap_or_else(|error| Some(error.to_string()))
    } else {
        None
    };
    if args.json {
        let changes = changes.iter().map(|change| {
            json!({"path": change.path.to_string_lossy(), "action": action(change), "diff": diff(change)})
        });
        render::print_json(&json!({
            "agent": args.agent.name(),
            "applied": !args.dry_run,
            "changes": changes.collect::<Vec<_>>(),
            "obstacle": obstacle,
        }))?;
    } else {
        render::print(|out| report(out, args, &changes, obstacle.as_deref()))?;
    }
    Ok(Exit::Success)
}

fn forwarder(installed: &Installed, environment: &Environment, state: &Path) -> Result<Forwarder> {
    // The agent may not have these variables, so the hook's command must name the folder.
    let is_unusual =
        ["TENTER_HOME", "XDG_STATE_HOME"].iter().any(|it| environment.get_os(it).is_some());
    let home = is_unusual.then(|| std::path::absolute(state)).transpose()?;
    Ok(Forwarder { program: installed.forwarder(), home, has_posix_shell: HAS_POSIX_SHELL })
}

fn action(change: &Change) -> &'static str {
    match (&change.before, &change.after) {
        (None, _) => "create",
        (_, None) => "delete",
        _ => "edit",
    }
}

fn diff(Change { path, before, after }: &Change) -> String {
    let name = path.to_string_lossy();
    let [old, new] = [before, after].map(|it| if it.is_some() { &*name } else { "/dev/null" });
    let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    // No context lines are shown, because they may contain the user's API keys.
    let diff = similar::TextDiff::from_lines(before, after);
    diff.unified_diff().context_radius(0).header(old, new).to_string()
}

fn report(
    out: &mut dyn Write,
    args: &Args,
    changes: &[Change],
    obstacle: Option<&str>,
) -> io::Result<()> {
    for change in changes {
        render::diff(out, &diff(change))?;
        writeln!(out)?;
    }
    let (title, files) = (args.agent.title(), counted(changes.len(), "file"));
    let summary = match (changes.is_empty(), args.undo) {
        (true, true) => format!("{title} is not connected."),
        (true, false) => format!("{title}'s hooks are up to date."),
        _ if args.dry_run => format!("This would change {files}. Nothing was written."),
        (false, true) => format!("Disconnected {title}."),
        (false, false) => format!("Connected {title}."),
    };
    writeln!(out, "{STRONG}{summary}{STRONG:#}")?;
    if args.undo || args.dry_run {
        return Ok(());
    }
    match obstacle {
        Some(obstacle) => {
            writeln!(out, "{WARNING}They will not run yet.{WARNING:#} {}", Escaped(obstacle))?
        }
        None if changes.is_empty() => {}
        None => writeln!(out, "{}", tenter_connect::next_step(args.agent))?,
    }
    writeln!(
        out,
        "With `tenter board` running, `tenter connect {} --check` tests them.",
        args.agent.name()
    )
}

#[derive(Serialize)]
struct Step {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Step {
    fn new(name: &'static str, success: String, problem: Option<String>) -> Self {
        Self { name, ok: problem.is_none(), detail: problem.unwrap_or(success) }
    }
}

fn check(args: &Args, connection: &Connection, board: &Client) -> Result<Exit> {
    let (name, title) = (args.agent.name(), args.agent.title());
    let missing = connection.missing_events()?;
    let problem = match missing.as_deref() {
        None => Some(format!("there are no hooks: run `tenter connect {name}`")),
        Some([]) => None,
        Some(events) => {
            Some(format!("{} has no hook: run `tenter connect {name}`", events.join(", ")))
        }
    };
    let mut steps = vec![Step::new("installed", connection.file().display().to_string(), problem)];
    if missing.is_some() {
        let allowed = format!("nothing in {title}'s settings turns them off");
        steps.push(Step::new("enabled", allowed, connection.obstacle()?));
        let arrived = "a test event went through the installed command to the board".to_owned();
        steps.push(Step::new(
            "delivered",
            arrived,
            delivery_problem(args.agent, connection, board)?,
        ));
    }
    let ok = steps.iter().all(|step| step.ok);
    if args.json {
        render::print_json(&json!({"agent": name, "ok": ok, "steps": steps}))?;
    } else {
        render::print(|out| {
            for Step { name, ok, detail } in &steps {
                let (style, mark) = if *ok { (GOOD, "yes") } else { (BAD, "no") };
                writeln!(out, "{name:10} {style}{mark:3}{style:#}  {}", Escaped(detail))?;
            }
            Ok(())
        })?;
    }
    Ok(if ok { Exit::Success } else { Exit::Failure })
}

/// Sends a test event through each installed command. Returns the problem if one does not arrive.
fn delivery_problem(
    agent: Agent,
    connection: &Connection,
    board: &Client,
) -> Result<Option<String>> {
    for command in connection.commands()? {
        let nonce = format!("{} {:?}", std::process::id(), SystemTime::now());
        connection.fire(&command, &probe_payload(&nonce))?;
        // The forwarder may end before the board has read what it sent.
        let end = Instant::now() + Duration::from_secs(2);
        loop {
            match board.probed(&nonce) {
                Ok(Some(name)) if name == agent.name() => break,
                Ok(_) if Instant::now() < end => std::thread::sleep(Duration::from_millis(20)),
                Ok(_) => {
                    let help =
                        format!("if tenter has moved, run `tenter connect {}`", agent.name());
                    return Ok(Some(format!("the test event did not reach the board: {help}")));
                }
                Err(down @ tenter_board::Error::NotRunning) => return Ok(Some(down.to_string())),
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(None)
}
