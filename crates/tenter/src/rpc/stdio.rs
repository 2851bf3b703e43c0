//! Standard input and output, each on a thread, so that a host that is slow to read or write never
//! holds up a hook's timeout.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::message::Fault;
use crate::input::{Line, Reader};

const BACKLOG_BYTES: usize = 64 << 20;

pub(super) struct Inbox(mpsc::Receiver<Line>);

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

pub(super) fn open() -> io::Result<(Inbox, Outbox)> {
    let (lines, inbox) = mpsc::channel(1);
    thread::Builder::new().name("stdin".into()).spawn(move || {
        let mut stdin = Reader::new(io::stdin().lock());
        while let Ok(Some(line)) = stdin.line()
            && lines.blocking_send(line).is_ok()
        {}
    })?;
    let (queue, mut outputs) = mpsc::unbounded_channel();
    let backlog = Arc::new(AtomicUsize::new(0));
    let outbox = Outbox { queue, backlog: Arc::clone(&backlog) };
    thread::Builder::new().name("stdout".into()).spawn(move || {
        let mut stdout = io::stdout().lock();
        while let Some(output) = outputs.blocking_recv() {
            match output {
                Output::Line(line) if stdout.write_all(&line).is_err() => return,
                Output::Line(line) => _ = backlog.fetch_sub(line.len(), Ordering::Relaxed),
                Output::Flushed(done) => _ = done.send(()),
            }
        }
    })?;
    Ok((Inbox(inbox), outbox))
}

impl Inbox {
    pub(super) async fn next(&mut self) -> Option<Line> {
        self.0.recv().await
    }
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
    Error { error: Fault },
}

impl Outbox {
    fn send<T: Serialize>(&self, id: Option<&Value>, body: Body<T>) {
        let mut line =
            serde_json::to_vec(&Message { jsonrpc: "2.0", id, body }).expect("a message is JSON");
        line.push(b'\n');
        self.backlog.fetch_add(line.len(), Ordering::Relaxed);
        // If the host has gone, `closed` ends the server.
        _ = self.queue.send(Output::Line(line));
    }

    pub(super) fn respond<T: Serialize>(&self, id: Option<&Value>, result: Result<T, Fault>) {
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

    /// Waits until all that was sent has been written, or never can be.
    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        _ = self.queue.send(Output::Flushed(done));
        _ = flushed.await;
    }

    /// Waits for a host that sends much and reads nothing.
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
