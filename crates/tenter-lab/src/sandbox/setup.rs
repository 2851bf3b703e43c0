//! A session's options, in a form that can be sent into a sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenter_engine::tools::{CommandHandler, Handler, HandlerKind, Hook, SettingSources};
use tenter_engine::{Environment, Options, PermissionMode, StandIn, Trust};

use super::Isolation;
use crate::test::{StandInSpec, place, stand_in_for};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub(crate) project: PathBuf,
    pub(crate) managed_dir: Option<PathBuf>,
    pub(crate) settings: Option<String>,
    /// Whether the user's, the project's and the local settings are read.
    pub(crate) sources: [bool; 3],
    pub(crate) plugin_dirs: Vec<PathBuf>,
    pub(crate) mcp_configs: Vec<String>,
    pub(crate) permission_mode: Option<PermissionMode>,
    /// Set on top of the sandbox's own environment.
    pub(crate) variables: BTreeMap<String, String>,
    /// Skills that are active from the start. One that is gone, or built in, is passed over.
    pub(crate) skills: Vec<String>,
    /// Text that takes the place of these settings files.
    pub(crate) drafts: BTreeMap<PathBuf, String>,
    /// An empty folder stands for `~/.claude`, so that nothing the user has installed is loaded.
    pub(crate) hides_user_folder: bool,
    /// Whether `http` and `mcp_tool` hooks that have no stand-in are called.
    pub(crate) calls_servers: bool,
    /// The same for `prompt` and `agent` hooks.
    pub(crate) asks_models: bool,
    pub(crate) stand_ins: Vec<StandInSpec>,
    pub(crate) forced_failure: Option<ForcedFailure>,
    pub(crate) skips_background_hooks: bool,
    pub(crate) only: Option<Only>,
    /// If set, failures inside the hooks are recorded, including those of these programs.
    pub(crate) watched_programs: Option<Vec<String>>,
}

/// One hook that fails instead of running.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ForcedFailure {
    /// As [`place`] gives it.
    pub(crate) place: String,
    /// Otherwise it crashes.
    pub(crate) times_out: bool,
}

/// One hook that runs by itself.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Only {
    /// Its place in the roster.
    pub(crate) position: usize,
    /// Replaces its own.
    pub(crate) handler: Option<CommandHandler>,
}

impl Setup {
    /// Paths are made whole, since a sandbox has another working directory.
    pub(crate) fn new(options: &Options, project: &Path, isolation: &Isolation) -> Self {
        let whole = |path: &Path| match tenter_system::files::whole_path(path) {
            Ok(whole) => whole,
            Err(_) => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
        };
        let file_or_json = |text: &String| {
            if is_json(text) {
                text.clone()
            } else {
                whole(text.as_ref()).to_string_lossy().into_owned()
            }
        };
        let SettingSources { user, project: shared, local } = options.setting_sources;
        Self {
            project: project.to_owned(),
            managed_dir: options.managed_dir.as_deref().map(whole),
            settings: options.settings.as_ref().map(file_or_json),
            sources: [user, shared, local],
            plugin_dirs: options.plugin_dirs.iter().map(|folder| whole(folder)).collect(),
            mcp_configs: options.mcp_configs.iter().map(file_or_json).collect(),
            permission_mode: options.permission_mode,
            calls_servers: isolation.calls_servers(),
            ..Self::default()
        }
    }

    /// A `FILE|JSON` argument of a test's, whose paths start at the project.
    pub(crate) fn in_project(&self, text: &str) -> String {
        if is_json(text) {
            text.to_owned()
        } else {
            self.project.join(text).to_string_lossy().into_owned()
        }
    }

    /// `own_folder` takes what the engine itself has to write.
    pub(super) fn options(&self, environment: &Environment, own_folder: &Path) -> Options {
        let mut options = Options::new(&self.project, Trust::Trusted, environment.clone());
        let [user, project, local] = self.sources;
        options.setting_sources = SettingSources { user, project, local };
        options.managed_dir.clone_from(&self.managed_dir);
        options.settings.clone_from(&self.settings);
        options.plugin_dirs.clone_from(&self.plugin_dirs);
        options.mcp_configs.clone_from(&self.mcp_configs);
        options.permission_mode = self.permission_mode;
        options.spill_dir = Some(own_folder.join("spilled"));
        options.dry = true;
        if self.hides_user_folder {
            options.environment.set("CLAUDE_CONFIG_DIR", own_folder.join(USER_FOLDER));
        }
        if self.only.is_some() {
            // The standbys of a profile stay apart from the user's.
            options.environment.set("TENTER_HOME", own_folder);
        }
        for (name, value) in &self.variables {
            options.environment.set(name, value);
        }
        options
    }

    /// What answers in the place of `hook`, if anything was asked for.
    pub(super) fn stand_in(&self, hook: &Hook) -> Option<StandIn> {
        if let Some(forced_failure) = &self.forced_failure
            && forced_failure.place == place(hook, &self.project)
        {
            return Some(if forced_failure.times_out {
                StandIn::TimesOut
            } else {
                StandIn::Crashes
            });
        }
        let is_background = matches!(&hook.handler, Handler::Command(it) if it.background);
        if is_background && self.skips_background_hooks {
            return Some(StandIn::Replies(String::new()));
        }
        stand_in_for(&self.stand_ins, hook)
    }

    pub(super) fn may_run(&self, hook: &Hook) -> bool {
        match hook.handler.kind() {
            HandlerKind::Http | HandlerKind::McpTool => self.calls_servers,
            HandlerKind::Prompt | HandlerKind::Agent => self.asks_models,
            HandlerKind::Command | HandlerKind::Callback => true,
        }
    }
}

/// The name of what stands for `~/.claude`.
pub(super) const USER_FOLDER: &str = "config";

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}
