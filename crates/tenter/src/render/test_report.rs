//! The report of `tenter test`: a line for each test, the details of each failure, and a summary.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tenter_base::counted;
use tenter_engine::Finding;
use tenter_engine::tools::{Config, Hook, Severity, Source};
use tenter_inventory::shorten;
use tenter_lab::test::{Status, SuiteReport, TestReport};
use tenter_scripts::error_line;

use super::effects::{effects, note_on_copy};
use super::outcome::{duration, outcome};
use super::page::{Page, grouped, some_of, title};
use super::style::{BAD, FAINT, GOOD, NORMAL, STRONG, WARNING};
use super::text::{Escaped, one_line};

/// Characters shown of a name or a value. `--json` has them whole.
const WIDTH: usize = 300;

pub(crate) fn test_report(
    out: &mut dyn Write,
    report: &SuiteReport,
    config: &Config,
    took: Duration,
) -> io::Result<()> {
    let mut page = Page { out, config };
    report.tests.iter().try_for_each(|test| line(&mut page, test))?;
    let failed = report.tests.iter().filter(|test| test.status() == Status::Failed);
    for alike in grouped(failed, |test| cause(test)) {
        failure(&mut page, alike[0])?;
        if alike.len() > 1 {
            let names: Vec<_> = alike[1..].iter().map(|test| test.test.name.clone()).collect();
            page.block(2, STRONG, &format!("The same error also fails: {}", some_of(&names)))?;
        }
    }
    findings(&mut page, report)?;
    if !report.unreached.is_empty() {
        page.heading("No test reached")?;
    }
    for hook in &report.unreached {
        page.hook(WARNING, hook.event.name(), hook)?;
        if let Some(off) = &hook.off {
            page.block(6, FAINT, &page.short(&format!("it is off: {off}")))?;
        }
    }
    report.faults.iter().try_for_each(|survey| super::survey::survey(&mut page, survey))?;
    summary(&mut page, report, took)
}

/// Says on stderr where `--save` put a test, and warns if the test would run without a hook that
/// `ran`.
pub(crate) fn saved_test(file: &Path, ran: &[&Arc<Hook>], config: &Config) -> io::Result<()> {
    let mut stderr = anstream::stderr();
    writeln!(stderr, "\nSaved to {}.", Escaped(&shorten(config, &file.to_string_lossy())))?;
    let mut sources = ran.iter().map(|hook| &hook.source);
    if let Some(source) = sources.find(|it| matches!(it, Source::User | Source::Managed)) {
        writeln!(
            stderr,
            "A {source} hook took part, and `tenter test` leaves those out unless asked."
        )?;
    }
    Ok(())
}

fn line(page: &mut Page, test: &TestReport) -> io::Result<()> {
    let (style, word) = match test.status() {
        Status::Passed => (GOOD, "pass"),
        Status::Failed => (BAD, "FAIL"),
        Status::NotObserved => (WARNING, "not observed"),
    };
    let width = if test.live.is_some() { "not observed".len() } else { word.len() };
    writeln!(page.out, "{style}{word:<width$}{style:#}  {}", one_line(&test.test.name, WIDTH))?;
    if test.status() != Status::Failed
        && let Some(run) = test.blocked_by_failure()
    {
        let problem = run.problem.as_deref().unwrap_or_default();
        let note = format!("but only because the hook at {} failed: {problem}", run.hook.location);
        page.block(width + 2, WARNING, &page.short(&note))?;
    }
    if test.status() != Status::Failed
        && let Some(hindrance) = test.unexpected_hindrance()
    {
        let hook =
            hindrance.hook.as_ref().map_or("a hook".to_owned(), |hook| hook.location.to_string());
        page.block(width + 2, FAINT, &page.short(&format!("{hook} {}", hindrance.what())))?;
    }
    if test.status() != Status::NotObserved {
        return Ok(());
    }
    let Some(live) = &test.live else { return Ok(()) };
    for same in live.not_observed.chunk_by(|one, other| one.why == other.why) {
        let fields: Vec<_> = same.iter().map(|unseen| &*unseen.field).collect();
        page.block(width + 2, FAINT, &format!("{}: {}", fields.join(", "), same[0].why))?;
    }
    Ok(())
}

/// The key by which failures are grouped: the hooks' errors, or the test's name if there are none.
fn cause(test: &TestReport) -> Vec<String> {
    let hooks = test.trial.iter().flat_map(|trial| &trial.outcome().hooks);
    let failures = hooks.filter(|run| run.status == tenter_engine::Status::Failed);
    let mut errors: Vec<_> = failures.map(|run| error_line(&run.stderr).to_owned()).collect();
    errors.dedup();
    if errors.is_empty() || errors.contains(&String::new()) {
        errors.push(test.test.name.clone());
    }
    errors
}

fn failure(page: &mut Page, test: &TestReport) -> io::Result<()> {
    let place = page.short(&format!("{}:{}", test.file.display(), test.test.line));
    let (name, place) = (one_line(&test.test.name, WIDTH), one_line(&place, WIDTH));
    writeln!(page.out, "\n{BAD}FAIL{BAD:#}  {STRONG}{name}{STRONG:#}  {FAINT}{place}{FAINT:#}")?;
    if let Some(problem) = test.problem() {
        page.block(2, NORMAL, &page.short(problem))?;
    }
    let Ok(trial) = &test.trial else { return Ok(()) };
    let differences = test.live.iter().flat_map(|live| &live.differences);
    for wrong in &trial.mismatches {
        if differences.clone().all(|difference| difference.field != wrong.field) {
            sides(
                page,
                &wrong.field,
                &[("expected", Some(&wrong.expected)), ("actual", Some(&wrong.actual))],
            )?;
        }
    }
    for difference in differences {
        let (engine, client) = (Some(&difference.engine), Some(&difference.client));
        let all =
            [("expected", difference.expected.as_ref()), ("engine", engine), ("client", client)];
        sides(page, &difference.field, &all)?;
    }

    let mut account = Vec::new();
    let fired = &trial.fired;
    outcome(&mut account, &title(&fired.event), &fired.outcome, &fired.background, page.config)?;
    if let Some(all) = trial.effects.as_ref().filter(|all| !all.is_empty()) {
        effects(&mut account, all, page.config)?;
    }
    if fired.is_from_copy {
        note_on_copy(&mut account)?;
    }
    writeln!(page.out)?;
    let account = String::from_utf8_lossy(&account);
    account.lines().try_for_each(|line| {
        writeln!(page.out, "{}", format!("  {FAINT}│{FAINT:#} {line}").trim_end())
    })
}

fn sides(page: &mut Page, field: &str, sides: &[(&str, Option<&Value>)]) -> io::Result<()> {
    page.block(2, STRONG, field)?;
    for (side, value) in sides.iter().filter_map(|(side, value)| Some((side, (*value)?))) {
        let text = match value {
            Value::Null => "nothing".to_owned(),
            Value::Array(items) if items.is_empty() => "nothing".to_owned(),
            // These are set out below.
            Value::Array(_)
                if matches!(field, "hooks" | "findings" | "effects") && *side != "expected" =>
            {
                "see below".to_owned()
            }
            other => other.to_string(),
        };
        writeln!(
            page.out,
            "    {FAINT}{side:<8}{FAINT:#}  {}",
            one_line(&page.short(&text), WIDTH)
        )?;
    }
    Ok(())
}

/// Shows the findings of tests that passed. A broken hook can pass a test: an interpreter that
/// cannot find its script exits 2, which looks like a refusal.
fn findings(page: &mut Page, report: &SuiteReport) -> io::Result<()> {
    let passed = report.tests.iter().filter(|test| test.status() != Status::Failed);
    let unforeseen = passed.filter(|test| !test.test.expect.contains_key("findings"));
    let mut found: Vec<Finding> = Vec::new();
    for trial in unforeseen.filter_map(|test| test.trial.as_ref().ok()) {
        for finding in
            trial.outcome().findings.iter().filter(|finding| finding.severity > Severity::Info)
        {
            if found
                .iter()
                .all(|other| (other.rule, &other.location) != (finding.rule, &finding.location))
            {
                found.push(finding.clone());
            }
        }
    }
    page.findings(&found)
}

fn summary(page: &mut Page, report: &SuiteReport, took: Duration) -> io::Result<()> {
    let mut parts = vec![
        format!("{} passed", report.count(Status::Passed)),
        format!("{} failed", report.count(Status::Failed)),
    ];
    if let Some(version) = &report.client {
        let (unseen, version) = (report.count(Status::NotObserved), one_line(version, 40));
        parts.push(format!("{unseen} not observed on Claude Code {version}"));
    }
    let mut text = parts.join(", ");
    if let Some(survey) = &report.faults {
        text += &format!(
            "; {} of {} under faults gave way",
            survey.weaknesses.len(),
            counted(survey.tried, "run")
        );
        let untried = [(survey.not_tried.len(), "run"), (survey.untested_guards.len(), "guard")];
        for (count, noun) in untried.into_iter().filter(|(count, _)| *count > 0) {
            text += &format!("; {} not tried", counted(count, noun));
        }
    }
    let style = if report.is_good() { GOOD } else { BAD };
    writeln!(page.out, "\n{style}{text}{style:#}  {FAINT}{}{FAINT:#}", duration(took))
}
