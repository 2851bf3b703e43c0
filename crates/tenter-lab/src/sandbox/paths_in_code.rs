//! Hooks that would answer otherwise in a copy, because they compare paths with one in their code.
//!
//! Nothing is refused to such a hook, so only its code shows it. Safety does not rest on this
//! reading: all it can do is withhold a verdict.

use std::path::Path;

use tenter_engine::tools::{Config, Location};
use tenter_engine::{HookRun, Outcome, Status};

use super::Hindrance;
use crate::names_file;
use crate::test::opposes;

/// The temporary folders that guards commonly let an agent do anything in.
const TEMPORARY_FOLDERS: [&str; 4] = ["/tmp", "/var/tmp", "/var/folders", "/private/var/folders"];

pub(super) struct PathsInCode {
    project: String,
    /// The hooks whose scripts spell out the project's path.
    naming_project: Vec<Location>,
    /// The hooks that make an exception for the folder in which copies are made, with that folder.
    naming_temp: Vec<(Location, &'static str)>,
}

impl PathsInCode {
    pub(super) fn find(config: &Config) -> Self {
        let project = config.places().project.to_string_lossy().into_owned();
        let temp = std::env::temp_dir();
        let holds_only_the_copy =
            |folder: &&str| temp.starts_with(folder) && !Path::new(&project).starts_with(folder);
        let around_copy = TEMPORARY_FOLDERS.into_iter().find(holds_only_the_copy);

        let (mut naming_project, mut naming_temp) = (Vec::new(), Vec::new());
        for study in tenter_check::hook_code(config) {
            // The first piece of code is the command, where a whole path only finds the script.
            if study.code.iter().skip(1).any(|code| names_file(code, &project)) {
                naming_project.push(study.hook.location.clone());
            }
            if let Some(folder) = around_copy
                && study.code.iter().any(|code| names_whole_folder(code, folder))
            {
                naming_temp.push((study.hook.location.clone(), folder));
            }
        }
        Self { project, naming_project, naming_temp }
    }

    /// For an outcome that was reached in a copy.
    pub(super) fn hindrances(&self, outcome: &Outcome) -> Vec<Hindrance> {
        let hindrance = |run: &HookRun| {
            if self.naming_project.contains(&run.hook.location) {
                return Some(Hindrance::real_path(&run.hook, &self.project));
            }
            let (_, folder) = self.naming_temp.iter().find(|(at, _)| *at == run.hook.location)?;
            // A guard that objects has made no exception.
            let may_have_excepted = is_before_a_tool(outcome) && !opposes(run);
            may_have_excepted.then(|| Hindrance::temporary_path(&run.hook, folder))
        };
        let ran = outcome.hooks.iter().filter(|run| run.status != Status::Skipped);
        ran.filter_map(hindrance).collect()
    }
}

fn is_before_a_tool(outcome: &Outcome) -> bool {
    use tenter_engine::EventKind::{PermissionRequest, PreToolUse};
    matches!(outcome.event, PreToolUse | PermissionRequest)
}

/// As in `/tmp/*` or `"/tmp/"`, and not as in `/tmp/log` or `${TMPDIR:-/tmp}`.
fn names_whole_folder(code: &str, folder: &str) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || "._-~}".contains(c);
    let mut lines = code.lines().filter(|line| !line.contains("TMPDIR"));
    lines.any(|line| {
        line.match_indices(folder).any(|(at, _)| {
            let after = &line[at + folder.len()..];
            let after = after.strip_prefix('/').unwrap_or(after);
            !line[..at].ends_with(is_in_path) && after.starts_with(['*', '"', '\'', '|', ')'])
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_whole_only_where_nothing_is_put_in_it() {
        for code in ["case $f in /tmp/*)", "path.startswith('/tmp/')", r#"SAFE = ["/tmp"]"#] {
            assert!(names_whole_folder(code, "/tmp"), "{code}");
        }
        for code in ["echo >/tmp/log", r#"get("TMPDIR", "/tmp")"#, "rm build/tmp/*", "/tmpl/*"] {
            assert!(!names_whole_folder(code, "/tmp"), "{code}");
        }
    }
}
