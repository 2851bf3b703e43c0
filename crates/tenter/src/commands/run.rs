//! `tenter run`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde_json::json;
use tempfile::NamedTempFile;
use tenter_engine::{BackgroundResult, Event, Outcome, Session, Status};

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

The hooks really run. The tool call never does.")]
pub(crate) struct Args {
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    /// Wait for background hooks, which are otherwise stopped after half a second
    #[arg(long)]
    wait: bool,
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
    let mut event = args.event.prepare(&session, &args.config)?;
    let _transcript = match event.text("transcript_path") {
        Some(_) => None,
        None => {
            let transcript = stand_in_transcript(&session, &event)
                .context("cannot write a transcript for the hooks")?;
            event = event.with("transcript_path", transcript.path().to_string_lossy())?;
            Some(transcript)
        }
    };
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

async fn fire(session: &Session, event: Event, wait: bool) -> Result<Report> {
    let outcome = session.dispatch(event).await?;
    let patience = if wait { Duration::MAX } else { BACKGROUND_GRACE };
    // Those that are not done by then are shown as still running.
    _ = tokio::time::timeout(patience, session.background_finished()).await;
    Ok(Report { outcome, background: session.take_background() })
}

/// Many hooks open the transcript, so an event that names none gets a short one.
fn stand_in_transcript(session: &Session, event: &Event) -> std::io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("tenter-").suffix(".jsonl").tempfile()?;
    let reply = event.text("last_assistant_message").unwrap_or("I will do that.");
    let turns = [
        ("user", json!("Fix the failing test.")),
        ("assistant", json!([{"type": "text", "text": reply}])),
    ];
    let entry = |(role, content)| json!({"type": role, "sessionId": session.id(), "message": {"role": role, "content": content}});
    file.write_all(turns.map(|turn| format!("{}\n", entry(turn))).concat().as_bytes())?;
    Ok(file)
}
