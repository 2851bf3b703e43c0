//! The report of `tenter replay`.

use std::io::{self, Write};

use indicatif::{DecimalBytes, HumanCount};
use tenter_base::counted;
use tenter_client::transcript::{LINE_BYTES, Shown};
use tenter_engine::tools::Config;
use tenter_inventory::label;
use tenter_lab::replay::{Change, HookCount, ReplayReport};

use super::page::Page;
use super::style::{BAD, FAINT, GOOD, NORMAL, STRONG, WARNING};
use super::text::one_line;

/// The calls that are shown for each kind of change.
const CASES: usize = 10;

fn number(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

pub(crate) fn replay(
    out: &mut dyn Write,
    report: &ReplayReport,
    config: &Config,
) -> io::Result<()> {
    let mut page = Page { out, config };
    summary(&mut page, report)?;
    for (certain, heading) in [(true, "Changes"), (false, "May change")] {
        let mut changes = report.changes.iter().filter(|it| it.certain == certain).peekable();
        if changes.peek().is_some() {
            page.heading(heading)?;
        }
        changes.try_for_each(|it| change(&mut page, it, report))?;
    }
    hooks(&mut page, &report.hooks)?;
    if !report.hindered.is_empty() {
        page.heading("Unsure because of containment")?;
    }
    report.hindered.iter().try_for_each(|why| page.block(2, WARNING, &page.short(why)))?;
    let faults_before: Vec<_> =
        report.failed_before.iter().chain(&report.findings_before).collect();
    if !faults_before.is_empty() {
        page.heading("Faults of the other configuration")?;
    }
    faults_before.iter().try_for_each(|fault| page.block(2, WARNING, &page.short(fault)))?;
    page.findings(&report.findings)?;
    skipped(&mut page, report)
}

fn summary(page: &mut Page, report: &ReplayReport) -> io::Result<()> {
    let calls = |certain| -> usize {
        report.changes.iter().filter(|it| it.certain == certain).map(|it| it.calls).sum()
    };
    let verdicts = &report.verdicts;
    if report.past_failures > 0 {
        let times = counted(report.past_failures, "time");
        let advice = "`tenter log` shows which, and what ran unguarded";
        writeln!(
            page.out,
            "{BAD}HOOKS FAILED{BAD:#}  or timed out {times} in these sessions; {advice}"
        )?;
    }
    let (style, headline) = match (calls(true), calls(false)) {
        _ if report.calls == 0 => (WARNING, "NOTHING".to_owned()),
        (0, 0) if verdicts.up_to_hooks + verdicts.unsure + report.unjudged_calls > 0 => {
            (STRONG, "NO CHANGE SEEN".to_owned())
        }
        (0, 0) => (GOOD, "NO CHANGE".to_owned()),
        (0, doubtful) => (WARNING, format!("{} MAY CHANGE", number(doubtful))),
        (sure, 0) => (BAD, format!("{} CHANGED", number(sure))),
        (sure, doubtful) => (BAD, format!("{} CHANGED, {} MAY", number(sure), number(doubtful))),
    };
    let against = report.against.as_deref().unwrap_or("what Claude Code decided then");
    writeln!(
        page.out,
        "{style}{headline}{style:#}  of {} in {} ({}), against {}",
        counted(report.calls, "call"),
        counted(report.totals.sessions, "session"),
        DecimalBytes(report.totals.bytes),
        one_line(against, 80),
    )?;
    let kinds = [
        (verdicts.allow, "allow"),
        (verdicts.ask, "ask"),
        (verdicts.defer, "defer"),
        (verdicts.deny, "deny"),
        (verdicts.unsure, "unsure"),
        (verdicts.up_to_hooks, "up to hooks, which --execute runs"),
    ];
    let kinds = kinds.iter().filter(|(count, _)| *count > 0);
    let kinds: Vec<_> = kinds.map(|(count, kind)| format!("{} {kind}", number(*count))).collect();
    if !kinds.is_empty() {
        page.block(2, NORMAL, &format!("now: {}", kinds.join(" · ")))?;
    }
    Ok(())
}

fn change(page: &mut Page, change: &Change, report: &ReplayReport) -> io::Result<()> {
    let Change { before, after, calls, cases, .. } = change;
    let note = if before != after {
        ""
    } else if report.executed && *before != "unsure" {
        ", rewritten otherwise"
    } else {
        ", with other hooks, code, files or variables"
    };
    writeln!(
        page.out,
        "  {STRONG}{before} → {after}{STRONG:#}  {}{note}",
        counted(*calls, "call")
    )?;
    for case in cases.iter().take(CASES) {
        let [tool, subject] = [&case.tool, &case.subject].map(|it| one_line(&page.short(it), 80));
        writeln!(page.out, "  {:>7}  {tool} · {subject}", format!("{}×", number(case.calls)))?;
        let reason = match &case.rewritten {
            Some(rewritten) => format!("rewritten to {rewritten}"),
            // For a call that is no longer denied, the old reason is the useful one.
            None if *before == "deny" && report.against.is_some() => format!("was: {}", case.was),
            None if before == after => continue,
            None => case.because.clone(),
        };
        page.block(11, FAINT, &one_line(&page.short(&reason), 200))?;
    }
    let rest = calls - cases.iter().take(CASES).map(|case| case.calls).sum::<usize>();
    if rest > 0 {
        page.block(11, FAINT, &format!("… and {} more; see --json", number(rest)))?;
    }
    Ok(())
}

fn hooks(page: &mut Page, all: &[HookCount]) -> io::Result<()> {
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|count| std::cmp::Reverse(count.fired));
    let section = |count: &HookCount| match count.fired {
        0 if count.never_fired => "Never fired",
        0 => "Not known: transcripts do not show these events in full",
        _ => "Fired",
    };
    all.sort_by_key(|count| section(count));
    for group in all.chunk_by(|a, b| section(a) == section(b)) {
        page.heading(section(group[0]))?;
        for HookCount { hook, event, shown, fired, off, denied, failed, .. } in group {
            let times = match (*fired, shown) {
                (0, _) => String::new(),
                (_, Shown::All) => format!("{}×", number(*fired)),
                _ => format!("≥ {}×", number(*fired)),
            };
            writeln!(page.out, "  {times:>7}  {}", one_line(&label(hook, page.config), 100))?;
            let condition = hook.condition.as_ref().map(|rule| format!(" if {}", rule.text()));
            let when = format!("{event} {}{}", hook.matcher, condition.unwrap_or_default());
            let place = format!("{}, {}", when.trim_end(), page.short(&hook.location.to_string()));
            page.block(11, FAINT, &one_line(&place, 200))?;
            if let Some(why) = off {
                page.block(11, WARNING, &page.short(&format!("off: {why}")))?;
            }
            for (count, style, what) in [(*denied, NORMAL, "denied"), (*failed, BAD, "failed on")] {
                if count > 0 {
                    page.block(11, style, &format!("{what} {}", counted(count, "call")))?;
                }
            }
        }
    }
    Ok(())
}

fn skipped(page: &mut Page, report: &ReplayReport) -> io::Result<()> {
    let totals = &report.totals;
    let first = report.first_unjudged.as_deref().unwrap_or_default();
    let kinds = [
        (totals.torn_lines, "torn line", String::new()),
        (totals.long_lines, "line", format!(" over {} MiB", LINE_BYTES >> 20)),
        (totals.repeated_calls, "call", " that another session had already made".to_owned()),
        (totals.invalid_calls, "call", " that Claude Code rejected before any hook".to_owned()),
        (report.unjudged_calls, "call", format!(" that cannot be judged, such as {first}")),
    ];
    let mut kinds = kinds.iter().filter(|(count, ..)| *count > 0).peekable();
    if kinds.peek().is_some() {
        page.heading("Skipped")?;
    }
    kinds.try_for_each(|(count, noun, rest)| {
        page.block(2, FAINT, &page.short(&format!("{}{rest}", counted(*count, noun))))
    })
}
