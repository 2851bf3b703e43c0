//! Hooks that are functions of the host.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;

use super::Task;
use crate::interpret::{Failure, Reply};
use crate::{Event, EventKind, Handler, Hook, Location, Matcher, Source};

/// Why a callback has no answer. It then counts as silent, unless it blocks on failure.
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

/// The error of a callback whose answer cannot be had, as when its process has gone. Unlike other
/// errors it makes the outcome [unsure](crate::Outcome::unsure), so a call is never allowed.
#[derive(Debug, thiserror::Error)]
#[error("the host is no longer there to answer")]
pub struct Unanswerable;

type Function = dyn Fn(Event) -> BoxFuture<'static, Result<String, CallbackError>> + Send + Sync;

/// A function of the host that answers events.
#[derive(Clone)]
pub struct Callback {
    name: Arc<str>,
    function: Arc<Function>,
}

impl Callback {
    /// A placeholder for a callback that belongs to another process. It has the name, but cannot
    /// answer.
    pub(crate) fn absent(name: &str) -> Self {
        let function = |_| std::future::ready(Err(Unanswerable.into())).boxed();
        Self { name: name.into(), function: Arc::new(function) }
    }

    /// The name that outcomes show.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Callback").field(&self.name).finish()
    }
}

/// A callback, and the events that it is to see. No policy switch turns it off.
///
/// ```
/// use tenter_engine::{CallbackHook, EventKind, answer::Answer};
///
/// let guard = CallbackHook::new(EventKind::PreToolUse, "no web", |_event| async {
///     Ok(Answer::block("This agent stays offline."))
/// })
/// .matcher("WebFetch|WebSearch");
/// ```
#[derive(Clone, Debug)]
pub struct CallbackHook(pub(crate) Hook);

impl CallbackHook {
    /// `function` gives an [`Answer`](crate::answer::Answer), or any JSON of that shape. Its future
    /// is dropped at the timeout; on PreToolUse and on prompts, a timeout blocks.
    pub fn new<F, A>(
        event: EventKind,
        name: &str,
        function: impl Fn(Event) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<A, CallbackError>> + Send + 'static,
        A: Serialize,
    {
        let function =
            move |event| function(event).map(|answer| Ok(serde_json::to_string(&answer?)?)).boxed();
        Self(Hook {
            event,
            matcher: Arc::new(Matcher::new("", event)),
            condition: None,
            handler: Handler::Callback(Callback {
                name: name.into(),
                function: Arc::new(function),
            }),
            timeout: None,
            blocks_on_failure: None,
            once: false,
            status_message: None,
            source: Source::Host,
            location: Location::start_of("<host>"),
            off: None,
        })
    }

    /// Limits it to the events that this matcher fits.
    #[must_use]
    pub fn matcher(mut self, matcher: &str) -> Self {
        self.0.matcher = Arc::new(Matcher::new(matcher, self.0.event));
        self
    }

    /// Replaces the event's default timeout.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = Some(timeout);
        self
    }

    /// As `onFailure: "block"`.
    #[must_use]
    pub fn block_on_failure(mut self) -> Self {
        self.0.blocks_on_failure = Some(true);
        self
    }
}

pub(super) async fn run(task: &Task, callback: &Callback) -> Result<Reply, Failure> {
    let answered = AssertUnwindSafe(async { (callback.function)(task.event().into_owned()).await });
    match answered.catch_unwind().await {
        Ok(Ok(json)) if json == "null" => Ok(Reply::Document(String::new())),
        Ok(Ok(json)) => Ok(Reply::Document(json)),
        Ok(Err(error)) if error.is::<Unanswerable>() => Err(Failure::internal(error.to_string())),
        Ok(Err(error)) => Err(Failure::error_reply(error.to_string())),
        Err(_) => Err(Failure::error_reply("the callback panicked")),
    }
}
