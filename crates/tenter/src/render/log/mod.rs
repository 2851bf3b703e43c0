//! The reports of `tenter log`. The summary opens with what went wrong.

mod table;
mod timeline;
mod when;

use std::io::{self, Write};

use indicatif::HumanCount;
use tenter_base::counted;
use tenter_check::Version;
use tenter_client::transcript::LINE_BYTES;
use tenter_engine::event::Subject;
use tenter_engine::tools::Config;
use tenter_log::{Summary, Trouble, TroubleKind};

pub(crate) use self::timeline::{Timeline, call, timeline};
use super::page::Page;
use super::style::{BAD, FAINT, NORMAL, STRONG, WARNING};
use super::text::one_line;

/// How many problems are described in full. The rest get one line each.
const TROUBLES: usize = 8;
/// The characters at the end of a call's id that are shown, and that `--call` takes.
const ID_LENGTH: usize = 6;

/// `unread` is the number of older sessions that were left out.
pub(crate) fn log(
    out: &mut dyn Write,
    summary: &Summary,
    unread: usize,
    config: &Config,
) -> io::Result<()> {
    let mut page = Page { out, config };
    if summary.troubles.is_empty() {
        let headline = if summary.hooks.iter().any(|it| it.endings_shown && it.counts.runs > 0) {
            "No hook is recorded as failing, timing out or being ignored"
        } else {
            "These sessions show nothing of how any hook ended"
        };
        writeln!(page.out, "{STRONG}{headline}{STRONG:#}\n")?;
    }
    summary.troubles.iter().take(TROUBLES).try_for_each(|it| trouble(&mut page, it))?;
    if let Some(rest @ [_, ..]) = summary.troubles.get(TROUBLES..) {
        rest.iter().try_for_each(|it| headline(&mut page, it))?;
        writeln!(page.out)?;
    }

    let span =
        summary.start.zip(summary.end).map(|(start, end)| format!(", {}", when::span(start, end)));
    writeln!(
        page.out,
        "{STRONG}{}, {}{STRONG:#}{}",
        counted(summary.totals.sessions, "session"),
        counted(summary.calls as usize, "tool call"),
        span.unwrap_or_default(),
    )?;
    table::hooks(&mut page, summary)?;
    caveats(&mut page, summary, unread)
}

fn short_id(id: &str) -> &str {
    &id[id.ceil_char_boundary(id.len().saturating_sub(ID_LENGTH))..]
}

fn headline(page: &mut Page, trouble: &Trouble) -> io::Result<()> {
    let verb = match trouble.kind {
        TroubleKind::Failed => "failed",
        TroubleKind::TimedOut => "timed out",
        TroubleKind::Discarded => "had its answer thrown away",
        TroubleKind::ScriptMissing => "could not be found",
    };
    let noun = match trouble.event {
        event if event.spec().subject == Subject::Tool => "call",
        tenter_engine::EventKind::UserPromptSubmit => "prompt",
        tenter_engine::EventKind::Stop | tenter_engine::EventKind::SubagentStop => "stop",
        _ => "run",
    };
    let mut text = format!(
        "{verb} on {} of {}",
        HumanCount(trouble.count),
        counted(trouble.out_of as usize, noun)
    );
    text.extend(trouble.since.map(|since| format!(" since {}", when::day_or_time(since))));
    text.extend(trouble.consequence.iter().map(|what| format!(", so {what}")));
    let style =
        if trouble.unguarded > 0 || trouble.count == trouble.out_of { BAD } else { WARNING };
    writeln!(page.out, "{style}`{}` {text}{style:#}", one_line(&trouble.label, 60))
}

fn trouble(page: &mut Page, trouble: &Trouble) -> io::Result<()> {
    headline(page, trouble)?;
    let place = trouble.place.as_deref().unwrap_or("not identified in today's configuration");
    field(page, "hook", &format!("{}, {place}", trouble.event))?;
    if !trouble.also.is_empty() {
        field(page, "also", &trouble.also.join(", "))?;
    }
    let status = trouble.exit_code.filter(|&code| code != 200).map(|code| format!("status {code}"));
    let error = Some(trouble.error.clone()).filter(|error| !error.is_empty());
    let said: Vec<_> = status.into_iter().chain(error).collect();
    if !said.is_empty() {
        field(page, "error", &said.join(": "))?;
    }
    if let Some(cure) = &trouble.cure {
        if let Some((rule, cause)) = cure.rule.zip(cure.cause.as_ref()) {
            field(page, "cause", &format!("{cause} [{rule}]"))?;
        }
        field(page, "fix", &cure.fix)?;
    }
    let mut last = trouble.last.map(when::moment).unwrap_or_default();
    last.extend(trouble.call.as_deref().map(|id| format!(": tenter log --call {}", short_id(id))));
    field(page, "last", &last)?;
    if let Some(file) = &trouble.changed {
        field(page, "since", &format!("{file} has been edited, so this may be fixed"))?;
    }
    writeln!(page.out)
}

fn field(page: &mut Page, name: &str, text: &str) -> io::Result<()> {
    writeln!(page.out, "  {FAINT}{name:<5}{FAINT:#}  {}", one_line(&page.short(text), 400))
}

/// Prints the reasons why the figures may be incomplete.
fn caveats(page: &mut Page, summary: &Summary, unread: usize) -> io::Result<()> {
    let mut notes = Vec::new();
    if !summary.other_versions.is_empty() {
        let (theirs, ours) = (summary.other_versions.join(", "), Version::MODELLED);
        let text = format!(
            "Claude Code {theirs} wrote sessions here, and Tenter follows {ours}, so records may be missed."
        );
        notes.push((WARNING, text));
    }
    let totals = &summary.totals;
    if totals.torn_lines + totals.long_lines > 0 {
        let lines = counted(totals.torn_lines + totals.long_lines, "line");
        notes.push((
            WARNING,
            format!("{lines} could not be read, being torn or over {} MiB.", LINE_BYTES >> 20),
        ));
    }
    if !summary.changed_files.is_empty() {
        let files: Vec<_> =
            summary.changed_files.iter().map(|it| it.display().to_string()).collect();
        let text =
            format!("Edited since these sessions began, so ~ may be off: {}", files.join(", "));
        notes.push((NORMAL, text));
    }
    if unread > 0 {
        notes.push((FAINT, format!("--all reads {} too.", counted(unread, "older session"))));
    }
    if !notes.is_empty() {
        writeln!(page.out)?;
    }
    notes.iter().try_for_each(|(style, text)| page.block(0, *style, &page.short(text)))
}
