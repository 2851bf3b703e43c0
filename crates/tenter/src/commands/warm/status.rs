//! `--status`: each hook's recent calls, and the standbys that wait now.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use tenter_warm::{CallRecord, Folder, Report};

use super::switch::State;
use crate::render::{self, Escaped};

const COMMAND_WIDTH: usize = 70;

/// The recorded calls of one command.
#[derive(Serialize)]
struct Summary {
    command: String,
    warm: usize,
    cold: usize,
    median_warm_ms: Option<f64>,
    median_cold_ms: Option<f64>,
    latest: CallRecord,
}

pub(super) fn print(folder: &Folder, switch: Option<State>, json: bool) -> Result<()> {
    let (reports, summaries) = (folder.status(), summarize(folder.calls()));
    if json {
        let all = serde_json::json!({"switch": switch, "calls": summaries, "hooks": reports});
        return Ok(render::print_json(&all)?);
    }
    render::print(|out| {
        if let Some(switch) = &switch {
            writeln!(out, "{}\n", Escaped(&switch.sentences()))?;
        }
        calls(out, &summaries)?;
        standbys(out, &reports)
    })?;
    Ok(())
}

fn summarize(records: Vec<CallRecord>) -> Vec<Summary> {
    let mut by_command: BTreeMap<String, Vec<CallRecord>> = BTreeMap::new();
    for record in records {
        by_command.entry(record.command.clone()).or_default().push(record);
    }
    let summary = |(command, mut records): (String, Vec<CallRecord>)| {
        let times = |warm: bool| {
            let own = records.iter().filter(|record| record.warm == warm);
            let mut times: Vec<_> = own.map(|record| record.duration_us).collect();
            times.sort_unstable();
            (times.len(), times.get(times.len() / 2).map(|&median| median as f64 / 1000.0))
        };
        let ((warm, median_warm_ms), (cold, median_cold_ms)) = (times(true), times(false));
        Some(Summary {
            command,
            warm,
            cold,
            median_warm_ms,
            median_cold_ms,
            latest: records.pop()?,
        })
    };
    by_command.into_iter().filter_map(summary).collect()
}

fn calls(out: &mut dyn Write, summaries: &[Summary]) -> io::Result<()> {
    if summaries.is_empty() {
        return writeln!(out, "No hook has been called through Tenter.");
    }
    let count = |count: usize, median: Option<f64>| match median {
        Some(median) => format!("{count} in {median:.0} ms"),
        None => "0".to_owned(),
    };
    let cells = |summary: &Summary| {
        let ending = match (summary.latest.status, summary.latest.signal) {
            (Some(status), _) => format!("exit {status}"),
            (_, Some(signal)) => format!("signal {signal}"),
            (None, None) => "unknown".to_owned(),
        };
        let warm = count(summary.warm, summary.median_warm_ms);
        [warm, count(summary.cold, summary.median_cold_ms), ending, shortened(&summary.command)]
    };
    render::columns(out, ["WARM", "COLD", "LATEST", "HOOK"], summaries.iter().map(cells))?;
    for summary in summaries {
        if let Some(why) = &summary.latest.why_cold {
            writeln!(out, "\n{}\n  last ran cold: {}", shortened(&summary.command), Escaped(why))?;
        }
    }
    Ok(())
}

fn standbys(out: &mut dyn Write, reports: &[Report]) -> io::Result<()> {
    for report in reports {
        if let Some(why) = &report.why_cold {
            writeln!(
                out,
                "\n{}\n  has no standby: {}",
                shortened(&report.command.join(" ")),
                Escaped(why)
            )?;
        }
    }
    let ready: usize = reports.iter().map(|report| report.standbys.len()).sum();
    writeln!(out, "\nStandbys ready: {ready}")
}

/// Hooks differ mostly at the end of their lines, so that is kept.
fn shortened(command: &str) -> String {
    let line: Vec<char> = render::single_line(command).chars().collect();
    if line.len() <= COMMAND_WIDTH {
        return line.into_iter().collect();
    }
    let (start, end) = (&line[..15], &line[line.len() - (COMMAND_WIDTH - 16)..]);
    start.iter().chain(&['…']).chain(end).collect()
}
