//! `tenter log --follow`.
//!
//! The latest session is read again whenever its files have grown. That also picks up its
//! subagents, and a newer session when one begins.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tenter_client::transcript::{self, Reader};
use tenter_engine::EventKind;
use tenter_log::{Evidence, Hooks, Log, Occasion, Run};

use super::Args;
use crate::Exit;
use crate::render::style::FAINT;
use crate::render::{self, Timeline};

const PAUSE: Duration = Duration::from_millis(200);
/// The pause is at least this many times as long as the reading, however large the session.
const PAUSE_FACTOR: u32 = 10;
/// How many events from before the command started are shown.
const EARLIER: usize = 10;

/// What has been shown of each event. The key is its transcript, its line, its kind, and whether it
/// is the late result of a background hook.
type Shown = HashMap<(Arc<Path>, u64, EventKind, bool), Progress>;

#[derive(Default)]
struct Progress {
    commands: Vec<String>,
    is_done: bool,
}

pub(super) fn follow(args: &Args, mut log: Log) -> Result<Exit> {
    let scope = args.history.scope(log.hooks().config());
    let notice =
        format!("Following the latest session {}. Ctrl-C ends it.", render::Escaped(&scope));
    writeln!(anstream::stderr(), "{FAINT}{notice}{FAINT:#}")?;
    let mut sizes: Vec<(PathBuf, u64)> = Vec::new();
    let (mut shown, mut timeline) = (Shown::new(), Timeline::default());
    let began = jiff::Timestamp::now();
    loop {
        let started = Instant::now();
        let mut latest = args.history.sessions(log.hooks().config())?;
        latest.truncate(1);
        let transcripts = transcript::find(&latest)?;
        let now: Vec<_> = transcripts.iter().map(|it| (it.path.clone(), it.bytes)).collect();
        if now != sizes {
            sizes = now;
            // The user may be editing the hooks, so a configuration that fails to load is ignored.
            log = args.open().unwrap_or(log);
            let mut news = Vec::new();
            log.read(Reader::default(), &transcripts, |hooks, occasion| {
                news.extend(unseen(hooks, occasion, &mut shown));
            })?;
            news.sort_by_key(Occasion::at);
            let old = news.iter().take_while(|occasion| occasion.at() < Some(began)).count();
            news.drain(..old.saturating_sub(EARLIER));
            let mut text = Vec::new();
            for moment in &log.moments(news) {
                if args.history.json {
                    render::write_json(&mut text, moment)?;
                } else {
                    timeline.moment(&mut text, moment, log.hooks().config())?;
                }
            }
            match anstream::stdout().write_all(&text) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    return Ok(Exit::Success);
                }
                written => written?,
            }
        }
        std::thread::sleep(PAUSE.max(started.elapsed() * PAUSE_FACTOR));
    }
}

/// The part of an occasion that has not been shown. That a hook was silent is known only once the
/// session has moved on.
fn unseen(hooks: &Hooks, mut occasion: Occasion, shown: &mut Shown) -> Option<Occasion> {
    let entry = &occasion.entry;
    let key = (Arc::clone(&entry.file), entry.line, occasion.event, occasion.is_late);
    let progress = shown.entry(key).or_default();
    if progress.is_done {
        return None;
    }
    let is_settled = occasion.is_settled();
    let command = |run: &Run| &hooks.all()[run.hook].command;
    occasion.runs.retain(|run| {
        (is_settled || run.evidence != Evidence::Inferred)
            && !progress.commands.contains(command(run))
    });
    progress.commands.extend(occasion.runs.iter().map(command).cloned());
    progress.is_done = is_settled && !occasion.is_late;
    (!occasion.runs.is_empty()).then_some(occasion)
}
