//! Callbacks are hooks that the host implements. When one fires, the server sends the host a
//! `callback` request and waits for the response.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenter_base::lock;
use tenter_engine::tools::Unanswerable;
use tenter_engine::{CallbackError, CallbackHook, Event, EventKind};
use tokio::sync::oneshot;

use super::message::RpcError;
use super::outbox::Outbox;

/// The `params` of `add_callback`. Unknown keys are refused, since a typo could weaken a guard.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Registration {
    event: EventKind,
    name: String,
    #[serde(default)]
    matcher: String,
    /// In seconds.
    timeout: Option<f64>,
    #[serde(default)]
    block_on_failure: bool,
}

/// The callbacks that await a response, by request id. `None` once the host's input has ended.
type Waiting = Option<HashMap<String, oneshot::Sender<Result<Value, String>>>>;

#[derive(Clone)]
pub(super) struct Callbacks {
    outbox: Outbox,
    sent: Arc<AtomicU64>,
    waiting: Arc<Mutex<Waiting>>,
}

impl Callbacks {
    pub(super) fn new(outbox: Outbox) -> Self {
        Self { outbox, sent: Arc::default(), waiting: Arc::new(Mutex::new(Some(HashMap::new()))) }
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        lock(&self.waiting)
    }

    pub(super) fn hook(&self, registration: Registration) -> Result<CallbackHook, RpcError> {
        let Registration { event, name, matcher, timeout, block_on_failure } = registration;
        let (callbacks, own_name) = (self.clone(), name.clone());
        let mut hook = CallbackHook::new(event, &name, move |event| {
            callbacks.clone().ask(own_name.clone(), event)
        })
        .matcher(&matcher);
        if let Some(seconds) = timeout {
            let timeout =
                Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
            hook = hook.timeout(timeout.ok_or_else(|| {
                RpcError::new(
                    RpcError::INVALID_PARAMS,
                    "`timeout` must be a number of seconds above zero",
                )
            })?);
        }
        Ok(if block_on_failure { hook.block_on_failure() } else { hook })
    }

    async fn ask(self, name: String, event: Event) -> Result<Value, CallbackError> {
        #[derive(Serialize)]
        struct Params {
            name: String,
            event: Event,
        }
        let id = format!("callback-{}", self.sent.fetch_add(1, Ordering::Relaxed) + 1);
        let (sender, answer) = oneshot::channel();
        self.waiting().as_mut().ok_or(Unanswerable)?.insert(id.clone(), sender);
        self.outbox.request(&id, "callback", &Params { name, event });
        let _pending = CancelOnDrop { callbacks: &self, id };
        Ok(answer.await.map_err(|_| Unanswerable)??)
    }

    /// An answer that comes after its callback was cancelled is dropped.
    pub(super) fn answer(&self, id: &Value, result: Result<Value, String>) {
        if let Some(sender) = id.as_str().and_then(|id| self.waiting().as_mut()?.remove(id)) {
            _ = sender.send(result);
        }
    }

    /// Fails the callbacks that are waiting, and all later ones.
    pub(super) fn hang_up(&self) {
        self.waiting().take();
    }
}

/// Tells the host when its answer is no longer wanted.
struct CancelOnDrop<'a> {
    callbacks: &'a Callbacks,
    id: String,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if self.callbacks.waiting().as_mut().and_then(|waiting| waiting.remove(&self.id)).is_some()
        {
            self.callbacks.outbox.notify("cancel", &json!({"id": self.id}));
        }
    }
}
