//! A session's options, as the package hands them over.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use tenter_engine::{Error, Options, PermissionMode, Result, Trust};

use crate::host::HostModel;
use crate::mailbox::Mailbox;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct SessionOptions {
    project: PathBuf,
    trusted: bool,
    environment: HashMap<OsString, OsString>,
    managed_dir: Option<PathBuf>,
    settings: Option<String>,
    setting_sources: String,
    plugin_dirs: Vec<PathBuf>,
    mcp_configs: Vec<String>,
    permission_mode: Option<String>,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    spill_dir: Option<PathBuf>,
    dry: bool,
    warm: bool,
    /// The number of the host's function.
    model: Option<usize>,
    refusal_fallback: Option<String>,
    observed: bool,
    pub(crate) watch: bool,
}

impl SessionOptions {
    pub(crate) fn options(self, mailbox: &Arc<Mailbox>) -> Result<Options> {
        // Claude Code ignores a missing folder. Here it is an error, because a typo would silently
        // leave out a guard.
        if let Some(missing) = self.plugin_dirs.iter().find(|folder| !folder.is_dir()) {
            let missing = missing.display();
            return Err(Error::Options(format!("`plugin_dirs`: there is no folder {missing}")));
        }
        let trust = if self.trusted { Trust::Trusted } else { Trust::Untrusted };
        let mode = self.permission_mode.map(|mode| mode.parse::<PermissionMode>()).transpose();
        let mut options = Options::new(self.project, trust, self.environment.into_iter().collect());
        options.managed_dir = self.managed_dir;
        options.settings = self.settings;
        options.setting_sources = self.setting_sources.parse()?;
        options.plugin_dirs = self.plugin_dirs;
        options.mcp_configs = self.mcp_configs;
        options.permission_mode = mode.map_err(|error| Error::Options(error.to_string()))?;
        options.session_id = self.session_id;
        options.transcript_path = self.transcript_path;
        options.spill_dir = self.spill_dir;
        options.dry = self.dry;
        options.warm = self.warm;
        options.refusal_fallback = self.refusal_fallback;
        let mailbox = Arc::clone(mailbox);
        if let Some(function) = self.model {
            options.model = Some(Arc::new(HostModel { mailbox: Arc::clone(&mailbox), function }));
        }
        Ok(if self.observed {
            options.observe(move |notice| mailbox.notify(notice))
        } else {
            options
        })
    }
}
