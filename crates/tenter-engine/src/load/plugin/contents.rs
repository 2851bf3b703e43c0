//! One plugin's hooks, from all the places that can hold them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::manifest::{self, one_or_many};
use super::{Candidate, MANIFEST};
use crate::load::handler::Fields;
use crate::load::hooks::ParsedHooks;
use crate::load::node::{Flaw, Node};
use crate::load::{Document, Files, Loaded, Role, misplaced};
use crate::{EventKind, Finding, Off, Plugin, Result, RuleId, Severity, Source};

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

    /// Loads the plugin's hooks, and also returns whether Claude Code accepts the plugin.
    pub(super) fn load(&self, plugin: &Arc<Plugin>, files: &mut Files) -> Result<(Loaded, bool)> {
        let source = Source::Plugin(Arc::clone(plugin));
        let (mut loaded, mut parsed) = (Loaded::default(), ParsedHooks::default());
        // The files read so far. A manifest may name the default file again, which must not load
        // twice.
        let mut paths = vec![self.root.join("hooks/hooks.json")];
        if let Some(document) = files.json(&paths[0])? {
            hooks_file(&document, &source, &mut parsed);
            loaded.documents.push((Role::PluginHooks(Arc::clone(plugin)), document));
        }
        if let Some(manifest) = &self.manifest {
            let flaw = match manifest.root() {
                None => Some(Flaw { span: 0..0, problem: "the manifest is empty".to_owned() }),
                Some(root) => manifest::check(root).err().or_else(|| misplaced::beside_hooks(root)),
            };
            if let Some(flaw) = manifest.top_level_flaw().or(flaw) {
                parsed.fail(manifest, &flaw);
            }
            loaded.documents.push((Role::Manifest(Arc::clone(plugin)), Arc::clone(manifest)));
            for entry in self.field("hooks").into_iter().flat_map(one_or_many) {
                let Some(relative) = entry.as_str() else {
                    parsed.read(manifest, entry, &source);
                    continue;
                };
                let path: PathBuf = self.root.join(relative).components().collect();
                // A path that leaves the plugin is treated as a missing file.
                let stays_inside = Path::new(relative)
                    .components()
                    .all(|part| matches!(part, Component::CurDir | Component::Normal(_)));
                let document = if stays_inside { files.json(&path)? } else { None };
                match document {
                    Some(_) if paths.contains(&path) => {}
                    Some(document) => {
                        hooks_file(&document, &source, &mut parsed);
                        loaded.documents.push((Role::PluginHooks(Arc::clone(plugin)), document));
                        paths.push(path);
                    }
                    None => parsed.findings.push(manifest.finding(
                        &Flaw::at(entry, "the plugin has no such file"),
                        "no hooks come from it",
                    )),
                }
            }
        }
        self.apply_listing(&source, &mut parsed);
        if let Some((catalogue, entry)) = &self.listing
            && entry.get("hooks").is_some()
        {
            loaded.documents.push((Role::Catalogue(Arc::clone(plugin)), Arc::clone(catalogue)));
        }
        let is_accepted = parsed.drop_if_fatal("the whole plugin", &[]);
        loaded.add(parsed);
        Ok((loaded, is_accepted))
    }

    /// Hooks in the marketplace's entry replace the plugin's own, event by event.
    fn apply_listing(&self, source: &Source, parsed: &mut ParsedHooks) {
        let Some((catalogue, entry)) = &self.listing else { return };
        let component =
            ["hooks", "skills", "commands", "agents"].into_iter().find_map(|key| entry.get(key));
        if let Some(component) = component
            && entry.flag("strict") == Some(false)
            && self.manifest.is_some()
        {
            parsed.fail(
                catalogue,
                &Flaw::at(
                    component,
                    "with `strict: false`, this conflicts with the plugin's own manifest",
                ),
            );
        }
        if let Some(events) = entry.get("hooks").filter(|events| events.is_object()) {
            for hook in
                parsed.hooks.iter_mut().filter(|hook| events.get(hook.event.name()).is_some())
            {
                hook.off = Some(Off::Ignored(
                    "the marketplace's entry replaces the plugin's hooks for this event",
                ));
            }
            parsed.read(catalogue, events, source);
        }
    }
}

/// Adds one hooks file to `plugin`. A misplaced or malformed guard drops the whole plugin; any
/// other flaw drops only this file.
pub(super) fn hooks_file(document: &Document, source: &Source, plugin: &mut ParsedHooks) {
    let mut file = ParsedHooks::default();
    let root = document.root();
    if let Some(events) = root.and_then(|root| root.get("hooks")) {
        file.read(document, events, source);
    }
    let has_mark = document.text().starts_with('\u{feff}');
    let unwrapped = root
        .filter(|root| root.get("hooks").is_none())
        .and_then(|root| root.members().find(|member| EventKind::named(&member.key).is_some()));
    let misplaced = root.filter(|root| root.is_object()).and_then(misplaced::beside_hooks);
    if let Some(event) = unwrapped
        && document.syntax_error.is_none()
    {
        let message = "a plugin's hooks file needs its events under a top-level `hooks`";
        let finding = Finding::new(
            RuleId::PluginWrapper,
            Severity::Error,
            document.locate(&event.key_span),
            message,
        );
        let finding = finding.with_fix("wrap the events in `{\"hooks\": ...}`");
        if misplaced.is_some() {
            plugin.fatal.push(finding);
        } else {
            file.fatal.push(finding);
        }
    } else if let Some(flaw) = document.top_level_flaw().or(has_mark.then(|| Flaw {
        span: 0..0,
        problem: "a plugin's hooks file may not start with a byte order mark".to_owned(),
    })) {
        file.fatal.clear();
        file.fail(document, &flaw);
    } else {
        if let Some(flaw) = &misplaced {
            file.fail(document, flaw);
        }
        // What is fatal so far concerns guards, and so drops the plugin.
        plugin.fatal.append(&mut file.fatal);
        if let Some(root) = root
            && let Err(flaw) = check_hooks_file(root)
        {
            file.fail(document, &flaw);
        }
    }
    file.drop_if_fatal("this hooks file", &[]);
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
