//! The host's Python functions, as the engine's callbacks and model.
//!
//! The Python package keeps the functions, and gives each a number. Calling one posts that number
//! to the [`Mailbox`], and waits for the answer.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use pyo3::prelude::*;
use serde_json::Value;
use tenter_engine::{CallbackHook, Error, Event, Model, ModelError, Result};

use crate::mailbox::Mailbox;

/// A callback hook, as the package describes it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Registration {
    function: usize,
    event: String,
    name: String,
    matcher: String,
    timeout: Option<f64>,
    block_on_failure: bool,
}

impl Registration {
    pub(crate) fn hook(self, mailbox: &Arc<Mailbox>) -> Result<CallbackHook> {
        let (mailbox, function) = (Arc::clone(mailbox), self.function);
        let ask = move |event: Event| {
            let mailbox = Arc::clone(&mailbox);
            async move { mailbox.ask(function, event.into_fields().into()).await }
        };
        let mut hook =
            CallbackHook::new(self.event.parse()?, &self.name, ask).matcher(&self.matcher);
        if let Some(seconds) = self.timeout {
            let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
            hook = hook.timeout(timeout.ok_or_else(|| {
                Error::Options(format!(
                    "`timeout` is {seconds}, not a number of seconds above zero"
                ))
            })?);
        }
        Ok(if self.block_on_failure { hook.block_on_failure() } else { hook })
    }
}

pub(crate) struct HostModel {
    pub(crate) mailbox: Arc<Mailbox>,
    pub(crate) function: usize,
}

impl Model for HostModel {
    fn complete<'a>(&'a self, request: &'a Value) -> BoxFuture<'a, Result<Value, ModelError>> {
        Box::pin(self.mailbox.ask(self.function, request.clone()))
    }
}
