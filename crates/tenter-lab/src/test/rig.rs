//! Putting one test through the engine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_base::{GIT_PLACES, lock};
use tenter_engine::tools::load::read_text;
use tenter_engine::tools::{Config, Hook};
use tenter_engine::{
    BackgroundResult, CancellationToken, Event, HookRun, Options, Outcome, Session, StandIn, Status,
};

use super::copy::{Copy, Original};
use super::doubt::doubt;
use super::expect::{self, Mismatch};
use super::stand_in::{self, asks_a_model};
use super::watched::scripts;
use super::{Error, Result, Test};
use crate::staging;

/// How long background hooks get: when the test looks at what they did, and when it does not.
const BACKGROUND_WAIT: Duration = Duration::from_secs(60);
const BACKGROUND_GRACE: Duration = Duration::from_millis(500);

/// What a project's tests have in common.
pub struct Rig {
    pub(super) options: Options,
    pub(super) config: Config,
    jobs: usize,
    pub(super) stop: CancellationToken,
    used_copies: Mutex<Vec<Copy>>,
    _scratch: TempDir,
}

/// How one run departs from the test as written.
#[derive(Default)]
pub(super) struct Twist {
    /// Runs in this copy; a test with `files` gets one of its own, under the same folder name.
    pub(super) copy: Option<Arc<Copy>>,
    /// The hook at this [`place`] meets this end.
    pub(super) sabotage: Option<(String, StandIn)>,
}

/// A test, made ready to fire.
pub(super) struct Stage {
    /// With the project's path filled in.
    pub(super) test: Test,
    pub(super) options: Options,
    pub(super) copy: Option<Arc<Copy>>,
}

/// One run of one test.
pub struct Trial {
    /// What was fired.
    pub event: Event,
    /// The engine's verdict.
    pub outcome: Outcome,
    /// What the background hooks said.
    pub background: Vec<BackgroundResult>,
    /// What it ran under. The project is a scratch copy if the test has `files`.
    pub config: Arc<Config>,
    /// The expectations that do not hold.
    pub mismatches: Vec<Mismatch>,
    /// Why the outcome proves nothing, whatever it fits.
    pub doubt: Option<String>,
    /// How long it took.
    pub duration: Duration,
}

impl Rig {
    /// The user's own folder is hidden unless `options` names the `user` source, and the managed
    /// folder unless `with_managed`. Cancelling `stop` ends what runs, and fails what is still to.
    pub fn new(
        mut options: Options,
        with_managed: bool,
        jobs: usize,
        stop: CancellationToken,
    ) -> Result<Self> {
        let scratch = TempDir::with_prefix("tenter-").map_err(Error::io(std::env::temp_dir()))?;
        let is_kept = |(name, _): &(&OsStr, _)| !GIT_PLACES.iter().any(|own| name == own);
        options.environment = options.environment.iter().filter(is_kept).collect();
        if !options.setting_sources.user {
            options.environment.set("CLAUDE_CONFIG_DIR", scratch.path().join("config"));
        }
        if !with_managed {
            options.managed_dir = Some(scratch.path().join("managed"));
        }
        options.spill_dir = Some(scratch.path().join("spill"));
        options.dry = true;
        for folder in &mut options.plugin_dirs {
            *folder = folder.canonicalize().map_err(Error::io(&*folder))?;
        }
        let config = Config::load(options.clone())?;
        Ok(Self { options, config, jobs, stop, used_copies: Mutex::default(), _scratch: scratch })
    }

    /// The project's configuration, as a test with no set-up of its own has it.
    pub fn config(&self) -> &Config {
        &self.config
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

    pub(super) async fn copy(&self, folder: &'static str) -> Result<Arc<Copy>> {
        let places = self.config.places().clone();
        let scripts = self.all_hooks().flat_map(|hook| scripts(&hook, &places.project)).collect();
        let original = Original { places, environment: self.options.environment.clone(), scripts };
        let used = {
            let mut all = lock(&self.used_copies);
            all.iter().position(|copy| copy.folder == folder).map(|at| all.swap_remove(at))
        };
        let make =
            move || used.and_then(Copy::restored).map_or_else(|| Copy::of(&original, folder), Ok);
        let copied = tokio::task::spawn_blocking(make);
        copied.await.map_err(|error| Error::Other(error.to_string()))?.map(Arc::new)
    }

    pub(super) async fn stage(&self, test: &Test, twist: &Twist) -> Result<Stage> {
        if self.stop.is_cancelled() {
            return Err(tenter_engine::Error::Closed.into());
        }
        let copy = match &twist.copy {
            shared if test.files.is_empty() => shared.clone(),
            shared => Some(self.copy(shared.as_ref().map_or("", |copy| copy.folder)).await?),
        };
        let original = &self.config.places().project;
        let project = copy.as_ref().map_or(original, |copy| &copy.project);
        let test = test.placed_in(project);
        copy.iter().try_for_each(|copy| copy.add(&test.files))?;

        let mut options = self.options.clone();
        options.project.clone_from(project);
        let moved =
            |folder: &PathBuf| project.join(folder.strip_prefix(original).unwrap_or(folder));
        let own_plugins = test.plugin_dir.iter().map(|folder| project.join(folder));
        options.plugin_dirs = options.plugin_dirs.iter().map(moved).chain(own_plugins).collect();
        let cwd = test.cwd.iter().map(|folder| project.join(folder));
        if let Some(missing) =
            options.plugin_dirs.iter().cloned().chain(cwd).find(|at| !at.is_dir())
        {
            let name = missing.strip_prefix(project).unwrap_or(&missing).display();
            return Err(Error::Other(format!("there is no folder `{name}`")));
        }
        let file_or_json = |text: &str| match text.trim_start().starts_with('{') {
            true => text.to_owned(),
            false => project.join(text).to_string_lossy().into_owned(),
        };
        if let Some(settings) = &test.settings {
            options.settings = Some(settings.as_str().map_or(settings.to_string(), file_or_json));
        }
        options.mcp_configs.extend(test.mcp_config.iter().map(|text| file_or_json(text)));
        options.permission_mode = test.mode()?.or(options.permission_mode);
        test.env.iter().for_each(|(name, value)| options.environment.set(name, value));

        let (specs, sabotage, root) =
            (test.stand_ins.clone(), twist.sabotage.clone(), project.clone());
        options.stand_ins = Some(Arc::new(move |hook| match &sabotage {
            Some((victim, end)) if *victim == place(hook, &root) => Some(end.clone()),
            // A test never spends tokens.
            _ => stand_in::find(&specs, hook).or(asks_a_model(hook).then_some(StandIn::Crashes)),
        }));
        Ok(Stage { test, options, copy })
    }

    pub(super) async fn trial(&self, test: &Test, twist: &Twist) -> Result<Trial> {
        let started = Instant::now();
        let Stage { test, options, copy } = self.stage(test, twist).await?;
        let session = Session::new(options)?;
        let config = session.config();
        let project = &config.places().project;
        let event = test.event(project)?;
        let event = staging::situate(&session, event, &test.skill, test.agent.as_deref())?;
        let (event, _transcript) = staging::with_transcript(&session, event)?;

        let looks_later = ["files", "background"].iter().any(|key| test.expect.contains_key(*key));
        let patience = if looks_later { BACKGROUND_WAIT } else { BACKGROUND_GRACE };
        let fire = async {
            let outcome = session.dispatch(event.clone()).await;
            _ = tokio::time::timeout(patience, session.background_finished()).await;
            outcome
        };
        let outcome = self.stop.run_until_cancelled(fire).await;
        let background = session.take_background();
        session.shutdown().await;
        let outcome = outcome.unwrap_or(Err(tenter_engine::Error::Closed))?;

        let mut actual = json!(outcome);
        actual["background"] = json!(background);
        actual["ran"] = ran(&outcome).map(|run| name(&run.hook, project)).collect();
        actual["files"] = files(&test, project)?;
        lock(&self.used_copies).extend(copy.and_then(Arc::into_inner));
        let (mismatches, doubt) =
            (expect::mismatches(&test.expect, &actual), doubt(&test, &outcome));
        Ok(Trial {
            event,
            outcome,
            background,
            config,
            mismatches,
            doubt,
            duration: started.elapsed(),
        })
    }
}

impl Trial {
    /// Whether the test passed.
    pub fn holds(&self) -> bool {
        self.mismatches.is_empty() && self.doubt.is_none()
    }

    pub(super) fn project(&self) -> &Path {
        &self.config.places().project
    }
}

pub(super) fn ran(outcome: &Outcome) -> impl Iterator<Item = &HookRun> {
    outcome.hooks.iter().filter(|run| run.status != Status::Skipped)
}

/// Where a hook is written, in words that are the same in every copy of the project.
pub(super) fn place(hook: &Hook, project: &Path) -> String {
    let at = &hook.location;
    format!(
        "{}:{}:{}",
        at.file.strip_prefix(project).unwrap_or(&at.file).display(),
        at.line,
        at.column
    )
}

/// What `ran` is matched against.
pub(super) fn name(hook: &Hook, project: &Path) -> String {
    format!("{} ({})", hook.handler.label(), place(hook, project))
}

/// The files that the test asks about, as the hooks left them.
pub(super) fn files(test: &Test, project: &Path) -> Result<Value> {
    let asked = test.expect.get("files").and_then(Value::as_object).into_iter().flatten();
    let read = |(name, _): (&String, _)| {
        Ok((name.clone(), json!(read_text(&project.join(name)).map_err(Error::io(name))?)))
    };
    asked.map(read).collect()
}
