//! The settings files, and how their values merge.

use std::path::Path;
use std::sync::Arc;

use super::hooks::ParsedHooks;
use super::node::{Flaw, Node};
use super::{Document, Files, Loaded, Role, misplaced, shapes};
use crate::{Error, Location, Result, Source};

/// Claude Code drops a larger settings file.
const LARGEST_FILE: usize = 2 << 20;

/// The files that Claude Code accepts, in configuration order.
#[derive(Debug, Default)]
pub(super) struct Settings(Vec<Layer>);

#[derive(Debug)]
pub(super) struct Layer {
    pub(super) source: Source,
    pub(super) document: Arc<Document>,
}

/// One file's value for a setting.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) layer: &'a Layer,
    pub(super) node: &'a Node,
}

impl Setting<'_> {
    pub(super) fn location(&self) -> Location {
        self.layer.document.locate(&self.node.span)
    }

    pub(super) fn is_managed(&self) -> bool {
        self.layer.source == Source::Managed
    }

    /// Whether it comes from the project, and so from whoever wrote that.
    pub(super) fn is_from_project(&self) -> bool {
        matches!(self.layer.source, Source::Project | Source::Local)
    }
}

impl Settings {
    /// Reads one more file's hooks into `loaded`, and keeps its settings unless Claude Code drops
    /// it.
    pub(super) fn add(
        &mut self,
        source: Source,
        document: Arc<Document>,
        loaded: &mut Loaded,
    ) -> Result<()> {
        if loaded.settings_file(&source, &document)? {
            self.0.push(Layer { source, document });
        }
        Ok(())
    }

    /// Every file's value for a setting, from the lowest rank to the highest.
    pub(super) fn all<'a>(&'a self, path: &[&str]) -> std::vec::IntoIter<Setting<'a>> {
        // The managed files are loaded first, but rank highest.
        let (managed, others) =
            self.0.split_at(self.0.partition_point(|layer| layer.source == Source::Managed));
        let values = others
            .iter()
            .chain(managed)
            .filter_map(|layer| Some(Setting { layer, node: layer.document.root()?.at(path)? }));
        values.collect::<Vec<_>>().into_iter()
    }

    /// The managed files' value for a setting that counts only there.
    pub(super) fn managed(&self, key: &str) -> Option<Setting<'_>> {
        self.all(&[key])
            .next_back()
            .filter(|setting| setting.is_managed() && !setting.node.is_null())
    }

    /// A managed setting that imposes a restriction. Any value but `false` imposes it, even one
    /// that is not understood.
    pub(super) fn lock(&self, key: &str) -> Option<Setting<'_>> {
        self.managed(key).filter(|lock| {
            lock.node.as_bool() != Some(false) && lock.node.as_str() != Some("false")
        })
    }

    /// `strictPluginOnlyCustomization`, if it covers `what`.
    pub(super) fn plugin_only(&self, what: &str) -> Option<Setting<'_>> {
        self.lock("strictPluginOnlyCustomization")
            .filter(|lock| !lock.node.is_list() || lock.node.texts().any(|item| item == what))
    }
}

impl Loaded {
    /// Reads one settings file's hooks, and returns whether Claude Code accepts the file.
    pub(crate) fn settings_file(
        &mut self,
        source: &Source,
        document: &Arc<Document>,
    ) -> Result<bool> {
        let mut parsed = ParsedHooks::default();
        let root = document.root();
        if let Some(flaw) = document.top_level_flaw() {
            parsed.fail(document, &flaw);
        }
        if let Some(hooks) = root.and_then(|root| root.get("hooks")) {
            parsed.read(document, hooks, source);
        }
        let mut flaws = root.map(shapes::flaws).unwrap_or_default();
        flaws.extend(root.and_then(misplaced::beside_hooks));
        // A managed file is never dropped. Its flaws either keep Claude Code from starting or are
        // passed over.
        if *source == Source::Managed {
            if let Some(fatal) = parsed.fatal.pop() {
                return Err(Error::Unusable { location: fatal.location, problem: fatal.message });
            }
            parsed.findings.extend(
                flaws
                    .iter()
                    .map(|flaw| document.finding(flaw, "the value is not enforced as written")),
            );
        } else {
            if document.text().len() > LARGEST_FILE {
                flaws.push(Flaw { span: 0..0, problem: "the file is over 2 MiB".to_owned() });
            }
            flaws.iter().for_each(|flaw| parsed.fail(document, flaw));
        }
        // A guard's event in this place has already been reported as a misplaced guard.
        let events_at_top = root.into_iter().flat_map(Node::members).filter(|member| {
            crate::EventKind::named(&member.key).is_some_and(|event| !event.is_guard())
                && !member.value.items().is_empty()
        });
        for member in events_at_top {
            let flaw = Flaw {
                span: member.key_span.clone(),
                problem: format!("`{}` is not under `hooks`", member.key),
            };
            parsed.findings.push(document.finding(&flaw, "its hooks never run"));
        }
        let denials = root
            .and_then(|root| root.at(&["permissions", "deny"]))
            .map_or(0, |rules| rules.items().len());
        let is_accepted = parsed.drop_if_fatal("the whole file", &[(denials, "deny rule")]);
        self.add(parsed);
        self.documents.push((Role::Settings(source.clone()), Arc::clone(document)));
        Ok(is_accepted)
    }
}

/// The argument of `--settings` or `--mcp-config`: JSON, or the path of a file that holds it.
pub(super) fn from_flag(flag: &str, argument: &str, files: &mut Files) -> Result<Arc<Document>> {
    if !argument.trim_start().starts_with('{') {
        let path = std::path::absolute(argument).map_err(Error::io(argument))?;
        return files
            .json(&path)?
            .ok_or_else(|| Error::Options(format!("{flag}: there is no file {argument}")));
    }
    let document = Document::json(Path::new(&format!("<{flag}>")), argument.into())?;
    match &document.syntax_error {
        Some(flaw) => Err(Error::Options(format!("{flag}: {}", flaw.problem))),
        None => Ok(Arc::new(document)),
    }
}
