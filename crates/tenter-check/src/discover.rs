//! Finds the hook configuration under the paths that are given to `tenter check`.
//!
//! A file's kind is told from its name and its folder, or failing that from its content. The result
//! is a list of [`Target`]s, which `target.rs` loads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tenter_engine::tools::Plugin;
use tenter_engine::tools::load::{Document, Drafts, Node};
use tenter_engine::{Error, EventKind, Result};

use crate::json_edit::items;
use crate::other_agents::agent_of;
use crate::target::Target;

pub(crate) const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const HOOKS_FILE: &str = "hooks/hooks.json";
/// Folders that hold dependencies or build output.
const SKIPPED_FOLDERS: [&str; 5] = ["node_modules", "target", "vendor", "venv", "__pycache__"];
const MAX_DEPTH: usize = 8;

/// Collects the things to check.
pub(crate) struct Search<'a> {
    drafts: &'a Drafts,
    pub(crate) targets: Vec<Target>,
    /// The files that configure another agent, each with that agent's name.
    pub(crate) other_agents_files: Vec<(PathBuf, &'static str)>,
    /// The folders of the plugins found so far, so that none is checked twice.
    known_plugins: HashSet<PathBuf>,
}

/// The last part of a path, or an empty string if it has none or is not UTF-8.
pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A plugin needs no manifest, so a hooks file in the usual place is enough.
pub(crate) fn is_plugin(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
        || (folder.join(HOOKS_FILE).is_file() && file_name(folder) != ".claude")
}

impl<'a> Search<'a> {
    pub(crate) fn new(drafts: &'a Drafts, already_checked: &[Arc<Plugin>]) -> Self {
        Self {
            drafts,
            targets: Vec::new(),
            other_agents_files: Vec::new(),
            known_plugins: already_checked.iter().map(|plugin| plugin.root.clone()).collect(),
        }
    }

    /// Adds a file or a folder that the user named.
    pub(crate) fn add_path(&mut self, given: &Path) -> Result<()> {
        let io_error = |source| Error::Io { path: given.to_owned(), source };
        // A link to a file is not followed, because the link's own name tells the file's kind.
        let path = if given.metadata().map_err(io_error)?.is_dir() {
            tenter_system::files::whole_path(given)
        } else {
            std::path::absolute(given)
        };
        let path: PathBuf = path.map_err(io_error)?.components().collect();
        if path.is_file() {
            return self.add_file(path);
        }
        if !path.is_dir() {
            return Err(io_error(io::Error::other("it is neither a regular file nor a folder")));
        }
        // Naming a plugin's `hooks` or `.claude-plugin` folder means the whole plugin.
        if ["hooks", ".claude-plugin"].contains(&file_name(&path))
            && let Some(root) = path.parent()
            && is_plugin(root)
        {
            self.add_package(root);
        } else {
            self.add_folder(&path, 0);
        }
        Ok(())
    }

    /// Adds the marketplace and the plugin in this folder. It may be both, or neither.
    pub(crate) fn add_package(&mut self, folder: &Path) {
        if folder.join(MARKETPLACE).is_file() {
            self.add_marketplace(folder, &folder.join(MARKETPLACE));
        }
        if is_plugin(folder) && !self.known_plugins.contains(folder) {
            self.add_plugin_only(folder);
        }
    }

    /// Adds the plugin in this folder, but not the plugins that a marketplace there lists.
    pub(crate) fn add_plugin_only(&mut self, root: &Path) {
        if !self.skip_if_for_another_agent(&root.join(HOOKS_FILE)) {
            self.add_plugin(root, None);
        }
    }

    /// Returns whether the file configures another agent, and records it as skipped if so.
    fn skip_if_for_another_agent(&mut self, path: &Path) -> bool {
        let Some(agent) = agent_of(path, self.drafts) else { return false };
        if !self.other_agents_files.iter().any(|(known, _)| known == path) {
            self.other_agents_files.push((path.to_owned(), agent));
        }
        true
    }

    fn add_plugin(&mut self, root: &Path, listing: Option<(Arc<Document>, Node)>) {
        let is_new = self.known_plugins.insert(root.to_owned());
        // Several entries of a marketplace can name one folder, each with hooks of its own.
        let entry_has_hooks =
            listing.as_ref().is_some_and(|(_, entry)| entry.get("hooks").is_some());
        if is_new || entry_has_hooks {
            self.targets.push(Target::Plugin(root.to_owned(), listing));
        }
    }

    fn add_marketplace(&mut self, folder: &Path, path: &Path) {
        self.targets.push(Target::Marketplace(path.to_owned()));
        let Ok(Some(marketplace)) = self.drafts.json(path) else { return };
        let Some(top_level) = marketplace.root() else { return };
        for entry in items(top_level, "plugins") {
            if let Some(root) = marketplace.plugin_folder(folder, entry)
                && root.is_dir()
            {
                self.add_plugin(&root, Some((Arc::clone(&marketplace), entry.clone())));
            }
        }
    }

    fn add_folder(&mut self, folder: &Path, depth: usize) {
        if file_name(folder) == ".claude" {
            self.targets.push(Target::ClaudeFolder(folder.to_owned()));
            return;
        }
        if !self.known_plugins.contains(folder) {
            self.add_package(folder);
        }
        // A plugin's files are loaded with the plugin, so they need no search.
        let is_plugin = self.known_plugins.contains(folder);
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let name = file_name(&path);
            if name == ".claude" {
                self.targets.push(Target::ClaudeFolder(path));
                continue;
            }
            if is_plugin || name.starts_with('.') || SKIPPED_FOLDERS.contains(&name) {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if depth < MAX_DEPTH {
                    self.add_folder(&path, depth + 1);
                }
            } else if self.may_hold_hooks(&path) {
                // `add_file` fails only for an unknown name, and `may_hold_hooks` accepts none.
                _ = self.add_file(path);
            }
        }
    }

    /// Whether to check a file that was found in a folder, and not named by the user.
    pub(crate) fn may_hold_hooks(&self, path: &Path) -> bool {
        const KNOWN_NAMES: [&str; 4] =
            ["hooks.json", "settings.json", "settings.local.json", "SKILL.md"];
        let name = file_name(path);
        let is_agent = name.ends_with(".md") && path.parent().map(file_name) == Some("agents");
        if !is_agent && !KNOWN_NAMES.iter().any(|known| name.ends_with(known)) {
            return false;
        }
        if name.contains(".hooks.") || name.contains(".settings.") {
            return true;
        }
        // Other programs use these names too, so the file must also mention a hook event.
        let Ok(Some(text)) = self.drafts.text(path) else { return false };
        EventKind::ALL.iter().any(|event| text.contains(event.name()))
    }

    fn add_file(&mut self, path: PathBuf) -> Result<()> {
        let name = file_name(&path);
        if name.ends_with(".json") && self.skip_if_for_another_agent(&path) {
            return Ok(());
        }
        let root = path.ancestors().nth(2).unwrap_or(&path);
        if path.ends_with(MARKETPLACE) {
            self.add_marketplace(root, &path);
        } else if path.ends_with(MANIFEST) || (path.ends_with(HOOKS_FILE) && is_plugin(root)) {
            self.add_plugin(root, None);
        } else if name.ends_with(".md") {
            self.targets.push(Target::SkillOrAgent(path));
        } else if name.ends_with("hooks.json") {
            self.targets.push(Target::PluginHooks(path));
        } else if name.contains("settings") {
            self.targets.push(Target::Settings(path));
        } else {
            self.add_file_by_content(path)?;
        }
        Ok(())
    }

    fn add_file_by_content(&mut self, path: PathBuf) -> Result<()> {
        let text = self.drafts.text(&path)?.unwrap_or_default();
        let start = text.trim_start_matches('\u{feff}').trim_start();
        if start.starts_with("---") {
            self.targets.push(Target::SkillOrAgent(path));
            return Ok(());
        }
        if !start.starts_with('{') && !file_name(&path).ends_with(".json") {
            return Err(Error::Options(format!(
                "{} is not settings, a plugin's file, a skill or an agent; a script is checked through the hook that names it",
                path.display()
            )));
        }
        let document = self.drafts.json(&path)?;
        let has = |key| document.as_ref().and_then(|it| it.root()?.get(key)).is_some();
        let looks_like_a_plugin =
            has("description") || has("name") || text.contains("CLAUDE_PLUGIN_ROOT");
        if has("plugins") && has("owner") {
            self.add_marketplace(path.parent().unwrap_or(&path), &path);
        } else if looks_like_a_plugin && !has("permissions") {
            self.targets.push(Target::PluginHooks(path));
        } else {
            self.targets.push(Target::Settings(path));
        }
        Ok(())
    }
}
