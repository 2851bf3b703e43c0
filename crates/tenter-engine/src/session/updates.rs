//! `updatedPermissions`: changes to the rules, the directories and the mode.

use std::path::Path;
use std::sync::Arc;

use tenter_rules::Rules;

use super::save::{self, Edit};
use super::state::State;
use crate::answer::{Destination, PermissionUpdate, RuleValue};
use crate::load::{BEHAVIORS, Document};
use crate::{Behavior, Config, PermissionMode, Result, Source};

const DIRECTORIES: &str = "additionalDirectories";

/// The changes that last only as long as the session.
#[derive(Default)]
pub(super) struct SessionPermissions {
    pub(super) mode: Option<PermissionMode>,
    /// Each entry with the name of its list under `permissions`.
    entries: Vec<(&'static str, String)>,
}

impl SessionPermissions {
    pub(super) fn on_top_of(&self, config: &Config) -> Arc<Rules> {
        let mut rules = Arc::clone(&config.rules);
        for (list, entry) in &self.entries {
            match BEHAVIORS.iter().find(|(_, name)| name == list) {
                Some(_) if config.managed_rules_only => {}
                // As in a file, a rule that Claude Code cannot read is ignored.
                Some((behavior, _)) => {
                    _ = Arc::make_mut(&mut rules).add(
                        *behavior,
                        entry,
                        &config.places.project,
                        "this session".into(),
                    )
                }
                None => {
                    Arc::make_mut(&mut rules).add_directory(&config.places.project, entry.as_ref())
                }
            }
        }
        rules
    }

    fn edit(&mut self, edit: &Edit) {
        if let Edit::List { name, add, .. } = edit {
            self.entries.retain(|(list, entry)| {
                list != name || !(edit.removes(entry) || add.contains(entry))
            });
            self.entries.extend(add.iter().map(|entry| (*name, entry.clone())));
        }
    }
}

pub(super) fn apply(state: &mut State, update: &PermissionUpdate) -> Result<()> {
    use PermissionUpdate::{
        AddDirectories, AddRules, RemoveDirectories, RemoveRules, ReplaceRules, SetMode,
    };
    let list = |name, add: Vec<String>, remove| Edit::List { name, add, remove };
    let (edit, destination) = match update {
        AddRules { rules, behavior, destination } => {
            (list(key(*behavior), written(rules), Some(Vec::new())), destination)
        }
        ReplaceRules { rules, behavior, destination } => {
            (list(key(*behavior), written(rules), None), destination)
        }
        RemoveRules { rules, behavior, destination } => {
            (list(key(*behavior), Vec::new(), Some(written(rules))), destination)
        }
        AddDirectories { directories, destination } => {
            (list(DIRECTORIES, directories.clone(), Some(Vec::new())), destination)
        }
        RemoveDirectories { directories, destination } => {
            (list(DIRECTORIES, Vec::new(), Some(directories.clone())), destination)
        }
        // A hook can return to bypass mode only if the session began in it, and that is never
        // saved.
        SetMode { mode: mode @ PermissionMode::BypassPermissions, .. } => {
            if state.config.mode == *mode {
                state.permissions.mode = Some(*mode);
            }
            return Ok(());
        }
        SetMode { mode, destination } => {
            state.permissions.mode = Some(*mode);
            (Edit::Mode(*mode), destination)
        }
    };
    let source = match destination {
        Destination::Session | Destination::CliArg => None,
        Destination::LocalSettings => Some(Source::Local),
        Destination::ProjectSettings => Some(Source::Project),
        Destination::UserSettings => Some(Source::User),
    };
    let file = state
        .config
        .settings_paths
        .iter()
        .rfind(|(own, _)| Some(own) == source.as_ref())
        .map(|(_, path)| path.clone());
    match file {
        Some(path) => in_file(state, &path, &edit),
        None => {
            state.permissions.edit(&edit);
            Ok(())
        }
    }
}

/// The file and the loaded copy are edited separately. They can differ, as after a change that a
/// ConfigChange hook refused, and saving a rule must not let that change in.
fn in_file(state: &mut State, path: &Path, edit: &Edit) -> Result<()> {
    let mut files = state.config.files.clone();
    let loaded = files.known(path).map_or("", |document| document.text());
    let edited = edit.apply(loaded).map_err(crate::Error::io(path))?;
    files.replace(path, Some(Arc::new(Document::json(path, edited.into())?)));
    state.config = Arc::new(Config::build(Arc::clone(&state.config.options), files)?);
    save::edit_file(path, edit).map_err(crate::Error::io(path))
}

fn key(behavior: Behavior) -> &'static str {
    BEHAVIORS.iter().find(|(own, _)| *own == behavior).map_or("ask", |(_, name)| name)
}

fn written(rules: &[RuleValue]) -> Vec<String> {
    rules.iter().map(RuleValue::to_string).collect()
}
