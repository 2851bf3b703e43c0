//! The record of calls: when each came, how long it took, how it ended and whether it was warm.
//!
//! It is a file of JSON lines in the private folder, and one older file. It holds no event and no
//! output.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Instant, SystemTime};

use serde::{Deserialize, Serialize};

pub(crate) const NAME_LENGTH: usize = 16;
const FILES: [&str; 2] = ["calls.old.jsonl", "calls.jsonl"];
const LARGEST_FILE: u64 = 1 << 20;
const LONGEST_COMMAND: usize = 4096;

/// One call of a hook that went through `tenter warm`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallRecord {
    /// When it began, in milliseconds since 1970.
    pub started_ms: u64,
    /// How long it took, in microseconds.
    pub duration_us: u64,
    /// The hook's line, or the words after `tenter warm --`. At most 4,096 characters of it.
    pub command: String,
    /// Claude Code's session, if it said.
    pub session: Option<String>,
    /// Its exit status. None if a signal ended it, or if the system did not tell.
    pub status: Option<i32>,
    /// The signal that ended it.
    pub signal: Option<i32>,
    /// Whether a standby served it, or any interpreter that it started.
    pub warm: bool,
    /// Why it was not, as a clause.
    pub why_cold: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Ended(String, CallRecord),
    /// A standby has served an interpreter that the call with this name started.
    Served(String),
    /// An interpreter that the call with this name started ran cold, for this reason.
    Cold(String, String),
}

/// A call that is under way.
pub(crate) struct PendingCall {
    pub(crate) name: String,
    start: Instant,
    record: CallRecord,
}

impl PendingCall {
    pub(crate) fn now(command: &str) -> Self {
        let since_epoch =
            SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let record = CallRecord {
            started_ms: since_epoch.as_millis() as u64,
            duration_us: 0,
            command: command.chars().take(LONGEST_COMMAND).collect(),
            session: std::env::var("CLAUDE_CODE_SESSION_ID").ok(),
            status: None,
            signal: None,
            warm: false,
            why_cold: None,
        };
        let name = format!("{:016x}", crate::folder::digest((since_epoch, std::process::id())));
        Self { name, start: Instant::now(), record }
    }

    pub(crate) fn end(self, folder: &Path, status: Option<ExitStatus>, why_cold: Option<String>) {
        let record = CallRecord {
            duration_us: self.start.elapsed().as_micros() as u64,
            status: status.and_then(|status| status.code()),
            signal: status.and_then(tenter_system::handover::signal_of),
            warm: why_cold.is_none(),
            why_cold,
            ..self.record
        };
        _ = append(folder, &Line::Ended(self.name, record));
    }
}

/// Records whether a standby served an interpreter that a hook started.
pub(crate) fn note_inner(folder: &Path, call: &str, why_cold: Option<String>) {
    let line = match why_cold {
        None => Line::Served(call.to_owned()),
        Some(why) => Line::Cold(call.to_owned(), why),
    };
    _ = append(folder, &line);
}

fn append(folder: &Path, line: &Line) -> io::Result<()> {
    let [old, current] = FILES.map(|name| folder.join(name));
    let mut file = File::options().read(true).append(true).create(true).open(&current)?;
    let mut text = serde_json::to_vec(line)?;
    text.push(b'\n');
    file.write_all(&text)?;
    // The lock and the second look keep two processes from both renaming the file.
    let is_full = |found: io::Result<fs::Metadata>| found.is_ok_and(|it| it.len() > LARGEST_FILE);
    if is_full(file.metadata()) && file.try_lock().is_ok() && is_full(current.metadata()) {
        fs::rename(current, old)?;
    }
    Ok(())
}

pub(crate) fn read(folder: &Path) -> Vec<CallRecord> {
    let text = FILES.map(|name| fs::read(folder.join(name)).unwrap_or_default()).concat();
    let lines = text.split(|&byte| byte == b'\n').filter_map(|it| serde_json::from_slice(it).ok());
    let mut served = HashSet::new();
    let mut reasons = HashMap::new();
    let mut records = Vec::new();
    for line in lines {
        match line {
            Line::Served(call) => _ = served.insert(call),
            Line::Cold(call, why) => _ = reasons.insert(call, why),
            Line::Ended(call, mut record) => {
                record.warm |= served.remove(&call);
                let why = reasons.remove(&call).or(record.why_cold);
                record.why_cold = if record.warm { None } else { why };
                records.push(record);
            }
        }
    }
    records.sort_by_key(|record| record.started_ms);
    records
}

pub(crate) fn forget(folder: &Path) -> io::Result<()> {
    FILES.iter().try_for_each(|name| match fs::remove_file(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_is_bounded_and_keeps_the_latest_calls() {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..1000 {
            let call = PendingCall::now(&format!("{number} {}", "x".repeat(10_000)));
            if number % 2 == 1 {
                note_inner(folder.path(), &call.name, None);
            }
            call.end(folder.path(), None, Some("cold".into()));
        }
        let size = |name| fs::metadata(folder.path().join(name)).map_or(0, |file| file.len());
        assert!(FILES.map(size).iter().sum::<u64>() < 2 * LARGEST_FILE + 20_000);
        let records = read(folder.path());
        let [.., even, odd] = &records[..] else { panic!("too few are kept") };
        assert!(odd.command.starts_with("999 ") && odd.warm && odd.why_cold.is_none());
        assert!(even.command.starts_with("998 ") && !even.warm);
    }
}
