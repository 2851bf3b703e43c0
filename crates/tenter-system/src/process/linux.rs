//! Linux's table of processes, which is `/proc`.

use std::fs;

use tenter_base::Stat;

use super::{Entry, Process};

pub(super) const START_IS_ONE_NUMBER: bool = true;

pub(super) use std::os::unix::process::parent_id;

pub(crate) fn entry(pid: u32) -> Option<Entry> {
    let stat = Stat::of(pid.try_into().ok()?)?;
    if matches!(stat.field(3)?, 'Z' | 'X') {
        return None;
    }
    Some(Entry {
        process: Process { pid, start: stat.field(22) },
        parent: stat.field(4),
        name: stat.name().to_owned(),
        group: stat.field(5)?,
        session: stat.field(6)?,
    })
}

/// The id of every process.
pub(crate) fn ids() -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

pub(super) fn arguments(pid: u32) -> Option<Vec<String>> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect())
}
