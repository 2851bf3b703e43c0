//! `test`'s report.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::Value;
use tenter_base::counted;
use tenter_engine::Finding;
use tenter_engine::tools::{Config, Severity};
use tenter_lab::test::faults::{Survey, Weakness};
use tenter_lab::test::{Report, Status, TestReport};

use super::effects::{effects, note_on_copy};
use super::outcome::{duration, outcome};
use super::page::{Page, title};
use super::style::{BAD, FAINT, GOOD, NORMAL, STRONG, WARY};
use super::text::one_line;

/// Characters shown of a name or a value. `--json` has them whole.
const WIDTH: usize = 300;

pub(crate) fn test_report(
    out: &mut dyn Write,
    report: &Report,
    config: &Config,
    took: Duration,
) -> io::Result<()> {
    let mut page = Page { out, config };
    report.tests.iter().try_for_each(|test| line(&mut page, test))?;
    for test in report.tests.iter().filter(|test| test.status() == Status::Failed) {
        failure(&mut page, report, test)?;
    }
    findings(&mut page, report)?;
    if !report.unreached.is_empty() {
        page.heading("No test reached")?;
    }
    for hook in &report.unreached {
        page.hook(WARY, hook.event.name(), hook)?;
        if let Some(off) = &hook.off {
            page.block(6, FAINT, &page.short(&format!("it is off: {off}")))?;
        }
    }
    report.faults.iter().try_for_each(|survey| faults(&mut page, survey))?;
    summary(&mut page, report, took)
}

fn line(page: &mut Page, test: &TestReport) -> io::Result<()> {
    let (style, word) = match test.status() {
        Status::Passed => (GOOD, "pass"),
        Status::Failed => (BAD, "FAIL"),
        Status::NotObserved => (WARY, "not observed"),
    };
    let width = if test.live.is_some() { "not observed".len() } else { word.len() };
    writeln!(page.out, "{style}{word:<width$}{style:#}  {}", one_line(&test.test.name, WIDTH))?;
    if let Some(run) = test.blocked_by_failure().filter(|_| test.status() != Status::Failed) {
        let problem = run.problem.as_deref().unwrap_or_default();
        let note = format!("but only because the hook at {} failed: {problem}", run.hook.location);
        page.block(width + 2, WARY, &page.short(&note))?;
    }
    if test.status() != Status::Failed
        && let Some(hindrance) = test.unexpected_hindrance()
    {
        let hook =
            hindrance.hook.as_ref().map_or("a hook".to_owned(), |hook| hook.location.to_string());
        page.block(width + 2, FAINT, &page.short(&format!("{hook} {}", hindrance.what())))?;
    }
    let Some(live) = test.live.as_ref().filter(|_| test.status() == Status::NotObserved) else {
        return Ok(());
    };
    for same in live.not_observed.chunk_by(|one, other| one.why == other.why) {
        let fields: Vec<_> = same.iter().map(|unseen| &*unseen.field).collect();
        page.block(width + 2, FAINT, &format!("{}: {}", fields.join(", "), same[0].why))?;
    }
    Ok(())
}

fn failure(page: &mut Page, report: &Report, test: &TestReport) -> io::Result<()> {
    let place = page.short(&format!("{}:{}", report.file.display(), test.test.line));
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

/// A test can pass because its hook broke: an interpreter that cannot find its script exits 2.
fn findings(page: &mut Page, report: &Report) -> io::Result<()> {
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

fn faults(page: &mut Page, survey: &Survey) -> io::Result<()> {
    let key = |weakness: &Weakness| {
        let hook =
            weakness.hook.as_ref().map(|hook| (hook.location.file.clone(), hook.location.line));
        (hook, weakness.effect, weakness.fault)
    };
    let mut sorted: Vec<_> = survey.weaknesses.iter().collect();
    sorted.sort_by_cached_key(|weakness| key(weakness));
    for of_one_hook in sorted.chunk_by(|one, other| key(one).0 == key(other).0) {
        match &of_one_hook[0].hook {
            Some(hook) => {
                let (label, place) =
                    (one_line(&hook.handler.label(), 100), page.short(&hook.location.to_string()));
                writeln!(
                    page.out,
                    "\n{STRONG}{label}{STRONG:#}  {FAINT}{}{FAINT:#}",
                    one_line(&place, WIDTH)
                )?;
            }
            None => page.heading("The rules and the mode")?,
        }
        for alike in of_one_hook.chunk_by(|one, other| key(one) == key(other)) {
            let Weakness { test, fault, effect, circumstance, detail, hook } = alike[0];
            let others = match alike.len() - 1 {
                0 => String::new(),
                more => format!(", and {more} more"),
            };
            let word = effect.to_string().to_uppercase();
            writeln!(
                page.out,
                "  {BAD}{word:<6}{BAD:#}  {}  {FAINT}[{}]{FAINT:#}",
                one_line(circumstance, 100),
                fault.name()
            )?;
            page.block(10, NORMAL, detail)?;
            page.block(10, FAINT, &format!("test: {test}{others}"))?;
            page.block(
                10,
                FAINT,
                &format!(
                    "fix: {}",
                    if hook.is_some() { fault.cure() } else { "back the rule with a hook" }
                ),
            )?;
        }
    }
    if !survey.not_tried.is_empty() {
        page.heading("Not tried")?;
    }
    survey.not_tried.iter().try_for_each(|why| page.block(2, NORMAL, why))
}

fn summary(page: &mut Page, report: &Report, took: Duration) -> io::Result<()> {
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
    }
    let style = if report.is_good() { GOOD } else { BAD };
    writeln!(page.out, "\n{style}{text}{style:#}  {FAINT}{}{FAINT:#}", duration(took))
}
