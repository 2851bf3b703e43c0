//! Setting watches without holding up a dispatch.
//!
//! The system's watcher takes a new folder only once it has read every notice that is queued.
//! Beside a busy writer that can take for ever, so it must not happen on a thread that runs hooks.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use tokio::sync::oneshot;

use crate::{Error, PathWatcher, Result};

/// How long a reload waits for the watches to be set.
const WATCH_TIMEOUT: Duration = Duration::from_millis(250);

/// A [`PathWatcher`] on a thread of its own, which ends when this is dropped.
pub(super) struct WatchThread(mpsc::SyncSender<(Vec<PathBuf>, oneshot::Sender<()>)>);

impl WatchThread {
    pub(super) fn start(mut watcher: PathWatcher) -> Result<Self> {
        let (requests, received) = mpsc::sync_channel(1);
        let own = Self(requests);
        let work = move || {
            for (paths, done) in received {
                if let Some(failure) = watcher.follow(paths).failure {
                    tracing::warn!("{failure}");
                }
                _ = done.send(());
            }
        };
        std::thread::Builder::new()
            .spawn(work)
            .map_err(|error| Error::Options(format!("cannot watch the settings files: {error}")))?;
        Ok(own)
    }

    /// Whether the watches were set in good time. If not, ask again.
    pub(super) async fn follow(&self, paths: Vec<PathBuf>) -> bool {
        let (done, finished) = oneshot::channel();
        let is_asked = self.0.try_send((paths, done)).is_ok();
        // If the thread is busy, the whole timeout is still spent, so that the caller's retries do
        // not spin.
        let answer = async { if is_asked { finished.await } else { std::future::pending().await } };
        tokio::time::timeout(WATCH_TIMEOUT, answer).await.is_ok()
    }
}

// Only on Linux is a watch known to wait for the queue.
#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[tokio::test]
    async fn a_queue_that_never_drains_holds_nothing_up() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let is_busy = Arc::new(AtomicBool::new(true));
        // Each notice causes another, as when a tracer writes its log into the folder.
        let (echo, again) = (log.clone(), Arc::clone(&is_busy));
        let watcher = PathWatcher::new(move || {
            if again.load(Ordering::SeqCst) {
                std::fs::write(&echo, "x").unwrap();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let thread = WatchThread::start(watcher.unwrap()).unwrap();
        while !thread.follow(vec![log.clone()]).await {}

        std::fs::write(&log, "x").unwrap();
        for _ in 0..3 {
            assert!(!thread.follow(vec![log.clone()]).await);
        }
        is_busy.store(false, Ordering::SeqCst);
        while !thread.follow(vec![log.clone()]).await {}
    }
}
