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
mod step;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tenter_base::lock;
use tenter_engine::tools::PackedOutcome;
use tenter_engine::{Environment, PermissionMode};
use tenter_system::contain::Needs;
use tokio::sync::OnceCell;

use self::launch::Launch;
use self::scene::Scene;
use self::servers::Remotes;
pub(crate) use self::step::Step;
use self::step::{Played, Surroundings};
use super::doubt::NETWORK;
use super::rig::files;
use super::{Error, Result, Rig, Test, Trial};
use crate::sandbox::{Hindrance, Request, Sandbox};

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
    /// Why those differences may be containment's doing, with the cure.
    pub hindrance: Option<String>,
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
        let test = test.placed_in(rig.project());
        let scene = match Scene::of(&test, &trial.fired.event, rig.project()) {
            Ok(scene) => scene,
            Err(why) => return Ok(compare::nothing_seen(&test, &why)),
        };
        if trial.fired.hindrances.iter().any(|hindrance| hindrance.is_withheld()) {
            return Ok(compare::nothing_seen(&test, "a hook has no stand-in"));
        }
        let mut needs = client_needs(rig);
        needs.files = Remotes::settings_to_rewrite(&test, trial.outcome());

        let work = async |sandbox: &mut Sandbox, session| {
            let step = |step| Request::Live(session, Box::new(step));
            let (Surroundings { mode, variables }, _) = sandbox.ask(step(Step::Describe)).await?;
            let own_mode =
                trial.fired.event.text("permission_mode").and_then(|mode| mode.parse().ok());
            let mode = own_mode.unwrap_or(mode);
            if scene.call.is_some() {
                self.rehearse(rig, &test, mode, variables).await?;
            }
            let play = Step::Play {
                program: self.program.clone(),
                test: Box::new(test.clone()),
                outcome: Box::new(PackedOutcome(trial.outcome().clone())),
                mode,
                limit: PATIENCE + 2 * trial.duration,
            };
            let in_test = |error| Error::Other(format!("test `{}`: {error}", test.name));
            let (played, refusals) = sandbox.ask(step(play)).await.map_err(in_test)?;
            Ok((played, refusals, files(&test, rig.project(), sandbox).await?))
        };
        let (played, refusals, files) = rig.in_sandbox(&test, (needs, None), work).await?;
        let record = match played {
            Played::Seen(record) => record,
            Played::Unseen(why) => return Ok(compare::nothing_seen(&test, &why)),
        };
        let mut sighting = compare::compare(&test, trial, (&scene, &record), files, rig.project());
        if !sighting.differences.is_empty() {
            // The client does not say which process is which hook.
            let mechanism = rig.sandboxes.isolation().mechanism;
            let mut hindrances = refusals.iter().map(|it| Hindrance::refused(None, it, mechanism));
            let first = hindrances.find(Hindrance::matters);
            sighting.hindrance =
                first.map(|it| format!("no verdict: on Claude Code, {}", it.with_cure(NETWORK)));
        }
        Ok(sighting)
    }

    /// Sees, once for each mode and environment, that the client holds back a deferred call. A
    /// release in which it did not must run no test's call.
    async fn rehearse(
        &self,
        rig: &Rig,
        test: &Test,
        mode: PermissionMode,
        variables: Value,
    ) -> Result<()> {
        let key = format!("{mode}{variables}{:?}", test.env);
        let cell = Arc::clone(lock(&self.rehearsals).entry(key).or_default());
        let attempt = async || {
            let bare = Test { env: test.env.clone(), ..Test::default() };
            let step = Step::Rehearse { program: self.program.clone(), mode, variables };
            let work = async |sandbox: &mut Sandbox, session| {
                sandbox.ask::<Option<String>>(Request::Live(session, Box::new(step))).await
            };
            let ended = rig.in_sandbox(&bare, (client_needs(rig), None), work).await;
            let (Some(fault), _) = ended.map_err(|error| error.to_string())? else { return Ok(()) };
            Err(format!("Claude Code {} {fault}, so no test's call was sent to it", self.version))
        };
        cell.get_or_init(attempt).await.clone().map_err(Error::Other)
    }
}

/// The client talks to its scripted model on loopback, and keeps caches in the home folder.
fn client_needs(rig: &Rig) -> Needs {
    let is_contained = rig.sandboxes.isolation().mechanism.is_some();
    Needs { loopback: true, writes: is_contained, ..Needs::default() }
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
