//! A session with the thread that runs it. Nothing here touches the interpreter.
//!
//! Each operation is a [`Work`] future. The caller polls it once on its own thread, and hands it
//! over to the engine's thread if it is not done.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tenter_engine::{Error, Event, Result, Session};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use crate::lock;
use crate::mailbox::{Mailbox, WorkResult};
use crate::options::SessionOptions;

pub(crate) type Work = Pin<Box<dyn Future<Output = WorkResult> + Send>>;

pub(crate) struct Engine {
    pub(crate) session: Session,
    pub(crate) mailbox: Arc<Mailbox>,
    handle: Handle,
    runtime: Mutex<Option<Runtime>>,
}

impl Engine {
    pub(crate) fn start(given: SessionOptions) -> Result<Self> {
        let (mailbox, watch) = (Arc::default(), given.watch);
        let options = given.options(&mailbox)?;
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("tenter")
            .enable_all()
            .build();
        let runtime = runtime.map_err(|error| {
            Error::Options(format!("cannot start the engine's thread: {error}"))
        })?;
        let session =
            if watch { runtime.block_on(Session::start(options)) } else { Session::new(options) }?;
        Ok(Self {
            session,
            mailbox,
            handle: runtime.handle().clone(),
            runtime: Mutex::new(Some(runtime)),
        })
    }

    pub(crate) fn dispatch(&self, event: Event) -> Work {
        let session = self.session.clone();
        Box::pin(async move { Ok(Some(Box::new(session.dispatch(event).await?))) })
    }

    pub(crate) fn background_finished(&self, seconds: Option<f64>) -> Work {
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        let session = self.session.clone();
        Box::pin(async move {
            // Those that are not done by then go on.
            _ = timeout(limit.unwrap_or(Duration::MAX), session.background_finished()).await;
            Ok(None)
        })
    }

    pub(crate) fn shutdown(&self) -> Work {
        let session = self.session.clone();
        Box::pin(async move {
            session.shutdown().await;
            Ok(None)
        })
    }

    /// Polls the work once on this thread. An event without hooks finishes here. For any other, the
    /// hooks are already starting while the work is handed over.
    pub(crate) fn begin(&self, work: &mut Work) -> Poll<WorkResult> {
        let _entered = self.handle.enter();
        work.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }

    /// Does the rest on the engine's thread. `deliver` is called once, however the work ends.
    pub(crate) fn hand_over(
        &self,
        work: Work,
        deliver: impl FnOnce(WorkResult) + Send + 'static,
    ) -> AbortHandle {
        let mut delivery = DeliverOnce(Some(deliver));
        self.handle.spawn(async move { delivery.deliver(work.await) }).abort_handle()
    }

    /// Returns when every hook's process is gone, also if another thread began the closing.
    pub(crate) fn close(&self) {
        let mut runtime = lock(&self.runtime);
        if let Some(runtime) = runtime.take() {
            runtime.block_on(self.session.shutdown());
            runtime.shutdown_background();
            self.mailbox.set_wake_socket(None);
        }
    }
}

/// Calls its function exactly once: with the result, or with an error if the work is dropped first.
struct DeliverOnce<F: FnOnce(WorkResult)>(Option<F>);

impl<F: FnOnce(WorkResult)> DeliverOnce<F> {
    fn deliver(&mut self, result: WorkResult) {
        if let Some(deliver) = self.0.take() {
            deliver(result);
        }
    }
}

impl<F: FnOnce(WorkResult)> Drop for DeliverOnce<F> {
    fn drop(&mut self) {
        self.deliver(Err(Error::Closed));
    }
}
