//! What `tenter task` prints about tasks, runs and approvals.

use std::io::{self, Write};

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;
use tenter_base::counted;
use tenter_tasks::{Name, Run, Status, Summary, Tasks, Trigger};

use crate::Exit;
use crate::render::style::{BAD, FAINT, GOOD, NORMAL, STRONG, WARNING};
use crate::render::{self, Escaped, one_line, single_line};

/// How many lines of each run's result the history shows.
const RESULT_LINES: usize = 3;

/// Prints `json` if it is given, and otherwise the text.
fn report(
    json: Option<impl Serialize>,
    text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Exit> {
    json.map_or_else(|| render::print(text), |value| render::print_json(&value))?;
    Ok(Exit::Success)
}

pub(super) fn list(tasks: &Tasks, json: bool) -> Result<Exit> {
    let all = tasks.list()?;
    let row = |task: &Summary| {
        let about = task.problem.as_ref().unwrap_or(&task.description);
        let (name, schedule) = (task.settings.name.to_string(), task.settings.schedule.to_string());
        [name, schedule, next(task), latest(task), one_line(about, 60)]
    };
    let headings = ["NAME", "SCHEDULE", "NEXT RUN", "LATEST", "DESCRIPTION"];
    let (damaged, left_behind) = (tasks.damaged()?, tasks.left_behind()?);
    let mut listing = json!({"tasks": all});
    if !damaged.is_empty() {
        listing["damaged"] = json!(damaged);
    }
    if !left_behind.is_empty() {
        listing["left_behind"] = json!(left_behind);
    }
    let exit = report(json.then_some(listing), |out| {
        if !all.is_empty() {
            render::columns(out, headings, all.iter().map(row))?;
        } else if damaged.is_empty() {
            writeln!(out, "No tasks. `tenter task add --help` shows how to add one.")?;
        }
        for task in &damaged {
            writeln!(out, "{BAD}warning{BAD:#}: {}", single_line(&task.problem))?;
        }
        for path in &left_behind {
            let path = path.to_string_lossy();
            writeln!(out, "A removed task left work in {}", single_line(&path))?;
        }
        Ok(())
    });
    if !json && !all.is_empty() {
        warn_if_unserved(tasks);
    }
    exit
}

pub(super) fn warn_if_unserved(tasks: &Tasks) {
    if !tasks.is_served() {
        super::remark(
            "Nothing runs until the board does: `tenter board` or `tenter task service`.",
        );
    }
}

pub(super) fn show(tasks: &Tasks, name: &Name, json: bool) -> Result<Exit> {
    let details = tasks.show(name)?;
    let task = &details.summary;
    report(json.then_some(&details), |out| {
        writeln!(out, "{STRONG}{name}{STRONG:#}  {}\n", single_line(&task.description))?;
        let more = [
            ("Delay", format!("{}s", task.delay_seconds)),
            ("Next run", next(task)),
            ("Latest", latest(task)),
            ("Approvals", details.approvals.len().to_string()),
            ("Prompt file", task.settings.prompt_file.display().to_string()),
        ];
        for (label, value) in task.settings.rows().into_iter().chain(more) {
            writeln!(out, "{FAINT}{label:17}{FAINT:#}{}", single_line(&value))?;
        }
        writeln!(out)?;
        match &task.problem {
            Some(problem) => writeln!(out, "{BAD}{}{BAD:#}", Escaped(problem)),
            None => {
                details.prompt.lines().try_for_each(|line| writeln!(out, "  {}", Escaped(line)))
            }
        }
    })
}

pub(super) fn approvals(tasks: &Tasks, name: &Name, json: bool) -> Result<Exit> {
    let approvals = tasks.show(name)?.approvals;
    let rows = approvals
        .iter()
        .map(|it| [it.id.to_string(), when(it.granted_at), it.device.clone(), it.rule.clone()]);
    report(json.then(|| json!({"approvals": approvals})), |out| {
        if approvals.is_empty() {
            writeln!(out, "{name} has no saved approvals.")
        } else {
            render::columns(out, ["ID", "GIVEN", "ON", "RULE"], rows)
        }
    })
}

pub(super) fn history(tasks: &Tasks, name: &Name, limit: u32, json: bool) -> Result<Exit> {
    let runs = tasks.history(name, limit)?;
    report(json.then(|| json!({"runs": runs})), |out| {
        if runs.is_empty() {
            writeln!(out, "{name} has not run yet.")
        } else {
            runs.iter().try_for_each(|run| entry(out, run, RESULT_LINES))
        }
    })
}

pub(super) fn ending(run: &Run, json: bool) -> Result<Exit> {
    report(json.then_some(run), |out| entry(out, run, usize::MAX))
}

fn entry(out: &mut dyn Write, run: &Run, most_lines: usize) -> io::Result<()> {
    let style = match run.status {
        Status::Succeeded => GOOD,
        Status::Waiting => WARNING,
        Status::Failed | Status::TimedOut | Status::Interrupted => BAD,
        _ => NORMAL,
    };
    let took = run.started_at.zip(run.ended_at).map(|(start, end)| {
        format!("{:#}", jiff::SignedDuration::from_secs(end.duration_since(start).as_secs()))
    });
    let stretch = run.until.filter(|until| *until != run.due).map(|until| {
        let times = run.times.map_or("every time".into(), |times| counted(times, "time"));
        format!("{times} until {}", when(until))
    });
    let trigger = match run.trigger {
        Trigger::Schedule => None,
        Trigger::CatchUp => Some(format!("catching up on {}", when(run.due))),
        Trigger::Manual => Some("on request".to_owned()),
    };
    let cost = run.cost_usd.map(|cost| format!("${cost:.4}"));
    let session = run.session_id.as_ref().map(|id| format!("session {}", single_line(id)));
    let facts: Vec<_> = [stretch, trigger, took, cost, session].into_iter().flatten().collect();
    let (time, status) = (when(run.started_at.unwrap_or(run.due)), run.status.word());
    writeln!(out, "{time}  {style}{status:11}{style:#}  {FAINT}{}{FAINT:#}", facts.join(" · "))?;

    for text in [&run.reason, &run.result].into_iter().flatten() {
        let text = tenter_board::without_colours(text);
        let mut lines = text.lines();
        for line in lines.by_ref().take(most_lines) {
            writeln!(out, "  {}", Escaped(line))?;
        }
        if lines.next().is_some() {
            writeln!(out, "  {FAINT}… --json has the rest{FAINT:#}")?;
        }
    }
    run.worktree.iter().try_for_each(|worktree| {
        let kept = worktree.kept.as_ref().map(|why| format!(" was kept: {why}"));
        let line = format!("Worktree {}{}", worktree.path.display(), kept.unwrap_or_default());
        writeln!(out, "  {}", single_line(&line))
    })
}

fn next(task: &Summary) -> String {
    match task.next_run {
        _ if task.settings.paused => "paused".into(),
        Some(time) if time < Timestamp::now() => "overdue".into(),
        Some(time) => when(time),
        None => "none".into(),
    }
}

fn latest(task: &Summary) -> String {
    task.last_run.as_ref().map_or("none", |run| run.status.word()).to_owned()
}

fn when(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %F %H:%M").to_string()
}
