//! The engine as a JSON-RPC 2.0 server, with one message on each line. `tenter rpc` runs it on
//! standard input and output, and `docs/rpc.md` describes the protocol.
//!
//! The program at the other end is called the host. [`serve`] starts one session for it. Each
//! `dispatch` request runs as its own task, so that it can be cancelled and others can overtake it.
//! Every other method is answered at once.

mod callbacks;
mod message;
mod methods;
mod outbox;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::Value;
use tenter_engine::event::Outline;
use tenter_engine::{CancellationToken, Notice, Options, Session};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use self::callbacks::Callbacks;
use self::message::{Incoming, Request, RpcError};
use self::outbox::Outbox;

/// The most dispatches that can run at once. One more is refused instead of queued, so that the
/// server keeps reading and a `cancel` always gets through.
const MAX_DISPATCHES: usize = 65_536;

/// One line of input from the host.
pub enum Line {
    /// The line's bytes.
    Whole(Vec<u8>),
    /// The line was longer than [`tenter_engine::limits::EVENT_BYTES`], and was discarded.
    TooLong,
}

/// Why the server could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The session could not be started.
    #[error(transparent)]
    Session(#[from] tenter_engine::Error),
    /// The thread that writes the output could not be started.
    #[error(transparent)]
    Thread(#[from] io::Error),
}

struct Server {
    session: Session,
    outbox: Outbox,
    callbacks: Callbacks,
    /// Whether the host wants a notice for the start and end of every dispatch and hook.
    observing: Arc<AtomicBool>,
    /// The running dispatches. Each returns its key in `running`.
    tasks: JoinSet<String>,
    /// Cancels each running dispatch. The key is its request's id, as JSON text.
    running: HashMap<String, CancellationToken>,
}

/// Answers requests until the input ends, the output is closed, the host sends `shutdown`, or
/// `stop` completes. In the last case it returns the value of `stop`, and does not wait for a slow
/// reader.
pub async fn serve<T>(
    options: Options,
    mut input: mpsc::Receiver<Line>,
    output: impl Write + Send + 'static,
    stop: impl Future<Output = T>,
) -> Result<Option<T>, Error> {
    let outbox = Outbox::start(output)?;
    let observing = Arc::new(AtomicBool::new(false));
    let options = options.observe(observer(outbox.clone(), Arc::clone(&observing)));
    let session = Session::start(options).await?;
    let callbacks = Callbacks::new(outbox.clone());
    let mut server = Server {
        session,
        outbox: outbox.clone(),
        callbacks,
        observing,
        tasks: JoinSet::new(),
        running: HashMap::new(),
    };

    let work = async {
        while let Some(line) = input.recv().await {
            if !server.receive(line) {
                return;
            }
            outbox.catch_up().await;
        }
        // The input has ended. Running dispatches are still answered, but their callbacks cannot
        // be.
        server.callbacks.hang_up();
        while server.tasks.join_next().await.is_some() {}
    };
    let stopped = tokio::select! {
        () = work => None,
        () = outbox.closed() => None,
        value = stop => Some(value),
    };
    server.session.shutdown().await;
    while server.tasks.join_next().await.is_some() {}
    if stopped.is_none() {
        outbox.flush().await;
    }
    Ok(stopped)
}

/// Forwards the session's notices. Those that no response would carry are sent even if the host is
/// not observing.
fn observer(outbox: Outbox, observing: Arc<AtomicBool>) -> impl Fn(Notice) + Send + Sync {
    move |notice| {
        let is_always_sent = matches!(
            notice,
            Notice::Background { .. } | Notice::Watched { .. } | Notice::Reloaded { .. }
        );
        if is_always_sent || observing.load(Ordering::Relaxed) {
            outbox.notify("notice", &notice);
        }
    }
}

impl Server {
    /// Acts on one line, and returns whether to keep serving.
    fn receive(&mut self, line: Line) -> bool {
        while let Some(done) = self.tasks.try_join_next() {
            if let Ok(key) = done {
                self.running.remove(&key);
            }
        }
        // Results reach this host as notices, so the session need not keep them.
        self.session.take_background();
        match message::parse(line) {
            Ok(Incoming::Request(request)) => return self.handle(request),
            Ok(Incoming::Response { id, result }) => self.callbacks.answer(&id, result),
            Ok(Incoming::Blank) => {}
            Err((id, error)) => self.outbox.respond::<()>(Some(&id), Err(error)),
        }
        true
    }

    fn handle(&mut self, Request { id, method, params }: Request) -> bool {
        #[derive(Deserialize)]
        struct Cancel {
            id: Value,
        }
        let result = match &*method {
            "dispatch" => match self.dispatch(id.clone(), params) {
                Ok(()) => return true,
                Err(error) => Err(error),
            },
            "cancel" => methods::read(params).map(|Cancel { id }| {
                let dispatch = self.running.get(&id.to_string());
                if let Some(token) = dispatch {
                    token.cancel();
                }
                Value::Bool(dispatch.is_some())
            }),
            "shutdown" => Ok(Value::Null),
            _ => self.call(&method, params),
        };
        self.outbox.respond(id.as_ref(), result);
        method != "shutdown"
    }

    fn dispatch(&mut self, id: Option<Value>, params: Outline) -> Result<(), RpcError> {
        let event = methods::event(params)?;
        let key = id.as_ref().map(Value::to_string).unwrap_or_default();
        if self.tasks.len() >= MAX_DISPATCHES {
            return Err(RpcError::new(
                RpcError::LIMIT,
                format!("over the limit of {MAX_DISPATCHES} dispatches under way"),
            ));
        } else if id.is_some() && self.running.contains_key(&key) {
            return Err(RpcError::new(
                RpcError::INVALID_REQUEST,
                format!("a request with the id {key} is under way"),
            ));
        }
        let session = self.session.clone();
        let outbox = self.outbox.clone();
        let cancel = CancellationToken::new();
        self.running.insert(key.clone(), cancel.clone());
        self.tasks.spawn(async move {
            let result = match cancel.run_until_cancelled(session.dispatch(event)).await {
                Some(result) => result.map_err(RpcError::from),
                None => Err(RpcError::new(RpcError::CANCELLED, "the dispatch was cancelled")),
            };
            outbox.respond(id.as_ref(), result);
            key
        });
        Ok(())
    }
}
