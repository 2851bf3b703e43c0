//! A session event by event, and a single call in full.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::Style;
use indicatif::DecimalBytes;
use serde_json::Value;
use tenter_client::transcript::{Entry, Gate};
use tenter_engine::EventKind;
use tenter_engine::tools::Config;
use tenter_log::{Ending, Evidence, Moment, Name, Part, Run};
use tenter_scripts::error_line;

use super::{short_id, when};
use crate::render::outcome::milliseconds;
use crate::render::page::Page;
use crate::render::style::{BAD, FAINT, GOOD, NORMAL, STRONG, WARNING};
use crate::render::text::one_line;

/// Where the lines under an event begin: after its time.
const INDENT: usize = 10;

/// Writes moments one after another, without repeating a heading that still applies.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The session and the day of the latest moment.
    part: (String, String),
    entry: Option<Arc<Entry>>,
    /// For each event and tool, the hooks that last did not fire. They are named again on a change.
    skipped: HashMap<(EventKind, Option<String>), String>,
}

pub(crate) fn timeline(out: &mut dyn Write, moments: &[Moment], config: &Config) -> io::Result<()> {
    let mut timeline = Timeline::default();
    moments.iter().try_for_each(|moment| timeline.moment(out, moment, config))?;
    if moments.is_empty() { Ok(()) } else { writeln!(out) }
}

impl Timeline {
    pub(crate) fn moment(
        &mut self,
        out: &mut dyn Write,
        moment: &Moment,
        config: &Config,
    ) -> io::Result<()> {
        let mut page = Page { out, config };
        if moment.event == EventKind::PostToolBatch
            && moment.runs.iter().all(|it| is_silent(&it.part))
        {
            return Ok(());
        }
        let part = (moment.session.clone(), moment.at.map(when::day).unwrap_or_default());
        if part != self.part {
            writeln!(page.out, "{STRONG}Session {}, {}{STRONG:#}", one_line(&part.0, 40), part.1)?;
            self.part = part;
        }
        let is_same =
            |last: &Arc<Entry>| (&last.file, last.line) == (&moment.entry.file, moment.entry.line);
        if moment.call.is_none() || !self.entry.as_ref().is_some_and(is_same) {
            heading(&mut page, moment)?;
        }
        self.entry = moment.call.as_ref().map(|_| Arc::clone(&moment.entry));

        // A call has several events, so each of its lines says which.
        let event = moment.call.as_ref().map(|_| format!("{} ", moment.event)).unwrap_or_default();
        let (silent, others): (Vec<_>, Vec<_>) =
            moment.runs.iter().partition(|it| is_silent(&it.part));
        for Part { hook, part: run } in others {
            let (style, word) = ending(run);
            let time = run.duration_ms.map(|ms| format!(" {}", milliseconds(ms as f64)));
            let said = one_line(&page.short(&remark(run)), 120);
            let label = one_line(&hook.label, 60);
            let time = time.unwrap_or_default();
            writeln!(
                page.out,
                "{:INDENT$}{FAINT}{event}{FAINT:#}{style}{word}{style:#} {label}{FAINT}{time}{FAINT:#}{said}",
                ""
            )?;
        }
        let mut rest = Vec::new();
        if !silent.is_empty() {
            let labels: Vec<_> = silent.iter().map(|it| one_line(&it.hook.label, 40)).collect();
            rest.push(format!("~silent: {}", labels.join(", ")));
        }
        let skipped = skipped_in_short(moment);
        let before = self.skipped.insert((moment.event, moment.tool.clone()), skipped.clone());
        if !skipped.is_empty() && before.as_ref() != Some(&skipped) {
            rest.push(format!("~not fired: {skipped}"));
        }
        if rest.is_empty() {
            Ok(())
        } else {
            page.block(INDENT, FAINT, &format!("{event}{}", rest.join("; ")))
        }
    }
}

fn heading(page: &mut Page, moment: &Moment) -> io::Result<()> {
    let time = moment.at.map(when::clock).unwrap_or_default();
    let name = one_line(moment.tool.as_deref().unwrap_or(moment.event.name()), 60);
    let subject = if moment.is_late {
        "in the background".to_owned()
    } else {
        one_line(&page.short(&moment.subject), 60)
    };
    write!(page.out, "{FAINT}{time:<8}{FAINT:#}  {STRONG}{name}{STRONG:#}")?;
    if !subject.is_empty() {
        write!(page.out, " {subject}")?;
    }
    if !moment.is_late
        && let Some(call) = moment.entry.call()
    {
        let (style, fate) = match call.gate {
            _ if call.was_interrupted => (WARNING, "stopped by the user"),
            _ if call.ending.is_some() => (FAINT, "ran"),
            Gate::DeniedByHook => (WARNING, "refused by a hook"),
            Gate::Denied => (WARNING, "denied by a rule or the mode"),
            Gate::Unknown => (FAINT, "no result"),
            _ => (WARNING, "refused"),
        };
        write!(
            page.out,
            "  {style}{fate}{style:#}  {FAINT}{}{FAINT:#}",
            one_line(short_id(&call.id), 20)
        )?;
    }
    if let Some(agent) = &moment.agent {
        write!(page.out, "  {FAINT}in {}{FAINT:#}", one_line(agent, 40))?;
    }
    writeln!(page.out)
}

/// Hooks that a matcher or an `if` passed over are named together.
fn skipped_in_short(moment: &Moment) -> String {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for Part { hook, part } in &moment.skipped {
        let reason = match &*part.reason {
            reason if reason.starts_with("its matcher") && reason.contains("does not fit") => {
                "matcher"
            }
            reason if reason.starts_with("`if:") && !reason.contains("never fits") => "`if`",
            reason => reason,
        };
        let label = one_line(&hook.label, 40);
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, labels)) => labels.push(label),
            None => groups.push((reason, vec![label])),
        }
    }
    let groups = groups.iter().map(|(reason, labels)| format!("{} ({reason})", labels.join(", ")));
    groups.collect::<Vec<_>>().join(", ")
}

fn is_silent(run: &Run) -> bool {
    run.evidence == Evidence::Inferred && run.ending == Ending::Finished
}

fn ending(run: &Run) -> (Style, String) {
    let (style, word) = match run.ending {
        _ if run.discarded && !run.blocked => (BAD, "ignored"),
        Ending::Failed if run.blocked => (BAD, "failed, and so refused"),
        Ending::Failed => (BAD, "failed"),
        Ending::TimedOut if run.blocked => (BAD, "timed out, and so refused"),
        Ending::TimedOut => (BAD, "timed out"),
        Ending::Interrupted => (WARNING, "interrupted"),
        Ending::Background => (FAINT, "async"),
        Ending::Unknown => (FAINT, "ending unknown"),
        Ending::Finished if run.is_missing_script() => (BAD, "not found, and so refused"),
        Ending::Finished if run.blocked => (WARNING, "refused"),
        Ending::Finished if run.halted => (WARNING, "ended the turn"),
        Ending::Finished if is_silent(run) => (FAINT, "silent"),
        Ending::Finished => (GOOD, "ok"),
    };
    let mark = if run.evidence == Evidence::Recorded { "" } else { "~" };
    (style, format!("{mark}{word}"))
}

/// What a run said, in a few words.
fn remark(run: &Run) -> String {
    let status = if run.ending == Ending::Failed && !run.discarded { run.exit_code } else { None };
    let said = match error_line(&run.detail) {
        _ if run.context_bytes > 0 && !run.discarded => {
            format!("adds {} to the context", DecimalBytes(run.context_bytes as u64))
        }
        "" => gist_of_answer(&run.stdout),
        line => line.to_owned(),
    };
    match (status, said.is_empty()) {
        (Some(code), _) => format!("  status {code}: {said}"),
        (None, false) => format!("  {said}"),
        (None, true) => String::new(),
    }
}

/// An answer's fields on one line, without `hookSpecificOutput` and `hookEventName`.
fn gist_of_answer(stdout: &str) -> String {
    let Ok(Value::Object(mut answer)) = serde_json::from_str(stdout) else {
        return stdout.trim().to_owned();
    };
    if let Some(Value::Object(own)) = answer.shift_remove("hookSpecificOutput") {
        answer.extend(own.into_iter().filter(|(name, _)| name != "hookEventName"));
    }
    answer.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join(", ")
}

/// The events of one call, with all that is known of each hook.
pub(crate) fn call(out: &mut dyn Write, moments: &[Moment], config: &Config) -> io::Result<()> {
    let mut page = Page { out, config };
    let Some(first) = moments.first() else { return Ok(()) };
    heading(&mut page, first)?;
    if first.subject.chars().count() > 60 || first.subject.contains('\n') {
        page.block(INDENT, NORMAL, &first.subject)?;
    }
    let day = first.at.map(when::day).unwrap_or_default();
    let place = format!("{day}, {}:{}", first.entry.file.display(), first.entry.line);
    page.block(INDENT, FAINT, &page.short(&place))?;
    for moment in moments {
        page.heading(moment.event.name())?;
        if moment.runs.is_empty() && moment.skipped.is_empty() {
            page.no_hooks(moment.event)?;
        }
        for Part { hook, part: run } in &moment.runs {
            let (style, word) = ending(run);
            let time = run.duration_ms.map(|ms| format!(", {}", milliseconds(ms as f64)));
            let status = run.exit_code.map(|code| format!(", status {code}"));
            named(
                &mut page,
                (style, &word),
                hook,
                &(time.unwrap_or_default() + &status.unwrap_or_default()),
            )?;
            page.block(6, NORMAL, &page.short(&run.detail))?;
            page.block(6, NORMAL, &run.stdout)?;
        }
        for Part { hook, part } in &moment.skipped {
            named(&mut page, (FAINT, "~not fired"), hook, "")?;
            page.block(6, NORMAL, &page.short(&part.reason))?;
        }
    }
    let is_inferred = |moment: &Moment| {
        !moment.skipped.is_empty()
            || moment.runs.iter().any(|it| it.part.evidence != Evidence::Recorded)
    };
    if moments.iter().any(is_inferred) {
        writeln!(page.out, "\n{FAINT}~ inferred from today's configuration{FAINT:#}")?;
    }
    Ok(())
}

fn named(
    page: &mut Page,
    (style, word): (Style, &str),
    hook: &Name,
    facts: &str,
) -> io::Result<()> {
    let place = match hook.file.as_ref().zip(hook.line) {
        Some((file, line)) => page.short(&format!("{file}:{line}")),
        None => "not found in today's configuration".to_owned(),
    };
    let (label, place) = (one_line(&hook.label, 100), one_line(&place, 300));
    writeln!(page.out, "  {style}{word}{style:#}  {label}  {FAINT}{place}{facts}{FAINT:#}")
}
