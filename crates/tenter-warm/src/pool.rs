//! The standbys of one command, and a thread that replaces them.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tenter_base::lock;
use tenter_system::handover::Waiting;

use crate::Report;
use crate::cold::ColdReason;
use crate::standby::{Plan, Refusal, Standby};

/// How many commands may have standbys: for one user's keepers together, or for one host.
pub(crate) const MAX_POOLS: usize = 64;
/// When there are that many, a pool that has been unused for this long gives up its place.
pub(crate) const EVICT_AFTER: Duration = Duration::from_secs(60);
const MAX_STANDBYS: usize = 4;
const MAX_LESSON_BYTES: usize = 512 << 10;
/// The wait before a new standby starts. It leaves the processor to the event's other hooks, and to
/// the agent as it reads the answer.
const START_DELAY: Duration = Duration::from_millis(40);
const MAX_TRIES: usize = 4;

/// Dropping it kills the standbys that have not been taken, and waits for that.
pub(crate) struct Pool {
    shared: Arc<Shared>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    report: Report,
    ready: Vec<Standby>,
    /// Standbys whose files have changed. Killing takes time, so it is left to the pool's thread.
    stale: Vec<Standby>,
    running: usize,
    /// How many standbys to keep: the most calls that have run at once.
    wanted: usize,
    lessons: String,
    refusal: Option<Refusal>,
    last_used: Instant,
    is_closed: bool,
}

impl Pool {
    /// It starts nothing until a call has ended.
    pub(crate) fn new(plan: Plan) -> std::io::Result<Self> {
        let words = plan.invocation.program.arguments.iter();
        let report = Report {
            command: words.map(|word| word.to_string_lossy().into_owned()).collect(),
            cwd: plan.invocation.folder.clone(),
            keeper: std::process::id(),
            standbys: Vec::new(),
            warm: 0,
            cold: 0,
            why_cold: None,
        };
        let state = State {
            report,
            ready: Vec::new(),
            stale: Vec::new(),
            running: 0,
            wanted: 0,
            lessons: String::new(),
            refusal: None,
            last_used: Instant::now(),
            is_closed: false,
        };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let own = Arc::clone(&shared);
        let thread = std::thread::Builder::new().name("tenter-warm".into());
        let thread = thread.spawn(move || own.replenish(plan))?;
        Ok(Self { shared, thread: Mutex::new(Some(thread)) })
    }

    /// Begins a call, with a standby if a fresh one is ready. [`Pool::end`] must follow.
    pub(crate) fn begin(&self) -> Option<Waiting> {
        let mut state = lock(&self.shared.state);
        state.running += 1;
        state.wanted = state.wanted.max(state.running).min(MAX_STANDBYS);
        state.last_used = Instant::now();
        while let Some(standby) = state.ready.pop() {
            if standby.is_fresh() {
                state.report.warm += 1;
                return Some(standby.waiting);
            }
            state.stale.push(standby);
        }
        state.report.cold += 1;
        None
    }

    /// Ends a call, and keeps what its standby has learned.
    pub(crate) fn end(&self, notes: &[u8]) {
        let mut state = lock(&self.shared.state);
        state.running -= 1;
        state.last_used = Instant::now();
        let notes = String::from_utf8_lossy(notes);
        for lesson in notes.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            let has_room = state.lessons.len() + lesson.len() <= MAX_LESSON_BYTES;
            if has_room && !state.lessons.split_inclusive('\n').any(|known| known == lesson) {
                state.lessons.push_str(lesson);
            }
        }
        if !state.refusal.as_ref().is_some_and(Refusal::still_holds) {
            state.refusal = None;
        }
        self.shared.changed.notify_all();
    }

    /// How long no call has been under way.
    pub(crate) fn idle(&self) -> Duration {
        let state = lock(&self.shared.state);
        if state.running > 0 { Duration::ZERO } else { state.last_used.elapsed() }
    }

    pub(crate) fn report(&self) -> Report {
        let state = lock(&self.shared.state);
        let alive = state.ready.iter().filter(|standby| !standby.waiting.has_ended());
        Report {
            standbys: alive.map(|standby| standby.waiting.id()).collect(),
            why_cold: state.refusal.as_ref().map(|refusal| refusal.why.to_string()),
            ..state.report.clone()
        }
    }

    /// Kills the standbys, waits for that, and starts no more.
    pub(crate) fn close(&self) {
        lock(&self.shared.state).is_closed = true;
        self.shared.changed.notify_all();
        _ = lock(&self.thread).take().map(JoinHandle::join);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.close();
    }
}

impl Shared {
    /// The pool's thread: starts standbys whenever there are fewer than are wanted.
    fn replenish(&self, mut plan: Plan) {
        let mut tries = 0;
        let mut state = lock(&self.state);
        while !state.is_closed {
            let needs_another = state.ready.len() + state.running < state.wanted;
            if !needs_another || state.refusal.is_some() {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            let paused =
                self.changed.wait_timeout_while(state, START_DELAY, |state| !state.is_closed);
            (state, _) = paused.unwrap_or_else(PoisonError::into_inner);
            if state.is_closed {
                break;
            }
            let stale = std::mem::take(&mut state.stale);
            let lessons = state.lessons.clone();
            drop(state);
            drop(stale);
            let started = Standby::start(&mut plan, &lessons);
            state = lock(&self.state);
            tries += 1;
            match started {
                Err(Refusal { why: ColdReason::FilesChanging, .. }) if tries < MAX_TRIES => {
                    continue;
                }
                Ok(standby) => state.ready.push(standby),
                Err(refusal) => {
                    // A lesson may have caused the failure.
                    state.lessons.clear();
                    state.refusal = Some(refusal);
                }
            }
            tries = 0;
        }
        let unused = (std::mem::take(&mut state.ready), std::mem::take(&mut state.stale));
        drop((state, unused));
    }
}
