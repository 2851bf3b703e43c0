//! The summary of `tenter log`: what each hook did, added up over many sessions.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tenter_check::Version;
use tenter_client::transcript::{Reader, Shown, Totals, Transcript};
use tenter_engine::tools::Hook;
use tenter_engine::{EventKind, Result};

use crate::occasion::failures_are_noted;
use crate::tally::{Counts, Tally, Times, earliest};
use crate::{Column, Identity, Log, Name, Occasion, Trouble, trouble};

/// The report of `tenter log`.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// What went wrong, the worst first.
    pub troubles: Vec<Trouble>,
    /// Each configured hook, then those that only the transcripts name.
    pub hooks: Vec<HookSummary>,
    /// For each event, the endings that name no hook and could be of several.
    pub unnamed: Vec<HookSummary>,
    /// The number of tool calls.
    pub calls: u64,
    /// The time of the first event.
    pub start: Option<Timestamp>,
    /// The time of the last.
    pub end: Option<Timestamp>,
    /// The sessions' versions of Claude Code, where they are not the one that Tenter follows.
    pub other_versions: Vec<String>,
    /// The files of hooks with inferred runs that were changed after the first event.
    pub changed_files: Vec<PathBuf>,
    /// What was read, and what was passed over.
    #[serde(flatten)]
    pub totals: Totals,
}

/// What one hook did.
#[derive(Debug, Serialize)]
pub struct HookSummary {
    /// Its event.
    pub event: EventKind,
    /// Which hook it is.
    #[serde(flatten)]
    pub name: Name,
    /// Why it never runs.
    pub off: Option<String>,
    /// Its runs.
    #[serde(flatten)]
    pub counts: Counts,
    /// Whether transcripts show how this hook's runs end. If not, zero failures means nothing.
    pub endings_shown: bool,
    /// How many of its runs were timed.
    pub timed_runs: u64,
    /// The time that those took.
    pub total_ms: f64,
    /// The median of those that did not fail, to two figures.
    pub median_ms: Option<f64>,
    /// How many runs that is the median of.
    pub median_of: u64,
    /// Whether its times are those that `tenter warm` kept.
    pub timed_by_warm: bool,
    /// Its runs in equal stretches of time, from the summary's start to its end.
    pub chart: Vec<Column>,
    /// The hook, if it is configured.
    #[serde(skip)]
    pub hook: Option<Arc<Hook>>,
}

/// One run of a hook that was timed from outside the client.
pub struct TimedCall {
    /// The hook's command.
    pub command: String,
    /// The session's id.
    pub session: String,
    /// When it began.
    pub at: Timestamp,
    /// How long it took.
    pub microseconds: u64,
}

impl Log {
    /// Adds up the runs in these transcripts. `timed` fills in the times that they lack, and `keep`
    /// is given each occasion.
    pub fn summary(
        &mut self,
        reader: Reader,
        transcripts: &[Transcript],
        timed: &[TimedCall],
        mut keep: impl FnMut(Occasion),
    ) -> Result<Summary> {
        let mut tallies: Vec<Tally> = Vec::new();
        let (mut calls, mut start, mut end) = (0, None, None);
        let (mut versions, mut sessions) = (BTreeSet::new(), HashSet::new());
        let mut latest_setting = Arc::default();
        let totals = self.read(reader, transcripts, |hooks, occasion| {
            tallies.resize_with(hooks.all().len(), Tally::default);
            for run in &occasion.runs {
                tallies[run.hook].add(&occasion, run);
            }
            calls += u64::from(occasion.event == EventKind::PreToolUse && !occasion.is_late);
            start = earliest(start, occasion.at());
            end = end.max(occasion.at());
            let setting = &occasion.entry.setting;
            if !Arc::ptr_eq(setting, &latest_setting) {
                latest_setting = Arc::clone(setting);
                versions.insert(setting.version.clone());
                if !timed.is_empty() {
                    sessions.insert(setting.session.clone());
                }
            }
            keep(occasion);
        })?;
        tallies.resize_with(self.hooks.all().len(), Tally::default);

        let is_in_scope = |call: &&TimedCall| {
            sessions.contains(&call.session) && self.since.is_none_or(|since| call.at >= since)
        };
        let timed: Vec<_> = timed.iter().filter(is_in_scope).collect();
        let (mut hooks, mut unnamed) = (Vec::new(), Vec::new());
        for (number, tally) in tallies.iter().enumerate() {
            let mut hook = self.hook_summary(number, tally);
            if let (Some(start), Some(end)) = (start, end) {
                hook.chart = tally.chart.columns(start, end);
            }
            self.take_times(&mut hook, &timed);
            match self.hooks.all()[number].identity {
                Identity::Unnamed => unnamed.push(hook),
                _ => hooks.push(hook),
            }
        }
        let followed = Version::MODELLED.to_string();
        versions.retain(|version| !version.is_empty() && *version != followed);
        Ok(Summary {
            troubles: trouble::all(&self.hooks, &tallies),
            changed_files: changed_files(&hooks, start),
            other_versions: versions.into_iter().collect(),
            hooks,
            unnamed,
            calls,
            start,
            end,
            totals,
        })
    }

    fn hook_summary(&self, number: usize, tally: &Tally) -> HookSummary {
        let known = &self.hooks.all()[number];
        let hook = known.configured();
        HookSummary {
            event: known.event,
            name: self.hooks.name(number),
            off: hook.and_then(|hook| Some(hook.off.as_ref()?.to_string())),
            counts: tally.counts,
            endings_shown: Shown::of(known.event) != Shown::None
                && failures_are_noted(known.event)
                && !known.is_background(),
            timed_runs: tally.times.count,
            total_ms: tally.times.total_ms,
            median_ms: tally.usual_times.median_ms(),
            median_of: tally.usual_times.count,
            timed_by_warm: false,
            chart: Vec::new(),
            hook: hook.cloned(),
        }
    }

    /// Uses the times that `tenter warm` kept, if it timed more runs than the transcripts did. They
    /// do not name the event, so hooks that share a command get only the median.
    fn take_times(&self, hook: &mut HookSummary, timed: &[&TimedCall]) {
        let Some(configured) = &hook.hook else { return };
        let root = configured.source.plugin().map(|plugin| plugin.root.to_string_lossy());
        let project = self.hooks.config().places().project.to_string_lossy();
        // The client fills these in before a wrapper sees the line.
        let expand = |line: &str| {
            let line = line.replace("${CLAUDE_PROJECT_DIR}", &project);
            line.replace("${CLAUDE_PLUGIN_ROOT}", root.as_deref().unwrap_or_default())
        };
        let expanded = expand(&hook.name.command);
        let is_its = |line: &String| *line == hook.name.command || *line == expanded;
        let mut times = Times::default();
        for call in timed.iter().filter(|call| is_its(&call.command)) {
            times.add(call.microseconds);
        }
        if times.count <= hook.timed_runs {
            return;
        }
        hook.median_ms = times.median_ms();
        hook.median_of = times.count;
        hook.timed_by_warm = true;
        if self.hooks.all().iter().filter(|other| other.command == hook.name.command).count() == 1 {
            hook.timed_runs = times.count;
            hook.total_ms = times.total_ms;
            if Shown::of(hook.event) == Shown::None {
                hook.counts.runs = hook.counts.runs.max(times.count);
            }
        }
    }
}

fn changed_files(hooks: &[HookSummary], start: Option<Timestamp>) -> Vec<PathBuf> {
    let inferred = hooks.iter().filter(|summary| summary.counts.inferred > 0);
    let files: BTreeSet<_> =
        inferred.filter_map(|summary| Some(&summary.hook.as_ref()?.location.file)).collect();
    let has_changed =
        |file: &PathBuf| trouble::modified(file).zip(start).is_some_and(|(at, start)| at > start);
    files.into_iter().map(|file| file.to_path_buf()).filter(has_changed).collect()
}
