//! How a host follows what the engine does.
//!
//! An observer set with [`Options::observe`](crate::Options::observe) gets a [`Notice`] as each
//! thing happens. The results of background hooks are also queued until the host collects them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::{EventKind, Hook, HookRun, Outcome, lock};

/// Results kept for a host that never collects them. Beyond this the oldest are dropped.
const MAX_QUEUED_RESULTS: usize = 1024;

/// Something that has just happened. `dispatch` numbers the event that it belongs to.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "notice", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Notice<'a> {
    /// An event is being dispatched.
    DispatchStarted { dispatch: u64, event: EventKind },
    /// A hook has started. `index` is its place in the outcome's `hooks`.
    HookStarted { dispatch: u64, index: usize, hook: &'a Hook },
    /// It has ended, or gone to the background.
    HookEnded { dispatch: u64, index: usize, hook: &'a HookRun },
    /// The event has its outcome; or none, if it was cancelled or refused.
    DispatchEnded { dispatch: u64, outcome: Option<&'a Outcome> },
    /// A background hook has ended. The result also waits in
    /// [`Session::take_background`](crate::Session::take_background).
    Background { result: &'a BackgroundResult },
    /// A watched file changed, and the engine dispatched ConfigChange or FileChanged itself.
    Watched { outcome: &'a Outcome },
    /// A change to a settings file is in force; or it is not, because of `refused`.
    Reloaded { file: &'a str, refused: Option<&'a str> },
}

/// What a background hook said when it ended.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BackgroundResult {
    /// The number of the dispatch that started it.
    pub dispatch: u64,
    /// That dispatch's event.
    pub event: EventKind,
    /// How it ran.
    pub hook: HookRun,
    /// Text for the model's next request.
    pub for_model: Vec<String>,
    /// Whether an idle model is to be woken for it (`asyncRewake`).
    pub wake: bool,
}

pub(crate) type Observer = Arc<dyn Fn(Notice) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Notifier {
    observer: Option<Observer>,
    running: TaskTracker,
    results: Mutex<VecDeque<BackgroundResult>>,
}

impl Notifier {
    pub(crate) fn new(observer: Option<Observer>) -> Self {
        let notifier = Self { observer, ..Self::default() };
        // A closed tracker still counts, and its `wait` returns whenever the count is zero.
        notifier.running.close();
        notifier
    }

    pub(crate) fn send(&self, notice: Notice) {
        if let Some(observer) = &self.observer {
            observer(notice);
        }
    }

    pub(crate) fn background_started(&self) -> TaskTrackerToken {
        self.running.token()
    }

    pub(crate) fn background_ended(&self, result: BackgroundResult) {
        let mut results = lock(&self.results);
        if results.len() == MAX_QUEUED_RESULTS {
            results.pop_front();
        }
        results.push_back(result.clone());
        drop(results);
        self.send(Notice::Background { result: &result });
    }

    pub(crate) fn take_background(&self) -> Vec<BackgroundResult> {
        lock(&self.results).drain(..).collect()
    }

    pub(crate) async fn background_idle(&self) {
        self.running.wait().await;
    }
}
