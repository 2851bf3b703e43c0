//! What a file or folder holds, judged by its place and its content.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::load::{ComponentKind, Document, Drafts, Node, Role};
use tenter_engine::tools::{Plugin, Source};
use tenter_engine::{Error, EventKind, Result};

use crate::unit::{Context, Unit};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const CATALOGUE: &str = ".claude-plugin/marketplace.json";
const HOOKS_FILE: &str = "hooks/hooks.json";
/// Folders of other people's code, and of build products.
const SKIPPED: [&str; 5] = ["node_modules", "target", "vendor", "venv", "__pycache__"];
const DEPTH: usize = 8;

/// Something that is checked as one unit.
pub(crate) enum Target {
    /// A `.claude` folder.
    ClaudeFolder(PathBuf),
    /// A plugin's folder, with the catalogue and entry that list it.
    Plugin(PathBuf, Option<(Arc<Document>, Node)>),
    Catalogue(PathBuf),
    Settings(PathBuf),
    PluginHooks(PathBuf),
    Component(PathBuf),
}

pub(crate) struct Search<'a> {
    drafts: &'a Drafts,
    pub(crate) targets: Vec<Target>,
    /// The files of other agents, each with its agent.
    pub(crate) foreign: Vec<(PathBuf, &'static str)>,
    plugins: HashSet<PathBuf>,
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(crate) fn is_plugin(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
        || (folder.join(HOOKS_FILE).is_file() && name(folder) != ".claude")
}

impl<'a> Search<'a> {
    /// `loaded` are the plugins that are checked already.
    pub(crate) fn new(drafts: &'a Drafts, loaded: &[Arc<Plugin>]) -> Self {
        Self {
            drafts,
            targets: Vec::new(),
            foreign: Vec::new(),
            plugins: loaded.iter().map(|it| it.root.clone()).collect(),
        }
    }

    pub(crate) fn path(&mut self, given: &Path) -> Result<()> {
        let unusable = |source| Error::Io { path: given.to_owned(), source };
        let path = match given.metadata().map_err(unusable)?.is_dir() {
            true => tenter_system::files::whole_path(given),
            false => std::path::absolute(given),
        };
        let path: PathBuf = path.map_err(unusable)?.components().collect();
        if path.is_dir() {
            self.folder(&path, DEPTH);
            return Ok(());
        }
        if !path.is_file() {
            return Err(unusable(std::io::Error::other(
                "it is neither a regular file nor a folder",
            )));
        }
        self.file(path)
    }

    /// The folder as a marketplace and as a plugin. Gives whether it is a plugin.
    pub(crate) fn package(&mut self, folder: &Path) -> bool {
        if folder.join(CATALOGUE).is_file() {
            self.marketplace(folder, &folder.join(CATALOGUE));
        }
        let is_listed = self.plugins.contains(folder);
        if is_plugin(folder) && (is_listed || !self.is_foreign(&folder.join(HOOKS_FILE))) {
            self.plugin(folder, None);
        }
        self.plugins.contains(folder)
    }

    /// The plugin in this folder, without the others that a marketplace there lists.
    pub(crate) fn plugin_alone(&mut self, root: &Path) {
        if !self.is_foreign(&root.join(HOOKS_FILE)) {
            self.plugin(root, None);
        }
    }

    fn is_foreign(&mut self, path: &Path) -> bool {
        let agent = crate::foreign::agent_of(path, self.drafts);
        if let Some(agent) = agent
            && !self.foreign.iter().any(|(known, _)| known == path)
        {
            self.foreign.push((path.to_owned(), agent));
        }
        agent.is_some()
    }

    fn plugin(&mut self, root: &Path, listing: Option<(Arc<Document>, Node)>) {
        let has_own_hooks = listing.as_ref().is_some_and(|(_, entry)| entry.get("hooks").is_some());
        if self.plugins.insert(root.to_owned()) || has_own_hooks {
            self.targets.push(Target::Plugin(root.to_owned(), listing));
        }
    }

    fn marketplace(&mut self, folder: &Path, path: &Path) {
        self.targets.push(Target::Catalogue(path.to_owned()));
        let Ok(Some(catalogue)) = self.drafts.json(path) else { return };
        for entry in
            catalogue.root().and_then(|root| root.get("plugins")).map_or(&[][..], Node::items)
        {
            if let Some(root) = catalogue.plugin_folder(folder, entry).filter(|root| root.is_dir())
            {
                self.plugin(&root, Some((Arc::clone(&catalogue), entry.clone())));
            }
        }
    }

    fn folder(&mut self, folder: &Path, depth: usize) {
        if name(folder) == ".claude" {
            return self.targets.push(Target::ClaudeFolder(folder.to_owned()));
        }
        if let Some(root) = folder.parent().filter(|root| {
            ["hooks", ".claude-plugin"].contains(&name(folder)) && depth == DEPTH && is_plugin(root)
        }) {
            self.package(root);
            return;
        }
        let is_plugin = self.plugins.contains(folder) || self.package(folder);
        let mut entries: Vec<_> =
            std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let name = name(&path);
            if name == ".claude" {
                self.folder(&path, 0);
            } else if is_plugin || name.starts_with('.') || SKIPPED.contains(&name) {
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                depth.checked_sub(1).into_iter().for_each(|depth| self.folder(&path, depth));
            } else if self.may_hold_hooks(&path) {
                // It has a name that `file` knows, so this cannot fail.
                _ = self.file(path);
            }
        }
    }

    /// Other programs have files of these names too, so one that is only found must name an event.
    pub(crate) fn may_hold_hooks(&self, path: &Path) -> bool {
        let is_known = ["hooks.json", "settings.json", "settings.local.json", "SKILL.md"]
            .iter()
            .any(|end| name(path).ends_with(end));
        let names_an_event =
            |text: Arc<str>| EventKind::ALL.iter().any(|event| text.contains(event.name()));
        let is_agent =
            name(path).ends_with(".md") && path.parent().is_some_and(|it| name(it) == "agents");
        (is_known || is_agent)
            && (name(path).contains(".hooks.")
                || name(path).contains(".settings.")
                || self.drafts.text(path).ok().flatten().is_some_and(names_an_event))
    }

    fn file(&mut self, path: PathBuf) -> Result<()> {
        let root = path.ancestors().nth(2).unwrap_or(&path).to_owned();
        if name(&path).ends_with(".json") && self.is_foreign(&path) {
            return Ok(());
        }
        let target = match name(&path) {
            _ if path.ends_with(CATALOGUE) => {
                self.marketplace(&root, &path);
                return Ok(());
            }
            _ if path.ends_with(MANIFEST) || (path.ends_with(HOOKS_FILE) && is_plugin(&root)) => {
                self.plugin(&root, None);
                return Ok(());
            }
            name if name.ends_with(".md") => Target::Component(path),
            name if name.contains("settings") && !name.ends_with("hooks.json") => {
                Target::Settings(path)
            }
            name if name.ends_with("hooks.json") => Target::PluginHooks(path),
            _ => return self.by_content(path),
        };
        self.targets.push(target);
        Ok(())
    }

    fn by_content(&mut self, path: PathBuf) -> Result<()> {
        let text = self.drafts.text(&path)?.unwrap_or_default();
        let start = text.trim_start_matches('\u{feff}').trim_start();
        if start.starts_with("---") {
            self.targets.push(Target::Component(path));
            return Ok(());
        }
        if !start.starts_with('{') && !name(&path).ends_with(".json") {
            return Err(Error::Options(format!(
                "{} is not settings, a plugin's file, a skill or an agent; a script is checked through the hook that names it",
                path.display()
            )));
        }
        let document = self.drafts.json(&path)?;
        let has = |key| document.as_ref().and_then(|it| it.root()?.get(key)).is_some();
        if has("plugins") && has("owner") {
            self.marketplace(path.parent().unwrap_or(&path), &path);
        } else if !has("permissions")
            && (has("description") || has("name") || text.contains("CLAUDE_PLUGIN_ROOT"))
        {
            self.targets.push(Target::PluginHooks(path));
        } else {
            self.targets.push(Target::Settings(path));
        }
        Ok(())
    }
}

impl Target {
    /// `project` is where a file that lies in no project is taken to be used.
    pub(crate) fn load<'a>(&self, context: &'a Context<'a>, project: &Path) -> Unit<'a> {
        let drafts = context.drafts;
        let mut unit = Unit::new(context, None);
        match self {
            Self::ClaudeFolder(folder) => {
                let files = ["settings.json", "settings.local.json"].map(|name| folder.join(name));
                let owner = settings(
                    &mut unit,
                    folder,
                    files.into_iter().filter(|it| it.is_file()).collect(),
                    project,
                );
                components(&mut unit, folder, None, &owner);
            }
            Self::Settings(path) => {
                _ = settings(&mut unit, path.parent().unwrap_or(path), vec![path.clone()], project)
            }
            Self::Plugin(root, listing) => match drafts.plugin(root, listing.clone()) {
                Ok((plugin, loaded)) => {
                    let manifest =
                        loaded.documents.iter().find(|(role, _)| matches!(role, Role::Manifest(_)));
                    let manifest = manifest.map(|(_, document)| Arc::clone(document));
                    unit.add(loaded);
                    components(
                        &mut unit,
                        root,
                        manifest.as_ref().and_then(|it| it.root()),
                        &Source::Plugin(plugin),
                    );
                }
                Err(error) => unit.report(&error, root),
            },
            Self::Catalogue(path) => match drafts.json(path) {
                Ok(catalogue) => catalogue.into_iter().for_each(|catalogue| {
                    unit.findings
                        .extend(catalogue.damage("none of the marketplace's plugins load"));
                    unit.add_document(Role::Settings(Source::Host), catalogue);
                }),
                Err(error) => unit.report(&error, path),
            },
            Self::PluginHooks(path) => {
                let loaded = owner_plugin(drafts, path)
                    .and_then(|plugin| drafts.plugin_hooks(path, &plugin));
                unit.add_or_report(loaded, path);
            }
            Self::Component(path) => {
                let is_agent = name(path) != "SKILL.md"
                    && path.ancestors().skip(1).take(3).any(|it| name(it) == "agents");
                let kind = if is_agent { ComponentKind::Agent } else { ComponentKind::Skill };
                let home = path
                    .ancestors()
                    .find(|it| name(it) == ".claude" || it.join(MANIFEST).is_file());
                let owner = match home {
                    Some(folder) if name(folder) != ".claude" => {
                        owner_plugin(drafts, path).map(Source::Plugin)
                    }
                    _ => Ok(owner_of(&mut unit, home.unwrap_or(path), project)),
                };
                unit.add_or_report(
                    owner.and_then(|owner| drafts.component(path, kind, owner)),
                    path,
                );
            }
        }
        unit
    }
}

/// The plugin that a file lies in, or one without a folder.
fn owner_plugin(drafts: &Drafts, path: &Path) -> Result<Arc<Plugin>> {
    let root = path.ancestors().skip(1).take(4).find(|folder| folder.join(MANIFEST).is_file());
    // The stand-in must be a name that Windows allows.
    Ok(drafts.plugin(root.unwrap_or(Path::new("(plugin)")), None)?.0)
}

/// Whose the files in a folder are. Also sets the project in which they run.
fn owner_of(unit: &mut Unit, folder: &Path, project: &Path) -> Source {
    let parent = folder.parent().filter(|_| name(folder) == ".claude");
    let is_users =
        parent.is_some() && parent == unit.context.environment.get_os("HOME").map(Path::new);
    unit.project = Some(parent.filter(|_| !is_users).unwrap_or(project).to_owned());
    if is_users { Source::User } else { Source::Project }
}

fn settings(unit: &mut Unit, folder: &Path, paths: Vec<PathBuf>, project: &Path) -> Source {
    let owner = owner_of(unit, folder, project);
    let source = |path: &Path| match name(path) {
        own if own == "managed-settings.json" || name(folder) == "managed-settings.d" => {
            Source::Managed
        }
        "settings.local.json" => Source::Local,
        _ => owner.clone(),
    };
    let files: Vec<_> = paths.into_iter().map(|path| (source(&path), path)).collect();
    match unit.context.drafts.settings(&files) {
        Ok((loaded, policy)) => {
            unit.add(loaded);
            unit.http_policy = policy;
        }
        Err(error) => unit.report(&error, files.first().map_or(folder, |(_, path)| path)),
    }
    owner
}

fn components(unit: &mut Unit, root: &Path, manifest: Option<&Node>, owner: &Source) {
    for kind in [ComponentKind::Skill, ComponentKind::Agent] {
        for path in kind.files(root, manifest) {
            unit.add_or_report(unit.component(&path, kind, owner.clone()), &path);
        }
    }
}
