//! Running one hook by itself, as it is written or in another form.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tenter_engine::tools::{CommandHandler, Config, Handler, Hook};
use tenter_engine::{
    CancellationToken, Error, Event, HookRun, Options, Result, Session, StandIn, Status,
};
use tokio::runtime::Runtime;

use super::Profile;
use crate::roster::place;
use crate::staging;

/// What all the runs of a profile share.
pub(super) struct Trials {
    options: Options,
    runtime: Runtime,
    stop: CancellationToken,
    /// Tenter's state in the trials, so that their standbys are apart from the user's.
    state: PathBuf,
}

/// One form of one hook, ready to run.
pub(super) struct Form<'a> {
    trials: &'a Trials,
    hook: Hook,
    session: Session,
    /// The rest before each run, in which a standby gets ready.
    pub(super) pause: Duration,
}

/// One run.
pub(super) struct Run {
    /// How long the session waited.
    pub(super) ms: f64,
    pub(super) said: Said,
}

/// All that the client learns from a run.
#[derive(PartialEq)]
pub(super) struct Said {
    pub(super) status: Status,
    exit_code: Option<i32>,
    stdout: String,
    /// That of a hook which exits 0 goes nowhere, and launchers chatter on it.
    stderr: String,
    env_script: Option<String>,
}

impl Said {
    pub(super) fn is_nothing(&self) -> bool {
        self.status == Status::Success && self.stdout.trim().is_empty()
    }

    pub(super) fn is_failure(&self) -> bool {
        !matches!(self.status, Status::Success | Status::Blocked | Status::Background)
    }
}

impl Trials {
    pub(super) fn new(profile: &Profile, scratch: &Path) -> io::Result<Self> {
        let mut options = profile.options.clone();
        options.dry = true;
        options.spill_dir = Some(scratch.join("spilled"));
        options.environment.set("TENTER_HOME", scratch);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { options, runtime, stop: profile.history.stop.clone(), state: scratch.into() })
    }

    pub(super) fn form(&self, hook: &Hook, handler: Option<&CommandHandler>) -> Result<Form<'_>> {
        let mut hook = hook.clone();
        hook.handler = handler.cloned().map_or(hook.handler, Handler::Command);
        let (mut options, own) = (self.options.clone(), place(&hook));
        // An event can bring an agent's or a skill's hooks with it.
        options.stand_ins =
            Some(Arc::new(move |it| (place(it) != own).then(|| StandIn::Replies(String::new()))));
        let session = Session::over(Arc::new(Config::load(options)?.with_hooks([hook.clone()])));
        Ok(Form { trials: self, hook, session, pause: Duration::ZERO })
    }
}

impl Drop for Trials {
    fn drop(&mut self) {
        if let Ok(folder) = tenter_warm::Folder::open(&self.state) {
            folder.stop();
        }
    }
}

impl Form<'_> {
    fn is_own(&self, hook: &Hook) -> bool {
        place(hook) == place(&self.hook)
    }

    pub(super) fn fires_on(&self, event: &Event) -> bool {
        let plan = self.session.plan(event);
        plan.is_ok_and(|plan| plan.steps().any(|step| step.fires() && self.is_own(step.hook)))
    }

    /// The hook as a standby would be started.
    pub(super) fn as_standby(&self, line: &str) -> tenter_warm::Hook {
        let config = self.session.config();
        let (mut environment, project) =
            (config.hook_environment().clone(), &config.places().project);
        environment.set("CLAUDE_PROJECT_DIR", project);
        environment.set("CLAUDE_CODE_SESSION_ID", self.session.id());
        tenter_warm::Hook::in_shell(line, project, environment.iter())
    }

    pub(super) fn run(&self, event: &Event) -> Result<Run> {
        let (event, _transcript) = staging::with_transcript(&self.session, event.clone())?;
        let work = async {
            tokio::time::sleep(self.pause).await;
            let outcome = self.session.dispatch(event).await?;
            let mut runs = outcome.hooks.into_iter().filter(|run| self.is_own(&run.hook));
            let mut run = runs.find(|run| run.status != Status::Skipped).ok_or(Error::Closed)?;
            let ms = run.duration.as_secs_f64() * 1000.0;
            // Whatever it goes on to do must not slow the next run.
            _ = tokio::time::timeout(self.hook.time_limit(), self.session.background_finished())
                .await;
            run = self.session.take_background().pop().map_or(run, |result| result.hook);
            let HookRun { status, exit_code, stdout, mut stderr, .. } = run;
            stderr.retain(|_| exit_code != Some(0));
            let env_script = outcome.extras.env_script;
            Ok(Run { ms, said: Said { status, exit_code, stdout, stderr, env_script } })
        };
        self.trials
            .runtime
            .block_on(self.trials.stop.run_until_cancelled(work))
            .ok_or(Error::Closed)?
    }
}

impl Drop for Form<'_> {
    fn drop(&mut self) {
        self.trials.runtime.block_on(self.session.shutdown());
    }
}

pub(super) fn median(times: impl Iterator<Item = f64>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or_default()
}
