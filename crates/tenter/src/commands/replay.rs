//! `tenter replay` judges past tool calls again with [`tenter_lab::replay`], and prints what
//! changes.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use indicatif::{DecimalBytes, HumanCount, ProgressBar};
use tenter_lab::replay::{Baseline, Replay};

use crate::history::{HistoryArgs, with_progress};
use crate::isolation::IsolationArgs;
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter replay                               against what Claude Code decided at the time
  tenter replay --against HEAD                what the edits since the last commit change
  tenter replay --against main --execute      the same for a branch, with both sides' hooks run
  tenter replay --against old.json --since 7d

Nothing runs without --execute, which runs the hooks contained. The tool calls never run.
The exit status is 1 if a verdict changes or may change.")]
pub(crate) struct Args {
    /// Compare with this git revision, or with this file as the project's settings
    #[arg(long, value_name = "FILE|REVISION")]
    against: Option<String>,
    /// Run the PreToolUse hooks, once for every call that reaches them
    #[arg(long)]
    execute: bool,
    /// How many calls to judge at once; 1 keeps their order [default: the number of processors]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<u8>>,
    #[command(flatten)]
    isolation: IsolationArgs,
    #[command(flatten)]
    history: HistoryArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let (options, config, history) = args.history.open()?;
    if history.transcripts.is_empty() {
        bail!("there are no transcripts to replay {}", args.history.scope(&config));
    }
    // One thread reads the transcripts, and it cannot keep more workers than this busy.
    let most = NonZero::new(if args.execute { 16 } else { 4 }).unwrap_or(NonZero::<usize>::MIN);
    let usual = || std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN).min(most);
    let replay = Replay {
        options,
        history,
        against: args.against.as_deref().map(Baseline::named),
        execution: args.execute.then(|| args.isolation.isolation(&config)).transpose()?,
        jobs: args.jobs.map_or_else(usual, NonZero::from),
    };

    let history = &replay.history;
    let size = history.size();
    let show = |bar: &ProgressBar| {
        let calls = HumanCount(history.calls.load(Relaxed));
        bar.set_length(size);
        bar.set_position(history.bytes.load(Relaxed));
        bar.set_message(format!("of {}, {calls} calls", DecimalBytes(size)));
    };
    let report = match with_progress(&history.stop, show, || replay.run())? {
        Ok(report) => report?,
        Err(exit) => return Ok(exit),
    };
    if args.history.json {
        render::print_json(&report)?;
    } else {
        render::print(|out| render::replay(out, &report, &config))?;
    }
    // An empty replay must not pass for one that found no change.
    if report.calls == 0 {
        bail!("there are no tool calls to judge {}", args.history.scope(&config));
    }
    Ok(if report.changes.is_empty() { Exit::Success } else { Exit::Failure })
}
