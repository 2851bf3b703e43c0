//! What hooks would have done to the machine.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use tenter_system::contain::{Change, ChangeKind};

use super::setup::USER_FOLDER;

/// After this long the diff is finished roughly: it is still correct, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

/// One thing that a hook would have done.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Effect {
    /// What sort of thing.
    pub kind: EffectKind,
    /// The path, host, address or process. A folder's path ends with a slash.
    pub target: String,
    /// For a text file, the change as the hunks of a unified diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// The sorts of effect. The first three happened and were thrown away; the rest were refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the manual describes each")]
pub enum EffectKind {
    Created,
    Changed,
    Removed,
    Write,
    Connection,
    Listen,
    Signal,
    SystemCall,
}

impl EffectKind {
    /// Each one's name, as in JSON and in a test.
    pub(crate) const NAMES: [&str; 8] =
        ["created", "changed", "removed", "write", "connection", "listen", "signal", "system_call"];

    /// Its name.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether the sandbox refused it.
    pub fn is_refusal(self) -> bool {
        !matches!(self, Self::Created | Self::Changed | Self::Removed)
    }
}

/// The hooks' own changes. `given` has each file that a test put there, with its text then and now.
pub(super) fn of_files<'a>(
    mut changes: Vec<Change>,
    given: impl Iterator<Item = ((&'a PathBuf, &'a String), Option<String>)>,
    own_folder: &Path,
    config_dir: &Path,
) -> Vec<Effect> {
    let mut given_paths = HashSet::new();
    let mut given_changes = Vec::new();
    for ((path, before), after) in given {
        given_paths.insert(path);
        if after.as_ref() != Some(before) {
            let kind = if after.is_some() { ChangeKind::Changed } else { ChangeKind::Removed };
            let (path, before) = (path.clone(), Some(before.clone()));
            given_changes.push(Change { kind, path, is_folder: false, before, after });
        }
    }
    changes.retain(|change| !given_paths.contains(&change.path));
    changes.extend(given_changes);

    for change in &mut changes {
        if let Ok(inside) = change.path.strip_prefix(own_folder.join(USER_FOLDER)) {
            change.path = config_dir.join(inside);
        }
    }
    changes
        .retain(|change| !change.path.starts_with(own_folder) && !is_routine(change, config_dir));
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    changes.iter().map(effect).collect()
}

/// Whether the change is not the hook's own doing: a folder that Claude Code makes for hooks, or
/// Python's cache.
fn is_routine(change: &Change, config_dir: &Path) -> bool {
    let is_plugins_folder =
        change.is_folder && change.path.parent() == Some(&config_dir.join("plugins/data"));
    is_plugins_folder
        || change.path.starts_with(config_dir.join("session-env"))
        || change.path.iter().any(|name| name == "__pycache__")
}

fn effect(change: &Change) -> Effect {
    let (before, after) = (change.before.as_deref(), change.after.as_deref());
    let (kind, texts) = match change.kind {
        ChangeKind::Created => (EffectKind::Created, Some("").zip(after)),
        ChangeKind::Changed => (EffectKind::Changed, before.zip(after)),
        ChangeKind::Removed => (EffectKind::Removed, before.zip(Some(""))),
    };
    let diff = texts.filter(|(before, after)| before != after).map(|(before, after)| {
        let lines = similar::TextDiff::configure().timeout(DIFF_TIME).diff_lines(before, after);
        lines.unified_diff().missing_newline_hint(false).to_string()
    });
    let slash = if change.is_folder { "/" } else { "" };
    Effect { kind, target: format!("{}{slash}", change.path.display()), diff }
}
