//! A session: the engine, with the state that outlives one event.
//!
//! [`dispatch`] takes an event through the stages, with [`runner`] running its hooks. [`state`]
//! holds what changes over time: invoked [`skills`], permission [`updates`], and the count of
//! refused [`stops`]. `watch` reloads the settings when their files change.

mod background;
mod dispatch;
mod runner;
mod save;
mod skills;
mod state;
mod stops;
mod updates;
#[cfg(feature = "watch")]
mod watch;
#[cfg(feature = "watch")]
mod watch_thread;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use self::state::{Snapshot, State};
use crate::answer::PermissionUpdate;
use crate::event::Voting;
use crate::execute::Services;
use crate::load::ComponentKind;
use crate::notice::Notifier;
use crate::permission::PermissionContext;
use crate::plan::Calls;
use crate::{
    BackgroundResult, CallbackHook, Config, Error, Event, Explanation, Options, PermissionMode,
    Plan, Result, lock, storage,
};

/// The hooks of one agent session. Clones share it, and events may be dispatched side by side.
///
/// Dropping the last clone stops what still runs; [`Session::shutdown`] also waits for that.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    id: String,
    transcript: PathBuf,
    services: Arc<Services>,
    state: Mutex<State>,
    dispatches: AtomicU64,
    /// Tells the watcher that there are other files to watch.
    #[cfg(feature = "watch")]
    rewatch: Arc<tokio::sync::Notify>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.services.closing.cancel();
    }
}

impl Session {
    /// Loads the configuration and, with the `watch` feature, follows changes to it.
    pub async fn start(options: Options) -> Result<Self> {
        let session = Self::new(options)?;
        #[cfg(feature = "watch")]
        watch::start(&session)?;
        Ok(session)
    }

    /// Loads the configuration once. This needs no runtime.
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self::over(Arc::new(Config::load(options)?)))
    }

    /// A session of a configuration that is already loaded, perhaps from
    /// [`Drafts`](crate::load::Drafts).
    pub fn over(config: Arc<Config>) -> Self {
        let id =
            config.options.session_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        Self(Arc::new(Shared {
            transcript: config
                .options
                .transcript_path
                .clone()
                .unwrap_or_else(|| storage::transcript_path(&config, &id)),
            id,
            services: Arc::new(Services::new(Notifier::new(config.options.observer.clone()))),
            state: Mutex::new(State::new(config)),
            dispatches: AtomicU64::new(0),
            #[cfg(feature = "watch")]
            rewatch: Arc::default(),
        }))
    }

    /// The id given to events that have none.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The configuration now in force.
    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&lock(&self.0.state).config)
    }

    /// The mode for events that name none. A hook's `updatedPermissions` can change it.
    pub fn permission_mode(&self) -> PermissionMode {
        lock(&self.0.state).mode()
    }

    /// Which hooks would fire on an event. Nothing runs.
    pub fn plan(&self, event: &Event) -> Result<Plan> {
        let snapshot = self.snapshot_for(event)?;
        let context = snapshot.permission_context(event);
        snapshot.plan(event, &context, context.calls(event)?.as_ref())
    }

    /// The plan, with what the rules and the mode say by themselves. Nothing runs.
    pub fn explain(&self, event: &Event) -> Result<Explanation> {
        let snapshot = self.snapshot_for(event)?;
        let context = snapshot.permission_context(event);
        let calls = context.calls(event)?;
        let plan = snapshot.plan(event, &context, calls.as_ref())?;
        let without_hooks =
            || Some(snapshot.rules.decide(&calls.as_ref()?.own, context.mode, Default::default()));
        let ruling = match event.kind().spec().voting {
            Voting::Strictest => plan.refusal().cloned().or_else(without_hooks),
            _ => None,
        };
        Ok(Explanation {
            ruling,
            subject: event.subject().map(str::to_owned),
            findings: snapshot.findings.clone(),
            plan,
        })
    }

    /// Adds a hook of the host's own, for the rest of the session.
    pub fn add_callback(&self, callback: CallbackHook) {
        lock(&self.0.state).change(|state| state.callbacks.push(Arc::new(callback.0)));
        #[cfg(feature = "watch")]
        self.0.rewatch.notify_one();
    }

    /// Registers a skill's hooks for the rest of the session. Dispatching its UserPromptExpansion,
    /// or the PostToolUse of a Skill call, does this too.
    pub fn activate_skill(&self, name: &str) -> Result<()> {
        if !self.register_skill(name)? {
            return Err(Error::Options(format!("there is no skill `{name}`")));
        }
        Ok(())
    }

    /// Returns whether there is such a skill.
    fn register_skill(&self, name: &str) -> Result<bool> {
        let Some(skill) = self.config().component(ComponentKind::Skill, name)? else {
            return Ok(false);
        };
        lock(&self.0.state).change(|state| state.skills.register(skill));
        Ok(true)
    }

    /// Applies and saves permission changes, as after a person's "always allow". Those in a
    /// PermissionRequest hook's answer are applied by [`Session::dispatch`].
    pub fn update_permissions(&self, updates: &[PermissionUpdate]) -> Result<()> {
        lock(&self.0.state)
            .change(|state| updates.iter().try_for_each(|update| updates::apply(state, update)))
    }

    /// The results of the background hooks that have ended since the last call, oldest first.
    pub fn take_background(&self) -> Vec<BackgroundResult> {
        self.0.services.notifier.take_background()
    }

    /// Waits until no background hook is running.
    pub async fn background_finished(&self) {
        self.0.services.notifier.background_idle().await;
    }

    /// What hooks have written to `CLAUDE_ENV_FILE`: a script to run before each shell command.
    pub fn env_script(&self) -> String {
        let folder = lock(&self.0.state).env_folder.clone();
        folder.map(|folder| storage::env_script(&folder, &storage::ENV_EVENTS)).unwrap_or_default()
    }

    /// The state of the standbys that [`Options::warm`] keeps.
    pub fn standbys(&self) -> Vec<crate::WarmReport> {
        self.0.services.standbys.reports()
    }

    /// Stops every running hook and MCP server, and waits until their processes are gone.
    /// Dispatches under way, and later ones, fail with [`Error::Closed`].
    pub async fn shutdown(&self) {
        self.0.services.close().await;
        let made = std::mem::take(&mut lock(&self.0.state).made_folders);
        for folder in made {
            // Env files mean nothing once their session is over; one left behind does no harm.
            _ = std::fs::remove_dir_all(folder);
        }
    }

    fn snapshot_for(&self, event: &Event) -> Result<Arc<Snapshot>> {
        lock(&self.0.state).snapshot_for(event)
    }
}

impl Snapshot {
    fn permission_context<'a>(&'a self, event: &'a Event) -> PermissionContext<'a> {
        let places = &self.config.places;
        let cwd = event
            .text("cwd")
            .map(Path::new)
            .filter(|cwd| cwd.is_absolute())
            .unwrap_or(&places.project);
        PermissionContext {
            rules: &self.rules,
            places,
            cwd,
            mode: event.mode().unwrap_or(self.mode),
        }
    }

    fn plan(
        &self,
        event: &Event,
        context: &PermissionContext,
        calls: Option<&Calls>,
    ) -> Result<Plan> {
        let refusal = match (calls, event.kind().spec().voting) {
            (Some(calls), Voting::Strictest) => self.rules.before_hooks(&calls.own, context.mode),
            _ => None,
        };
        Plan::new(&self.hooks, event, calls, refusal)
    }
}
