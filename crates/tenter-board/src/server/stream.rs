//! `/api/stream`, the server-sent events that keep a page up to date.
//!
//! There is no queue. Each frame is built once the last has been taken, from the revision that the
//! reader has, so a stalled browser costs one frame of memory and delays nobody.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::{Board, Device, InUse, lock};

/// Changes within about one refresh of a screen share a frame.
const INTERVAL: Duration = Duration::from_millis(10);
const HEARTBEAT: Duration = Duration::from_secs(15);

struct Reader {
    board: Board,
    device: Device,
    changes: watch::Receiver<u64>,
    /// The revision and the time of the last frame.
    last: Option<(u64, Instant)>,
    _in_use: InUse,
}

pub(super) fn respond(board: &Board, device: Device) -> Response {
    let (changes, _in_use) = (board.changes(), board.mark_in_use());
    lock(&board.0.watchers).push(device.id.clone());
    let reader = Reader { board: board.clone(), device, changes, last: None, _in_use };
    let frames = futures_util::stream::unfold(reader, async |mut reader| {
        Some((Ok::<_, Infallible>(reader.next().await?), reader))
    });
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(frames)).into_response()
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut watchers = lock(&self.board.0.watchers);
        if let Some(own) = watchers.iter().position(|id| *id == self.device.id) {
            watchers.swap_remove(own);
        }
    }
}

impl Reader {
    /// Waits for the next frame. Returns `None` once the device is revoked.
    async fn next(&mut self) -> Option<Vec<u8>> {
        if let Some((_, sent_at)) = self.last {
            sleep_until(sent_at + INTERVAL).await;
            tokio::select! {
                biased;
                () = self.board.revocation(&self.device.id) => return None,
                _ = self.changes.changed() => {}
                () = sleep(HEARTBEAT) => {}
            }
        }
        self.changes.mark_unchanged();
        let update = self.board.update(self.last.map(|(revision, _)| revision));
        self.last = Some((update.revision, Instant::now()));
        let mut frame = b"data: ".to_vec();
        serde_json::to_writer(&mut frame, &update).ok()?;
        frame.extend(b"\n\n");
        Some(frame)
    }
}
