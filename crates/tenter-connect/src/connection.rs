//! One agent's connection to the board: planning the changes that install or remove our hooks.

use std::path::{Path, PathBuf};

use serde_json::json;
use tenter_base::json_edit::{BOM, Document, ROOT};
use tenter_engine::Options;

use crate::agent::AgentSettings;
use crate::change::{Change, read};
use crate::error::Problem;
use crate::{Agent, Error, Forwarder, Result, hooks, plugin};

const EMPTY: &str = "{}\n";

/// An agent's user-level settings, as far as the board is concerned.
pub struct Connection {
    pub(crate) agent: Agent,
    pub(crate) file: PathBuf,
    pub(crate) options: Options,
}

impl Connection {
    /// Finds the agent's settings by the environment of `options`. The rest of those say which of
    /// Claude Code's settings could turn the hooks off.
    pub fn new(agent: Agent, options: Options) -> Result<Self> {
        Ok(Self { agent, file: agent.hooks_file(&options.environment)?, options })
    }

    /// The file that takes the hooks.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// What it takes to install the hooks, or to bring them up to date.
    pub fn connect(&self, forwarder: &Forwarder) -> Result<Vec<Change>> {
        let agent = self.agent;
        let mut wanted = Vec::new();
        for &event in agent.events() {
            wanted.push((event, agent.handler(event, &forwarder.invocation(agent, event)?)));
        }
        let (before, mut document) = self.open()?;
        if let Some(reason) = self.why_unreadable(&document) {
            return Err(Error::file(&self.file)(reason));
        }
        hooks::install(&mut document, agent, &wanted).map_err(Error::file(&self.file))?;
        self.changes(before, Some(document.text().to_owned()), Some(plugin::manifest()))
    }

    /// What it takes to remove them.
    pub fn disconnect(&self) -> Result<Vec<Change>> {
        let (before, mut document) = self.open()?;
        if hooks::ours(&document, self.agent).is_empty() {
            return self.changes(before.clone(), before, None);
        }
        hooks::uninstall(&mut document, self.agent);
        // A file with nothing left in it is deleted, unless it is a link to one that the user
        // keeps elsewhere.
        let is_empty = document.get(ROOT) == Some(&json!({})) && !document.has_comments();
        if is_empty && !self.file.is_symlink() {
            return self.changes(before, None, None);
        }
        self.changes(before, Some(document.text().to_owned()), None)
    }

    fn changes(
        &self,
        before: Option<String>,
        after: Option<String>,
        manifest: Option<String>,
    ) -> Result<Vec<Change>> {
        let mut changes = vec![Change { path: self.file.clone(), before, after }];
        if self.agent == Agent::Claude {
            changes.push(plugin::set_manifest(&self.file, manifest)?);
        }
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }

    /// The file's text, if it exists, and its content for editing.
    pub(crate) fn open(&self) -> Result<(Option<String>, Document)> {
        let before = read(&self.file)?;
        let text = before.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(EMPTY);
        let document = Document::parse(text.to_owned()).map_err(Error::file(&self.file))?;
        Ok((before, document))
    }

    /// Why the agent could not parse this file, in which case hooks added to it would never run.
    pub(crate) fn why_unreadable(&self, document: &Document) -> Option<Problem> {
        if document.text().starts_with(BOM) && self.agent != Agent::Claude {
            Some(Problem::ByteOrderMark(self.agent))
        } else if document.has_comments() && self.agent != Agent::Gemini {
            Some(Problem::Comments(self.agent))
        } else {
            None
        }
    }
}
