//! Running one hook by itself in a sandbox, as it is written or in another form.

use std::cell::RefCell;
use std::time::Duration;

use tenter_engine::tools::{CommandHandler, Hook};
use tenter_engine::{Event, HookRun, Status};
use tokio::runtime::Runtime;

use crate::sandbox::{Effect, Firing, Hindrance, Only, Sandbox, Setup};
use crate::{Error, Result};

/// What all the runs of one hook share. Each run sees what the earlier ones wrote.
pub(super) struct Trials<'a> {
    runtime: &'a Runtime,
    sandbox: RefCell<Sandbox<'a>>,
    setup: Setup,
    hook: &'a Hook,
    /// The hook's place in the roster.
    position: usize,
}

/// One form of the hook, ready to run.
pub(super) struct Form<'t, 'a> {
    trials: &'t Trials<'a>,
    session: usize,
    /// The rest before each run, in which a standby gets ready.
    pub(super) pause: Duration,
}

/// One run.
pub(super) struct Run {
    /// How long the session waited.
    pub(super) ms: f64,
    pub(super) response: Response,
    /// Why it may have acted otherwise for real.
    pub(super) hindrance: Option<Hindrance>,
}

/// All that Claude Code learns from a run.
#[derive(PartialEq)]
pub(super) struct Response {
    pub(super) status: Status,
    exit_code: Option<i32>,
    stdout: String,
    /// Empty for a hook that exits 0: nobody sees that stderr, and launchers write progress to it.
    stderr: String,
    env_script: Option<String>,
}

impl Response {
    pub(super) fn is_nothing(&self) -> bool {
        self.status == Status::Success && self.stdout.trim().is_empty()
    }

    pub(super) fn is_failure(&self) -> bool {
        !matches!(self.status, Status::Success | Status::Blocked | Status::Background)
    }
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        runtime: &'a Runtime,
        sandbox: Sandbox<'a>,
        setup: Setup,
        (position, hook): (usize, &'a Hook),
    ) -> Self {
        Self { runtime, sandbox: RefCell::new(sandbox), setup, hook, position }
    }

    pub(super) fn form(&self, handler: Option<&CommandHandler>) -> Result<Form<'_, 'a>> {
        let mut setup = self.setup.clone();
        setup.only = Some(Only { position: self.position, handler: handler.cloned() });
        let session = self.runtime.block_on(self.sandbox.borrow_mut().open(setup))?;
        Ok(Form { trials: self, session, pause: Duration::ZERO })
    }

    /// What all the runs so far would have done.
    pub(super) fn effects(&self) -> Result<Vec<Effect>> {
        Ok(self.runtime.block_on(self.sandbox.borrow_mut().effects())?.unwrap_or_default())
    }

    pub(super) fn close(self) {
        self.runtime.block_on(self.sandbox.into_inner().close());
    }
}

impl Form<'_, '_> {
    pub(super) fn run(&self, event: &Event) -> Result<Run> {
        let Trials { runtime, sandbox, hook, .. } = self.trials;
        std::thread::sleep(self.pause);
        // Wait for a background hook, so that its work does not slow the next run.
        let firing = Firing { background_wait: hook.time_limit(), ..Firing::of(event.clone()) };
        let mut fired = runtime.block_on(sandbox.borrow_mut().fire(self.session, firing))?;

        let hindrance = fired.hindrance_of(hook).cloned();
        let is_own =
            |run: &HookRun| run.hook.location == hook.location && run.status != Status::Skipped;
        let run = fired.outcome.hooks.into_iter().find(is_own);
        let run = run.ok_or_else(|| Error::other("the settings have changed"))?;
        let ms = run.duration.as_secs_f64() * 1000.0;
        let HookRun { status, exit_code, stdout, mut stderr, .. } =
            fired.background.pop().map_or(run, |result| result.hook);
        if exit_code == Some(0) {
            stderr.clear();
        }
        let env_script = fired.outcome.extras.env_script;
        Ok(Run {
            ms,
            response: Response { status, exit_code, stdout, stderr, env_script },
            hindrance,
        })
    }
}

pub(super) fn median(times: impl Iterator<Item = f64>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or_default()
}
