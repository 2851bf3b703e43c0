//! Skills and agents, together called components: Markdown files whose frontmatter can hold hooks.
//!
//! Their hooks apply only once the skill is invoked or while the agent runs, so they are loaded on
//! demand and not with the rest of the [`Config`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::hooks::ParsedHooks;
use super::node::Node;
use super::plugin::{MANIFEST, one_or_many};
use super::{Config, Document, Drafts, Files, Loaded, Role, places};
use crate::{Component, EventKind, Finding, Location, Off, Result, RuleId, Severity, Source};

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
    pub(super) const ALL: [Self; 2] = [Self::Skill, Self::Agent];

    /// The files of this kind in a `.claude` folder, or in a plugin with this manifest.
    pub fn files(self, root: &Path, manifest: Option<&Node>) -> Vec<PathBuf> {
        self.find(root, manifest, &mut Files::default())
    }

    fn find(self, root: &Path, manifest: Option<&Node>, files: &mut Files) -> Vec<PathBuf> {
        let folders: &[_] = match self {
            Self::Skill => &["skills", "commands"],
            Self::Agent => &["agents"],
        };
        let mut paths = Vec::new();
        for &key in folders {
            let named = manifest.and_then(|manifest| manifest.get(key));
            let named = named.into_iter().flat_map(one_or_many).filter_map(Node::as_str);
            for place in [key].into_iter().chain(named) {
                let place: PathBuf = root.join(place).components().collect();
                collect(&place, key == "skills", DEPTH, files, &mut paths);
            }
        }
        // A manifest may name a folder that is searched anyway.
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        paths
    }
}

impl Loaded {
    /// One skill's or agent's file by itself.
    pub fn component(path: &Path, kind: ComponentKind, owner: Source) -> Result<Self> {
        Drafts::default().component(path, kind, owner)
    }

    /// The skill or agent that [`Loaded::component`] read.
    fn described(&self) -> Option<&Component> {
        match self.documents.first()? {
            (Role::Frontmatter(Source::Skill(own) | Source::Agent(own)), _) => Some(own),
            _ => None,
        }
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
        let is_from_plugin = owner.plugin().is_some();
        let component =
            Arc::new(Component { name, folder: path.parent().unwrap_or(path).to_owned(), owner });
        let source = match kind {
            ComponentKind::Skill => Source::Skill(component),
            ComponentKind::Agent => Source::Agent(component),
        };

        let mut parsed = ParsedHooks::default();
        // Broken frontmatter is reported only if it seems to hold hooks.
        if let Some(flaw) = &document.syntax_error
            && document.text().contains("\nhooks:")
        {
            parsed.fail(&document, flaw);
        }
        if let Some(events) = document.root().and_then(|root| root.get("hooks")) {
            parsed.read(&document, events, &source);
        }
        if parsed.drop_if_fatal("all the file's hooks", &[]) {
            for hook in &mut parsed.hooks {
                hook.off = match (kind, hook.event) {
                    (ComponentKind::Agent, _) if is_from_plugin => {
                        Some(Off::Ignored("Claude Code ignores the hooks of a plugin's agents"))
                    }
                    (ComponentKind::Skill, EventKind::SessionEnd) => {
                        Some(Off::Ignored("a skill's hooks are gone by SessionEnd"))
                    }
                    _ => None,
                };
            }
        }
        let mut loaded =
            Loaded { documents: vec![(Role::Frontmatter(source), document)], ..Loaded::default() };
        loaded.add(parsed);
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
        self.find_components(kind, &mut Files::default())
    }

    pub(super) fn find_components(
        &self,
        kind: ComponentKind,
        files: &mut Files,
    ) -> Vec<(Source, PathBuf)> {
        let selected = self.options.setting_sources;
        let managed = Some((Source::Managed, places::managed_dir(&self.options).join(".claude")));
        let user = selected.user.then(|| (Source::User, self.places.config_dir.clone()));
        let project =
            selected.project.then(|| (Source::Project, self.places.project.join(".claude")));
        // The user's skill wins over the project's of the same name. For agents it is the reverse.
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
            found.extend(
                kind.find(&root, manifest, files).into_iter().map(|path| (owner.clone(), path)),
            );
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
        // A skill is found by its folder's name first, which needs no other file to be read.
        let by_path = |(owner, path): &(Source, PathBuf)| {
            kind == ComponentKind::Skill && own_name(owner) == Some(&name_of(path))
        };
        files.sort_by_key(|file| !by_path(file));
        for file in files {
            let mut loaded = Loaded::component(&file.1, kind, file.0.clone())?;
            let is_named = |own: &Component| own_name(&file.0) == Some(&own.name);
            if by_path(&file) || loaded.described().is_some_and(is_named) {
                self.apply_policy(&mut loaded);
                return Ok(Some(loaded));
            }
        }
        Ok(None)
    }

    /// The hooks of every skill and agent, with policy applied. A file that cannot be read is a
    /// finding.
    pub fn components(&self) -> Loaded {
        let mut all = Loaded::default();
        for kind in ComponentKind::ALL {
            let files = self.component_files(kind);
            let qualified = |owner: &Source, name: &str| {
                (owner.plugin().map(|plugin| plugin.name.clone()), name.to_owned())
            };
            // As in `component`, folders' names come before the names in frontmatter.
            let mut taken = HashSet::new();
            let by_path: Vec<_> = files
                .iter()
                .map(|(owner, path)| {
                    kind == ComponentKind::Skill && taken.insert(qualified(owner, &name_of(path)))
                })
                .collect();
            for ((owner, path), by_path) in files.into_iter().zip(by_path) {
                let mut own = Loaded::component(&path, kind, owner).unwrap_or_else(|error| {
                    let cause = std::error::Error::source(&error).unwrap_or(&error);
                    let message =
                        format!("cannot read this file, so any hooks in it are off: {cause}");
                    let place = Location::start_of(&path);
                    let finding =
                        Finding::new(RuleId::ConfigShape, Severity::Warning, place, message);
                    Loaded { findings: vec![finding], ..Loaded::default() }
                });
                let by_name = own
                    .described()
                    .is_some_and(|own| taken.insert(qualified(&own.owner, &own.name)));
                if !by_path && !by_name {
                    for hook in &mut own.hooks {
                        hook.off.get_or_insert(Off::Ignored(
                            "another of the same name loads in its place",
                        ));
                    }
                }
                all.hooks.append(&mut own.hooks);
                all.findings.append(&mut own.findings);
                all.documents.append(&mut own.documents);
            }
        }
        self.apply_policy(&mut all);
        all
    }

    /// Turns off the hooks that this configuration's switches do.
    pub fn apply_policy(&self, loaded: &mut Loaded) {
        for hook in loaded.hooks.iter_mut().filter(|hook| hook.off.is_none()) {
            hook.off = self.switches.off(&hook.source);
        }
    }
}

/// Adds the files at `place` to `found`: each `SKILL.md` in it or one folder down, or else every
/// Markdown file down to `depth`.
fn collect(
    place: &Path,
    is_skills: bool,
    depth: usize,
    files: &mut Files,
    found: &mut Vec<PathBuf>,
) {
    if is_skills {
        let folders = [place.to_owned()].into_iter().chain(files.list(place));
        found.extend(
            folders
                .map(|folder| files.probe(folder.join("SKILL.md")))
                .filter(|file| file.is_file()),
        );
    } else if place.extension().is_some_and(|end| end == "md") {
        found.push(files.probe(place.to_owned()));
    } else if depth > 0 {
        files.list(place).iter().for_each(|inner| collect(inner, false, depth - 1, files, found));
    }
}
