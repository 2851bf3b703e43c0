//! One agent's link to the board.

use std::path::{Path, PathBuf};

use serde_json::json;
use tenter_engine::Options;

use crate::change::{Change, read};
use crate::document::{BOM, Document};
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
        let handler =
            |event| Ok((event, agent.handler(event, &forwarder.invocation(agent, event)?)));
        let wanted = agent.events().map(handler).collect::<Result<Vec<_>>>()?;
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
        // A link leads to a file that the user keeps elsewhere.
        let is_spent = document.get(&[""; 0]) == Some(&json!({}))
            && !document.has_comments()
            && !self.file.is_symlink();
        self.changes(before, (!is_spent).then(|| document.text().to_owned()), None)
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

    pub(crate) fn open(&self) -> Result<(Option<String>, Document)> {
        let before = read(&self.file)?;
        let text = before.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(EMPTY);
        let document = Document::parse(text.to_owned()).map_err(Error::file(&self.file))?;
        Ok((before, document))
    }

    /// Hooks in a file that the agent cannot read would be there in vain.
    pub(crate) fn why_unreadable(&self, document: &Document) -> Option<String> {
        let title = self.agent.title();
        if document.text().starts_with(BOM) && self.agent != Agent::Claude {
            Some(format!("it begins with a byte order mark; {title} needs it saved without"))
        } else if document.has_comments() && self.agent != Agent::Gemini {
            Some(format!("it has comments, and {title} takes plain JSON"))
        } else {
            None
        }
    }
}
