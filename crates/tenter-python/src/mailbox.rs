//! The queue from the engine's threads to Python, and the socket that wakes Python's event loop.
//!
//! The engine posts a [`Message`] and writes one byte to the socket. The event loop sees the byte,
//! takes all the messages, and answers any calls. A ticket ties each answer to its request.

use std::collections::HashMap;
use std::io::Write;
use std::net::Shutdown;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pythonize::pythonize;
use serde_json::Value;
use tenter_engine::{CallbackError, Notice, Outcome, Result};
use tenter_system::socket::PairEnd as WakeSocket;
use tokio::sync::oneshot;

use crate::error::raise;
use crate::{lock, outcome};

/// How a piece of work ended. A dispatch has an outcome; other waits have none.
pub(crate) type WorkResult = Result<Option<Box<Outcome>>>;

pub(crate) type Answer = Result<Value, String>;

pub(crate) enum Message {
    /// The wait with this ticket is over.
    Ended(u64, WorkResult),
    /// The host's function number `function` is to be called.
    Call { ticket: u64, function: usize, argument: Value },
    /// That call's answer is no longer wanted.
    Cancel(u64),
}

impl Message {
    /// As `(kind, ticket, content)`.
    pub(crate) fn into_python(self, py: Python) -> PyResult<(&'static str, u64, Py<PyAny>)> {
        Ok(match self {
            Self::Ended(ticket, Ok(ended)) => {
                ("result", ticket, ended.map(outcome::Outcome).into_py_any(py)?)
            }
            Self::Ended(ticket, Err(error)) => ("error", ticket, raise(error).into_py_any(py)?),
            Self::Call { ticket, function, argument } => {
                ("call", ticket, (function, pythonize(py, &argument)?).into_py_any(py)?)
            }
            Self::Cancel(ticket) => ("cancel", ticket, py.None()),
        })
    }
}

#[derive(Default)]
pub(crate) struct Mailbox {
    contents: Mutex<Contents>,
    tickets: AtomicU64,
    asked: Mutex<HashMap<u64, oneshot::Sender<Answer>>>,
}

#[derive(Default)]
struct Contents {
    messages: Vec<Message>,
    notices: Vec<Value>,
    socket: Option<WakeSocket>,
    /// Whether a byte has been written since the messages were last taken. One is enough, so the
    /// socket never fills and no write blocks.
    has_woken: bool,
}

impl Contents {
    fn wake(&mut self) {
        if !self.has_woken
            && let Some(socket) = &mut self.socket
        {
            // This fails only when nobody listens any more.
            self.has_woken = socket.write_all(&[0]).is_ok();
        }
    }
}

impl Mailbox {
    /// Replaces the socket. The old one is shut down, which tells its reader that nothing more will
    /// come.
    pub(crate) fn set_wake_socket(&self, socket: Option<WakeSocket>) {
        let mut contents = lock(&self.contents);
        if let Some(old) = std::mem::replace(&mut contents.socket, socket) {
            // Closing is not enough: a forked child holds a copy.
            _ = old.shutdown(Shutdown::Write);
        }
        contents.has_woken = false;
        contents.wake();
    }

    pub(crate) fn ticket(&self) -> u64 {
        self.tickets.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn post(&self, message: Message) {
        let mut contents = lock(&self.contents);
        contents.messages.push(message);
        contents.wake();
    }

    pub(crate) fn notify(&self, notice: Notice) {
        let notice = serde_json::to_value(notice).expect("a notice is JSON");
        let mut contents = lock(&self.contents);
        contents.notices.push(notice);
        contents.wake();
    }

    pub(crate) fn take_messages(&self) -> Vec<Message> {
        let mut contents = lock(&self.contents);
        contents.has_woken = false;
        std::mem::take(&mut contents.messages)
    }

    pub(crate) fn take_notices(&self) -> Vec<Value> {
        std::mem::take(&mut lock(&self.contents).notices)
    }

    /// Has Python call one of the host's functions. Dropping the future cancels the call.
    pub(crate) async fn ask(
        &self,
        function: usize,
        argument: Value,
    ) -> Result<Value, CallbackError> {
        let (ticket, (sender, answer)) = (self.ticket(), oneshot::channel());
        lock(&self.asked).insert(ticket, sender);
        let _cancel = CancelOnDrop(self, ticket);
        self.post(Message::Call { ticket, function, argument });
        let answer = answer.await?;
        Ok(answer?)
    }

    /// An answer that comes after its call was cancelled is dropped.
    pub(crate) fn answer(&self, ticket: u64, answer: Answer) {
        let sender = lock(&self.asked).remove(&ticket);
        if let Some(sender) = sender {
            _ = sender.send(answer);
        }
    }
}

/// Cancels a call if its future is dropped before the answer comes.
struct CancelOnDrop<'a>(&'a Mailbox, u64);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(mailbox, ticket) = *self;
        let is_unanswered = lock(&mailbox.asked).remove(&ticket).is_some();
        if is_unanswered {
            mailbox.post(Message::Cancel(ticket));
        }
    }
}

/// Takes over one end of a `socket.socketpair()`.
pub(crate) fn adopt(socket: &Bound<PyAny>) -> PyResult<WakeSocket> {
    let raw = socket.call_method0("detach")?.extract()?;
    // SAFETY: `detach` gives up an open socket, which then has no other owner.
    Ok(unsafe { tenter_system::socket::adopt(raw) })
}
