//! `tenter profile` times the hooks with [`tenter_lab::profile`], and shows or applies faster
//! forms.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use indicatif::ProgressBar;
use tenter_base::counted;
use tenter_client::transcript::Reader;
use tenter_engine::EventKind;
use tenter_lab::profile::{Profile, Progress};
use tenter_log::Log;

use crate::history::{HistoryArgs, timed_calls, with_progress};
use crate::isolation::IsolationArgs;
use crate::{Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter profile                       what each hook costs, and what would be faster
  tenter profile --event PreToolUse    run only these hooks
  tenter profile --diff                the suggested changes, as a patch
  tenter profile --apply               write them to the settings

The hooks run contained, some tens of times each: what they write is thrown away, and they
reach no network. The tool calls never run.")]
pub(crate) struct Args {
    /// Run only this event's hooks; may be repeated
    #[arg(long, value_name = "NAME")]
    event: Vec<EventKind>,
    /// Run prompt and agent hooks too, which costs tokens
    #[arg(long)]
    models: bool,
    /// Print the suggested changes as a patch, and exit 1 if there are any
    #[arg(long, conflicts_with_all = ["apply", "json"])]
    diff: bool,
    /// Make the suggested changes
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    isolation: IsolationArgs,
    #[command(flatten)]
    history: HistoryArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let (options, config, history) = args.history.open()?;
    let config = Arc::new(config);
    let mut log = Log::new(Arc::clone(&config), args.history.config.plugins_here(), history.since);
    let real = log.summary(Reader::default(), &history.transcripts, &timed_calls(), drop)?;
    if !args.history.json && !args.diff {
        render::print(|out| render::real_times(out, &real, &config))?;
    }
    let profile = Profile {
        history,
        events: args.event.clone(),
        asks_models: args.models,
        isolation: args.isolation.isolation(&config)?,
        progress: Default::default(),
        options,
    };

    let history = &profile.history;
    let size = history.size();
    let show = |bar: &ProgressBar| {
        let (done, total, what) = match profile.progress.lock().ok().and_then(|it| it.clone()) {
            Some(Progress { done, total, label }) => (done as u64, total as u64, label),
            None => (history.bytes.load(Relaxed), size, "reading transcripts".to_owned()),
        };
        bar.set_length(total);
        bar.set_position(done);
        bar.set_message(render::single_line(&what));
    };
    let (report, patch) = match with_progress(&history.stop, show, || profile.run(&real))? {
        Ok(found) => found?,
        Err(exit) => return Ok(exit),
    };

    let hooks = counted(patch.repairs, "hook");
    if args.diff {
        let here = std::env::current_dir().unwrap_or_default();
        render::print(|out| super::check::diff(out, &patch, &here))?;
        writeln!(anstream::stderr(), "Would change {hooks}.")?;
        return Ok(if patch.repairs == 0 { Exit::Success } else { Exit::Failure });
    }
    if args.history.json {
        render::print_json(&report)?;
    } else {
        render::print(|out| render::profile(out, &report, &config, !args.apply))?;
    }
    if args.apply {
        patch.save()?;
        writeln!(anstream::stderr(), "Changed {hooks}.")?;
    }
    Ok(Exit::Success)
}
