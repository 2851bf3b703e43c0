//! [`Board`], the handle through which everything else reads and changes the board.
//!
//! It keeps the pure [`Model`] behind a lock and carries out its effects: after each change it
//! sends answers to the hooks that wait, queues records for the history, and wakes the streams.

use std::collections::{HashMap, VecDeque};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::sync::{broadcast, oneshot, watch};

use crate::history::History;
use crate::model::{Key, Model, Owner, Sender, story_key};
use crate::pairing::Codes;
use crate::{
    Answer, Answered, AuditEntry, Device, Error, Event, Millis, Published, Refusal, Request,
    SessionReport, Store, Update, inspect, lock, now, secret,
};

/// How long the board still counts as in use after its last viewer leaves. This covers a page that
/// reloads, or a phone that changes network.
const RECONNECT_GRACE: Millis = 10_000;

/// How to open a board.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Tenter's state folder. The board keeps to `board/` in it.
    pub state_dir: PathBuf,
    /// How long a request may hide its agent's own dialog while the board is in use.
    pub hold: Duration,
    /// How long the audit log keeps an entry.
    pub retention: Duration,
    /// How long the history keeps an entry. Zero keeps none on disk.
    pub history_retention: Duration,
    /// Replaces the system's folder of managed settings, for saying why a call asks.
    pub managed_dir: Option<PathBuf>,
    /// Origins to accept as push services, besides those of the browsers' makers.
    pub push_services: Vec<String>,
    /// Claude Code's folder of settings, to find the sessions that are already running.
    pub config_dir: Option<PathBuf>,
    /// Claude Code, to ask for its sessions when its registry cannot be read.
    pub claude: Option<PathBuf>,
}

impl Options {
    /// A hold of 90 seconds, 90 days of audit log, 30 of history, and no knowledge of Claude Code.
    pub fn new(state_dir: impl Into<PathBuf>) -> Self {
        Self {
            state_dir: state_dir.into(),
            hold: Duration::from_secs(90),
            retention: Duration::from_hours(90 * 24),
            history_retention: Duration::from_hours(30 * 24),
            managed_dir: None,
            push_services: Vec::new(),
            config_dir: None,
            claude: None,
        }
    }
}

/// A handle on the board. Clones share it.
#[derive(Clone)]
pub struct Board(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) codes: Mutex<Codes>,
    /// The latest probes' nonces and agents.
    pub(crate) probes: Mutex<VecDeque<(String, String)>>,
    pub(crate) revocations: watch::Sender<()>,
    pub(crate) pairings: broadcast::Sender<String>,
    /// The id of the device behind each open stream.
    pub(crate) watchers: Mutex<Vec<String>>,
    store: Store,
    history: Arc<History>,
    live: Mutex<Live>,
    changes: watch::Sender<u64>,
    lock_file: File,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Closing the file would not release the lock while a child process that is being started
        // still shares the descriptor.
        _ = self.lock_file.unlock();
    }
}

/// The state that changes together, under one lock.
#[derive(Default)]
struct Live {
    model: Model,
    /// Where to send the answer to each open card.
    askers: HashMap<Key, oneshot::Sender<Answered>>,
    /// How many [`InUse`] guards exist.
    in_use: usize,
    in_use_until: Millis,
}

impl Board {
    /// Opens the store, and takes the folder for this process. Nothing listens until a
    /// [`crate::Server`] runs.
    pub fn open(options: Options) -> Result<Self, Error> {
        let store = Store::open(&options.state_dir)?;
        let path = store.folder().join("lock");
        let cannot = || Error::io(format!("lock {}", path.display()));
        let lock_file = File::create(&path).map_err(cannot())?;
        lock_file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::AlreadyRunning(store.folder().to_owned()),
            TryLockError::Error(cause) => cannot()(cause),
        })?;
        // A random start keeps ids from repeating after a restart. The shift leaves room to count
        // up.
        let first_key = u64::from_be_bytes(secret::random()) >> 12;
        let history = History::of(&options, &store)?;
        let mut model = Model::new(first_key);
        model.last_entry = history.latest_id();
        Ok(Self(Arc::new(Shared {
            options,
            codes: Mutex::default(),
            probes: Mutex::default(),
            revocations: watch::Sender::new(()),
            pairings: broadcast::Sender::new(64),
            watchers: Mutex::default(),
            store,
            history,
            live: Mutex::new(Live { model, ..Live::default() }),
            changes: watch::Sender::new(0),
            lock_file,
        })))
    }

    /// The database.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub(crate) fn history(&self) -> &History {
        &self.0.history
    }

    /// The folder of managed settings to use instead of the system's, if one was given.
    pub fn managed_dir(&self) -> Option<&Path> {
        self.0.options.managed_dir.as_deref()
    }

    /// Deletes expired audit entries and history. `ran` is the running time since the last call.
    pub(crate) fn prune(&self, ran: Duration) -> Result<(), Error> {
        let clock = self.store().advance_retention_clock(now(), ran)?;
        if self.store().prune(clock, self.0.options.retention)? {
            self.change(|model, _| model.note_decisions_changed());
        }
        // When the history is off, its retention is zero, but the copy in memory is still useful.
        // That copy is limited in size and ends with the process.
        let retention = self.0.options.history_retention.max(Duration::from_hours(24));
        if self.history().prune(clock, retention)? {
            self.change(|model, _| model.note_history_changed());
        }
        Ok(())
    }

    /// The board's own folder, which only its user can enter.
    pub fn folder(&self) -> &Path {
        self.0.store.folder()
    }

    /// Everything on the board.
    pub fn snapshot(&self) -> Update {
        self.update(None)
    }

    /// What has changed since an [`Update::revision`], or everything.
    pub fn update(&self, since: Option<u64>) -> Update {
        lock(&self.0.live).model.update(since, now())
    }

    /// A receiver of the latest revision. A slow reader skips revisions, and delays nobody.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.0.changes.subscribe()
    }

    /// Counts the board as in use until the guard is dropped. Only then does it hold requests that
    /// hide their agent's own dialog.
    pub fn mark_in_use(&self) -> InUse {
        lock(&self.0.live).in_use += 1;
        InUse(self.clone())
    }

    /// Answers the request with this id, if `digest` is that of its content and it is still open.
    pub fn answer(
        &self,
        device: &Device,
        id: &str,
        digest: &str,
        answer: Answer,
    ) -> Result<(), Refusal> {
        let answered = Answered { answer, device: device.name.clone() };
        self.change(|model, now| {
            model.answer(id, digest, answered, now, |request, session, answer| {
                self.record(&AuditEntry::decision(device, session, request, Some(answer)))
            })
        })
    }

    /// Sends a request that hides its agent's dialog to the terminal. It cannot be taken back.
    pub fn release(&self, device: &Device, id: &str) -> Result<(), Refusal> {
        self.change(|model, now| {
            let (key, request, session) = model.open(id)?;
            if !request.releasable {
                return Err(Refusal::invalid("This request is not being kept from a terminal."));
            }
            self.record(&AuditEntry::decision(device, session, request, None))?;
            model.release(
                key,
                &format!("This was sent to the terminal from {}.", device.name),
                now,
            );
            model.note_decisions_changed();
            Ok(())
        })
    }

    fn record(&self, entry: &AuditEntry) -> Result<(), Refusal> {
        self.store().record(entry).map_err(|error| Refusal::Unrecorded(error.to_string()))
    }

    /// Adds or updates a session that belongs to the program hosting the board, such as a task's
    /// run. `agent` says what kind it is. The call is ignored if the board is full, or if the id is
    /// over 256 bytes.
    pub fn publish(&self, agent: &str, id: &str, published: Published) {
        _ = self.publish_as(&Sender::new(Owner::Program, agent), id, &published);
    }

    /// Removes a published session, with its requests.
    pub fn unpublish(&self, agent: &str, id: &str) {
        self.unpublish_as(&Sender::new(Owner::Program, agent), id);
    }

    /// Reports a prompt or a call in a published session, for its tile and its story.
    pub fn tell(&self, agent: &str, id: &str, event: Event) {
        let report =
            SessionReport { session: id.to_owned(), cwd: None, title: None, subagent: None, event };
        drop(self.report(&Sender::new(Owner::Program, agent), report));
    }

    /// Raises a request in a published session.
    pub fn ask(&self, agent: &str, id: &str, request: Request) -> Result<Asked, Refusal> {
        self.ask_as(&Sender::new(Owner::Program, agent), id, request)
    }

    pub(crate) fn publish_as(
        &self,
        by: &Sender,
        id: &str,
        session: &Published,
    ) -> Result<(), Refusal> {
        self.change(|model, now| model.publish(by, id, session, now).map(drop))
    }

    pub(crate) fn unpublish_as(&self, by: &Sender, id: &str) {
        self.change(|model, now| model.find(by, id).map(|key| model.remove(key, "Ended", now)));
    }

    pub(crate) fn ask_as(
        &self,
        by: &Sender,
        id: &str,
        mut request: Request,
    ) -> Result<Asked, Refusal> {
        request.content = request.content.laid_out();
        if request.branch.is_none() {
            let folder = self.change(|model, _| model.folder_of(by, id));
            request.branch = folder.and_then(|folder| inspect::branch(Path::new(&folder)));
        }
        self.raise(|model, now| {
            let session = model.publish(by, id, &Published::default(), now)?;
            model.ask(session, request, now)
        })
    }

    /// Applies a report. If it raised a request, returns the future of its answer.
    pub(crate) fn report(&self, sender: &Sender, report: SessionReport) -> Option<Asked> {
        let id = &report.session;
        // A card shows its session's last prompt. After a restart, only the history has that.
        if matches!(report.event, Event::Asked { .. })
            && !self.change(|model, _| model.knows_prompt(sender, id))
            && let Some(prompt) = self.history().prompt(&story_key(sender, id))
        {
            self.change(|model, now| model.recall_prompt(sender, id, prompt, now));
        }
        self.raise(|model, now| model.report(sender, report, now).ok_or(())).ok()
    }

    /// Runs a change that creates a card. The asker is registered under the same lock, so no answer
    /// can arrive before it.
    fn raise<E>(
        &self,
        create: impl FnOnce(&mut Model, Millis) -> Result<Key, E>,
    ) -> Result<Asked, E> {
        self.step(|live, now| {
            let card = create(&mut live.model, now)?;
            let (asker, answer) = oneshot::channel();
            live.askers.insert(card, asker);
            Ok(Asked { board: self.clone(), card, answer })
        })
    }

    /// Runs `change` on the model, with the current time.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&mut Model, Millis) -> T) -> T {
        self.step(|live, now| change(&mut live.model, now))
    }

    /// Runs one step of the model, then passes its effects to the askers, the history and the
    /// streams.
    fn step<T>(&self, step: impl FnOnce(&mut Live, Millis) -> T) -> T {
        let live = &mut *lock(&self.0.live);
        let now = now();
        let is_in_use = live.in_use > 0 || now < live.in_use_until;
        live.model.hold_limit = is_in_use.then_some(self.0.options.hold.as_millis() as Millis);
        let before = live.model.revision;
        let result = step(live, now);
        for (card, answered) in live.model.settled.drain(..) {
            if let (Some(asker), Some(answered)) = (live.askers.remove(&card), answered) {
                _ = asker.send(answered);
            }
        }
        self.0.history.add(&mut live.model.records);
        if live.model.revision != before {
            self.0.changes.send_replace(live.model.revision);
        }
        result
    }
}

/// A request on the board. It resolves to the answer, or to `None` if it ends without one.
/// Dropping it withdraws the request.
#[must_use = "dropping it withdraws the request"]
pub struct Asked {
    board: Board,
    card: Key,
    answer: oneshot::Receiver<Answered>,
}

impl Asked {
    /// Waits for the answer, and withdraws the request once `limit` has passed.
    pub async fn within(mut self, limit: Option<Duration>) -> Option<Answered> {
        let Some(limit) = limit else { return self.await };
        if let Ok(answered) = tokio::time::timeout(limit, &mut self).await {
            return answered;
        }
        // An answer that the board took at the last moment is still delivered.
        self.board.change(|model, now| model.withdraw(self.card, now));
        self.answer.try_recv().ok()
    }
}

impl Future for Asked {
    type Output = Option<Answered>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.answer).poll(context).map(Result::ok)
    }
}

impl Drop for Asked {
    fn drop(&mut self) {
        self.board.change(|model, now| model.withdraw(self.card, now));
    }
}

/// A guard that counts the board as in use for as long as it lives.
#[must_use]
pub struct InUse(Board);

impl Drop for InUse {
    fn drop(&mut self) {
        let mut live = lock(&self.0.0.live);
        live.in_use -= 1;
        live.in_use_until = now() + RECONNECT_GRACE;
    }
}
