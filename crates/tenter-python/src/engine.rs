//! A session with the thread that runs it. Nothing here touches the interpreter.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tenter_engine::{Error, Event, Result, Session};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use crate::lock;
use crate::mailbox::{Ending, Mailbox};
use crate::options::Given;

pub(crate) type Work = Pin<Box<dyn Future<Output = Ending> + Send>>;

pub(crate) struct Engine {
    pub(crate) session: Session,
    pub(crate) mailbox: Arc<Mailbox>,
    handle: Handle,
    runtime: Mutex<Option<Runtime>>,
}

impl Engine {
    pub(crate) fn start(given: Given) -> Result<Self> {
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
        let patience =
            seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        let session = self.session.clone();
        Box::pin(async move {
            // Those that are not done by then go on.
            _ = timeout(patience.unwrap_or(Duration::MAX), session.background_finished()).await;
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

    /// Does on this thread what needs no waiting. An event without hooks ends here; otherwise the
    /// handover to the engine's thread overlaps with the hooks' start-up.
    pub(crate) fn begin(&self, work: &mut Work) -> Poll<Ending> {
        let _entered = self.handle.enter();
        work.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }

    /// Does the rest on the engine's thread. `deliver` is called once, however the work ends.
    pub(crate) fn hand_over(
        &self,
        work: Work,
        deliver: impl FnOnce(Ending) + Send + 'static,
    ) -> AbortHandle {
        let mut courier = Courier(Some(deliver));
        self.handle.spawn(async move { courier.deliver(work.await) }).abort_handle()
    }

    /// Returns when every hook's process is gone, also if another thread began the closing.
    pub(crate) fn close(&self) {
        let mut runtime = lock(&self.runtime);
        if let Some(runtime) = runtime.take() {
            runtime.block_on(self.session.shutdown());
            runtime.shutdown_background();
            self.mailbox.set_bell(None);
        }
    }
}

struct Courier<F: FnOnce(Ending)>(Option<F>);

impl<F: FnOnce(Ending)> Courier<F> {
    fn deliver(&mut self, ending: Ending) {
        if let Some(deliver) = self.0.take() {
            deliver(ending);
        }
    }
}

impl<F: FnOnce(Ending)> Drop for Courier<F> {
    fn drop(&mut self) {
        self.deliver(Err(Error::Closed));
    }
}
