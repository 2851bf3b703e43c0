//! The running board: the model behind a lock, with the store and those who wait.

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
    Answer, Answered, AuditEntry, Device, Error, Happening, Millis, Published, Refusal, Report,
    Request, Store, Update, inspect, lock, now, secret,
};

/// A page that reloads, or a phone that changes network, is still in use.
const RECONNECTION: Millis = 10_000;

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
    sole_use: File,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Closing would not do while a child that is being started still shares the descriptor.
        _ = self.sole_use.unlock();
    }
}

#[derive(Default)]
struct Live {
    model: Model,
    askers: HashMap<Key, oneshot::Sender<Answered>>,
    attending: usize,
    attended_until: Millis,
}

impl Board {
    /// Opens the store, and takes the folder for this process. Nothing listens until a
    /// [`crate::Server`] runs.
    pub fn open(options: Options) -> Result<Self, Error> {
        let store = Store::open(&options.state_dir)?;
        let path = store.folder().join("lock");
        let cannot = || Error::io(format!("lock {}", path.display()));
        let sole_use = File::create(&path).map_err(cannot())?;
        sole_use.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::AlreadyRunning(store.folder().to_owned()),
            TryLockError::Error(cause) => cannot()(cause),
        })?;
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
            sole_use,
        })))
    }

    /// The database.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub(crate) fn history(&self) -> &History {
        &self.0.history
    }

    /// Replaces the system's folder of managed settings, if anything does.
    pub fn managed_dir(&self) -> Option<&Path> {
        self.0.options.managed_dir.as_deref()
    }

    /// Drops what has expired. `ran` is how long the board has run since it last did.
    pub(crate) fn prune(&self, ran: Duration) -> Result<(), Error> {
        let calendar = self.store().advance_calendar(now(), ran)?;
        if self.store().prune(calendar, self.0.options.retention)? {
            self.change(|model, _| model.revise_decisions());
        }
        // A history that is off is bounded by its size, and goes with the process.
        let retention = self.0.options.history_retention.max(Duration::from_hours(24));
        if self.history().prune(calendar, retention)? {
            self.change(|model, _| model.revise_history());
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

    /// Ticks on each change. A slow reader misses ticks, and holds nobody up.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.0.changes.subscribe()
    }

    /// Counts the board as in use, so that requests which hide a dialog are held for it.
    pub fn attend(&self) -> Attending {
        lock(&self.0.live).attending += 1;
        Attending(self.clone())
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
            model.let_go(key, &format!("This was sent to the terminal from {}.", device.name), now);
            model.revise_decisions();
            Ok(())
        })
    }

    fn record(&self, entry: &AuditEntry) -> Result<(), Refusal> {
        self.store().record(entry).map_err(|error| Refusal::Unrecorded(error.to_string()))
    }

    /// Shows a session of the hosting program's, or changes it. `agent` says what kind it is.
    /// Nothing is shown past the limit of sessions, or for an id of over 256 bytes.
    pub fn publish(&self, agent: &str, id: &str, published: Published) {
        _ = self.publish_as(&Sender::new(Owner::Program, agent), id, &published);
    }

    /// Takes such a session away, with its requests.
    pub fn unpublish(&self, agent: &str, id: &str) {
        self.unpublish_as(&Sender::new(Owner::Program, agent), id);
    }

    /// Tells of a prompt or a call in such a session, for its tile and its story.
    pub fn tell(&self, agent: &str, id: &str, happening: Happening) {
        let report =
            Report { session: id.to_owned(), cwd: None, title: None, subagent: None, happening };
        drop(self.report(&Sender::new(Owner::Program, agent), report));
    }

    /// Raises a request in such a session.
    pub fn ask(&self, agent: &str, id: &str, request: Request) -> Result<Asked, Refusal> {
        self.ask_as(&Sender::new(Owner::Program, agent), id, request)
    }

    pub(crate) fn publish_as(&self, by: &Sender, id: &str, it: &Published) -> Result<(), Refusal> {
        self.change(|model, now| model.publish(by, id, it, now).map(drop))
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

    /// Takes in an event, and gives what to wait on if it raised a request.
    pub(crate) fn report(&self, sender: &Sender, report: Report) -> Option<Asked> {
        let id = &report.session;
        if matches!(report.happening, Happening::Asked { .. })
            && !self.change(|model, _| model.knows_prompt(sender, id))
            && let Some(prompt) = self.history().prompt(&story_key(sender, id))
        {
            self.change(|model, now| model.recall_prompt(sender, id, prompt, now));
        }
        self.raise(|model, now| model.report(sender, report, now).ok_or(())).ok()
    }

    fn raise<E>(&self, it: impl FnOnce(&mut Model, Millis) -> Result<Key, E>) -> Result<Asked, E> {
        self.step(|live, now| {
            let card = it(&mut live.model, now)?;
            let (asker, answer) = oneshot::channel();
            live.askers.insert(card, asker);
            Ok(Asked { board: self.clone(), card, answer })
        })
    }

    pub(crate) fn change<T>(&self, it: impl FnOnce(&mut Model, Millis) -> T) -> T {
        self.step(|live, now| it(&mut live.model, now))
    }

    /// Runs one step of the model, then tells the askers and the watchers.
    fn step<T>(&self, step: impl FnOnce(&mut Live, Millis) -> T) -> T {
        let (live, now) = (&mut *lock(&self.0.live), now());
        let is_in_use = live.attending > 0 || now < live.attended_until;
        live.model.patience = is_in_use.then_some(self.0.options.hold.as_millis() as Millis);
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
    /// As awaiting it, but withdraws the request once `limit` has passed.
    pub async fn within(mut self, limit: Option<Duration>) -> Option<Answered> {
        let Some(limit) = limit else { return self.await };
        if let Ok(answered) = tokio::time::timeout(limit, &mut self).await {
            return answered;
        }
        // An answer that the board took at the last moment is still delivered.
        self.board.change(|model, now| model.hang_up(self.card, now));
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
        self.board.change(|model, now| model.hang_up(self.card, now));
    }
}

/// While this lives, the board is in use.
#[must_use]
pub struct Attending(Board);

impl Drop for Attending {
    fn drop(&mut self) {
        let mut live = lock(&self.0.0.live);
        live.attending -= 1;
        live.attended_until = now() + RECONNECTION;
    }
}
