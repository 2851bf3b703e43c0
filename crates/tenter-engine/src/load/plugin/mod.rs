//! Which plugins load.
//!
//! Candidates come from `--plugin-dir`, from `enabledPlugins` (see [`installed`]) and from the
//! skills folders, in that order. Of two with the same name, the first one loads. [`contents`]
//! reads each one's hooks.

mod contents;
mod installed;
mod manifest;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_rules::Places;

use self::contents::Contents;
use self::installed::{Installations, Lookup};
pub(super) use self::manifest::one_or_many;
use super::hooks::ParsedHooks;
use super::node::Node;
use super::settings::Settings;
use super::{Document, Drafts, Files, Loaded, Role};
use crate::{
    Environment, Error, Finding, Object, Off, Options, Plugin, Result, RuleId, Severity, Source,
    Trust,
};

pub(super) const MANIFEST: &str = ".claude-plugin/plugin.json";
const INLINE: &str = "inline";
const SKILLS_DIR: &str = "skills-dir";

/// A folder that may hold a plugin to load.
struct Candidate {
    root: PathBuf,
    marketplace: String,
    /// The marketplace's catalogue, and the plugin's entry in it.
    listing: Option<(Arc<Document>, Node)>,
}

impl Candidate {
    fn unlisted(root: PathBuf, marketplace: &str) -> Self {
        Self { root, marketplace: marketplace.to_owned(), listing: None }
    }
}

impl Loaded {
    /// One plugin's folder by itself, as `--plugin-dir` would load it.
    pub fn plugin(root: &Path) -> Result<Self> {
        Ok(Drafts::default().plugin(root, None)?.1)
    }
}

impl Drafts {
    /// One plugin's folder by itself, with its marketplace's catalogue and its entry there.
    pub fn plugin(
        &self,
        root: &Path,
        listing: Option<(Arc<Document>, Node)>,
    ) -> Result<(Arc<Plugin>, Loaded)> {
        let mut files = Files::over(self);
        let candidate = Candidate { listing, ..Candidate::unlisted(root.to_owned(), INLINE) };
        let contents = Contents::read(candidate, &mut files)?;
        let plugin = Arc::new(describe(&contents, &Settings::default(), Path::new("plugins")));
        let (loaded, _) = contents.load(&plugin, &mut files)?;
        Ok((plugin, loaded))
    }

    /// One hooks file by itself, as a part of this plugin.
    pub fn plugin_hooks(&self, path: &Path, plugin: &Arc<Plugin>) -> Result<Loaded> {
        let (document, mut parsed) = (self.existing_json(path)?, ParsedHooks::default());
        contents::hooks_file(&document, &Source::Plugin(Arc::clone(plugin)), &mut parsed);
        parsed.drop_if_fatal("the whole plugin", &[]);
        let mut loaded = Loaded::default();
        loaded.documents.push((Role::PluginHooks(Arc::clone(plugin)), document));
        loaded.add(parsed);
        Ok(loaded)
    }
}

impl Document {
    /// In a marketplace's catalogue: the folder of an entry whose source is in the marketplace.
    pub fn plugin_folder(&self, marketplace: &Path, entry: &Node) -> Option<PathBuf> {
        let source = entry.text("source")?;
        let base = if source.starts_with('.') {
            ""
        } else {
            self.root()?.at(&["metadata", "pluginRoot"])?.as_str()?
        };
        Some(marketplace.join(base).join(source).components().collect())
    }
}

/// Adds the hooks of every enabled plugin to `loaded`, and returns the plugins that load.
pub(super) fn load_enabled(
    settings: &Settings,
    options: &Options,
    environment: &Environment,
    places: &Places,
    files: &mut Files,
    loaded: &mut Loaded,
) -> Result<Vec<Arc<Plugin>>> {
    let store = environment
        .get_os("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        .map_or_else(|| places.config_dir.join("plugins"), PathBuf::from);
    // A later file's value for an id wins, but the id keeps the position of its first mention.
    let mut switched = Object::new();
    let mut mentions = HashMap::new();
    for setting in settings.all(&["enabledPlugins"]) {
        for member in setting.node.members() {
            switched.insert(member.key.clone(), member.value.to_value());
            mentions.insert(&*member.key, (setting, &member.key_span));
        }
    }

    let mut candidates = sideloaded(settings, options, environment, files)?;
    let mut installations =
        Installations { settings, trust: options.trust, places, store: &store, files };
    for id in switched.iter().filter(|(_, on)| **on == true).map(|(id, _)| id) {
        match installations.find(id)? {
            Lookup::Found(candidate) => candidates.push(candidate),
            Lookup::NotFromMarketplace => {}
            Lookup::Unavailable(why) => {
                let (setting, span) = mentions[&**id];
                let message =
                    format!("the plugin `{id}` does not load, so none of its hooks run: {why}");
                loaded.findings.push(Finding::new(
                    RuleId::HooksDisabled,
                    Severity::Warning,
                    setting.layer.document.locate(span),
                    message,
                ));
            }
        }
    }
    candidates.extend(in_skills_folders(settings, options, places, files));

    let mut plugins: Vec<(Arc<Plugin>, Vec<String>)> = Vec::new();
    let mut taken = std::collections::HashSet::new();
    let first_hook = loaded.hooks.len();
    for candidate in candidates {
        let contents = Contents::read(candidate, files)?;
        let plugin = Arc::new(describe(&contents, settings, &store));
        // A sideloaded plugin may not take the name of one that managed settings mention.
        let is_pinned = contents.marketplace == INLINE
            && mentions.iter().any(|(id, (setting, _))| {
                setting.is_managed() && id.split('@').next() == Some(&plugin.name)
            });
        let is_on = switched.get(&plugin.id).map_or(contents.is_on_by_default(), |on| *on != false);
        if !is_on || is_pinned {
            continue;
        }
        let dependencies = contents.dependencies();
        let (mut own, is_accepted) = contents.load(&plugin, files)?;
        if is_accepted && !taken.insert(plugin.name.clone()) {
            own.hooks.iter_mut().for_each(|hook| {
                hook.off = Some(Off::Ignored("another plugin of the same name loads in its place"))
            });
        } else if is_accepted {
            plugins.push((plugin, dependencies));
        }
        loaded.hooks.append(&mut own.hooks);
        loaded.findings.append(&mut own.findings);
        loaded.documents.append(&mut own.documents);
    }
    // Removing a plugin for a missing dependency can leave another without one of its own.
    while let Some(at) =
        plugins.iter().position(|(_, needed)| needed.iter().any(|name| !taken.contains(name)))
    {
        let (plugin, _) = plugins.remove(at);
        taken.remove(&plugin.name);
        for hook in loaded.hooks[first_hook..]
            .iter_mut()
            .filter(|hook| hook.source.plugin() == Some(&plugin))
        {
            hook.off = Some(Off::Ignored("its plugin depends on one that is not enabled"));
        }
    }
    Ok(plugins.into_iter().map(|(plugin, _)| plugin).collect())
}

/// The plugins that `--plugin-dir` and `CLAUDE_CODE_PLUGIN_DIRS` name. Each folder is a plugin, or
/// holds several.
fn sideloaded(
    settings: &Settings,
    options: &Options,
    environment: &Environment,
    files: &mut Files,
) -> Result<Vec<Candidate>> {
    if let Some(lock) = settings.lock("disableSideloadFlags")
        && !options.plugin_dirs.is_empty()
    {
        return Err(Error::Unusable {
            location: lock.location(),
            problem: "`disableSideloadFlags` forbids --plugin-dir".to_owned(),
        });
    }
    let from_variable =
        environment.get_os("CLAUDE_CODE_PLUGIN_DIRS").into_iter().flat_map(std::env::split_paths);
    let mut candidates = Vec::new();
    for folder in options.plugin_dirs.iter().cloned().chain(from_variable) {
        let folder: PathBuf =
            std::path::absolute(&folder).map_err(Error::io(&folder))?.components().collect();
        let is_plugin = [MANIFEST, "hooks", "skills", "agents", "commands"]
            .iter()
            .any(|part| folder.join(part).exists());
        let inner: Vec<_> = files
            .list(&folder)
            .into_iter()
            .filter(|inner| !is_plugin && files.probe(inner.join(MANIFEST)).is_file())
            .collect();
        let roots = if inner.is_empty() { vec![folder] } else { inner };
        candidates.extend(roots.into_iter().map(|root| Candidate::unlisted(root, INLINE)));
    }
    Ok(candidates)
}

fn in_skills_folders(
    settings: &Settings,
    options: &Options,
    places: &Places,
    files: &mut Files,
) -> Vec<Candidate> {
    if !installed::is_admitted(settings, &serde_json::json!({"source": SKILLS_DIR})) {
        return Vec::new();
    }
    let user = options.setting_sources.user.then(|| places.config_dir.join("skills"));
    let project = (options.setting_sources.project && options.trust == Trust::Trusted)
        .then(|| places.project.join(".claude/skills"));
    let folders: Vec<_> =
        user.into_iter().chain(project).flat_map(|folder| files.list(&folder)).collect();
    folders
        .into_iter()
        .filter(|root| files.probe(root.join(MANIFEST)).is_file())
        .map(|root| Candidate::unlisted(root, SKILLS_DIR))
        .collect()
}

fn describe(contents: &Contents, settings: &Settings, store: &Path) -> Plugin {
    let (name, id) = (contents.name(), contents.id());
    let keys = (contents.marketplace == INLINE).then_some(&name).into_iter().chain([&id]);
    let configured = keys.flat_map(|key| settings.all(&["pluginConfigs", key, "options"]));
    let options = configured
        .filter(|options| !options.is_from_project())
        .flat_map(|options| options.node.members());
    let enabled_by = settings.all(&["enabledPlugins", &id]).next_back();
    Plugin {
        root: contents.root.clone(),
        data: store
            .join("data")
            .join(id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")),
        options: options.map(|option| (option.key.clone(), option.value.to_value())).collect(),
        managed: enabled_by.is_some_and(|setting| setting.layer.source == Source::Managed),
        id,
        name,
    }
}
