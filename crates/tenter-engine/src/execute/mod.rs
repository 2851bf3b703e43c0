//! Stage three: running the handlers that the plan chose.
//!
//! Each type of handler has a module here, and each gives back a raw [`Reply`] for the
//! [`interpret`](crate::interpret) stage. Three types hold the context, from the longest-lived to
//! the shortest: [`Services`] for the session, [`Job`] for one event, and [`Task`] for one hook.
//!
//! The only way to stop a hook is to drop its future. Timeouts, cancellation and shutdown all do
//! that.

mod callback;
mod capture;
mod command;
mod deadline;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "model")]
mod model;
mod process;
pub(crate) mod shell;
mod stand_in;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::callback::{Callback, CallbackError, CallbackHook, Unanswerable};
use self::deadline::Deadline;
#[cfg(feature = "http")]
pub use self::http::http_client;
#[cfg(feature = "model")]
pub use self::model::{Model, ModelError};
pub use self::stand_in::{StandIn, StandIns};
use crate::event::Line;
use crate::interpret::{Failure, Reply};
use crate::notice::Notifier;
use crate::{Config, Event, Handler, Hook, HookRun, View};

/// What lives as long as a session: connections, and work that nobody waits for.
#[derive(Default)]
pub(crate) struct Services {
    /// Background hooks, and process trees being ended.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    pub(crate) notifier: Notifier,
    command_slots: command::Slots,
    pub(crate) standbys: process::Standbys,
    #[cfg(feature = "http")]
    http: http::Clients,
    #[cfg(feature = "mcp")]
    mcp: mcp::Servers,
    #[cfg(feature = "model")]
    model_slots: model::Slots,
}

impl Services {
    pub(crate) fn new(notifier: Notifier) -> Self {
        Self { notifier, ..Self::default() }
    }

    /// Stops everything, and waits until it has stopped.
    pub(crate) async fn close(&self) {
        self.closing.cancel();
        #[cfg(feature = "mcp")]
        self.mcp.close().await;
        self.tasks.close();
        self.tasks.wait().await;
        self.standbys.clear();
    }
}

/// One event being dispatched.
pub(crate) struct Job {
    pub(crate) number: u64,
    pub(crate) event: Event,
    /// Where hooks run: the event's `cwd`, if that exists.
    pub(crate) cwd: PathBuf,
    pub(crate) env_folder: Option<PathBuf>,
    pub(crate) config: Arc<Config>,
    #[cfg_attr(not(feature = "model"), expect(dead_code))]
    pub(crate) rules: Arc<tenter_rules::Rules>,
    pub(crate) services: Arc<Services>,
    /// The event as each [`View`] sees it, written out once for all hooks.
    pub(crate) lines: [OnceLock<Arc<Line>>; 2],
}

/// One hook being run for a [`Job`].
#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) job: Arc<Job>,
    pub(crate) hook: Arc<Hook>,
    /// Its record, before it has run.
    pub(crate) record: HookRun,
    /// Its place among the hooks that fire.
    pub(crate) ordinal: usize,
    pub(crate) view: View,
    pub(crate) limit: Duration,
    /// Called with the reply if the hook ends in the background, to take it through the later
    /// stages.
    pub(crate) when_late: fn(&Self, Reply, Duration),
}

impl Task {
    pub(crate) async fn execute(&self) -> Reply {
        // An `http` hook looks for its stand-in later, once it has passed the allowlists.
        if !matches!(self.hook.handler, Handler::Http(_))
            && let Some(reply) = stand_in::reply(self)
        {
            return reply;
        }
        let replied = match &self.hook.handler {
            Handler::Command(handler) => command::run(self, handler).await,
            Handler::Callback(callback) => self.with_timeout(callback::run(self, callback)).await,
            #[cfg(feature = "http")]
            Handler::Http(handler) => self.with_timeout(Box::pin(http::run(self, handler))).await,
            #[cfg(feature = "mcp")]
            Handler::McpTool(handler) => Box::pin(mcp::run(self, handler)).await,
            #[cfg(feature = "model")]
            Handler::Prompt(handler) | Handler::Agent(handler) => {
                let _slot = self.job.services.model_slots.wait(self.hook.event).await;
                // Tenter's prompts, tools and retries are its own, so a timeout here does not show
                // that Claude Code's would time out.
                match self.with_timeout(Box::pin(model::run(self, handler))).await {
                    Ok(Reply::TimedOut(limit)) => {
                        Err(Failure::internal(format!("no verdict came within {limit:?}")))
                    }
                    other => other,
                }
            }
            #[cfg(not(all(feature = "mcp", feature = "model")))]
            other => Err(Failure::internal(format!(
                "this build of the engine has no `{}` hooks",
                other.kind().name()
            ))),
        };
        replied.unwrap_or_else(Reply::Failed)
    }

    async fn with_timeout(
        &self,
        work: impl Future<Output = Result<Reply, Failure>>,
    ) -> Result<Reply, Failure> {
        let mut deadline = Deadline::after(self.limit);
        tokio::select! {
            biased;
            replied = work => replied,
            () = Deadline::reached(deadline.as_mut()) => Ok(Reply::TimedOut(self.limit)),
        }
    }

    /// The event as this hook receives it: one line, with its newline.
    fn line(&self) -> &Arc<Line> {
        let event = &self.job.event;
        match self.view {
            View::AsBash => self.job.lines[1].get_or_init(|| Arc::new(event.as_bash_call().line())),
            _ => self.job.lines[0].get_or_init(|| Arc::new(event.line())),
        }
    }

    /// The event as this hook sees it.
    fn event(&self) -> std::borrow::Cow<'_, Event> {
        match self.view {
            View::AsBash => std::borrow::Cow::Owned(self.job.event.as_bash_call()),
            _ => std::borrow::Cow::Borrowed(&self.job.event),
        }
    }

    /// Lets a hook go on unawaited; what it says reaches the host when it ends.
    fn detach(&self, work: impl Future<Output = Reply> + Send + 'static) {
        let (task, services) = (self.clone(), &self.job.services);
        let running = services.notifier.background_started();
        services.tasks.spawn(services.closing.clone().run_until_cancelled_owned(async move {
            let started = Instant::now();
            let reply = work.await;
            (task.when_late)(&task, reply, started.elapsed());
            drop(running);
        }));
    }
}
