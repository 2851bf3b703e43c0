//! `tenter run`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use tenter_engine::tools::{Config, Source};
use tenter_engine::{BackgroundResult, Event, HookRun, Outcome, Session, Status};
use tenter_lab::staging;
use tenter_lab::test::{self, TESTS_FILE};

use crate::args::{ConfigArgs, EventArgs};
use crate::render::{self, Progress};
use crate::{Exit, signals};

/// How long background hooks get, unless they are waited for.
const BACKGROUND_GRACE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter run --bash 'rm -rf build'
  tenter run --event PostToolUse --write src/main.rs
  tenter run --event Stop --set stop_hook_active=true
  tenter run --json < event.json
  tenter run --bash 'git push -f' --save 'a force push is refused'

The hooks really run. The tool call never does.")]
pub(crate) struct Args {
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    /// Wait for background hooks, which are otherwise stopped after half a second
    #[arg(long)]
    wait: bool,
    /// Add this run to .claude/hook-tests.yaml, as a test with this name
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    #[command(flatten)]
    event: EventArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    outcome: Outcome,
    /// What the background hooks that ended in time said.
    background: Vec<BackgroundResult>,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let progress = Progress::default();
    let mut options = args.config.options()?.observe(progress.observer());
    options.dry = true;
    let session = Session::new(options)?;
    let event = args.event.prepare(&session, &args.config)?;
    let to_save = args.save.as_ref().map(|name| (name, event.clone()));
    let (event, _transcript) = staging::with_transcript(&session, event)?;
    let title = render::title(&event);

    let runtime = crate::runtime()?;
    let ended = runtime.block_on(async {
        let interruption = signals::interruption()?;
        let ended = tokio::select! {
            report = fire(&session, event, args.wait) => report.map(Ok),
            signal = interruption => Ok(Err(signal)),
            never = progress.show() => match never {},
        };
        session.shutdown().await;
        ended
    });
    runtime.shutdown_background();
    let report = match ended? {
        Ok(report) => report,
        Err(signal) => return Ok(Exit::Interrupted(signal)),
    };

    let outcome = &report.outcome;
    match args.json {
        true => render::print_json(&report)?,
        false => render::print(|out| {
            render::outcome(out, &title, outcome, &report.background, &session.config())
        })?,
    }
    if let Some((name, event)) = to_save {
        save(args, name, &event, outcome, &session.config())?;
    }
    match outcome.hooks.iter().find(|run| run.status == Status::OverLimit) {
        _ if outcome.blocked => Ok(Exit::No),
        Some(run) => bail!(
            "no verdict: for the hook at {}, {}",
            run.hook.location,
            run.problem.as_deref().unwrap_or_default()
        ),
        None => Ok(Exit::Yes),
    }
}

fn save(args: &Args, name: &str, event: &Event, outcome: &Outcome, config: &Config) -> Result<()> {
    let project = &config.places().project;
    let test = args.event.as_test(name, &args.config, project);
    test::save(&project.join(TESTS_FILE), project, test, event, outcome)?;
    let mut stderr = anstream::stderr();
    writeln!(stderr, "\nSaved to {TESTS_FILE}.")?;
    let is_left_out = |run: &&HookRun| {
        run.status != Status::Skipped && matches!(run.hook.source, Source::User | Source::Managed)
    };
    if let Some(run) = outcome.hooks.iter().find(is_left_out) {
        let source = &run.hook.source;
        writeln!(
            stderr,
            "A {source} hook took part, and `tenter test` leaves those out unless asked."
        )?;
    }
    Ok(())
}

async fn fire(session: &Session, event: Event, wait: bool) -> Result<Report> {
    let outcome = session.dispatch(event).await?;
    let patience = if wait { Duration::MAX } else { BACKGROUND_GRACE };
    // Those that are not done by then are shown as still running.
    _ = tokio::time::timeout(patience, session.background_finished()).await;
    Ok(Report { outcome, background: session.take_background() })
}
