//! Putting one test through the engine, in a sandbox of its own.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_base::lock;
use tenter_engine::tools::{Config, Hook};
use tenter_engine::{CancellationToken, HookRun, Options, Outcome, Status};
use tenter_scripts::{Cache, Trace};
use tenter_system::contain::Needs;
use tenter_system::files::real_path;

use super::Test;
use super::doubt::{doubt, doubt_before};
use super::expect::{self, Mismatch};
use crate::sandbox::{
    Effect, Fired, Firing, ForcedFailure, Isolation, Sandbox, Sandboxes, Setup, no_folder,
};
use crate::{Error, Result};

/// How long background hooks get: when the test looks at what they did, and when it does not.
const BACKGROUND_WAIT: Duration = Duration::from_secs(60);
const BACKGROUND_GRACE: Duration = Duration::from_millis(500);

/// Runs tests, and holds what they have in common: the configuration and the sandboxes.
pub struct TestRunner {
    /// For planning, which runs nothing and so needs no sandbox.
    pub(super) options: Options,
    pub(super) config: Arc<Config>,
    pub(super) sandboxes: Sandboxes,
    setup: Setup,
    jobs: usize,
    scripts: Cache,
    traces: Mutex<HashMap<String, Arc<Trace>>>,
    pub(super) stop: CancellationToken,
    _scratch: TempDir,
}

/// How one run departs from the test as written.
#[derive(Clone, Default)]
pub(super) struct Conditions {
    /// Even in place, it runs in a copy of the project.
    pub(super) in_copy: bool,
    pub(super) space_in_path: bool,
    pub(super) forced_failure: Option<ForcedFailure>,
}

/// One run of one test.
pub struct Trial {
    /// Its event and the verdict.
    pub fired: Fired,
    /// The events that came before it.
    pub earlier: Vec<Fired>,
    /// What the hooks would have done. None if they ran for real.
    pub effects: Option<Vec<Effect>>,
    /// The expectations that do not hold.
    pub mismatches: Vec<Mismatch>,
    /// Why the outcome proves nothing, whatever it fits.
    pub doubt: Option<String>,
    /// How long it took.
    pub duration: Duration,
}

impl TestRunner {
    /// The user's own folder is hidden unless `options` names the `user` source, and the managed
    /// folder unless `with_managed`. Cancelling `stop` ends the running tests and fails the rest.
    ///
    /// `isolate` is given the configuration, and says how its hooks are to be run.
    pub fn new<E: From<Error>>(
        mut options: Options,
        with_managed: bool,
        jobs: usize,
        stop: CancellationToken,
        isolate: impl FnOnce(&Config) -> Result<Isolation, E>,
    ) -> Result<Self, E> {
        let scratch = TempDir::with_prefix("tenter-").map_err(Error::io(std::env::temp_dir()))?;
        if !with_managed {
            options.managed_dir = Some(scratch.path().join("managed"));
        }
        for folder in &mut options.plugin_dirs {
            *folder = real_path(&*folder).map_err(Error::io(&*folder))?;
        }
        let users_own = options.clone();
        let hides_user_folder = !options.setting_sources.user;
        if hides_user_folder {
            options.environment.set("CLAUDE_CONFIG_DIR", scratch.path().join("config"));
        }
        let config = Arc::new(Config::load(options.clone()).map_err(Error::from)?);

        let isolation = isolate(&config)?;
        let mut setup = Setup::new(&options, &config.places().project, &isolation);
        setup.hides_user_folder = hides_user_folder;
        let sandboxes = Sandboxes::new(&isolation, Arc::clone(&config), &users_own)?;
        Ok(Self {
            options,
            config,
            sandboxes,
            setup,
            jobs,
            scripts: Cache::default(),
            traces: Mutex::default(),
            stop,
            _scratch: scratch,
        })
    }

    /// The project's configuration, as a test with no set-up of its own has it.
    pub fn config(&self) -> &Config {
        &self.config
    }

    pub(super) fn project(&self) -> &Path {
        &self.config.places().project
    }

    /// Does `work` on each item, some at a time, and gives the results in the items' order.
    pub(super) async fn each<T, R>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl AsyncFn(T) -> R,
    ) -> Vec<R> {
        let work = &work;
        let numbered = move |(index, item)| async move { (index, work(item).await) };
        // Unordered, so that one slow item does not keep the others from starting.
        let running = stream::iter(items.into_iter().enumerate()).map(numbered);
        let mut done: Vec<_> = running.buffer_unordered(self.jobs).collect().await;
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Makes a sandbox with the test's files, opens a session there, and does `work` with it.
    /// `test` must have its project's path filled in.
    pub(super) async fn in_sandbox<T>(
        &self,
        test: &Test,
        (mut needs, forced_failure): (Needs, Option<ForcedFailure>),
        work: impl AsyncFnOnce(&mut Sandbox, usize) -> Result<T>,
    ) -> Result<T> {
        let project = self.project();
        let files = test
            .files
            .iter()
            .map(|(name, text)| (project.join(name).components().collect(), text.clone()));
        let files: std::collections::BTreeMap<std::path::PathBuf, _> = files.collect();
        if let Some(cwd) = test.cwd.as_ref().map(|folder| project.join(folder))
            && !cwd.is_dir()
            && !files.keys().any(|file| file.starts_with(&cwd))
        {
            return Err(no_folder(&cwd, project));
        }
        let mut setup = self.setup_for(test)?;
        setup.forced_failure = forced_failure;
        needs.network |= test.network;
        needs.files.extend(files.keys().cloned());

        let mut sandbox = self.sandboxes.start(needs, &self.stop).await?;
        let result = async {
            sandbox.give_files(files).await?;
            let session = sandbox.open(setup).await?;
            work(&mut sandbox, session).await
        };
        let result = result.await;
        sandbox.close().await;
        result
    }

    fn setup_for(&self, test: &Test) -> Result<Setup> {
        let mut setup = self.setup.clone();
        for folder in test.plugin_dir.iter().map(|folder| self.project().join(folder)) {
            if !real_path(&*folder).is_ok_and(|real| setup.plugin_dirs.contains(&real)) {
                setup.plugin_dirs.push(folder);
            }
        }
        if let Some(settings) = &test.settings {
            let text = settings.as_str().map(|text| setup.in_project(text));
            setup.settings = Some(text.unwrap_or_else(|| settings.to_string()));
        }
        for text in &test.mcp_config {
            setup.mcp_configs.push(setup.in_project(text));
        }
        setup.permission_mode = test.mode()?.or(setup.permission_mode);
        setup.variables.clone_from(&test.env);
        setup.stand_ins.clone_from(&test.stand_ins);
        setup.calls_servers |= test.network;
        Ok(setup)
    }

    pub(super) async fn trial(&self, test: &Test, conditions: &Conditions) -> Result<Trial> {
        let started = Instant::now();
        let test = test.placed_in(self.project());
        let needs = Needs {
            writes: conditions.in_copy,
            space_in_path: conditions.space_in_path,
            ..Needs::default()
        };
        let work = async |sandbox: &mut Sandbox, session| {
            let mut earlier = Vec::new();
            for step in &test.before {
                // What a background hook writes may be the state that the next event needs.
                earlier.push(self.fire(sandbox, session, step, BACKGROUND_WAIT).await?);
            }
            let looks_later =
                ["files", "background", "effects"].iter().any(|key| test.expect.contains_key(*key));
            let wait = if looks_later { BACKGROUND_WAIT } else { BACKGROUND_GRACE };
            Ok((earlier, self.fire(sandbox, session, &test, wait).await?))
        };
        let (earlier, mut trial) =
            self.in_sandbox(&test, (needs, conditions.forced_failure.clone()), work).await?;

        trial.doubt =
            doubt(&test, &trial.fired, trial.effects.is_some(), !trial.mismatches.is_empty());
        for ((step, done), number) in test.before.iter().zip(earlier).zip(1..) {
            trial.doubt = trial.doubt.or_else(|| doubt_before(&test, step, &done));
            let numbered = |wrong: Mismatch| Mismatch {
                field: format!("before {number}: {}", wrong.field),
                ..wrong
            };
            trial.mismatches.extend(done.mismatches.into_iter().map(numbered));
            trial.earlier.push(done.fired);
        }
        Ok(Trial { duration: started.elapsed(), ..trial })
    }

    /// Fires one event of a test, and compares what came of it with what it expects.
    async fn fire(
        &self,
        sandbox: &mut Sandbox<'_>,
        session: usize,
        step: &Test,
        background_wait: Duration,
    ) -> Result<Trial> {
        let project = self.project();
        let (skills, agent) = (step.skill.clone(), step.agent.clone());
        let firing = Firing { event: step.event(project)?, skills, agent, background_wait };
        let fired = sandbox.fire(session, firing).await?;
        let mut actual = json!(fired.outcome);
        actual["background"] = json!(fired.background);
        actual["ran"] = ran(&fired.outcome).map(|run| name(&run.hook, project)).collect();
        actual["files"] = files(step, project, sandbox).await?;
        let effects = sandbox.effects().await?;
        actual["effects"] = json!(effects);
        let mismatches = expect::mismatches(&step.expect, &actual);
        Ok(Trial {
            fired,
            earlier: Vec::new(),
            effects,
            mismatches,
            doubt: None,
            duration: Duration::ZERO,
        })
    }

    /// What a hook runs, as far as reading it can tell.
    pub(super) fn trace(&self, hook: &Hook) -> Arc<Trace> {
        let read = || Arc::new(tenter_scripts::read_hook(hook, &self.config, &self.scripts));
        Arc::clone(lock(&self.traces).entry(place(hook, self.project())).or_insert_with(read))
    }

    pub(super) fn label(&self, hook: &Hook) -> String {
        tenter_scripts::label(hook, &self.config, &self.scripts)
    }
}

impl Trial {
    /// Whether the test passed.
    pub fn holds(&self) -> bool {
        self.mismatches.is_empty() && self.doubt.is_none()
    }

    /// The engine's verdict.
    pub fn outcome(&self) -> &Outcome {
        &self.fired.outcome
    }
}

pub(super) fn ran(outcome: &Outcome) -> impl Iterator<Item = &HookRun> {
    outcome.hooks.iter().filter(|run| run.status != Status::Skipped)
}

/// Where a hook is written, in words that are the same in every copy of the project.
pub(crate) fn place(hook: &Hook, project: &Path) -> String {
    let at = &hook.location;
    let file = at.file.strip_prefix(project).unwrap_or(&at.file);
    format!("{}:{}:{}", file.display(), at.line, at.column)
}

/// What `ran` is matched against.
pub(super) fn name(hook: &Hook, project: &Path) -> String {
    format!("{} ({})", hook.handler.label(), place(hook, project))
}

/// The files that the test asks about, as the hooks left them.
pub(super) async fn files(test: &Test, project: &Path, sandbox: &mut Sandbox<'_>) -> Result<Value> {
    let asked = test.expect.get("files").and_then(Value::as_object);
    let names: Vec<_> = asked.into_iter().flat_map(|files| files.keys().cloned()).collect();
    let texts = sandbox.read(names.iter().map(|name| project.join(name)).collect()).await?;
    Ok(names.into_iter().zip(texts).collect())
}
