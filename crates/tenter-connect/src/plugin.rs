//! The plugin that carries our hooks for Claude Code.
//!
//! Claude Code loads a plugin from its `skills` folder without any installation step, so the user's
//! settings files are never touched.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::change::{Change, read};
use crate::error::Problem;
use crate::{Error, Result};

const NAME: &str = "tenter-board";
pub(crate) const ID: &str = "tenter-board@skills-dir";
const AUTHOR: &str = "Tenter";

pub(crate) fn hooks_file(config_dir: &Path) -> PathBuf {
    config_dir.join("skills").join(NAME).join("hooks/hooks.json")
}

pub(crate) fn manifest() -> String {
    let manifest = json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Shows sessions on Tenter's board. `tenter connect claude --undo` removes it.",
        "author": {"name": AUTHOR},
        "license": env!("CARGO_PKG_LICENSE"),
    });
    format!("{manifest:#}\n")
}

/// The change that gives the plugin's manifest the text `after`. It is refused if the folder holds
/// somebody else's skill or plugin.
pub(crate) fn set_manifest(hooks_file: &Path, after: Option<String>) -> Result<Change> {
    let folder = hooks_file.ancestors().nth(2).unwrap_or(hooks_file);
    let path = folder.join(".claude-plugin/plugin.json");
    let before = read(&path)?;
    let is_ours = match &before {
        Some(text) => serde_json::from_str::<Value>(text)
            .is_ok_and(|manifest| manifest["author"]["name"] == AUTHOR),
        None => !folder.join("SKILL.md").exists(),
    };
    if !is_ours {
        return Err(Error::file(folder)(Problem::NameTaken));
    }
    Ok(Change { path, before, after })
}

/// Removes the plugin's folders above a file that has gone, if they are empty.
pub(crate) fn remove_empty_folders(file: &Path) {
    let folders: Vec<_> = file.ancestors().skip(1).take(2).collect();
    if folders.last().is_some_and(|root| root.ends_with(NAME)) {
        _ = folders.into_iter().try_for_each(fs::remove_dir);
    }
}
