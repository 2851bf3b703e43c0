//! Running tests on the real client.
//!
//! The tool call under test never executes. The scripted model makes it once, by itself, and only
//! after the client has shown in that very session that it calls the host's callbacks. The
//! callback defers the call, which outranks allow and ask, and fails closed if Tenter goes away.
//! That a deferral holds is first tried, in each mode, on a call that can do no harm.

mod compare;
mod conversation;
mod launch;
mod scene;
mod servers;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use tenter_base::lock;
use tenter_engine::tools::Config;
use tenter_engine::{Environment, PermissionMode};
use tokio::sync::OnceCell;

use self::conversation::{Record, converse};
use self::launch::Launch;
use self::scene::Scene;
use self::servers::Remotes;
use super::rig::{Stage, Twist};
use super::{Error, Result, Rig, Test, Trial};

/// How long the client has for one test, beside twice what the engine took.
const PATIENCE: Duration = Duration::from_secs(120);

type Rehearsal = Arc<OnceCell<Result<(), String>>>;

/// An installed Claude Code.
pub struct Client {
    program: PathBuf,
    version: String,
    /// The trials of deferral, by mode and environment.
    rehearsals: Mutex<HashMap<String, Rehearsal>>,
}

/// What the client showed of one test.
#[derive(Debug, Default, Serialize)]
pub struct Sighting {
    /// What it did, in words.
    pub client: Option<String>,
    /// The expectations that were seen to hold on it.
    pub observed: Vec<String>,
    /// Those that could not be seen.
    pub not_observed: Vec<Unseen>,
    /// Where the client, the engine and the expectation are not as one.
    pub differences: Vec<Difference>,
}

/// An expectation that the client did not show.
#[derive(Debug, Serialize)]
pub struct Unseen {
    /// Its key under `expect`.
    pub field: String,
    /// Why not.
    pub why: String,
}

/// One field, as the test, the engine and the client have it.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the three sides")]
pub struct Difference {
    pub field: String,
    /// None if the test says nothing of it.
    pub expected: Option<Value>,
    pub engine: Value,
    pub client: Value,
}

impl Client {
    /// Asks `program` for its version.
    pub async fn find(program: &Path, environment: &Environment) -> Result<Self> {
        let cwd = std::env::current_dir().map_err(Error::io("."))?;
        let program = which::which_in(program, environment.get_os("PATH"), cwd).map_err(|_| {
            Error::Other(format!(
                "cannot find Claude Code as `{}`: name it with --client",
                program.display()
            ))
        })?;
        let version = Launch::new(&program, environment)?.version().await?;
        Ok(Self { program, version, rehearsals: Mutex::default() })
    }

    /// As it reports it.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Runs on the client a test that the engine ran as `trial`.
    pub(super) async fn observe(&self, rig: &Rig, test: &Test, trial: &Trial) -> Result<Sighting> {
        if let Err(why) = Scene::of(test, trial) {
            return Ok(compare::nothing_seen(test, &why));
        }
        let needs_copy = test.files.is_empty() && Remotes::rewrites_settings(test, trial);
        let twist = Twist {
            copy: if needs_copy { Some(rig.copy("").await?) } else { None },
            sabotage: None,
        };
        let stage = rig.stage(test, &twist).await?;
        let test = &stage.test;
        let config = Config::load(stage.options.clone())?;
        let event = test.event(&config.places().project)?;
        let scene = Scene::for_event(&event).map_err(Error::Other)?;
        let mode = event.text("permission_mode").and_then(|mode| mode.parse().ok());
        let mode = mode.unwrap_or(config.permission_mode());
        if scene.call.is_some() {
            self.rehearse(rig, &stage.options.environment, &config, mode).await?;
        }
        let remotes = match Remotes::new(&stage, &config, &scene, trial) {
            Ok(remotes) => remotes,
            Err(why) => return Ok(compare::nothing_seen(test, &why)),
        };
        let record = self.play(rig, &stage, &config, (&scene, remotes, mode), trial.duration).await;
        let record =
            record.map_err(|error| Error::Other(format!("test `{}`: {error}", test.name)))?;
        compare::compare(test, trial, &scene, &record, &config.places().project)
    }

    async fn play(
        &self,
        rig: &Rig,
        stage: &Stage,
        config: &Config,
        (scene, remotes, mode): (&Scene, Remotes, PermissionMode),
        engine_time: Duration,
    ) -> Result<Record> {
        let mut launch = Launch::new(&self.program, &stage.options.environment)?;
        launch.configure(&stage.options, config, mode)?;
        converse(launch, scene, remotes, PATIENCE + 2 * engine_time, &rig.stop).await
    }

    /// Has the model write a scratch file, which a rule and a callback allow, and sees that the
    /// deferral stops it. A release of the client in which it did not must run no test's call.
    async fn rehearse(
        &self,
        rig: &Rig,
        environment: &Environment,
        config: &Config,
        mode: PermissionMode,
    ) -> Result<()> {
        // The settings' variables reach the client itself, and could change how it behaves.
        let added = config
            .hook_environment()
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
        let is_from_settings = |(name, value): &(&str, &str)| {
            environment.get(name) != Some(value)
                && !matches!(*name, "CLAUDECODE" | "CLAUDE_PID" | "CLAUDE_CODE_ENTRYPOINT")
        };
        let variables = Value::from_iter(added.filter(is_from_settings));
        let key = format!("{mode}{variables}");
        let cell = {
            let mut all = lock(&self.rehearsals);
            Arc::clone(all.entry(key).or_default())
        };
        let attempt = async || -> Result<()> {
            let mut launch = Launch::new(&self.program, environment)?;
            let canary = launch.in_empty_project(mode, &variables)?.join("canary");
            let scene =
                Scene::rehearsal(json!({"file_path": canary, "old_string": "", "new_string": "x"}));
            let _folder = Arc::clone(&launch.scratch);
            let record = converse(launch, &scene, Remotes::default(), PATIENCE, &rig.stop).await?;
            let fault = match record.turns {
                _ if !canary.exists() && record.is_deferred() => return Ok(()),
                0 => "calls no callback of Tenter's (is CLAUDE_CODE_SIMPLE set?)".to_owned(),
                _ => format!("did not hold back a deferred call in {mode} mode"),
            };
            let version = &self.version;
            Err(Error::Other(format!(
                "Claude Code {version} {fault}, so no test's call was sent to it"
            )))
        };
        let outcome = cell.get_or_init(async || attempt().await.map_err(|error| error.to_string()));
        outcome.await.clone().map_err(Error::Other)
    }
}

impl fmt::Display for Unseen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not observed: {}", self.field, self.why)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.field)?;
        if let Some(expected) = &self.expected {
            write!(f, "expected {expected}, ")?;
        }
        write!(f, "engine {}, client {}", self.engine, self.client)
    }
}
