//! Who a process is, and who started it.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod table;

/// A process id with its start time, so that a reused id is another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// When it started, in the system's own units. macOS does not tell that of another user's.
    pub start: Option<u64>,
}

/// What the system's table says of a living process.
pub(crate) struct Entry {
    pub(crate) process: Process,
    pub(crate) parent: Option<u32>,
    name: String,
    #[cfg(unix)]
    pub(crate) group: u32,
    #[cfg(unix)]
    pub(crate) session: u32,
}

impl Process {
    /// Whether the system keeps a start time as one number, which another program that records it
    /// would then also give.
    pub const START_IS_ONE_NUMBER: bool = table::START_IS_ONE_NUMBER;

    /// The living process with this id. One that has ended and not yet been reaped is not found.
    pub fn find(pid: u32) -> Option<Self> {
        table::entry(pid).map(|entry| entry.process)
    }

    /// This process's parent, its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        // Ids that are reused while the line is being read could make it a circle.
        const MAX_ANCESTORS: usize = 256;
        let own = table::entry(std::process::id());
        let line = std::iter::successors(own, |child| table::entry(child.parent?));
        line.skip(1).take(MAX_ANCESTORS).map(|entry| entry.process)
    }

    /// Whether this very process still runs.
    pub fn is_alive(self) -> bool {
        Self::find(self.pid) == Some(self)
    }

    /// Its program's name, without a folder or `.exe`. The system may have cut it to 15 bytes.
    pub fn name(self) -> Option<String> {
        let entry = table::entry(self.pid)?;
        (entry.process == self).then_some(entry.name)
    }

    /// Its command line, or nothing if the system does not tell.
    pub fn arguments(self) -> Vec<String> {
        table::arguments(self.pid).unwrap_or_default()
    }
}

/// The id of this process's parent, or 0 if it is not known.
pub fn parent_id() -> u32 {
    table::parent_id()
}

#[cfg(test)]
mod tests {
    use std::process::{Child, Command, Stdio};

    use tenter_testing::eventually;

    use super::*;

    #[test]
    fn a_reused_id_is_another_process() {
        let own = Process::find(std::process::id()).unwrap();
        assert!(own.is_alive());
        assert!(!Process { start: own.start.map(|start| start + 1), ..own }.is_alive());
    }

    /// A shell that ends when its input does.
    fn waiting_shell() -> (Child, Process) {
        let mut shell = Command::new(tenter_testing::shell());
        shell.args(["-c", "read -r line", "two \"quoted\" words"]).stdin(Stdio::piped());
        let child = shell.spawn().unwrap();
        let found = Process::find(child.id()).unwrap();
        (child, found)
    }

    #[test]
    fn a_child_is_known_until_it_ends_even_if_it_is_not_reaped() {
        let (mut child, found) = waiting_shell();
        assert_eq!(table::entry(found.pid).unwrap().parent, Some(std::process::id()));
        eventually(|| found.name().is_some_and(|name| name.ends_with("sh")));
        drop(child.stdin.take());
        eventually(|| !found.is_alive());
        child.wait().unwrap();
    }

    #[test]
    #[cfg_attr(windows, ignore = "Wine does not tell another process's command line")]
    fn its_arguments_can_be_read() {
        let (mut child, found) = waiting_shell();
        let last = ["read -r line".into(), "two \"quoted\" words".into()];
        eventually(|| found.arguments().ends_with(&last));
        child.wait().unwrap();
    }
}
