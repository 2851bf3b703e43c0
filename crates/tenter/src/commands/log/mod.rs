//! `tenter log` reads past sessions with [`tenter_log`], and shows a summary, a timeline or one
//! call.

mod follow;
mod save;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail};
use indicatif::{DecimalBytes, ProgressBar};
use tenter_client::transcript::{self, Reader, Transcript};
use tenter_engine::Permission;
use tenter_engine::tools::Config;
use tenter_lab::history::History;
use tenter_log::{Log, Moment, Occasion, Summary};

use crate::history::{HistoryArgs, timed_calls, with_progress};
use crate::{Exit, render};

/// How many sessions are read, unless more are asked for.
const LATEST: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenter log                    what went wrong in the latest sessions, and each hook's part
  tenter log --last             the last session, event by event
  tenter log --call 4Xk9aB      one call: what each hook said, and why the others did not fire
  tenter log --call 4Xk9aB --save 'a force push is refused' --expect deny
  tenter log --follow           watch the session that is running

It reads Claude Code's transcripts, and runs nothing. The exit status is 1 if a hook went wrong.")]
pub(crate) struct Args {
    /// How many of the latest sessions to read [default: 20]
    #[arg(long, short = 'n', value_name = "N", group = "scope")]
    latest: Option<NonZero<usize>>,
    /// Read every session
    #[arg(long, group = "scope")]
    all: bool,
    /// Show the last session, event by event
    #[arg(long, group = "scope")]
    last: bool,
    /// Show the session whose id begins with ID, event by event
    #[arg(long, value_name = "ID", group = "scope")]
    session: Option<String>,
    /// Show the latest tool call whose id ends with ID; `last` means the latest of all
    #[arg(long, value_name = "ID", group = "scope")]
    call: Option<String>,
    /// Show the latest session's events as they happen
    #[arg(long, short, group = "scope")]
    follow: bool,
    /// Add that call to the hook tests, under this name
    #[arg(long, value_name = "NAME", requires = "call")]
    save: Option<String>,
    /// What the test is to expect: allow, ask or deny [default: what happened]
    #[arg(long, value_name = "PERMISSION", requires = "save", value_parser = save::permission)]
    expect: Option<Permission>,
    #[command(flatten)]
    history: HistoryArgs,
}

/// A session's report: its summary, and its events.
#[derive(serde::Serialize)]
struct Timeline<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    events: &'a [Moment],
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let mut log = args.open()?;
    if args.follow {
        return follow::follow(args, log);
    }
    let config = Arc::clone(log.hooks().config());
    let sessions = args.history.sessions(&config)?;
    if sessions.is_empty() {
        bail!("there are no sessions {}", args.history.scope(&config));
    }
    if let Some(id) = &args.call {
        return show_call(args, &mut log, &sessions, id);
    }

    let has_timeline = args.last || args.session.is_some();
    let chosen = args.choose(&sessions)?;
    let history = History { transcripts: transcript::find(chosen)?, ..History::default() };
    let (size, timed) = (history.size(), timed_calls());
    let show = |bar: &ProgressBar| {
        bar.set_length(size);
        bar.set_position(history.bytes.load(Relaxed));
        bar.set_message(format!("of {}", DecimalBytes(size)));
    };
    let mut occasions = Vec::new();
    let keep = |occasion: Occasion| {
        if has_timeline {
            occasions.push(occasion);
        }
    };
    let read = || log.summary(history.reader(), &history.transcripts, &timed, keep);
    let summary = match with_progress(&history.stop, show, read)? {
        Ok(summary) => summary?,
        Err(exit) => return Ok(exit),
    };

    let events = log.moments(occasions);
    if args.history.json && has_timeline {
        render::print_json(&Timeline { summary: &summary, events: &events })?;
    } else if args.history.json {
        render::print_json(&summary)?;
    } else {
        render::print(|out| {
            render::timeline(out, &events, &config)?;
            let unread = if has_timeline { 0 } else { sessions.len() - chosen.len() };
            render::log(out, &summary, unread, &config)
        })?;
    }
    Ok(if summary.troubles.is_empty() { Exit::Success } else { Exit::Failure })
}

impl Args {
    fn open(&self) -> Result<Log> {
        let config = Arc::new(Config::load(self.history.config.options()?)?);
        Ok(Log::new(config, self.history.config.plugins_here(), self.history.since))
    }

    /// Picks the sessions to read. `sessions` must be sorted with the latest first.
    fn choose<'a>(&self, sessions: &'a [PathBuf]) -> Result<&'a [PathBuf]> {
        if let Some(id) = &self.session {
            let is_it = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id))
            };
            let position = sessions.iter().position(is_it);
            let at = position.with_context(|| format!("no session's id begins with `{id}`"))?;
            return Ok(&sessions[at..=at]);
        }
        let count = match self.latest {
            Some(count) => count.get(),
            None if self.last => 1,
            None if self.all || self.history.is_narrowed() => usize::MAX,
            None => LATEST,
        };
        Ok(&sessions[..count.min(sessions.len())])
    }
}

fn show_call(args: &Args, log: &mut Log, sessions: &[PathBuf], id: &str) -> Result<Exit> {
    let ending = if id == "last" { "" } else { id.trim_start_matches('#') };
    let mut occasions = Vec::new();
    for session in sessions {
        occasions = latest_call(log, &transcript::find(std::slice::from_ref(session))?, ending)?;
        if !occasions.is_empty() {
            break;
        }
    }
    let Some(first) = occasions.first().cloned() else {
        bail!("no call's id ends with `{id}`; `tenter log --last` shows the ids");
    };
    let config = Arc::clone(log.hooks().config());
    let is_faulty = occasions.iter().flat_map(|it| &it.runs).any(tenter_log::Run::is_faulty);
    let events = log.moments(occasions);
    if args.history.json {
        render::print_json(&serde_json::json!({"events": events}))?;
    } else {
        render::print(|out| render::call(out, &events, &config))?;
    }
    if let Some(name) = &args.save {
        save::save(args, name, &first, log.hooks())?;
        return Ok(Exit::Success);
    }
    Ok(if is_faulty { Exit::Failure } else { Exit::Success })
}

/// The events of the latest call whose id has this ending.
fn latest_call(log: &mut Log, transcripts: &[Transcript], ending: &str) -> Result<Vec<Occasion>> {
    let mut found: Vec<Occasion> = Vec::new();
    log.read(Reader::default(), transcripts, |_, occasion| {
        if occasion.is_late || !occasion.entry.call().is_some_and(|call| call.id.ends_with(ending))
        {
            return;
        }
        match found.first() {
            Some(first) if Arc::ptr_eq(&first.entry, &occasion.entry) => found.push(occasion),
            Some(first) if first.entry.at > occasion.entry.at => {}
            _ => found = vec![occasion],
        }
    })?;
    Ok(found)
}
