//! What the engine's threads have for Python, and the socket that wakes its event loop.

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
use tenter_system::socket::PairEnd as Bell;
use tokio::sync::oneshot;

use crate::error::raise;
use crate::{lock, outcome};

/// A dispatch has an outcome; other waits have none.
pub(crate) type Ending = Result<Option<Box<Outcome>>>;

pub(crate) type Answer = Result<Value, String>;

pub(crate) enum Letter {
    /// The wait with this ticket is over.
    Ended(u64, Ending),
    /// The host's function number `function` is to be called.
    Call { ticket: u64, function: usize, argument: Value },
    /// That call's answer is no longer wanted.
    Cancel(u64),
}

impl Letter {
    /// As `(kind, ticket, content)`.
    pub(crate) fn open(self, py: Python) -> PyResult<(&'static str, u64, Py<PyAny>)> {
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
    letters: Vec<Letter>,
    notices: Vec<Value>,
    bell: Option<Bell>,
    /// One byte stands for all that arrives before the letters are taken, so no write blocks.
    has_rung: bool,
}

impl Contents {
    fn ring(&mut self) {
        if let Some(bell) = self.bell.as_mut().filter(|_| !self.has_rung) {
            // This fails only when nobody listens any more.
            self.has_rung = bell.write_all(&[0]).is_ok();
        }
    }
}

impl Mailbox {
    /// Replaces the bell. The old one tells its listener that nothing more will come.
    pub(crate) fn set_bell(&self, bell: Option<Bell>) {
        let mut contents = lock(&self.contents);
        if let Some(old) = std::mem::replace(&mut contents.bell, bell) {
            // Closing is not enough: a forked child holds a copy.
            _ = old.shutdown(Shutdown::Write);
        }
        contents.has_rung = false;
        contents.ring();
    }

    pub(crate) fn ticket(&self) -> u64 {
        self.tickets.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn post(&self, letter: Letter) {
        let mut contents = lock(&self.contents);
        contents.letters.push(letter);
        contents.ring();
    }

    pub(crate) fn notify(&self, notice: Notice) {
        let notice = serde_json::to_value(notice).expect("a notice is JSON");
        let mut contents = lock(&self.contents);
        contents.notices.push(notice);
        contents.ring();
    }

    pub(crate) fn take_letters(&self) -> Vec<Letter> {
        let mut contents = lock(&self.contents);
        contents.has_rung = false;
        std::mem::take(&mut contents.letters)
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
        let _asking = Asking(self, ticket);
        self.post(Letter::Call { ticket, function, argument });
        Ok(answer.await??)
    }

    /// An answer that comes after its call was cancelled is dropped.
    pub(crate) fn answer(&self, ticket: u64, answer: Answer) {
        let sender = lock(&self.asked).remove(&ticket);
        if let Some(sender) = sender {
            _ = sender.send(answer);
        }
    }
}

struct Asking<'a>(&'a Mailbox, u64);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        let Self(mailbox, ticket) = *self;
        let is_unanswered = lock(&mailbox.asked).remove(&ticket).is_some();
        if is_unanswered {
            mailbox.post(Letter::Cancel(ticket));
        }
    }
}

/// Takes over one end of a `socket.socketpair()`.
pub(crate) fn adopt(socket: &Bound<PyAny>) -> PyResult<Bell> {
    let raw = socket.call_method0("detach")?.extract()?;
    // SAFETY: `detach` gives up an open socket, which then has no other owner.
    Ok(unsafe { tenter_system::socket::adopt(raw) })
}
