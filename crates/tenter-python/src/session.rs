//! The class that the package's two sessions wrap.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::task::Poll;
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pythonize::pythonize;
use tenter_engine::Error;
use tenter_engine::answer::PermissionUpdate;
use tenter_engine::event::{Recipe, Topic};
use tokio::task::AbortHandle;

use crate::engine::{Engine, Work};
use crate::error::{ClosedError, raise};
use crate::host::Registration;
use crate::json;
use crate::mailbox::{self, Message};
use crate::options::SessionOptions;
use crate::outcome::Outcome;

/// How often a waiting thread lets Python handle signals.
const SIGNAL_CHECK: Duration = Duration::from_millis(25);

/// A larger event is not started on an event loop's thread, because that would stall the loop.
const SMALL_EVENT: usize = 32 * 1024;

/// Something that only the process that made it may use. A forked child has none of the engine's
/// threads, may find its locks held, and shares its descriptors; so there it is not even dropped.
struct Unforked<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Unforked<T> {
    fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    fn get(&self) -> Option<&T> {
        if self.process == std::process::id() { self.value.as_ref() } else { None }
    }
}

impl<T> Drop for Unforked<T> {
    fn drop(&mut self) {
        if self.get().is_none() {
            std::mem::forget(self.value.take());
        }
    }
}

/// Work on the engine's thread. Dropping it cancels the work.
#[pyclass(frozen, module = "tenter._native")]
pub(crate) struct Pending {
    /// Identifies the message that will bring its result.
    #[pyo3(get)]
    ticket: u64,
    task: Unforked<AbortHandle>,
}

#[pymethods]
impl Pending {
    fn cancel(&self) {
        if let Some(task) = self.task.get() {
            task.abort();
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.cancel();
    }
}

#[pyclass(frozen, module = "tenter._native")]
pub(crate) struct Session(Unforked<Engine>);

impl Session {
    fn engine(&self) -> PyResult<&Engine> {
        self.0.get().ok_or_else(|| {
            ClosedError::new_err("a session does not survive a fork: start one in this process")
        })
    }

    /// Calls the engine without the GIL: it may read files, or wait for a lock.
    fn with<T: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&tenter_engine::Session) -> tenter_engine::Result<T> + Send,
    ) -> PyResult<T> {
        let session = &self.engine()?.session;
        py.detach(|| call(session)).map_err(raise)
    }
}

/// Waits on this thread. An exception from a signal handler cancels the work.
fn wait(py: Python, engine: &Engine, mut work: Work) -> PyResult<Option<Outcome>> {
    let waited = py.detach(|| {
        if let Poll::Ready(result) = engine.begin(&mut work) {
            return Ok(result);
        }
        let (sender, receiver) = sync_channel(1);
        let task = engine.hand_over(work, move |result| _ = sender.send(result));
        let _pending = Pending { ticket: 0, task: Unforked::new(task) };
        loop {
            match receiver.recv_timeout(SIGNAL_CHECK) {
                Err(RecvTimeoutError::Timeout) => {
                    Python::try_attach(|py| py.check_signals()).transpose()?;
                }
                received => return PyResult::Ok(received.unwrap_or(Err(Error::Closed))),
            }
        }
    });
    Ok(waited?.map_err(raise)?.map(Outcome))
}

/// Starts the work on the engine's thread. Its result comes through the mailbox.
fn start_in_background(engine: &Engine, work: Work) -> Pending {
    let (mailbox, ticket) = (Arc::clone(&engine.mailbox), engine.mailbox.ticket());
    let task = engine.hand_over(work, move |result| mailbox.post(Message::Ended(ticket, result)));
    Pending { ticket, task: Unforked::new(task) }
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python, options: SessionOptions) -> PyResult<Self> {
        Ok(Self(Unforked::new(py.detach(|| Engine::start(options)).map_err(raise)?)))
    }

    fn dispatch(&self, py: Python, event: &Bound<PyAny>) -> PyResult<Option<Outcome>> {
        let engine = self.engine()?;
        wait(py, engine, engine.dispatch(json::event(event)?.0))
    }

    /// The outcome if there is nothing to wait for, or else a `Pending`.
    fn begin_dispatch(&self, py: Python, event: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let (engine, (event, bytes)) = (self.engine()?, json::event(event)?);
        let mut work = engine.dispatch(event);
        if bytes <= SMALL_EVENT
            && let Poll::Ready(result) = py.detach(|| engine.begin(&mut work))
        {
            return result.map_err(raise)?.map(Outcome).into_py_any(py);
        }
        start_in_background(engine, work).into_py_any(py)
    }

    fn wait_background(&self, py: Python, timeout: Option<f64>) -> PyResult<()> {
        let engine = self.engine()?;
        wait(py, engine, engine.background_finished(timeout)).map(drop)
    }

    fn begin_wait_background(&self, timeout: Option<f64>) -> PyResult<Pending> {
        self.engine().map(|engine| start_in_background(engine, engine.background_finished(timeout)))
    }

    fn begin_shutdown(&self) -> PyResult<Pending> {
        self.engine().map(|engine| start_in_background(engine, engine.shutdown()))
    }

    /// In a forked child this does nothing: the hooks are the parent's.
    fn close(&self, py: Python) {
        py.detach(|| self.0.get().map(Engine::close));
    }

    fn is_inherited(&self) -> bool {
        self.0.get().is_none()
    }

    fn id(&self) -> PyResult<&str> {
        Ok(self.engine()?.session.id())
    }

    fn permission_mode(&self, py: Python) -> PyResult<&'static str> {
        self.with(py, |session| Ok(session.permission_mode().as_str()))
    }

    fn env_script(&self, py: Python) -> PyResult<String> {
        self.with(py, |session| Ok(session.env_script()))
    }

    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, self.with(py, |session| Ok(session.config()))?.findings())?)
    }

    fn explain<'py>(&self, py: Python<'py>, event: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (event, _) = json::event(event)?;
        Ok(pythonize(py, &self.with(py, |session| session.explain(&event))?)?)
    }

    fn make_event<'py>(
        &self,
        py: Python<'py>,
        event: Option<&str>,
        topic: Option<(String, String)>,
        fields: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let topic = topic.map(|(kind, text)| match &*kind {
            "bash" => Topic::Bash(text),
            "write" => Topic::Write(text),
            "edit" => Topic::Edit(text),
            "read" => Topic::Read(text),
            "tool" => Topic::Tool(text),
            _ => Topic::Prompt(text),
        });
        let fields = json::value(fields).map_err(|fault| fault.raise(Error::Event))?;
        let set = fields.as_object().cloned().into_iter().flatten().collect();
        let recipe =
            Recipe { event: event.map(str::parse).transpose().map_err(raise)?, topic, set };
        Ok(pythonize(
            py,
            &self.with(py, |session| recipe.build(&session.config().places().project))?,
        )?)
    }

    fn take_background<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.with(py, |session| Ok(session.take_background()))?)?)
    }

    fn activate_skill(&self, py: Python, name: &str) -> PyResult<()> {
        self.with(py, |session| session.activate_skill(name))
    }

    fn update_permissions(&self, py: Python, updates: &Bound<PyAny>) -> PyResult<()> {
        let updates = json::value(updates).map_err(|fault| fault.raise(Error::Options))?;
        self.with(py, |session| {
            let updates: Vec<PermissionUpdate> = serde_json::from_value(updates)
                .map_err(|error| Error::Options(format!("bad permission update: {error}")))?;
            session.update_permissions(&updates)
        })
    }

    /// Adds all of them or none.
    fn add_callbacks(&self, py: Python, callbacks: Vec<Registration>) -> PyResult<()> {
        let mailbox = &self.engine()?.mailbox;
        self.with(py, |session| {
            let hooks = callbacks.into_iter().map(|one| one.hook(mailbox));
            for hook in hooks.collect::<Result<Vec<_>, _>>()? {
                session.add_callback(hook);
            }
            Ok(())
        })
    }

    /// From now on, a byte on this socket says that the mailbox has something new.
    fn set_wake_socket(&self, socket: &Bound<PyAny>) -> PyResult<()> {
        self.engine()?.mailbox.set_wake_socket(Some(mailbox::adopt(socket)?));
        Ok(())
    }

    fn take_messages(&self, py: Python) -> PyResult<Vec<(&'static str, u64, Py<PyAny>)>> {
        self.engine()?
            .mailbox
            .take_messages()
            .into_iter()
            .map(|message| message.into_python(py))
            .collect()
    }

    fn take_notices<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.engine()?.mailbox.take_notices())?)
    }

    fn answer(&self, ticket: u64, answer: &Bound<PyAny>) -> PyResult<()> {
        let answer = json::value(answer).map_err(|fault| fault.raise(Error::Options))?;
        self.engine().map(|engine| engine.mailbox.answer(ticket, Ok(answer)))
    }

    fn fail(&self, ticket: u64, problem: &Bound<pyo3::types::PyString>) -> PyResult<()> {
        let problem = problem.to_string_lossy().into_owned();
        self.engine().map(|engine| engine.mailbox.answer(ticket, Err(problem)))
    }
}
