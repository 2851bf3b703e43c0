//! The report of `tenter run`: the verdict, what each hook did, and what the model and the user
//! see.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::Style;
use tenter_engine::tools::Config;
use tenter_engine::{BackgroundResult, HookRun, Outcome, Permission, Status};

use super::page::Page;
use super::style::{BAD, FAINT, GOOD, NORMAL, WARNING};

pub(crate) fn outcome(
    out: &mut dyn Write,
    title: &str,
    outcome: &Outcome,
    background: &[BackgroundResult],
    config: &Config,
) -> io::Result<()> {
    let mut page = Page { out, config };
    verdict(&mut page, title, outcome)?;

    page.heading("Hooks")?;
    let (skipped, ran): (Vec<_>, Vec<_>) =
        outcome.hooks.iter().partition(|run| run.status == Status::Skipped);
    for run in ran.into_iter().chain(skipped) {
        let ended = background.iter().find(|late| late.hook.hook.location == run.hook.location);
        hook(&mut page, run, ended)?;
    }
    page.other_hooks(
        outcome.event,
        &outcome.hooks.iter().map(|run| &run.hook).collect::<Vec<_>>(),
    )?;
    results(&mut page, outcome)?;

    heard(&mut page, "The model hears", &outcome.for_model)?;
    let later: Vec<_> = background.iter().flat_map(|late| late.for_model.clone()).collect();
    if !later.is_empty() {
        heard(&mut page, "The model hears later", &later)?;
    }
    heard(&mut page, "The user hears", &outcome.for_user)?;
    if !outcome.for_nobody.is_empty() {
        page.heading("Nobody hears")?;
    }
    for unheard in &outcome.for_nobody {
        page.block(2, NORMAL, &unheard.text)?;
        page.block(
            6,
            FAINT,
            &page.short(&format!(
                "{}, from {}",
                unheard.why, outcome.hooks[unheard.hook].hook.location
            )),
        )?;
    }
    // A message that was already shown under its hook is not repeated.
    let mut findings = outcome.findings.clone();
    for finding in &mut findings {
        if outcome.hooks.iter().any(|run| run.problem.as_ref() == Some(&finding.message)) {
            finding.message.clear();
        }
    }
    page.findings(&findings)
}

pub(super) fn permission_word(permission: Permission) -> (Style, &'static str) {
    match permission {
        Permission::Allow => (GOOD, "ALLOWED"),
        Permission::Ask => (WARNING, "ASKS"),
        Permission::Defer => (WARNING, "DEFERRED"),
        Permission::Deny => (BAD, "DENIED"),
    }
}

fn verdict(page: &mut Page, title: &str, outcome: &Outcome) -> io::Result<()> {
    let (style, word) = match outcome.permission {
        Some(permission) => permission_word(permission),
        None if outcome.blocked => (BAD, "BLOCKED"),
        None if outcome.halt => (BAD, "TURN ENDS"),
        None => (GOOD, "PROCEEDS"),
    };
    let (style, doubt) = if outcome.unsure { (WARNING, " (unsure)") } else { (style, "") };
    let halt = if outcome.halt && word != "TURN ENDS" { ", and the turn ends" } else { "" };
    writeln!(page.out, "{style}{word}{halt}{doubt}{style:#}  {title}")?;
    page.block(2, NORMAL, outcome.reason.as_deref().unwrap_or_default())?;
    page.block(2, FAINT, &page.short(outcome.because.as_deref().unwrap_or_default()))
}

fn hook(page: &mut Page, run: &HookRun, ended: Option<&BackgroundResult>) -> io::Result<()> {
    let (style, word) = match (run.status, run.decision) {
        (Status::Skipped, _) => (FAINT, "skipped"),
        (Status::Background, _) => (NORMAL, "async"),
        (Status::Failed, _) => (BAD, "failed"),
        (Status::TimedOut, _) => (BAD, "timed out"),
        (Status::OverLimit, _) => (BAD, "too large"),
        (_, Some(decision)) => (permission_word(decision).0, decision.as_str()),
        (Status::Blocked, None) => (BAD, "block"),
        _ => (GOOD, "ok"),
    };
    let finished = ended.map_or(run, |late| &late.hook);
    let time = match finished.status {
        Status::Skipped | Status::Background => String::new(),
        _ => duration(finished.duration),
    };
    page.hook(style, &format!("{word:<9} {time:>7}"), &run.hook)?;
    let (style, note) = match finished.status {
        Status::Skipped => (FAINT, run.reason()),
        Status::Background => {
            (FAINT, "still running, so it was stopped; --wait waits for it".to_owned())
        }
        _ => (NORMAL, problem(finished)),
    };
    page.block(6, style, &page.short(&note))
}

/// Why a hook failed. Claude Code shows only the first line of stderr, which after a crash is just
/// the start of a traceback, so the line with the error is added.
pub(super) fn problem(run: &HookRun) -> String {
    let problem = run.problem.clone().unwrap_or_default();
    let error = tenter_scripts::error_line(&run.stderr);
    if run.status == Status::Failed
        && !run.stderr.trim_start().starts_with(error)
        && !problem.contains(error)
    {
        return format!("{problem}: {error}");
    }
    problem
}

pub(super) fn duration(duration: Duration) -> String {
    milliseconds(duration.as_secs_f64() * 1000.0)
}

pub(super) fn milliseconds(ms: f64) -> String {
    match ms {
        ms @ ..9.95 => format!("{ms:.1} ms"),
        ms @ ..999.5 => format!("{ms:.0} ms"),
        ms @ 120_000.0.. => format!("{:.1} min", ms / 60_000.0),
        ms => format!("{:.1} s", ms / 1000.0),
    }
}

/// Rewrites, and the results that only some events have.
fn results(page: &mut Page, outcome: &Outcome) -> io::Result<()> {
    let mut all = serde_json::json!(outcome.extras);
    all["updated_input"] = serde_json::json!(outcome.updated_input);
    all["updated_output"] = serde_json::json!(outcome.updated_output);
    let is_set = |value: &serde_json::Value| {
        !value.is_null()
            && *value != false
            && value.as_array().is_none_or(|items| !items.is_empty())
    };
    let results = all
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| is_set(value) && *name != "stop_reason");
    for (index, (name, value)) in results.enumerate() {
        if index == 0 {
            page.heading("Results")?;
        }
        page.block(2, NORMAL, &format!("{name}: {value}"))?;
    }
    Ok(())
}

fn heard(page: &mut Page, heading: &str, texts: &[String]) -> io::Result<()> {
    page.heading(heading)?;
    match texts {
        [] => page.block(2, FAINT, "nothing"),
        texts => texts.iter().try_for_each(|text| page.block(2, NORMAL, text)),
    }
}
