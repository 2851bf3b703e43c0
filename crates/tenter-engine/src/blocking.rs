//! The engine for hosts without an async runtime.

use std::ops::Deref;

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::DropGuard;

use crate::{CancellationToken, Error, Event, Options, Outcome, Result};

/// A [`Session`](crate::Session) with a thread of its own for background hooks and watching.
/// Several threads may dispatch at once. Dropping it shuts it down.
///
/// Its methods must not be called from async code.
pub struct Session {
    session: crate::Session,
    runtime: Handle,
    /// Ends the thread that drives the runtime.
    _driver: DropGuard,
}

impl Session {
    /// See [`crate::Session::start`].
    pub fn start(options: Options) -> Result<Self> {
        let failed = |error| Error::Options(format!("cannot start the engine's thread: {error}"));
        let runtime = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let session = runtime.block_on(crate::Session::start(options))?;
        let (handle, stop) = (runtime.handle().clone(), CancellationToken::new());
        let driver = stop.clone().drop_guard();
        let thread = std::thread::Builder::new().name("tenter".to_owned());
        thread.spawn(move || runtime.block_on(stop.cancelled())).map_err(failed)?;
        Ok(Self { session, runtime: handle, _driver: driver })
    }

    /// See [`crate::Session::dispatch`].
    pub fn dispatch(&self, event: Event) -> Result<Outcome> {
        self.runtime.block_on(self.session.dispatch(event))
    }

    /// As [`Session::dispatch`], but gives `None` if another thread cancels `cancel` first.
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

/// Gives access to the async session's other methods, none of which waits.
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
