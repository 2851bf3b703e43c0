//! How far hooks are kept from the real machine, and making sandboxes to match.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tenter_base::git::REPOSITORY_VARIABLES;
use tenter_engine::tools::Config;
use tenter_engine::tools::load::places;
use tenter_engine::{CancellationToken, Environment, Options, Outcome};
pub use tenter_system::contain::Mechanism;
use tenter_system::contain::{Containment, Folders, Needs};

use super::connection::Connection;
use super::paths_in_code::PathsInCode;
use super::{Contained, Hindrance, Host, Place, Sandbox};
use crate::{Error, Result};

/// What the user has chosen, or what the system allows.
#[derive(Clone, Debug)]
pub struct Isolation {
    /// None runs the hooks in place, for real.
    pub mechanism: Option<Mechanism>,
    /// Whether hooks may use the network, and `http` and `mcp_tool` handlers be called.
    pub network: bool,
    /// The `tenter` program.
    pub program: PathBuf,
}

impl Isolation {
    /// Whether `mechanism` works for this project on this machine. The error says why not.
    pub fn probe(mechanism: Mechanism, program: &Path, config: &Config) -> Result<()> {
        let containment = Containment::new(mechanism, program, folders(config, mechanism));
        containment.probe().map_err(|error| Error::Other(format!("{mechanism}: {error}")))
    }

    /// Whether the user allows servers to be called. Running in place implies that.
    pub(crate) fn calls_servers(&self) -> bool {
        self.network || self.mechanism.is_none()
    }
}

/// Makes the sandboxes of one project.
pub(crate) struct Sandboxes {
    isolation: Isolation,
    /// In place, this makes only the copies that a test's `files` and the faults need.
    containment: Arc<Containment>,
    pub(super) environment: Environment,
    /// The user's real `~/.claude`.
    pub(super) config_dir: PathBuf,
    config: Arc<Config>,
    paths_in_code: OnceLock<PathsInCode>,
}

impl Sandboxes {
    /// `options` has the user's own environment, even if `config` was loaded with their folder
    /// hidden.
    pub(crate) fn new(
        isolation: &Isolation,
        config: Arc<Config>,
        options: &Options,
    ) -> Result<Self> {
        let (environment, config_dir) = (&options.environment, places(options)?.config_dir);
        let mechanism = isolation.mechanism.unwrap_or(Mechanism::Copy);
        let mut folders = folders(&config, mechanism);
        folders.copied.push(config_dir.clone());
        if isolation.mechanism.is_none() {
            folders.home = None;
            folders.copied.retain(|path| path.starts_with(&folders.project));
        }
        // Inside a git hook, these would turn every git command on the real repository.
        let is_kept = |(name, _): &(&OsStr, _)| !REPOSITORY_VARIABLES.iter().any(|own| name == own);
        Ok(Self {
            config_dir,
            containment: Arc::new(Containment::new(mechanism, &isolation.program, folders)),
            isolation: isolation.clone(),
            environment: environment.iter().filter(is_kept).collect(),
            config,
            paths_in_code: OnceLock::new(),
        })
    }

    pub(crate) fn isolation(&self) -> &Isolation {
        &self.isolation
    }

    pub(super) fn mechanism(&self) -> Option<Mechanism> {
        self.isolation.mechanism
    }

    /// Cancelling `stop` fails whatever the sandbox is doing. It must still be closed.
    pub(crate) async fn start(
        &self,
        mut needs: Needs,
        stop: &CancellationToken,
    ) -> Result<Sandbox<'_>> {
        if stop.is_cancelled() {
            return Err(tenter_engine::Error::Closed.into());
        }
        needs.network |= self.isolation.network;
        let needs_copy = needs.writes || needs.space_in_path || !needs.files.is_empty();
        let place = if self.isolation.mechanism.is_none() && !needs_copy {
            Place::Here(Box::new(Host::new(self.environment.clone(), 0, stop.clone())?))
        } else {
            let containment = Arc::clone(&self.containment);
            let connection = Connection::start(&containment, &needs, self).await?;
            let history = Some(Vec::new());
            Place::Contained(Box::new(Contained {
                containment,
                needs,
                connection,
                history,
                restarts: 0,
            }))
        };
        Ok(Sandbox {
            sandboxes: self,
            stop: stop.clone(),
            place,
            given_files: Default::default(),
            refused: Vec::new(),
        })
    }

    /// The hooks of an outcome that may have answered otherwise for being in a copy.
    pub(super) fn misled_by_copy(&self, outcome: &Outcome) -> Vec<Hindrance> {
        if self.isolation.mechanism.is_none() {
            return Vec::new();
        }
        self.paths_in_code.get_or_init(|| PathsInCode::find(&self.config)).hindrances(outcome)
    }
}

fn folders(config: &Config, mechanism: Mechanism) -> Folders {
    let places = config.places();
    let real =
        |path: &Path| tenter_system::files::whole_path(path).unwrap_or_else(|_| path.to_owned());
    let mut copied = vec![places.project.join(".claude")];
    // Git may ignore the folder that holds a hook's script, and a copy may leave such folders out.
    if mechanism != Mechanism::Overlay {
        let cache = tenter_scripts::Cache::default();
        let scripts =
            config.hooks().iter().flat_map(|hook| crate::test::scripts(hook, config, &cache));
        copied.extend(scripts.filter(|script| script.starts_with(&places.project)));
    }
    Folders { project: places.project.clone(), home: Some(real(&places.home)), copied }
}
