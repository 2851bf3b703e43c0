//! The output of `tenter drift` in a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use tenter_base::counted;
use tenter_drift::{Hunk, Line, Moved, Summary, Unread};

use super::Show;
use super::wording::{self, NEXT, View};
use crate::render::style::{FAINT, STRONG, WARNING};
use crate::render::{Escaped, one_line, single_line};

const ADDED: Style = AnsiColor::Green.on_default();
const REMOVED: Style = AnsiColor::Red.on_default();
/// The most reasons that are listed for one hook, and the most new headings for one page.
const LISTED: usize = 6;

pub(super) fn captured(out: &mut dyn Write, summary: &Summary, is_first: bool) -> io::Result<()> {
    let pages = counted(summary.pages_read, "page");
    writeln!(out, "{STRONG}Captured {pages}{STRONG:#} as {}", summary.id)?;
    unread(out, &summary.unread)?;
    if !summary.elsewhere.is_empty() {
        writeln!(out, "\n{STRONG}Not followed, as they are on other hosts{STRONG:#}")?;
        summary.elsewhere.iter().try_for_each(|url| writeln!(out, "  {}", single_line(url)))?;
    }
    let when = if is_first { "After the next capture, " } else { "" };
    writeln!(out, "\n{when}`tenter drift show` says what moved.")
}

pub(super) fn list(out: &mut dyn Write, summaries: &[Summary]) -> io::Result<()> {
    if summaries.is_empty() {
        writeln!(out, "There are no captures yet: run `tenter drift capture`.")?;
    }
    summaries.iter().try_for_each(|Summary { id, pages_read, source, .. }| {
        writeln!(out, "{id}  {:>10}  {}", counted(*pages_read, "page"), single_line(source))
    })
}

pub(super) fn report(out: &mut dyn Write, view: &View, args: &Show) -> io::Result<()> {
    let report = view.report;
    writeln!(out, "{STRONG}{}{STRONG:#}", view.headline())?;
    for (label, summary) in [("from", &report.from), ("to", &report.to)] {
        writeln!(out, "  {FAINT}{label:4}  {}{FAINT:#}", single_line(&wording::capture(summary)))?;
    }
    writeln!(out, "  {FAINT}for   {}{FAINT:#}", single_line(&view.project))?;
    unread(out, &report.unread)?;
    let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    let mut previous_had_hunks = true;
    for page in &report.pages {
        let hunks = page.hunks.iter().filter(|hunk| !args.brief && (hunk.significant || args.all));
        let hunks = Vec::from_iter(hunks);
        if previous_had_hunks || !hunks.is_empty() {
            writeln!(out)?;
        }
        previous_had_hunks = !hunks.is_empty();
        heading(out, page)?;
        hunks.into_iter().try_for_each(|own| hunk(out, own, args.all, has_colour))?;
    }
    // The affected hooks come last, so that they are still on screen after a long diff.
    if !report.pages.is_empty() {
        touches(out, view)?;
    }
    writeln!(out, "\n{} `{}`.", NEXT.0, NEXT.1)
}

fn unread(out: &mut dyn Write, pages: &[Unread]) -> io::Result<()> {
    if !pages.is_empty() {
        writeln!(out, "\n{WARNING}{} could not be read{WARNING:#}", counted(pages.len(), "page"))?;
    }
    pages.iter().try_for_each(|Unread { name, error, .. }| {
        writeln!(out, "  {}: {}", single_line(name), single_line(error))
    })
}

fn heading(out: &mut dyn Write, page: &Moved) -> io::Result<()> {
    let (name, status, Moved { added, removed, .. }) =
        (single_line(&page.name), wording::status(page), page);
    writeln!(
        out,
        "{STRONG}{name}{STRONG:#}  {status}  {ADDED}+{added}{ADDED:#} {REMOVED}-{removed}{REMOVED:#}"
    )?;
    for title in page.new_headings.iter().take(LISTED) {
        writeln!(out, "  new heading: {}", single_line(title))?;
    }
    more(out, "  ", page.new_headings.len())
}

fn more(out: &mut dyn Write, indent: &str, count: usize) -> io::Result<()> {
    match count.saturating_sub(LISTED) {
        0 => Ok(()),
        more => writeln!(out, "{indent}{FAINT}… and {more} more; --html has them all{FAINT:#}"),
    }
}

fn hunk(out: &mut dyn Write, hunk: &Hunk, all: bool, has_colour: bool) -> io::Result<()> {
    writeln!(out, "  {FAINT}§ {}{FAINT:#}", single_line(hunk.section.as_deref().unwrap_or("top")))?;
    for line @ Line { old, new, text, .. } in hunk.lines.iter().filter(|line| all || !line.respaced)
    {
        let (number, sign, style, brackets) = match (old, new) {
            (Some(number), None) => (number, '-', REMOVED, ("[-", "-]")),
            (None, Some(number)) => (number, '+', ADDED, ("{+", "+}")),
            (_, Some(number)) if !text.trim().is_empty() => {
                writeln!(out, "  {FAINT}{number:>5}   {}{FAINT:#}", one_line(text, 68))?;
                continue;
            }
            _ => continue,
        };
        write!(out, "  {FAINT}{number:>5}{FAINT:#} {style}{sign} ")?;
        for (piece, is_marked) in line.pieces() {
            // Tables are padded to their widest cell.
            let piece = if text.starts_with('|') { &unpadded(piece) } else { piece };
            let (piece, mark) = (Escaped(piece), style.invert());
            match (is_marked, has_colour) {
                (false, _) => write!(out, "{piece}"),
                (true, true) => write!(out, "{mark}{piece}{mark:#}{style}"),
                (true, false) => write!(out, "{}{piece}{}", brackets.0, brackets.1),
            }?;
        }
        writeln!(out, "{style:#}")?;
    }
    if !all && let Some(note) = wording::respaced(hunk) {
        writeln!(out, "          {FAINT}{note}{FAINT:#}")?;
    }
    Ok(())
}

/// Reduces each run of spaces to one.
fn unpadded(text: &str) -> String {
    let mut last = '|';
    text.chars().filter(|&c| std::mem::replace(&mut last, c) != ' ' || c != ' ').collect()
}

fn touches(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let style = if view.touched.is_empty() { STRONG } else { WARNING };
    writeln!(out, "\n{style}{}{style:#}", view.verdict())?;
    for hook in &view.touched {
        let (title, place) = (single_line(&hook.title), single_line(&hook.place));
        writeln!(
            out,
            "  {STRONG}{title}{STRONG:#}  {}  {FAINT}{place}{FAINT:#}",
            one_line(hook.label, 60)
        )?;
        for &(page, reason) in hook.reasons.iter().take(LISTED) {
            let (place, section) =
                (single_line(&view.place(page, reason)), single_line(&reason.section));
            writeln!(
                out,
                "    {place}  {section}  {FAINT}{}{FAINT:#}",
                single_line(&wording::grounds(reason))
            )?;
        }
        more(out, "    ", hook.reasons.len())?;
    }
    if view.general().next().is_some() {
        writeln!(out, "\n{STRONG}Other changes that speak of hooks{STRONG:#}")?;
    }
    view.general().try_for_each(|(_, page)| {
        writeln!(out, "  {}: {}", single_line(&page.name), single_line(&page.general.join("; ")))
    })
}
