//! What a host tells the engine.

use std::path::PathBuf;
use std::sync::Arc;

use crate::notice::Observer;
use crate::{Environment, Notice, PermissionMode};

type ProcessStarted = Arc<dyn Fn(&crate::Hook, u32) + Send + Sync>;

/// Whether a project's files may run commands. The host must say: hooks are arbitrary code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The person has agreed to run this project's hooks.
    Trusted,
    /// As Claude Code before its trust dialog is accepted: no configured hook runs, and the
    /// project's allow rules, directories and variables are ignored. Deny and ask rules and
    /// callbacks apply.
    Untrusted,
}

/// Which of the three ordinary settings files are read. Managed settings always are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "Claude Code's names for its files")]
pub struct SettingSources {
    pub user: bool,
    pub project: bool,
    pub local: bool,
}

impl SettingSources {
    /// The default.
    pub const ALL: Self = Self { user: true, project: true, local: true };
}

/// Parses a comma-separated list, as `--setting-sources` takes it.
impl std::str::FromStr for SettingSources {
    type Err = crate::Error;

    fn from_str(list: &str) -> crate::Result<Self> {
        let mut sources = Self { user: false, project: false, local: false };
        for name in list.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            match name {
                "user" => sources.user = true,
                "project" => sources.project = true,
                "local" => sources.local = true,
                _ => {
                    return Err(crate::Error::Options(format!(
                        "`{name}` is not a setting source: use user, project or local"
                    )));
                }
            }
        }
        Ok(sources)
    }
}

/// How to set up a [`Session`](crate::Session). Relative paths start at the process's directory.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The directory in which the session begins.
    pub project: PathBuf,
    /// Whether the project may run commands.
    pub trust: Trust,
    /// The environment of the engine and its hooks.
    pub environment: Environment,
    /// Replaces the system's folder of managed settings.
    pub managed_dir: Option<PathBuf>,
    /// As `--settings`: a path, or JSON.
    pub settings: Option<String>,
    /// As `--setting-sources`.
    pub setting_sources: SettingSources,
    /// As `--plugin-dir`.
    pub plugin_dirs: Vec<PathBuf>,
    /// As `--mcp-config`: paths, or JSON.
    pub mcp_configs: Vec<String>,
    /// The mode for events that name none. By default, the settings' `defaultMode`.
    pub permission_mode: Option<PermissionMode>,
    /// The id for events that have none. By default, a new one.
    pub session_id: Option<String>,
    /// The transcript for events that name none. By default, where Claude Code would keep it.
    pub transcript_path: Option<PathBuf>,
    /// Where text over the cap is saved. By default, where Claude Code saves it.
    pub spill_dir: Option<PathBuf>,
    /// Observe without side effects of the engine's own: wait for PermissionRequest hooks that have
    /// lost the race, save no `updatedPermissions`, and count no Stop continuations. For tools that
    /// fire unrelated events at one session.
    pub dry: bool,
    /// Keep the standbys of hooks that begin with `tenter warm --` in this process, and start no
    /// wrapper or keeper. Without it, those hooks run as they are written.
    pub warm: bool,
    /// Answers in place of some handlers, for tests.
    pub stand_ins: Option<crate::StandIns>,
    /// Called with the process id of each command hook as it starts. For Tenter's own tools.
    #[doc(hidden)]
    pub process_started: Option<ProcessStarted>,
    /// Replaces the Messages API.
    #[cfg(feature = "model")]
    pub model: Option<Arc<dyn crate::Model>>,
    /// The model that takes over when another refuses a hook's request. By default there is none.
    pub refusal_fallback: Option<String>,
    pub(crate) observer: Option<Observer>,
}

impl Options {
    /// Claude Code's defaults, for a session that begins in `project`.
    pub fn new(project: impl Into<PathBuf>, trust: Trust, environment: Environment) -> Self {
        Self {
            project: project.into(),
            trust,
            environment,
            managed_dir: None,
            settings: None,
            setting_sources: SettingSources::ALL,
            plugin_dirs: Vec::new(),
            mcp_configs: Vec::new(),
            permission_mode: None,
            session_id: None,
            transcript_path: None,
            spill_dir: None,
            dry: false,
            warm: false,
            stand_ins: None,
            process_started: None,
            #[cfg(feature = "model")]
            model: None,
            refusal_fallback: None,
            observer: None,
        }
    }

    /// Calls `observer` for every [`Notice`], on the thread where it happens. It must be quick.
    #[must_use]
    pub fn observe(mut self, observer: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }
}
