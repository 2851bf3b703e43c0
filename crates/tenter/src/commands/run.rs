//! `tenter run` fires one event, for real or in a sandbox, and prints the outcome.

use std::cell::LazyCell;

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use tenter_engine::tools::{Config, RuleId};
use tenter_engine::{BackgroundResult, CancellationToken, Event, Outcome, Session, Status};
use tenter_lab::sandbox::{self, Effect, Fired};
use tenter_lab::staging;
use tenter_lab::test;

use crate::Exit;
use crate::args::{ConfigArgs, EventArgs};
use crate::isolation::ContainmentArgs;
use crate::render::{self, Progress};

/// How long background hooks get, unless they are waited for.
const BACKGROUND_GRACE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter run --bash 'rm -rf build'
  tenter run --event PostToolUse --write src/main.rs
  tenter run --event Stop --set stop_hook_active=true
  tenter run --json < event.json
  tenter run --bash 'git push -f' --save 'a force push is refused'
  tenter run --event Stop --contained

The hooks really run, unless they are --contained. The tool call never does.")]
pub(crate) struct Args {
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
    /// Wait for background hooks, which are otherwise stopped after half a second
    #[arg(long)]
    wait: bool,
    /// Add this run to the hook tests, as a test with this name
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    /// Throw away what the hooks write, keep them off the network, and list what they would have
    /// done
    #[arg(long)]
    contained: bool,
    #[command(flatten)]
    event: EventArgs,
    #[command(flatten)]
    containment: ContainmentArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    outcome: Outcome,
    /// What the background hooks that ended in time said.
    background: Vec<BackgroundResult>,
    /// What the hooks would have done, if they were contained.
    #[serde(skip_serializing_if = "Option::is_none")]
    effects: Option<Vec<Effect>>,
    /// Why containment leaves no verdict.
    #[serde(skip)]
    no_verdict: Option<String>,
    #[serde(skip)]
    is_from_copy: bool,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    if args.containment.allows_network() && !args.contained {
        bail!("--network goes with --contained; without that, the hooks already have the network");
    }
    // A large event then arrives while the settings are being loaded.
    tenter_system::own::widen_input();
    let progress = Progress::default();
    let mut options = args.config.options()?.observe(progress.observer());
    options.dry = true;
    let session = Session::new(options.clone())?;
    let event = args.event.prepare(&session, &args.config)?;
    let to_save = args.save.as_ref().map(|name| (name, event.clone()));
    let title = render::title(&event);
    let background_wait = if args.wait { Duration::MAX } else { BACKGROUND_GRACE };
    let isolate = || {
        args.containment.isolation(&session.config(), "leaving out --contained runs them for real")
    };
    let isolation = args.contained.then(isolate).transpose()?;

    let (runtime, stop) = (crate::runtime()?, CancellationToken::new());
    let ended = runtime.block_on(async {
        let interruption = tenter_system::own::interruption()?;
        let mut work = std::pin::pin!(async {
            let Some(isolation) = &isolation else {
                return fire(&session, event, background_wait, &stop).await;
            };
            let firing = args.event.firing(event, background_wait);
            let config = session.config();
            let (fired, effects) =
                sandbox::fire_once(&options, config, isolation, firing, &stop).await?;
            Ok(Report::contained(fired, effects))
        });
        let ended = tokio::select! {
            report = &mut work => report.map(Ok),
            signal = interruption => {
                stop.cancel();
                _ = work.await;
                Ok(Err(signal))
            }
            never = progress.show() => match never {},
        };
        session.shutdown().await;
        ended
    });
    runtime.shutdown_background();
    let mut report = match ended? {
        Ok(report) => report,
        Err(signal) => return Ok(Exit::Interrupted(signal)),
    };

    refine_findings(&mut report.outcome, &session.config());
    let outcome = &report.outcome;
    if args.json {
        render::print_json(&report)?;
    } else {
        render::print(|out| {
            render::outcome(out, &title, outcome, &report.background, &session.config())?;
            if let Some(effects) = &report.effects {
                render::effects(out, effects, &session.config())?;
            }
            if report.is_from_copy {
                render::note_on_copy(out)?;
            }
            Ok(())
        })?;
    }
    if let Some(why) = &report.no_verdict {
        bail!("no verdict: {}", render::shorten(&session.config(), why));
    }
    if let Some((name, event)) = to_save {
        save(args, name, &event, outcome, &session.config())?;
    }
    if outcome.blocked {
        return Ok(Exit::Failure);
    }
    if let Some(run) = outcome.hooks.iter().find(|run| run.status == Status::OverLimit) {
        let problem = run.problem.as_deref().unwrap_or_default();
        bail!("no verdict: for the hook at {}, {problem}", run.hook.location);
    }
    Ok(Exit::Success)
}

/// Replaces a "not found" finding with the linter's, if that knows the cause. For example, a script
/// with CRLF line endings fails in the same way as a missing program.
fn refine_findings(outcome: &mut Outcome, config: &Config) {
    let checked = LazyCell::new(|| tenter_check::check_config(config));
    for finding in &mut outcome.findings {
        if [RuleId::ProgramNotFound, RuleId::ScriptMissing].contains(&finding.rule)
            && let Some(cause) = checked.iter().find(|it| {
                it.finding.rule == RuleId::ScriptNotRunnable
                    && it.hook.as_ref() == Some(&finding.location)
            })
        {
            finding.clone_from(&cause.finding);
        }
    }
}

fn save(args: &Args, name: &str, event: &Event, outcome: &Outcome, config: &Config) -> Result<()> {
    let project = &config.places().project;
    let mut test = args.event.as_test(name, &args.config, project);
    let ran = outcome.hooks.iter().filter(|run| run.status != Status::Skipped);
    let ran: Vec<_> = ran.map(|run| &run.hook).collect();
    let file = args.config.test_files(project).file_for(&mut test, &ran);
    test::save(&file, (project, config.hook_environment()), test, event, outcome)?;
    Ok(render::saved_test(&file, &ran, config)?)
}

async fn fire(
    session: &Session,
    event: Event,
    background_wait: Duration,
    stop: &CancellationToken,
) -> Result<Report> {
    let (event, _transcript) = staging::with_transcript(session, event)?;
    let firing = async {
        let outcome = session.dispatch(event).await?;
        // Those that are not done by then are shown as still running.
        _ = tokio::time::timeout(background_wait, session.background_finished()).await;
        Ok(Report {
            outcome,
            background: session.take_background(),
            effects: None,
            no_verdict: None,
            is_from_copy: false,
        })
    };
    stop.run_until_cancelled(firing).await.unwrap_or(Err(tenter_engine::Error::Closed.into()))
}

impl Report {
    fn contained(mut fired: Fired, effects: Option<Vec<Effect>>) -> Self {
        let no_verdict = fired.withhold_doubtful_verdict();
        let Fired { outcome, background, is_from_copy, .. } = fired;
        Self { outcome, background, effects, no_verdict, is_from_copy }
    }
}
