//! Finding an installed plugin's folder.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tenter_rules::Places;

use super::{Candidate, INLINE, MANIFEST, SKILLS_DIR};
use crate::load::Files;
use crate::load::node::Node;
use crate::load::settings::Settings;
use crate::{Result, Trust};

pub(super) struct Installations<'a> {
    pub(super) settings: &'a Settings,
    pub(super) trust: Trust,
    pub(super) places: &'a Places,
    /// `CONFIG/plugins`.
    pub(super) store: &'a Path,
    pub(super) files: &'a mut Files,
}

struct Marketplace {
    source: Value,
    location: PathBuf,
    /// Whether its plugins run where they are, and not from a copy.
    is_in_place: bool,
}

/// What the search for an enabled plugin found.
pub(super) enum Lookup {
    Found(Candidate),
    /// The id names no marketplace that plugins are installed from.
    NotFromMarketplace,
    /// The plugin does not load, for this reason.
    Unavailable(&'static str),
}

impl Installations<'_> {
    /// Finds the folder of the plugin with this `NAME@MARKETPLACE` id.
    pub(super) fn find(&mut self, id: &str) -> Result<Lookup> {
        let Some((name, market)) = id
            .rsplit_once('@')
            .filter(|(_, market)| ![INLINE, SKILLS_DIR, "builtin"].contains(market))
        else {
            return Ok(Lookup::NotFromMarketplace);
        };
        let Some(marketplace) = self.marketplace(market)? else {
            return Ok(Lookup::Unavailable("its marketplace is not installed"));
        };
        if !is_admitted(self.settings, &marketplace.source) {
            return Ok(Lookup::Unavailable("managed settings do not admit its marketplace"));
        }
        // The location is either the marketplace's folder or the catalogue in it.
        let location = &*marketplace.location;
        let (folder, path) = if location.is_file() {
            (location.ancestors().nth(2).unwrap_or(self.store), location.to_owned())
        } else {
            (location, location.join(".claude-plugin/marketplace.json"))
        };
        let catalogue =
            self.files.json(&path)?.filter(|catalogue| catalogue.syntax_error.is_none());
        let Some(root) = catalogue
            .as_ref()
            .and_then(|catalogue| catalogue.root())
            .filter(|root| root.get("owner").is_some())
        else {
            return Ok(Lookup::Unavailable("its marketplace has no valid catalogue"));
        };
        let entries = root.get("plugins").map_or(&[][..], Node::items);
        let Some(entry) = entries.iter().find(|entry| entry.text("name") == Some(name)).cloned()
        else {
            return Ok(Lookup::Unavailable("its marketplace does not list it"));
        };
        // A plugin of a local marketplace runs from its own folder. Any other runs from its
        // installed copy.
        let relative =
            catalogue.as_ref().and_then(|catalogue| catalogue.plugin_folder(folder, &entry));
        let found = match relative {
            Some(root) if marketplace.is_in_place => Some(root),
            original => {
                self.copy(id, &self.store.join("cache").join(market).join(name), original)?
            }
        };
        Ok(match found.map(|root| self.files.probe(root)).filter(|root| root.is_dir()) {
            Some(root) => Lookup::Found(Candidate {
                root,
                marketplace: market.to_owned(),
                listing: catalogue.zip(Some(entry)),
            }),
            None => {
                Lookup::Unavailable("its folder is missing, or is installed for another project")
            }
        })
    }

    fn marketplace(&mut self, name: &str) -> Result<Option<Marketplace>> {
        let known = self.files.json(&self.store.join("known_marketplaces.json"))?;
        let recorded = known.as_ref().and_then(|known| known.root()?.get(name));
        let declared = self
            .settings
            .all(&["extraKnownMarketplaces", name])
            .rfind(|entry| self.trust == Trust::Trusted || !entry.is_from_project());
        let (entry, location) = match (recorded, declared) {
            (Some(entry), _) => (entry, entry.get("installLocation")),
            (None, Some(entry)) => (entry.node, entry.node.at(&["source", "path"])),
            (None, None) => return Ok(None),
        };
        let source = entry.get("source").map(Node::to_value).unwrap_or_default();
        let is_in_place = source["source"] == "directory" || source["source"] == "file";
        let location = location
            .and_then(Node::as_str)
            .map(PathBuf::from)
            .filter(|location| location.is_absolute());
        Ok(location.map(|location| Marketplace { source, location, is_in_place }))
    }

    /// The installed copy. `original` is the plugin's folder in its marketplace, if it has one
    /// there.
    fn copy(
        &mut self,
        id: &str,
        cache: &Path,
        original: Option<PathBuf>,
    ) -> Result<Option<PathBuf>> {
        let installed = self.files.json(&self.store.join("installed_plugins.json"))?;
        let records = installed
            .as_ref()
            .and_then(|installed| installed.root()?.at(&["plugins", id]))
            .map_or(&[][..], Node::items);
        if !records.is_empty() {
            let applies = |record: &&Node| {
                record
                    .text("projectPath")
                    .is_none_or(|project| self.places.project == Path::new(project))
            };
            return Ok(records
                .iter()
                .find(applies)
                .and_then(|record| record.text("installPath"))
                .map(PathBuf::from));
        }
        // Claude Code repairs a missing record where the cache leaves no doubt.
        Ok(match original {
            Some(original) => self
                .files
                .json(&original.join(MANIFEST))?
                .and_then(|manifest| Some(cache.join(manifest.root()?.text("version")?))),
            None => match self.files.list(cache).as_slice() {
                [only] => Some(only.clone()),
                _ => None,
            },
        })
    }
}

/// Whether `blockedMarketplaces` and `strictKnownMarketplaces` let this source through.
pub(super) fn is_admitted(settings: &Settings, source: &Value) -> bool {
    let names = |item: &Node| match (
        item.text("source"),
        item.text("hostPattern").or(item.text("pathPattern")),
    ) {
        (Some(kind), Some(pattern)) => {
            let host =
                || url::Url::parse(source["url"].as_str()?).ok()?.host_str().map(str::to_owned);
            let subject = match kind {
                "pathPattern" => source["path"].as_str().map(str::to_owned),
                _ if source["source"] == "github" => Some("github.com".to_owned()),
                _ => host(),
            };
            subject.is_some_and(|subject| {
                crate::plan::JsRegex::new(pattern).test(&subject) == Ok(true)
            })
        }
        _ => {
            item.is_object()
                && item.members().all(|member| source[&member.key] == member.value.to_value())
        }
    };
    let lists = |key| settings.managed(key).map(|list| list.node.items().iter().any(names));
    lists("blockedMarketplaces") != Some(true) && lists("strictKnownMarketplaces") != Some(false)
}
