//! Sends messages to the host. They are written on a separate thread, so that a host that reads
//! slowly never delays a hook's timeout.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::message::RpcError;

/// With more output than this waiting, the server reads no more requests until it is written.
const BACKLOG_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct Outbox {
    queue: mpsc::UnboundedSender<Output>,
    /// Bytes not yet written.
    backlog: Arc<AtomicUsize>,
}

enum Output {
    Line(Vec<u8>),
    Flushed(oneshot::Sender<()>),
}

#[derive(Serialize)]
struct Message<'a, T> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value>,
    #[serde(flatten)]
    body: Body<'a, T>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a, T> {
    Call { method: &'a str, params: T },
    Result { result: T },
    Error { error: RpcError },
}

impl Outbox {
    pub(super) fn start(mut writer: impl Write + Send + 'static) -> io::Result<Self> {
        let (queue, mut outputs) = mpsc::unbounded_channel();
        let backlog = Arc::new(AtomicUsize::new(0));
        let outbox = Self { queue, backlog: Arc::clone(&backlog) };
        thread::Builder::new().name("rpc output".into()).spawn(move || {
            while let Some(output) = outputs.blocking_recv() {
                match output {
                    Output::Line(line) => {
                        if writer.write_all(&line).and_then(|()| writer.flush()).is_err() {
                            return;
                        }
                        backlog.fetch_sub(line.len(), Ordering::Relaxed);
                    }
                    Output::Flushed(done) => _ = done.send(()),
                }
            }
        })?;
        Ok(outbox)
    }
    fn send<T: Serialize>(&self, id: Option<&Value>, body: Body<T>) {
        let mut line =
            serde_json::to_vec(&Message { jsonrpc: "2.0", id, body }).expect("a message is JSON");
        line.push(b'\n');
        self.backlog.fetch_add(line.len(), Ordering::Relaxed);
        // If the host has gone, `closed` ends the server.
        _ = self.queue.send(Output::Line(line));
    }

    /// Answers a request. One without an id is a notification, and gets no answer.
    pub(super) fn respond<T: Serialize>(&self, id: Option<&Value>, result: Result<T, RpcError>) {
        if id.is_some() {
            self.send(
                id,
                result.map_or_else(|error| Body::Error { error }, |result| Body::Result { result }),
            );
        }
    }

    pub(super) fn request(&self, id: &str, method: &str, params: &impl Serialize) {
        self.send(Some(&id.into()), Body::Call { method, params });
    }

    pub(super) fn notify(&self, method: &str, params: &impl Serialize) {
        self.send(None, Body::Call { method, params });
    }

    /// Waits until every queued message is written, or writing has failed.
    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        _ = self.queue.send(Output::Flushed(done));
        _ = flushed.await;
    }

    /// Waits if too much output is queued, so that a host that does not read cannot fill memory.
    pub(super) async fn catch_up(&self) {
        if self.backlog.load(Ordering::Relaxed) > BACKLOG_BYTES {
            self.flush().await;
        }
    }

    /// Waits until the host stops reading.
    pub(super) async fn closed(&self) {
        self.queue.closed().await;
    }
}
