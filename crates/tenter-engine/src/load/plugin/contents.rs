//! One plugin's hooks, from all the places that can hold them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::manifest::{self, each};
use super::{Candidate, MANIFEST};
use crate::load::handler::Fields;
use crate::load::hooks::Harvest;
use crate::load::node::{Flaw, Node};
use crate::load::{Document, Files, Loaded, Role, stray};
use crate::{EventKind, Finding, Off, Plugin, Result, Severity, Source};

pub(super) struct Contents {
    pub(super) root: PathBuf,
    pub(super) marketplace: String,
    listing: Option<(Arc<Document>, Node)>,
    manifest: Option<Arc<Document>>,
}

impl Contents {
    pub(super) fn read(
        Candidate { root, marketplace, listing }: Candidate,
        files: &mut Files,
    ) -> Result<Self> {
        Ok(Self { manifest: files.json(&root.join(MANIFEST))?, root, marketplace, listing })
    }

    fn field(&self, name: &str) -> Option<&Node> {
        self.manifest.as_ref()?.root()?.get(name)
    }

    fn listed_name(&self) -> Option<&str> {
        self.listing.as_ref()?.1.text("name")
    }

    pub(super) fn name(&self) -> String {
        let name = self.field("name").and_then(Node::as_str).or(self.listed_name());
        name.map_or_else(
            || self.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            str::to_owned,
        )
    }

    pub(super) fn id(&self) -> String {
        format!(
            "{}@{}",
            self.listed_name().map_or_else(|| self.name(), str::to_owned),
            self.marketplace
        )
    }

    pub(super) fn is_on_by_default(&self) -> bool {
        self.field("defaultEnabled").and_then(Node::as_bool) != Some(false)
    }

    /// The names of the plugins that it needs.
    pub(super) fn dependencies(&self) -> Vec<String> {
        let listed = self.field("dependencies").map_or(&[][..], Node::items).iter();
        listed
            .filter_map(|item| item.as_str().or(item.text("name"))?.split('@').next())
            .map(str::to_owned)
            .collect()
    }

    /// Also gives whether the plugin stands.
    pub(super) fn load(&self, plugin: &Arc<Plugin>, files: &mut Files) -> Result<(Loaded, bool)> {
        let source = Source::Plugin(Arc::clone(plugin));
        let (mut loaded, mut harvest) = (Loaded::default(), Harvest::default());
        let mut paths = vec![self.root.join("hooks/hooks.json")];
        if let Some(document) = files.json(&paths[0])? {
            hooks_file(&document, &source, &mut harvest);
            loaded.documents.push((Role::PluginHooks(Arc::clone(plugin)), document));
        }
        if let Some(manifest) = &self.manifest {
            let flaw = match manifest.root() {
                None => Some(Flaw { span: 0..0, problem: "the manifest is empty".to_owned() }),
                Some(root) => manifest::check(root).err().or_else(|| stray::beside_hooks(root)),
            };
            if let Some(flaw) = manifest.top_level_flaw().or(flaw) {
                harvest.fail(manifest, &flaw);
            }
            loaded.documents.push((Role::Manifest(Arc::clone(plugin)), Arc::clone(manifest)));
            for entry in self.field("hooks").into_iter().flat_map(each) {
                let Some(relative) = entry.as_str() else {
                    harvest.read(manifest, entry, &source);
                    continue;
                };
                let path: PathBuf = self.root.join(relative).components().collect();
                let stays_inside = Path::new(relative)
                    .components()
                    .all(|part| matches!(part, Component::CurDir | Component::Normal(_)));
                match stays_inside.then(|| files.json(&path)).transpose()?.flatten() {
                    Some(_) if paths.contains(&path) => {}
                    Some(document) => {
                        hooks_file(&document, &source, &mut harvest);
                        loaded.documents.push((Role::PluginHooks(Arc::clone(plugin)), document));
                        paths.push(path);
                    }
                    None => harvest.findings.push(manifest.finding(
                        &Flaw::at(entry, "the plugin has no such file"),
                        "no hooks come from it",
                    )),
                }
            }
        }
        self.apply_listing(&source, &mut harvest);
        if let Some((catalogue, entry)) = &self.listing
            && entry.get("hooks").is_some()
        {
            loaded.documents.push((Role::Catalogue(Arc::clone(plugin)), Arc::clone(catalogue)));
        }
        let stands = harvest.settle("the whole plugin", &[]);
        loaded.add(harvest);
        Ok((loaded, stands))
    }

    /// Hooks in the marketplace's entry replace the plugin's own, event by event.
    fn apply_listing(&self, source: &Source, harvest: &mut Harvest) {
        let Some((catalogue, entry)) = &self.listing else { return };
        let component =
            ["hooks", "skills", "commands", "agents"].into_iter().find_map(|key| entry.get(key));
        if let Some(component) =
            component.filter(|_| entry.flag("strict") == Some(false) && self.manifest.is_some())
        {
            harvest.fail(
                catalogue,
                &Flaw::at(
                    component,
                    "with `strict: false`, this conflicts with the plugin's own manifest",
                ),
            );
        }
        if let Some(events) = entry.get("hooks").filter(|events| events.is_object()) {
            for hook in
                harvest.hooks.iter_mut().filter(|hook| events.get(hook.event.name()).is_some())
            {
                hook.off = Some(Off::Ignored(
                    "the marketplace's entry replaces the plugin's hooks for this event",
                ));
            }
            harvest.read(catalogue, events, source);
        }
    }
}

/// A misplaced or malformed guard costs the plugin; any other flaw, only this file.
pub(super) fn hooks_file(document: &Document, source: &Source, plugin: &mut Harvest) {
    let mut file = Harvest::default();
    let root = document.root();
    if let Some(events) = root.and_then(|root| root.get("hooks")) {
        file.read(document, events, source);
    }
    let has_mark = document.text().starts_with('\u{feff}');
    let unwrapped = root
        .filter(|root| root.get("hooks").is_none())
        .and_then(|root| root.members().find(|member| EventKind::named(&member.key).is_some()));
    let stray = root.filter(|root| root.is_object()).and_then(stray::beside_hooks);
    if let Some(event) = unwrapped.filter(|_| document.syntax_error.is_none()) {
        let message = "a plugin's hooks file needs its events under a top-level `hooks`";
        let finding = Finding::new(
            "plugin-wrapper",
            Severity::Error,
            document.locate(&event.key_span),
            message,
        );
        let finding = finding.with_fix("wrap the events in `{\"hooks\": ...}`");
        if stray.is_some() { &mut plugin.fatal } else { &mut file.fatal }.push(finding);
    } else if let Some(flaw) = document.top_level_flaw().or(has_mark.then(|| Flaw {
        span: 0..0,
        problem: "a plugin's hooks file may not start with a byte order mark".to_owned(),
    })) {
        file.fatal.clear();
        file.fail(document, &flaw);
    } else {
        stray.iter().for_each(|flaw| file.fail(document, flaw));
        plugin.fatal.append(&mut file.fatal);
        root.and_then(|root| check_hooks_file(root).err())
            .iter()
            .for_each(|flaw| file.fail(document, flaw));
    }
    file.settle("this hooks file", &[]);
    plugin.hooks.append(&mut file.hooks);
    plugin.findings.append(&mut file.findings);
}

fn check_hooks_file(root: &Node) -> Result<(), Flaw> {
    let fields = Fields(root);
    fields.text("description")?;
    let modules =
        fields.optional("modules", "a list", |modules| modules.is_list().then_some(modules))?;
    fields.required("hooks", root.get("hooks").or(modules)).map(drop)
}
