//! Polling for what no hook reports: whether each agent's process is alive, what Claude Code's
//! registry of sessions says, and how a transcript ends. The model's `upkeep` applies the results.

pub(crate) mod registry;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub(crate) use tenter_system::process::Process;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::dialect::claude;
use crate::model::{Key, Owner, Sender, Watched};
use crate::{Board, Event, SessionReport, lock, now};

/// How often sessions that have a card are checked.
const INTERVAL: Duration = Duration::from_millis(100);
/// Other sessions are checked once in this many rounds.
const ROUNDS: u64 = 5;
const LISTING_INTERVAL: Duration = Duration::from_secs(2);

/// The process with this id, unless it is a shell or a wrapper that will end with the hook.
pub(crate) fn find_agent(pid: u32) -> Option<Process> {
    const WRAPPERS: [&str; 11] = [
        "sh",
        "bash",
        "dash",
        "zsh",
        "fish",
        "ksh",
        "cmd",
        "powershell",
        "pwsh",
        "timeout",
        "sudo",
    ];
    let process = Process::find(pid)?;
    (pid > 1 && !WRAPPERS.contains(&&*process.name()?)).then_some(process)
}

/// Runs the polling loops until the future is dropped.
pub(crate) async fn run(board: &Board) -> Infallible {
    // The sessions whose entry in the registry cannot be read.
    let unreadable = Mutex::default();
    tokio::select! {
        never = poll_sessions(board, &unreadable) => never,
        never = poll_listing(board, &unreadable) => never,
        never = prune(board) => never,
    }
}

/// Adds the sessions of Claude Code that were running before the board started.
pub(crate) fn adopt(board: &Board) {
    let Some(config_dir) = &board.0.options.config_dir else { return };
    for (process, entry) in registry::all(config_dir) {
        let Some(session) = entry.session_id else { continue };
        let sender = Sender {
            process: Some(process),
            config_dir: Some(config_dir.clone()),
            runs_one_session: true,
            ..Sender::new(Owner::Hooks, claude::NAME)
        };
        let (cwd, title) = (entry.cwd, entry.name);
        let report = SessionReport { session, cwd, title, subagent: None, event: Event::Seen };
        board.report(&sender, report);
    }
}

async fn poll_sessions(board: &Board, unreadable: &Mutex<BTreeSet<Key>>) -> Infallible {
    let mut round = 0_u64;
    loop {
        round += 1;
        let mut due = board.change(|model, now| {
            model.tick(now);
            model.watched()
        });
        lock(unreadable).retain(|key| due.binary_search_by_key(key, |session| session.key).is_ok());
        due.retain(|session| session.has_cards || session.key % ROUNDS == round % ROUNDS);
        if !due.is_empty() {
            let board = board.clone();
            let looked = spawn_blocking(move || {
                due.iter()
                    .map(|session| (session.key, check_session(&board, session)))
                    .collect::<Vec<_>>()
            });
            for (key, is_unreadable) in looked.await.unwrap_or_default() {
                let mut unreadable = lock(unreadable);
                if is_unreadable {
                    unreadable.insert(key);
                } else {
                    unreadable.remove(&key);
                }
            }
        }
        sleep(INTERVAL).await;
    }
}

/// Checks one session. Returns true if it should have an entry in the registry, but none can be
/// read.
fn check_session(board: &Board, session: &Watched) -> bool {
    if !session.process.is_alive() {
        board.change(|model, now| model.remove_dead(session.key, now));
        return false;
    }
    if let Some(transcript) = &session.transcript
        && let Some(ending) = transcript.ending()
    {
        board.change(|model, now| model.end_turn(session.key, transcript, ending, now));
    }
    let Some(config_dir) = &session.config_dir else { return false };
    let at = now();
    let Some(entry) = registry::read(config_dir, session.process) else { return true };
    board.change(|model, now| model.observe(session.key, &entry.observation(at), now));
    false
}

/// Falls back on `claude agents --json` for the sessions in `unreadable`. That command is slower
/// than the registry, but unlike the registry it is documented.
async fn poll_listing(board: &Board, unreadable: &Mutex<BTreeSet<Key>>) -> Infallible {
    let mut pace = LISTING_INTERVAL;
    loop {
        // An entry is missing for a moment whenever a session starts, so it must be missing twice
        // in a row.
        let before = lock(unreadable).clone();
        sleep(pace).await;
        let keys = &before & &lock(unreadable);
        let Some(claude) = &board.0.options.claude else { continue };
        if keys.is_empty() {
            pace = LISTING_INTERVAL;
            continue;
        }
        let at = now();
        let entries = registry::list(claude).await.unwrap_or_default();
        let was_useful = board.change(|model, now| {
            let mut was_useful = false;
            for session in model.watched().into_iter().filter(|session| keys.contains(&session.key))
            {
                if let Some(entry) = entries.iter().find(|entry| entry.is_of(session.process)) {
                    model.observe(session.key, &entry.observation(at), now);
                    was_useful = true;
                }
            }
            was_useful
        });
        pace = if was_useful { LISTING_INTERVAL } else { (pace * 2).min(Duration::from_mins(1)) };
    }
}

async fn prune(board: &Board) -> Infallible {
    let mut last_look = Instant::now();
    loop {
        let ran = std::mem::replace(&mut last_look, Instant::now()).elapsed();
        let board = board.clone();
        // A store that cannot be written says so at the next decision.
        _ = spawn_blocking(move || board.prune(ran)).await;
        sleep(Duration::from_mins(10)).await;
    }
}
