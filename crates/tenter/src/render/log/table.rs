//! The table of what each hook did, with a chart of its runs over time.

use std::io::{self, IsTerminal};

use anstyle::Style;
use indicatif::{DecimalBytes, HumanCount};
use ratatui::crossterm::terminal;
use ratatui::text::Span;
use tenter_client::transcript::Shown;
use tenter_log::{Column, HookSummary, Summary};

use crate::render::outcome::milliseconds;
use crate::render::page::Page;
use crate::render::style::{BAD, FAINT, NORMAL, STRONG};
use crate::render::text::one_line;

const HEADINGS: [&str; 8] =
    ["runs", "refused", "failed", "timeout", "ignored", "each", "total", "context"];
/// The columns in which any number is bad news.
const FAULTS: std::ops::Range<usize> = 2..5;
const NONE: &str = "·";
const UNKNOWN: &str = "?";
const WIDEST_LABEL: usize = 44;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub(super) fn hooks(page: &mut Page, summary: &Summary) -> io::Result<()> {
    let all = summary.hooks.iter().chain(&summary.unnamed);
    let (mut ran, idle): (Vec<_>, Vec<_>) = all.partition(|hook| hook.counts.runs > 0);
    if summary.hooks.is_empty() {
        let project = page.config.places().project.display();
        page.block(2, NORMAL, &format!("There are no hooks in {project}."))?;
    }
    ran.sort_by_key(|hook| hook.event);
    if !ran.is_empty() {
        rows(page, &ran)?;
        legend(page, &ran, !summary.unnamed.is_empty())?;
    }
    idle_hooks(page, idle)
}

fn label(hook: &HookSummary) -> String {
    let plugin = hook.hook.as_ref().and_then(|hook| hook.source.plugin());
    let own = &hook.name.label;
    let text = match plugin {
        Some(plugin) if !own.contains(&plugin.name) => format!("{own} ({})", plugin.name),
        None if hook.hook.is_none() && !hook.name.command.is_empty() => format!("(gone) {own}"),
        _ => own.clone(),
    };
    one_line(&text, WIDEST_LABEL - 1)
}

fn cells(hook: &HookSummary) -> [String; 8] {
    let counts = &hook.counts;
    let number = |count: u64| match count {
        0 if hook.endings_shown && counts.unknown == 0 => NONE.to_owned(),
        0 => UNKNOWN.to_owned(),
        _ => HumanCount(count).to_string(),
    };
    let mark = |is_marked: bool, mark: &'static str| if is_marked { mark } else { "" };
    let total =
        format!("{}{}", mark(hook.timed_runs < counts.runs, "≥"), milliseconds(hook.total_ms));
    [
        format!("{}{}", mark(counts.inferred > 0, "~"), HumanCount(counts.runs)),
        format!(
            "{}{}",
            mark(counts.blocked > 0 && hook.counts.deduced_blocks > 0, "~"),
            number(counts.blocked)
        ),
        number(counts.failed),
        number(counts.timed_out),
        number(counts.discarded),
        hook.median_ms.map_or(UNKNOWN.to_owned(), milliseconds),
        if hook.timed_runs == 0 { UNKNOWN.to_owned() } else { total },
        match counts.context_bytes {
            0 => NONE.to_owned(),
            bytes => format!("{:.1}", DecimalBytes(bytes)),
        },
    ]
}

fn width(text: &str) -> usize {
    Span::raw(text).width()
}

fn rows(page: &mut Page, hooks: &[&HookSummary]) -> io::Result<()> {
    let rows: Vec<_> = hooks.iter().map(|hook| (label(hook), cells(hook))).collect();
    let widths: [usize; 8] = std::array::from_fn(|column| {
        let cells = rows.iter().map(|(_, cells)| width(&cells[column]));
        cells.chain([HEADINGS[column].len()]).max().unwrap_or(0) + 1
    });
    let widest = rows.iter().map(|(label, _)| width(label) + 2).max().unwrap_or(0);
    let size = io::stdout().is_terminal().then(terminal::size).and_then(Result::ok);
    let screen = size.map_or(usize::MAX, |(columns, _)| usize::from(columns));
    let chart_width = hooks[0].chart.len();
    // A narrow screen loses the columns with no figure, the total, and half of the chart's detail.
    let is_narrow = widest + widths.iter().sum::<usize>() + 2 + chart_width > screen;
    let has_figure =
        |column: usize| rows.iter().any(|(_, cells)| ![NONE, UNKNOWN].contains(&&*cells[column]));
    let mut columns: Vec<_> = (0..HEADINGS.len()).collect();
    columns.retain(|&column| !is_narrow || (HEADINGS[column] != "total" && has_figure(column)));
    let (stretches, chart_heading) = if is_narrow { (2, "when") } else { (1, "over time") };
    let rest =
        columns.iter().map(|&column| widths[column]).sum::<usize>() + 2 + chart_width / stretches;
    let room = screen.saturating_sub(rest).min(widest);

    write!(page.out, "\n{FAINT}{:room$}", "")?;
    for &column in &columns {
        write!(page.out, "{:>1$}", HEADINGS[column], widths[column])?;
    }
    writeln!(page.out, "  {chart_heading}{FAINT:#}")?;
    for (index, (hook, (label, cells))) in hooks.iter().zip(&rows).enumerate() {
        if index == 0 || hooks[index - 1].event != hook.event {
            writeln!(page.out, "{STRONG}{}{STRONG:#}", hook.event)?;
        }
        // On a narrow screen, a long name gets a line of its own.
        match room.checked_sub(width(label) + 2) {
            Some(gap) => write!(page.out, "  {label}{:gap$}", "")?,
            None => write!(page.out, "  {label}\n{:room$}", "")?,
        }
        for &column in &columns {
            let (cell, width) = (&cells[column], widths[column]);
            let style = cell_style(column, cell);
            write!(page.out, "{style}{cell:>width$}{style:#}")?;
        }
        let merged: Vec<Column> =
            hook.chart.chunks(stretches).map(|all| all.iter().copied().sum()).collect();
        writeln!(page.out, "  {}", chart(&merged).trim_end())?;
    }
    Ok(())
}

fn cell_style(column: usize, cell: &str) -> Style {
    match cell {
        NONE | UNKNOWN => FAINT,
        _ if FAULTS.contains(&column) => BAD,
        _ => NORMAL,
    }
}

/// A bar for each stretch of time: red if a run went wrong in it, and a cross if all did.
fn chart(columns: &[Column]) -> String {
    let most = columns.iter().map(|column| column.runs).max().unwrap_or(0).max(1);
    let draw = |&Column { runs, faulty }: &Column| {
        let bar = BARS[((runs * BARS.len() as u64).div_ceil(most) as usize).saturating_sub(1)];
        match (runs, faulty) {
            (0, 0) => " ".to_owned(),
            (_, 0) => bar.to_string(),
            _ if faulty >= runs => format!("{BAD}×{BAD:#}"),
            _ => format!("{BAD}{bar}{BAD:#}"),
        }
    };
    columns.iter().map(draw).collect()
}

fn legend(page: &mut Page, hooks: &[&HookSummary], has_unnamed: bool) -> io::Result<()> {
    let shows = |mark: &str| hooks.iter().flat_map(|hook| cells(hook)).any(|it| it.contains(mark));
    let lines = [
        (shows("~"), "~ inferred from today's configuration: a silent success leaves no record"),
        (shows(UNKNOWN), "? not in the transcripts"),
        (shows("≥"), "≥ only some runs were timed; `tenter warm --on` times them all"),
        (has_unnamed, "an unnamed hook: the record does not say which of several it was"),
    ];
    writeln!(page.out)?;
    let mut wanted = lines.iter().filter(|(is_wanted, _)| *is_wanted);
    wanted.try_for_each(|(_, line)| page.block(0, FAINT, line))
}

fn idle_hooks(page: &mut Page, mut hooks: Vec<&HookSummary>) -> io::Result<()> {
    let section = |hook: &&HookSummary| match (&hook.off, Shown::of(hook.event)) {
        (Some(_), _) => "Off",
        (None, Shown::All) => "No run seen",
        (None, _) => "Not known: transcripts do not show these events in full",
    };
    hooks.sort_by_key(|hook| (section(hook), hook.event));
    for group in hooks.chunk_by(|a, b| section(a) == section(b)) {
        page.heading(section(&group[0]))?;
        for hook in group {
            let Some(configured) = &hook.hook else { continue };
            let when = format!("{} {}", hook.event, configured.matcher);
            let why = hook.off.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
            let rest = page.short(&format!("{}, {}{why}", when.trim_end(), configured.location));
            writeln!(page.out, "  {}  {FAINT}{}{FAINT:#}", label(hook), one_line(&rest, 300))?;
        }
    }
    Ok(())
}
