//! What `log`, `replay` and `profile` share: the arguments that select past sessions, and the
//! progress bar that is shown while they are read.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use tenter_client::transcript;
use tenter_engine::tools::Config;
use tenter_engine::{CancellationToken, Environment, Options};
use tenter_lab::history::History;
use tenter_log::TimedCall;

use crate::Exit;
use crate::args::{ConfigArgs, state_dir};

// Which sessions to read, for which configuration, and how to report.
#[derive(clap::Args)]
pub(crate) struct HistoryArgs {
    /// Transcripts, or folders of them [default: the project's, in ~/.claude/projects]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only what happened since this date, or within this time: 2027-01-31, 12h, 7d
    #[arg(long, value_name = "WHEN", value_parser = since)]
    pub(crate) since: Option<Timestamp>,
    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) config: ConfigArgs,
}

fn since(text: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let ago = |_| Ok(now.checked_sub(text.parse::<Span>()?.abs())?.timestamp());
    let local = |_: jiff::Error| {
        Ok(text.parse::<civil::DateTime>()?.to_zoned_datetime(now.time_zone().clone())?.timestamp())
    };
    let parsed: Result<_, jiff::Error> = text.parse().or_else(ago).or_else(local);
    parsed.ok().context("it must be a date such as 2027-01-31, or a length of time such as 7d")
}

impl HistoryArgs {
    pub(crate) fn open(&self) -> Result<(Options, Config, History)> {
        let options = self.config.options()?;
        let config = Config::load(options.clone())?;
        let mut transcripts = if self.paths.is_empty() {
            transcript::of_project(&config)?
        } else {
            transcript::find(&self.paths)?
        };
        let since = self.since.and_then(|since| since.try_into().ok());
        transcripts.retain(|it| it.modified.is_none() || it.modified >= since);
        let mode = options.permission_mode.map(|_| config.permission_mode());
        let history = History { transcripts, since: self.since, mode, ..History::default() };
        Ok((options, config, history))
    }

    /// The files of the sessions, the latest first. Their subagents are left out.
    pub(crate) fn sessions(&self, config: &Config) -> Result<Vec<PathBuf>> {
        let mut sessions = if self.paths.is_empty() {
            transcript::sessions_of_project(config)?
        } else {
            let all = transcript::find(&self.paths)?;
            let is_listed = |parent: &PathBuf| all.iter().any(|it| it.path == *parent);
            let own = all.iter().filter(|it| !it.parent.as_ref().is_some_and(is_listed));
            own.map(|it| (it.modified.unwrap_or(UNIX_EPOCH), it.path.clone())).collect()
        };
        sessions.sort_by(|a, b| b.cmp(a));
        let since = self.since.and_then(|since| since.try_into().ok());
        sessions.retain(|(modified, _)| Some(*modified) >= since);
        Ok(sessions.into_iter().map(|(_, path)| path).collect())
    }

    /// Whether the arguments say which sessions are wanted.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.since.is_some() || !self.paths.is_empty()
    }

    /// A phrase for messages, which says where transcripts were looked for and since when.
    pub(crate) fn scope(&self, config: &Config) -> String {
        let place = self.paths.first().cloned().unwrap_or_else(|| config.transcript_folder());
        let since = self.since.map(|since| format!(" since {since:.0}"));
        format!("in {}{}", place.display(), since.unwrap_or_default())
    }
}

/// The runs of hooks that `tenter warm` has timed.
pub(crate) fn timed_calls() -> Vec<TimedCall> {
    // Opening the folder would make it.
    let state = state_dir(&Environment::inherit()).filter(|folder| folder.join("warm").is_dir());
    let folder = state.and_then(|state| tenter_warm::Folder::open(&state).ok());
    let timed = |call: tenter_warm::CallRecord| {
        Some(TimedCall {
            at: Timestamp::from_millisecond(call.started_ms.try_into().ok()?).ok()?,
            session: call.session?,
            command: call.command,
            microseconds: call.duration_us,
        })
    };
    folder.iter().flat_map(tenter_warm::Folder::calls).filter_map(timed).collect()
}

/// Runs `work` on another thread, and calls `show` regularly to update a progress bar.
///
/// A signal cancels `stop`. The inner result is then the `Err` with which to exit, and is returned
/// once `work` has cleaned up.
pub(crate) fn with_progress<T: Send>(
    stop: &CancellationToken,
    show: impl Fn(&ProgressBar),
    work: impl FnOnce() -> T + Send,
) -> Result<Result<T, Exit>> {
    let runtime = crate::runtime()?;
    let interruption =
        runtime.block_on(async { tenter_system::own::interruption().map(Box::pin) })?;
    let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {wide_msg}")?;
    let (bar, done) = (ProgressBar::no_length().with_style(style), CancellationToken::new());
    let ticks = async {
        loop {
            tokio::time::sleep(Duration::from_millis(150)).await;
            show(&bar);
        }
    };
    std::thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let _done = done.drop_guard_ref();
            work()
        });
        let signal = runtime.block_on(async {
            tokio::select! {
                () = done.cancelled() => None,
                signal = interruption => Some(signal),
                () = ticks => None,
            }
        });
        stop.cancel();
        let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        bar.finish_and_clear();
        match signal {
            Some(signal) => Ok(Err(Exit::Interrupted(signal))),
            None => Ok(Ok(result)),
        }
    })
}
