//! Reading Claude Code's registry of running sessions: `sessions/PID.json` in its configuration
//! folder. It is the only sign that a dialog has opened or closed in the terminal.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;

use super::Process;
use crate::model::{Activity, Observation};
use crate::{Millis, State};

const ENTRY_BYTES: u64 = 1 << 20;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pid: Option<u32>,
    proc_start: Option<String>,
    pub(super) session_id: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) name: Option<String>,
    status: Option<String>,
    waiting_for: Option<String>,
    status_updated_at: Option<Millis>,
}

impl Entry {
    /// Whether this is the process's entry. The start time is compared too, because a killed
    /// process leaves its entry behind and its id may be reused.
    pub(super) fn is_of(&self, process: Process) -> bool {
        let start = self.proc_start.as_deref().and_then(|start| start.parse::<u64>().ok());
        let both = if Process::START_IS_ONE_NUMBER { start.zip(process.start) } else { None };
        self.pid == Some(process.pid) && both.is_none_or(|(recorded, real)| recorded == real)
    }

    pub(super) fn observation(&self, at: Millis) -> Observation {
        let activity = match (self.status.as_deref(), self.waiting_for.as_deref()) {
            (Some("idle"), _) => Some(Activity::Idle),
            (Some("busy"), _) => Some(Activity::Busy),
            // A menu that the person opened, such as /model, asks nothing of them.
            (Some("waiting"), Some("dialog open")) => None,
            (Some("waiting"), Some("input needed")) => Some(Activity::Waiting(State::Question)),
            (Some("waiting"), _) => Some(Activity::Waiting(State::Permission)),
            _ => None,
        };
        Observation { name: self.name.clone(), activity, changed_at: self.status_updated_at, at }
    }
}

/// This process's entry. Nothing else in the folder is opened: it also holds keys.
pub(crate) fn read(config_dir: &Path, process: Process) -> Option<Entry> {
    let path = config_dir.join(format!("sessions/{}.json", process.pid));
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return None;
    }
    let file = std::fs::File::open(path).ok()?;
    let mut bytes = Vec::new();
    file.take(ENTRY_BYTES).read_to_end(&mut bytes).ok()?;
    let entry = Entry::deserialize(tenter_base::parse_json(&bytes).ok()?).ok()?;
    entry.is_of(process).then_some(entry)
}

/// The entries of living clients.
pub(super) fn all(config_dir: &Path) -> Vec<(Process, Entry)> {
    let files = std::fs::read_dir(config_dir.join("sessions")).into_iter().flatten().flatten();
    let living = files.filter_map(|file| {
        let pid = file.file_name().to_str()?.strip_suffix(".json")?.parse().ok()?;
        let process = Process::find(pid)?;
        Some((process, read(config_dir, process)?))
    });
    living.collect()
}

/// What `claude agents --json` says.
pub(super) async fn list(claude: &Path) -> Option<Vec<Entry>> {
    let mut command = tokio::process::Command::new(claude);
    command.args(["agents", "--json"]).stdin(Stdio::null()).kill_on_drop(true);
    let finished = tokio::time::timeout(Duration::from_secs(10), command.output()).await;
    let Ok(Ok(output)) = finished else { return None };
    Vec::deserialize(tenter_base::parse_json(&output.stdout).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_prompt_counts_as_waiting() {
        let activity = |waiting_for| {
            let entry = json!({"pid": 9, "status": "waiting", "waitingFor": waiting_for});
            Entry::deserialize(entry).unwrap().observation(0).activity
        };
        assert_eq!(activity("permission prompt"), Some(Activity::Waiting(State::Permission)));
        assert_eq!(activity("input needed"), Some(Activity::Waiting(State::Question)));
        assert_eq!(activity("dialog open"), None);
    }

    #[test]
    fn a_dead_clients_entry_is_not_that_of_the_next_with_its_id() {
        let entry = Entry::deserialize(json!({"pid": 9, "procStart": "117027"})).unwrap();
        assert!(entry.is_of(Process { pid: 9, start: Some(117_027) }));
        let later = Process { pid: 9, start: Some(200_000) };
        assert_eq!(entry.is_of(later), !Process::START_IS_ONE_NUMBER);
    }
}
