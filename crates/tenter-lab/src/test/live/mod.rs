//! `tenter test --live`: running tests on Claude Code itself, with a scripted model.
//!
//! The tool call under test never executes. The scripted model makes it once, and only after Claude
//! Code has shown in that same session that it calls the host's callbacks. The callback defers the
//! call, which outranks allow and ask, and blocks it if Tenter goes away. Before any test, a
//! rehearsal checks in each mode that a deferral really stops a harmless call.

mod compare;
mod conversation;
mod launch;
mod scenario;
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
use self::scenario::Scenario;
use self::servers::Remotes;
pub(crate) use self::step::Step;
use self::step::{Played, SessionSettings};
use super::doubt::NETWORK;
use super::runner::files;
use super::{Error, Result, Test, TestRunner, Trial};
use crate::sandbox::{Hindrance, Request, Sandbox};

/// How long Claude Code has for one test, beside twice what the engine took.
const TIME_LIMIT: Duration = Duration::from_secs(120);

type Rehearsal = Arc<OnceCell<Result<(), String>>>;

/// An installed Claude Code.
pub struct Client {
    program: PathBuf,
    version: String,
    /// The trials of deferral, by mode and environment.
    rehearsals: Mutex<HashMap<String, Rehearsal>>,
}

/// What Claude Code showed of one test.
#[derive(Debug, Default, Serialize)]
pub struct LiveResult {
    /// What it did, in words.
    pub client: Option<String>,
    /// The expectations that were seen to hold on it.
    pub observed: Vec<String>,
    /// Those that could not be seen.
    pub not_observed: Vec<Unobserved>,
    /// Where Claude Code, the engine and the expectation disagree.
    pub differences: Vec<Difference>,
    /// Why those differences may be containment's doing, with the cure.
    pub hindrance: Option<String>,
}

/// An expectation that Claude Code did not show.
#[derive(Debug, Serialize)]
pub struct Unobserved {
    /// Its key under `expect`.
    pub field: String,
    /// Why not.
    pub why: String,
}

/// One field, as the test, the engine and Claude Code have it.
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

    /// Runs on Claude Code a test that the engine ran as `trial`.
    pub(super) async fn observe(
        &self,
        runner: &TestRunner,
        test: &Test,
        trial: &Trial,
    ) -> Result<LiveResult> {
        let test = test.placed_in(runner.project());
        let scenario = match Scenario::of(&test, &trial.fired.event, runner.project()) {
            Ok(scenario) => scenario,
            Err(why) => return Ok(compare::nothing_seen(&test, &why)),
        };
        if trial.fired.hindrances.iter().any(|hindrance| hindrance.is_withheld()) {
            return Ok(compare::nothing_seen(&test, "a hook has no stand-in"));
        }
        let mut needs = client_needs(runner);
        needs.files = Remotes::settings_to_rewrite(&test, trial.outcome());

        let work = async |sandbox: &mut Sandbox, session| {
            let step = |step| Request::Live(session, Box::new(step));
            let (SessionSettings { mode, variables }, _) =
                sandbox.ask(step(Step::Describe)).await?;
            let own_mode =
                trial.fired.event.text("permission_mode").and_then(|mode| mode.parse().ok());
            let mode = own_mode.unwrap_or(mode);
            if scenario.call.is_some() {
                self.rehearse(runner, &test, mode, variables).await?;
            }
            let play = Step::Play {
                program: self.program.clone(),
                test: Box::new(test.clone()),
                outcome: Box::new(PackedOutcome(trial.outcome().clone())),
                mode,
                limit: TIME_LIMIT + 2 * trial.duration,
            };
            let in_test = |error| Error::Other(format!("test `{}`: {error}", test.name));
            let (played, refusals) = sandbox.ask(step(play)).await.map_err(in_test)?;
            Ok((played, refusals, files(&test, runner.project(), sandbox).await?))
        };
        let (played, refusals, files) = runner.in_sandbox(&test, (needs, None), work).await?;
        let record = match played {
            Played::Seen(record) => record,
            Played::Unobserved(why) => return Ok(compare::nothing_seen(&test, &why)),
        };
        let mut result =
            compare::compare(&test, trial, (&scenario, &record), files, runner.project());
        if !result.differences.is_empty() {
            // Claude Code does not say which process is which hook.
            let mechanism = runner.sandboxes.isolation().mechanism;
            let mut hindrances = refusals.iter().map(|it| Hindrance::refused(None, it, mechanism));
            let first = hindrances.find(Hindrance::matters);
            result.hindrance =
                first.map(|it| format!("no verdict: on Claude Code, {}", it.with_fix(NETWORK)));
        }
        Ok(result)
    }

    /// Checks, once for each mode and environment, that Claude Code does not run a deferred call.
    /// If a release did run one, no test's call may be sent to it.
    async fn rehearse(
        &self,
        runner: &TestRunner,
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
            let ended = runner.in_sandbox(&bare, (client_needs(runner), None), work).await;
            let (Some(fault), _) = ended.map_err(|error| error.to_string())? else { return Ok(()) };
            Err(format!("Claude Code {} {fault}, so no test's call was sent to it", self.version))
        };
        cell.get_or_init(attempt).await.clone().map_err(Error::Other)
    }
}

/// Claude Code talks to its scripted model on loopback, and keeps caches in the home folder.
fn client_needs(runner: &TestRunner) -> Needs {
    let is_contained = runner.sandboxes.isolation().mechanism.is_some();
    Needs { loopback: true, writes: is_contained, ..Needs::default() }
}

impl fmt::Display for Unobserved {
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
