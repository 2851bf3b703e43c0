//! The report of `tenter profile`.

use std::cmp::Ordering;
use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use ratatui::crossterm::terminal;
use tenter_base::counted;
use tenter_engine::tools::{Config, Severity};
use tenter_lab::profile::{Cost, HookCost, HookPath, ProfileReport, RealTime};
use tenter_log::Summary;

use super::outcome::milliseconds as time;
use super::page::{Page, grouped};
use super::style::{FAINT, GOOD, NORMAL, STRONG, WARNING};
use super::text::one_line;

/// The cells of the longest bar.
const WIDTH: f64 = 20.0;
/// The tools and events that are drawn.
const PATHS: usize = 8;
/// The effects that are listed for each hook.
const EFFECTS: usize = 5;
/// A note that this many hooks have is given once.
const SHARED: usize = 3;

fn often(times_an_hour: f64) -> String {
    if times_an_hour < 0.05 {
        return "seldom".to_owned();
    }
    let decimals = usize::from(times_an_hour < 9.95);
    format!("{times_an_hour:.decimals$} an hour")
}

/// A bar from `start` to `end` on a scale that ends at `most`, padded to the whole width.
fn bar(fill: &str, start: f64, end: f64, most: f64) -> String {
    let cell = |ms: f64| (ms / most * WIDTH).round() as usize;
    let from = cell(start).min(WIDTH as usize - 1);
    let cells = cell(end).saturating_sub(from).max(1);
    format!("{:<1$}", " ".repeat(from) + &fill.repeat(cells), WIDTH as usize)
}

/// A line of a table: `start`, a bar or a gain, a time, and as much of the hook as the terminal
/// holds.
fn row(
    page: &mut Page,
    start: &str,
    (style, middle): (Style, &str),
    time: &str,
    cost: &HookCost,
) -> io::Result<()> {
    let size = io::stdout().is_terminal().then(terminal::size).and_then(Result::ok);
    let start = format!("    {start}");
    let used = start.len() + middle.chars().count() + " 000.0 s  …".chars().count();
    let room = size.map_or(60, |(columns, _)| usize::from(columns).saturating_sub(used).max(16));
    let label = one_line(&cost.label, room);
    writeln!(page.out, "{start}{style}{middle}{style:#} {time:>7}  {label}")
}

/// The slowest hooks of real sessions. This is known before any hook is run.
pub(crate) fn real_times(out: &mut dyn Write, real: &Summary, config: &Config) -> io::Result<()> {
    let mut page = Page { out, config };
    let mut timed: Vec<_> =
        real.hooks.iter().filter_map(|it| Some((RealTime::of(it)?, it))).collect();
    if timed.is_empty() {
        return Ok(());
    }
    timed.sort_by(|a, b| b.0.ms.total_cmp(&a.0.ms));
    writeln!(page.out, "{STRONG}In real sessions{STRONG:#}")?;
    for (RealTime { ms, runs }, hook) in timed.into_iter().take(PATHS) {
        let (label, runs) = (one_line(&hook.name.label, 60), counted(runs as usize, "run"));
        writeln!(page.out, "  {:>7}  {label}  {FAINT}{}, {runs}{FAINT:#}", time(ms), hook.event)?;
    }
    if !real.troubles.is_empty() {
        page.block(2, WARNING, "some runs failed or timed out: see `tenter log`")?;
    }
    writeln!(page.out)
}

pub(crate) fn profile(
    out: &mut dyn Write,
    report: &ProfileReport,
    config: &Config,
    suggests_apply: bool,
) -> io::Result<()> {
    let mut page = Page { out, config };
    if report.hooks.is_empty() {
        page.block(0, NORMAL, &format!("No hooks in {}.", config.places().project.display()))?;
    } else {
        summary(&mut page, report)?;
    }
    if !report.paths.is_empty() {
        page.heading("Each time (█ is the critical path; ░ runs beside it)")?;
    }
    let length =
        |path: &HookPath| path.stages.iter().map(|it| report.hooks[it.hooks[0]].cost().ms).sum();
    let drawn = &report.paths[..report.paths.len().min(PATHS)];
    let most = drawn.iter().map(length).fold(0.0, f64::max);
    drawn.iter().try_for_each(|it| path(&mut page, it, &report.hooks, most))?;
    hooks(&mut page, report)?;
    offers(&mut page, report, suggests_apply)?;
    let faults = config.findings().iter().filter(|it| it.severity > Severity::Info);
    page.findings(&faults.cloned().collect::<Vec<_>>())
}

fn summary(page: &mut Page, report: &ProfileReport) -> io::Result<()> {
    let ProfileReport { per_call, per_hour, .. } = report;
    let (call, hour) = (time(per_call.ms), time(per_hour.ms));
    writeln!(
        page.out,
        "{STRONG}Hooks add {call} to each tool call, and {hour} to each hour{STRONG:#}"
    )?;
    if per_hour.after_ms < per_hour.ms {
        let (call, hour) = (time(per_call.after_ms), time(per_hour.after_ms));
        page.block(2, GOOD, &format!("with the changes below, {call} and {hour}"))?;
    }
    let calls = counted(report.calls, "call");
    let basis = if report.assumed {
        format!("there are no calls in transcripts, so an hour of {calls} is assumed")
    } else {
        format!("from {calls} in {} of past sessions", work(report.hours))
    };
    page.block(2, FAINT, &basis)?;
    if report.hooks.iter().any(|cost| !cost.effects.is_empty()) {
        page.block(2, FAINT, "the hooks were contained, so the effects below did not last")?;
    }
    Ok(())
}

fn work(hours: f64) -> String {
    if hours < 2.0 {
        counted((hours * 60.0).round() as usize, "minute")
    } else {
        format!("{hours:.0} hours")
    }
}

/// An event's name, in a column as wide as the longest.
fn column(event: &str, hooks: &[HookCost]) -> String {
    format!("{event:<0$} ", hooks.iter().map(|it| it.event.len()).max().unwrap_or_default())
}

fn path(page: &mut Page, path: &HookPath, hooks: &[HookCost], most: f64) -> io::Result<()> {
    let (name, each, often) =
        (one_line(&path.name, 60), time(path.each.ms), often(path.times_an_hour));
    writeln!(page.out, "  {STRONG}{name}{STRONG:#}  {each} on average, {often}")?;
    let mut start = 0.0;
    for stage in &path.stages {
        for (rank, cost) in stage.hooks.iter().map(|&at| &hooks[at]).enumerate() {
            let Some(ms) = cost.best_ms() else { continue };
            let (event, fill, style) =
                if rank == 0 { (stage.event, "█", WARNING) } else { ("", "░", FAINT) };
            row(
                page,
                &column(event, hooks),
                (style, &bar(fill, start, start + ms, most)),
                &time(ms),
                cost,
            )?;
        }
        start += hooks[stage.hooks[0]].cost().ms;
    }
    Ok(())
}

fn hooks(page: &mut Page, report: &ProfileReport) -> io::Result<()> {
    let mut all: Vec<_> = report.hooks.iter().collect();
    let weight = |cost: &HookCost| (cost.critical_ms_an_hour, cost.best_ms());
    all.sort_by(|a, b| weight(b).partial_cmp(&weight(a)).unwrap_or(Ordering::Equal));
    let Some(most) = all.first().map(|cost| cost.critical_ms_an_hour) else { return Ok(()) };
    let sharing = |note: &String| report.hooks.iter().filter(|it| it.notes.contains(note)).count();
    let mut section = "";
    for cost in all {
        let (waited, nothing) = (cost.critical_ms_an_hour, " ".repeat(WIDTH as usize));
        let (heading, bar, total) = match cost.best_ms() {
            _ if waited > 0.0 => {
                ("Each hour, on the critical path", bar("█", 0.0, waited, most), time(waited))
            }
            Some(_) => ("Beside a slower hook, or seldom fired", nothing, String::new()),
            None => ("Not timed", nothing, String::new()),
        };
        if std::mem::replace(&mut section, heading) != heading {
            page.heading(heading)?;
        }
        row(page, &column(cost.event, &report.hooks), (WARNING, &bar), &total, cost)?;
        let origin = if cost.best_ms() == cost.ms { "" } else { " in real sessions" };
        let each = cost
            .best_ms()
            .map(|ms| format!("{}{origin}, {}, ", time(ms), often(cost.times_an_hour)));
        let place = page.short(&cost.hook.location.to_string());
        page.block(6, FAINT, &format!("{}{place}", each.unwrap_or_default()))?;
        for note in cost.notes.iter().filter(|note| sharing(note) < SHARED) {
            page.block(6, FAINT, &page.short(note))?;
        }
        super::effects::list(page, 6, &cost.effects, EFFECTS)?;
    }
    let notes = report.hooks.iter().flat_map(|cost| cost.notes.iter().map(move |it| (it, cost)));
    let mut shared = grouped(notes, |(note, _)| *note);
    shared.retain(|alike| alike.len() >= SHARED);
    if !shared.is_empty() {
        page.heading("Notes")?;
    }
    for alike in shared {
        let labels: Vec<_> = alike.iter().map(|(_, cost)| &*cost.label).collect();
        page.block(2, NORMAL, &page.short(&format!("{} hooks: {}", alike.len(), alike[0].0)))?;
        page.block(6, FAINT, &one_line(&labels.join(", "), 160))?;
    }
    Ok(())
}

fn offers(page: &mut Page, report: &ProfileReport, suggests_apply: bool) -> io::Result<()> {
    let offers: Vec<_> =
        report.hooks.iter().filter_map(|it| Some((it, it.offer.as_ref()?))).collect();
    if !offers.is_empty() {
        page.heading("Changes that kept every answer and were faster")?;
    }
    for (cost, offer) in &offers {
        let Cost { ms, after_ms } = cost.cost();
        let steps: Vec<_> = offer.steps.iter().map(|step| step.name()).collect();
        let gain = format!("{:<17} {:>7} →", steps.join(", "), time(ms));
        row(page, "", (GOOD, &gain), &time(after_ms), cost)?;
    }
    if suggests_apply && !offers.is_empty() {
        page.block(2, FAINT, "--diff shows the patch, and --apply makes it")?;
    }
    Ok(())
}
