//! Skills and agents, whose frontmatter can hold hooks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::list;
use super::hooks::Harvest;
use super::node::Node;
use super::plugin::{MANIFEST, each};
use super::{Config, Document, Drafts, Loaded, Role, places};
use crate::{Component, Off, Result, Source};

/// How deep folders of commands and agents are searched. It also ends a loop of links.
const DEPTH: usize = 6;

/// The two kinds of Markdown file that can hold hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComponentKind {
    /// A `SKILL.md`, or a file under `commands`.
    Skill,
    /// A file under `agents`.
    Agent,
}

impl ComponentKind {
    /// The files of this kind in a `.claude` folder, or in a plugin with this manifest.
    pub fn files(self, root: &Path, manifest: Option<&Node>) -> Vec<PathBuf> {
        let folders: &[_] = match self {
            Self::Skill => &["skills", "commands"],
            Self::Agent => &["agents"],
        };
        let mut paths = Vec::new();
        for &key in folders {
            let named = manifest.and_then(|manifest| manifest.get(key));
            let named = named.into_iter().flat_map(each).filter_map(Node::as_str);
            for place in [key].into_iter().chain(named) {
                let place: PathBuf = root.join(place).components().collect();
                collect(&place, key == "skills", DEPTH, &mut paths);
            }
        }
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }
}

impl Loaded {
    /// One skill's or agent's file by itself.
    pub fn component(path: &Path, kind: ComponentKind, owner: Source) -> Result<Self> {
        Drafts::default().component(path, kind, owner)
    }
}

impl Drafts {
    /// One skill's or agent's file by itself.
    pub fn component(&self, path: &Path, kind: ComponentKind, owner: Source) -> Result<Loaded> {
        let text = self.text(path)?.unwrap_or_default();
        let document = Arc::new(Document::frontmatter(path, text));
        let name = document
            .root()
            .and_then(|root| root.text("name"))
            .map_or_else(|| name_of(path), str::to_owned);
        let is_plugins = owner.plugin().is_some();
        let component =
            Arc::new(Component { name, folder: path.parent().unwrap_or(path).to_owned(), owner });
        let source = match kind {
            ComponentKind::Skill => Source::Skill(component),
            ComponentKind::Agent => Source::Agent(component),
        };

        let mut harvest = Harvest::default();
        if let Some(flaw) =
            document.syntax_error.as_ref().filter(|_| document.text().contains("\nhooks:"))
        {
            harvest.fail(&document, flaw);
        }
        if let Some(events) = document.root().and_then(|root| root.get("hooks")) {
            harvest.read(&document, events, &source);
        }
        if harvest.settle("all the file's hooks", &[]) && kind == ComponentKind::Agent && is_plugins
        {
            harvest.hooks.iter_mut().for_each(|hook| {
                hook.off = Some(Off::Ignored("the client ignores the hooks of a plugin's agents"))
            });
        }
        let mut loaded =
            Loaded { documents: vec![(Role::Frontmatter(source), document)], ..Loaded::default() };
        loaded.add(harvest);
        Ok(loaded)
    }
}

/// A skill is named for its folder, anything else for its file.
fn name_of(path: &Path) -> String {
    let named = if path.ends_with("SKILL.md") {
        path.parent().and_then(Path::file_name)
    } else {
        path.file_stem()
    };
    named.unwrap_or_default().to_string_lossy().into_owned()
}

impl Config {
    /// Every file of this kind and its owner. Of two with one name, the first counts.
    pub fn component_files(&self, kind: ComponentKind) -> Vec<(Source, PathBuf)> {
        let selected = self.options.setting_sources;
        let managed = Some((Source::Managed, places::managed_dir(&self.options).join(".claude")));
        let user = selected.user.then(|| (Source::User, self.places.config_dir.clone()));
        let project =
            selected.project.then(|| (Source::Project, self.places.project.join(".claude")));
        let owners = match kind {
            ComponentKind::Skill => [managed, user, project],
            ComponentKind::Agent => [managed, project, user],
        };
        let plugins = self
            .plugins
            .iter()
            .map(|plugin| (Source::Plugin(Arc::clone(plugin)), plugin.root.clone()));
        let mut found = Vec::new();
        for (owner, root) in owners.into_iter().flatten().chain(plugins) {
            let manifest =
                self.files.known(&root.join(MANIFEST)).and_then(|manifest| manifest.root());
            found.extend(kind.files(&root, manifest).into_iter().map(|path| (owner.clone(), path)));
        }
        found
    }

    /// The skill or agent of this name (`PLUGIN:NAME` for a plugin's), with policy applied.
    pub fn component(&self, kind: ComponentKind, name: &str) -> Result<Option<Loaded>> {
        let mut files = self.component_files(kind);
        let own_name = |owner: &Source| match owner.plugin() {
            Some(plugin) => name.strip_prefix(&plugin.name)?.strip_prefix(':'),
            None => Some(name),
        };
        files.retain(|(owner, _)| own_name(owner).is_some());
        // A skill answers to its folder's name first; finding it so needs no other file read.
        let by_path = |(owner, path): &(Source, PathBuf)| {
            kind == ComponentKind::Skill && own_name(owner) == Some(&name_of(path))
        };
        files.sort_by_key(|file| !by_path(file));
        for file in files {
            let mut loaded = Loaded::component(&file.1, kind, file.0.clone())?;
            let is_named = |(role, _): &(Role, _)| matches!(role, Role::Frontmatter(Source::Skill(own) | Source::Agent(own)) if own_name(&file.0) == Some(&own.name));
            if by_path(&file) || loaded.documents.iter().any(is_named) {
                self.apply_policy(&mut loaded);
                return Ok(Some(loaded));
            }
        }
        Ok(None)
    }

    /// Turns off the hooks that this configuration's switches do.
    pub fn apply_policy(&self, loaded: &mut Loaded) {
        for hook in loaded.hooks.iter_mut().filter(|hook| hook.off.is_none()) {
            hook.off = self.switches.off(&hook.source);
        }
    }
}

fn collect(place: &Path, is_skills: bool, depth: usize, found: &mut Vec<PathBuf>) {
    if is_skills {
        let folders = [place.to_owned()].into_iter().chain(list(place));
        found.extend(folders.map(|folder| folder.join("SKILL.md")).filter(|file| file.is_file()));
    } else if place.extension().is_some_and(|end| end == "md") {
        found.push(place.to_owned());
    } else if depth > 0 {
        list(place).iter().for_each(|inner| collect(inner, false, depth - 1, found));
    }
}
