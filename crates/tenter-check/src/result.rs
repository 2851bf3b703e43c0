//! What a check returns: its findings, and a record of what was and was not read.

use std::path::PathBuf;

use tenter_engine::EventKind;
use tenter_engine::tools::Location;
use tenter_scripts::UnreadReason;

use crate::Diagnostic;
use crate::regression::ConfigSummary;

/// The result of a check.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CheckResult {
    /// Every finding of every severity. One that concerns several hooks is repeated for each.
    pub diagnostics: Vec<Diagnostic>,
    /// How many hooks were checked.
    pub hooks: usize,
    /// How many configuration files were read.
    pub files: usize,
    /// The code that was not read, once for each hook that runs it.
    pub unread: Vec<Unread>,
    /// The files that were skipped because they configure another agent, each with that agent's name.
    pub other_agents_files: Vec<(PathBuf, &'static str)>,
    /// Each script and module that a hook runs, with that hook's event.
    pub scripts: Vec<(PathBuf, EventKind)>,
    /// How many findings were left out because of a `tenter: ignore` comment.
    pub silenced: usize,
    /// How many findings were left out because the baseline lists them.
    pub baselined: usize,
    pub(crate) summary: ConfigSummary,
}

/// Code that a hook runs, and that the check could not read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unread {
    /// Where the hook is configured.
    pub hook: Location,
    /// A file's path, or the name of a program or package.
    pub code: String,
    /// Why it was not read.
    pub reason: UnreadReason,
}

impl CheckResult {
    /// Adds the result of checking more files.
    pub(crate) fn merge(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.hooks += other.hooks;
        self.files += other.files;
        self.unread.extend(other.unread);
        self.scripts.extend(other.scripts);
        self.silenced += other.silenced;
        self.summary.merge(other.summary);
    }
}
