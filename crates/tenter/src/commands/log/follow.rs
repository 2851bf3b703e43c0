//! `tenter log --follow`.
//!
//! The latest session is read again whenever its files have grown. That also picks up its subagents,
//! and a newer session when one begins.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tenter_client::transcript::{self, Reader};
use tenter_engine::EventKind;
use tenter_engine::tools::Config;
use tenter_log::{Evidence, Log, Occasion};

use super::Args;
use crate::Exit;
use crate::render::style::FAINT;
use crate::render::{self, Timeline};

const PAUSE: Duration = Duration::from_millis(200);
/// The pause is at least this many times as long as the reading, however large the session.
const IDLENESS: u32 = 10;
/// The events from before the start that are shown.
const EARLIER: usize = 10;

/// A run, by its transcript and line, its event, its hook, and whether it is a late end.
type RunKey = (Arc<Path>, u64, EventKind, usize, bool);

pub(super) fn follow(args: &Args, config: &Config, log: &mut Log) -> Result<Exit> {
    let scope = args.history.scope(config);
    let scope = render::Plain(&scope);
    writeln!(
        anstream::stderr(),
        "{FAINT}Following the latest session {scope}. Ctrl-C ends it.{FAINT:#}"
    )?;
    let mut sizes: Vec<(PathBuf, u64)> = Vec::new();
    let (mut shown, mut timeline) = (HashSet::new(), Timeline::default());
    let began = jiff::Timestamp::now();
    loop {
        let started = Instant::now();
        let latest = args.history.sessions(config)?.into_iter().take(1).collect::<Vec<_>>();
        let transcripts = transcript::find(&latest)?;
        let now: Vec<_> = transcripts.iter().map(|it| (it.path.clone(), it.bytes)).collect();
        if now != sizes {
            sizes = now;
            let mut news = Vec::new();
            log.read(Reader::default(), &transcripts, |_, occasion| {
                news.extend(unseen(occasion, &mut shown))
            })?;
            news.sort_by_key(Occasion::at);
            let old = news.iter().take_while(|occasion| occasion.at() < Some(began)).count();
            news.drain(..old.saturating_sub(EARLIER));
            let moments = log.moments(news);
            let mut text = Vec::new();
            for moment in &moments {
                if args.history.json {
                    render::write_json(&mut text, moment)?;
                } else {
                    timeline.moment(&mut text, moment, config)?;
                }
            }
            match anstream::stdout().write_all(&text) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(Exit::Yes),
                written => written?,
            }
        }
        std::thread::sleep(PAUSE.max(started.elapsed() * IDLENESS));
    }
}

/// The part of an occasion that has not been shown. That a hook was silent is known only once the
/// session has moved on.
fn unseen(mut occasion: Occasion, shown: &mut HashSet<RunKey>) -> Option<Occasion> {
    let is_settled = occasion.is_settled();
    let (entry, event, is_late) = (&occasion.entry, occasion.event, occasion.is_late);
    occasion.runs.retain(|run| {
        (is_settled || run.evidence != Evidence::Inferred)
            && shown.insert((Arc::clone(&entry.file), entry.line, event, run.hook, is_late))
    });
    (!occasion.runs.is_empty()).then_some(occasion)
}
