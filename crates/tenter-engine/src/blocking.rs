//! The engine for hosts without an async runtime.

use std::ops::Deref;

use tokio::runtime::{Builder, Runtime};

use crate::{CancellationToken, Error, Event, Options, Outcome, Result};

/// A [`Session`](crate::Session) with a thread of its own for background hooks and watching.
/// Several threads may dispatch at once. Dropping it shuts it down.
///
/// Its methods must not be called from async code.
pub struct Session {
    session: crate::Session,
    runtime: Runtime,
}

impl Session {
    /// See [`crate::Session::start`].
    pub fn start(options: Options) -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("tenter")
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| {
            Error::Options(format!("cannot start the engine's thread: {error}"))
        })?;
        Ok(Self { session: runtime.block_on(crate::Session::start(options))?, runtime })
    }

    /// See [`crate::Session::dispatch`].
    pub fn dispatch(&self, event: Event) -> Result<Outcome> {
        self.runtime.block_on(self.session.dispatch(event))
    }

    /// The same, unless `cancel` is cancelled first, from any thread.
    pub fn dispatch_until(
        &self,
        event: Event,
        cancel: &CancellationToken,
    ) -> Option<Result<Outcome>> {
        self.runtime.block_on(cancel.run_until_cancelled(self.session.dispatch(event)))
    }

    /// See [`crate::Session::background_finished`].
    pub fn background_finished(&self) {
        self.runtime.block_on(self.session.background_finished());
    }

    /// See [`crate::Session::shutdown`].
    pub fn shutdown(&self) {
        self.runtime.block_on(self.session.shutdown());
    }
}

/// The methods that never wait are the async session's.
impl Deref for Session {
    type Target = crate::Session;

    fn deref(&self) -> &crate::Session {
        &self.session
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.shutdown();
    }
}
