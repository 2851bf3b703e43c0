//! Loads a file or folder that `discover.rs` has found. A project's own configuration is normally
//! loaded by `Checker::check_project` instead.
//!
//! Each [`Target`] is loaded on its own, without the user's or the managed settings. A file that
//! cannot be loaded becomes a finding, so loading never fails.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::Result;
use tenter_engine::tools::load::{ComponentKind, Document, Drafts, Node, Role};
use tenter_engine::tools::{Plugin, Source};

use crate::discover::{MANIFEST, file_name};
use crate::loaded_config::{Context, LoadedConfig};
use crate::parallel;

/// A file or folder that is loaded and checked on its own.
pub(crate) enum Target {
    /// A `.claude` folder, with its settings, skills and agents.
    ClaudeFolder(PathBuf),
    /// A plugin's folder. If a marketplace lists it, also that marketplace's file and entry.
    Plugin(PathBuf, Option<(Arc<Document>, Node)>),
    /// A `marketplace.json`. The plugins that it lists are separate targets.
    Marketplace(PathBuf),
    /// One settings file.
    Settings(PathBuf),
    /// A plugin's hooks file that is not in the usual place.
    PluginHooks(PathBuf),
    /// A Markdown file that may have hooks in its frontmatter.
    SkillOrAgent(PathBuf),
}

impl Target {
    /// Loads the target. If it belongs to no project, its hooks are assumed to run in `project`.
    pub(crate) fn load<'a>(&self, context: &'a Context<'a>, project: &Path) -> LoadedConfig<'a> {
        let drafts = context.drafts;
        let mut config = LoadedConfig::new(context);
        match self {
            Self::ClaudeFolder(folder) => {
                let owner = set_project(&mut config, folder, project);
                let paths = ["settings.json", "settings.local.json"].map(|name| folder.join(name));
                let paths = paths.into_iter().filter(|path| path.is_file()).collect();
                load_settings(&mut config, folder, paths, &owner);
                load_skills_and_agents(&mut config, folder, None, &owner);
            }
            Self::Settings(path) => {
                let folder = path.parent().unwrap_or(path);
                let owner = set_project(&mut config, folder, project);
                load_settings(&mut config, folder, vec![path.clone()], &owner);
            }
            Self::Plugin(root, listing) => load_plugin(&mut config, root, listing.clone()),
            Self::Marketplace(path) => match drafts.json(path) {
                Ok(Some(marketplace)) => {
                    config
                        .findings
                        .extend(marketplace.damage("none of the marketplace's plugins load"));
                    config.add_document(Role::Settings(Source::Host), marketplace);
                }
                Ok(None) => {}
                Err(error) => config.add_error(&error, path),
            },
            Self::PluginHooks(path) => {
                let plugin = enclosing_plugin(drafts, path);
                config
                    .add_result(plugin.and_then(|plugin| drafts.plugin_hooks(path, &plugin)), path);
            }
            Self::SkillOrAgent(path) => load_skill_or_agent(&mut config, path, project),
        }
        config
    }
}

/// Sets the project in which the hooks of `folder` run. Returns whether the folder is the user's or
/// a project's.
fn set_project(config: &mut LoadedConfig, folder: &Path, default_project: &Path) -> Source {
    let home = config.context.environment.get_os("HOME").map(Path::new);
    let (project, owner) = match folder.parent() {
        Some(parent) if file_name(folder) == ".claude" => {
            if Some(parent) == home {
                (default_project, Source::User)
            } else {
                (parent, Source::Project)
            }
        }
        _ => (default_project, Source::Project),
    };
    config.project = Some(project.to_owned());
    owner
}

fn load_settings(config: &mut LoadedConfig, folder: &Path, paths: Vec<PathBuf>, owner: &Source) {
    let source_of = |path: &Path| {
        let name = file_name(path);
        if name == "managed-settings.json" || file_name(folder) == "managed-settings.d" {
            Source::Managed
        } else if name == "settings.local.json" {
            Source::Local
        } else {
            owner.clone()
        }
    };
    let files: Vec<_> = paths.into_iter().map(|path| (source_of(&path), path)).collect();
    match config.context.drafts.settings(&files) {
        Ok((loaded, http_policy)) => {
            config.add(loaded);
            config.http_policy = http_policy;
        }
        Err(error) => config.add_error(&error, files.first().map_or(folder, |(_, path)| path)),
    }
}

fn load_plugin(config: &mut LoadedConfig, root: &Path, listing: Option<(Arc<Document>, Node)>) {
    let (plugin, loaded) = match config.context.drafts.plugin(root, listing) {
        Ok(found) => found,
        Err(error) => return config.add_error(&error, root),
    };
    let manifest = loaded.documents.iter().find(|(role, _)| matches!(role, Role::Manifest(_)));
    let manifest = manifest.map(|(_, document)| Arc::clone(document));
    config.add(loaded);
    let manifest = manifest.as_ref().and_then(|document| document.root());
    load_skills_and_agents(config, root, manifest, &Source::Plugin(plugin));
}

fn load_skills_and_agents(
    config: &mut LoadedConfig,
    root: &Path,
    manifest: Option<&Node>,
    owner: &Source,
) {
    for kind in [ComponentKind::Skill, ComponentKind::Agent] {
        let paths = kind.files(root, manifest);
        let results =
            parallel::map(&paths, |path| config.load_component(path, kind, owner.clone()));
        for (loaded, path) in results.into_iter().zip(&paths) {
            config.add_result(loaded, path);
        }
    }
}

fn load_skill_or_agent(config: &mut LoadedConfig, path: &Path, project: &Path) {
    let drafts = config.context.drafts;
    let is_agent = file_name(path) != "SKILL.md"
        && path.ancestors().skip(1).take(3).any(|folder| file_name(folder) == "agents");
    let kind = if is_agent { ComponentKind::Agent } else { ComponentKind::Skill };
    let container =
        path.ancestors().find(|it| file_name(it) == ".claude" || it.join(MANIFEST).is_file());
    let owner = if container.is_some_and(|folder| file_name(folder) != ".claude") {
        enclosing_plugin(drafts, path).map(Source::Plugin)
    } else {
        Ok(set_project(config, container.unwrap_or(path), project))
    };
    config.add_result(owner.and_then(|owner| drafts.component(path, kind, owner)), path);
}

/// The plugin that contains a file, or an empty placeholder plugin if there is none.
fn enclosing_plugin(drafts: &Drafts, path: &Path) -> Result<Arc<Plugin>> {
    let root = path.ancestors().skip(1).take(4).find(|folder| folder.join(MANIFEST).is_file());
    // The placeholder is used as a folder's name, so it must be valid on Windows too.
    let (plugin, _) = drafts.plugin(root.unwrap_or(Path::new("(plugin)")), None)?;
    Ok(plugin)
}
