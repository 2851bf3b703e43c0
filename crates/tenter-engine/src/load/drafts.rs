//! Loading with edits that have not been saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::policy::Switches;
use super::settings::Settings;
use super::{Config, Document, Files, HttpPolicy, Loaded, apply_switches, read_text};
use crate::{Environment, Error, Options, Result, Source, Trust};

/// The files on disk, with new text standing in for some of them. It lets a tool see what an edit
/// would do before it writes anything.
#[derive(Clone, Debug, Default)]
pub struct Drafts(Arc<BTreeMap<PathBuf, Arc<str>>>);

impl Drafts {
    /// Puts `text` in a file's place.
    pub fn set(&mut self, path: &Path, text: Arc<str>) {
        Arc::make_mut(&mut self.0).insert(path.to_owned(), text);
    }

    /// A file's text as Claude Code reads it; `None` if there is no such file.
    pub fn text(&self, path: &Path) -> Result<Option<Arc<str>>> {
        match self.0.get(path) {
            Some(draft) => Ok(Some(Arc::clone(draft))),
            None => Ok(read_text(path).map_err(Error::io(path))?.map(Arc::from)),
        }
    }

    /// A JSON file; `None` if there is no such file.
    pub fn json(&self, path: &Path) -> Result<Option<Arc<Document>>> {
        self.text(path)?.map(|text| Document::json(path, text).map(Arc::new)).transpose()
    }

    pub(super) fn existing_json(&self, path: &Path) -> Result<Arc<Document>> {
        let missing = || Error::Options(format!("there is no file {}", path.display()));
        self.json(path)?.ok_or_else(missing)
    }

    /// As [`Config::load`].
    pub fn config(&self, options: Options) -> Result<Config> {
        Config::build(Arc::new(options), Files::over(self))
    }

    /// These settings files alone, in configuration order, under their own policy.
    pub fn settings(&self, files: &[(Source, PathBuf)]) -> Result<(Loaded, HttpPolicy)> {
        let (mut settings, mut loaded) = (Settings::default(), Loaded::default());
        for (source, path) in files {
            settings.add(source.clone(), self.existing_json(path)?, &mut loaded)?;
        }
        let switches = Switches::new(&settings, &Environment::default(), Trust::Trusted);
        apply_switches(&switches, &mut loaded);
        Ok((loaded, HttpPolicy::new(&settings)))
    }
}
