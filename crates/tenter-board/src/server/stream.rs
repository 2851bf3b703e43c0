//! The event stream. It has no queue: each frame is worked out when the last has been taken, from
//! the revision that the reader has. A stalled browser costs one frame and delays nobody.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::{Attending, Board, Device, lock};

/// Changes within about one refresh of a screen share a frame.
const PACE: Duration = Duration::from_millis(10);
const HEARTBEAT: Duration = Duration::from_secs(15);

struct Reader {
    board: Board,
    device: Device,
    changes: watch::Receiver<u64>,
    last: Option<(u64, Instant)>,
    _attending: Attending,
}

pub(super) fn respond(board: &Board, device: Device) -> Response {
    let (changes, _attending) = (board.changes(), board.attend());
    lock(&board.0.watchers).push(device.id.clone());
    let reader = Reader { board: board.clone(), device, changes, last: None, _attending };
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
    /// None once the device is revoked.
    async fn next(&mut self) -> Option<Vec<u8>> {
        if let Some((_, sent_at)) = self.last {
            sleep_until(sent_at + PACE).await;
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
