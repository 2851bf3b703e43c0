//! Finding the plugin, or the marketplace of plugins, that a folder is part of.
//!
//! The client loads a plugin only when it is installed or named. Its author's tools should see it
//! without being told.

use std::path::{Path, PathBuf};

use tenter_engine::tools::load::{Drafts, Node, read_text};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const CATALOGUE: &str = ".claude-plugin/marketplace.json";
const HOOKS_FILE: &str = "hooks/hooks.json";

/// The plugin that contains `folder`, or every plugin of the marketplace that contains it.
///
/// The search goes up to the top of the repository or project. It stops before `home` and before
/// another user's folder, since the hooks that it finds may be run.
pub fn plugins_around(folder: &Path, home: &Path) -> Vec<PathBuf> {
    let is_ours = |above: &&Path| {
        !home.starts_with(above) && tenter_system::files::have_one_owner(above, folder)
    };
    for folder in folder.ancestors().take_while(is_ours) {
        let mut plugins = listed_in(folder);
        // A repository can have a manifest at its top for a plugin that it lists further down.
        let is_plugin = plugins.is_empty() && folder.join(MANIFEST).is_file();
        if (is_plugin || has_plugin_hooks(folder)) && !plugins.iter().any(|known| known == folder) {
            plugins.push(folder.to_owned());
        }
        if !plugins.is_empty() || [".git", ".claude"].iter().any(|top| folder.join(top).exists()) {
            return plugins;
        }
    }
    Vec::new()
}

/// Whether the folder has a plugin's hooks. A plugin needs no manifest, but other programs also use
/// `hooks/hooks.json`, so without a manifest the file must mention `CLAUDE_PLUGIN_ROOT`.
fn has_plugin_hooks(folder: &Path) -> bool {
    let Ok(Some(text)) = read_text(&folder.join(HOOKS_FILE)) else { return false };
    folder.join(MANIFEST).is_file()
        || (text.contains("CLAUDE_PLUGIN_ROOT") && !folder.ends_with(".claude"))
}

/// The plugins of a marketplace whose files are inside it.
fn listed_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(Some(catalogue)) = Drafts::default().json(&folder.join(CATALOGUE)) else {
        return Vec::new();
    };
    let entries = catalogue.root().and_then(|root| root.get("plugins"));
    let mut plugins = Vec::new();
    for entry in entries.map_or(&[][..], Node::items) {
        if let Some(root) = catalogue.plugin_folder(folder, entry)
            && root.is_dir()
            && root.starts_with(folder)
            && !root.components().any(|part| part == std::path::Component::ParentDir)
            && !plugins.contains(&root)
        {
            plugins.push(root);
        }
    }
    plugins
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(files: &[(&str, &str)], from: &str) -> Vec<String> {
        let top = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = top.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let plugins = plugins_around(&top.path().join(from), &top.path().join("home"));
        let inside = |it: &PathBuf| it.strip_prefix(top.path()).unwrap().display().to_string();
        plugins.iter().map(|it| inside(it).replace('\\', "/")).collect()
    }

    #[test]
    fn a_marketplace_gives_its_own_plugins_and_a_plugin_gives_itself() {
        let catalogue = r#"{"plugins": [{"source": "./a"}, {"source": "./b/"}, {"source": "./gone"},
            {"source": "../other"}, {"source": {"source": "github", "repo": "x/y"}}]}"#;
        let files = [
            ("m/.claude-plugin/marketplace.json", catalogue),
            ("m/.claude-plugin/plugin.json", "{}"),
            ("m/a/.claude-plugin/plugin.json", "{}"),
            ("m/docs/a.md", ""),
            ("m/b/hooks/hooks.json", "${CLAUDE_PLUGIN_ROOT}"),
            ("other/.claude-plugin/plugin.json", "{}"),
        ];
        assert_eq!(found(&files, "m"), ["m/a", "m/b"]);
        assert_eq!(found(&files, "m/docs"), ["m/a", "m/b"]);
        assert_eq!(found(&files, "m/b/hooks"), ["m/b"]);
    }

    #[test]
    fn other_folders_are_not_taken_for_plugins() {
        let files = [
            ("p/.claude-plugin/plugin.json", "{}"),
            ("p/clone/.git", ""),
            ("p/demo/.claude/settings.json", "{}"),
            ("q/hooks/hooks.json", "{}"),
            ("home/.claude-plugin/plugin.json", "{}"),
        ];
        for from in ["p/clone", "p/demo", "q", "home/work"] {
            assert_eq!(found(&files, from), [""; 0], "{from}");
        }
    }
}
