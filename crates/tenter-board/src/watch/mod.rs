//! Looking at what no hook reports: whether each agent lives, and what Claude Code's registry says.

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
use crate::{Board, Happening, Report, lock, now};

/// Sessions with a card are looked at this often.
const PACE: Duration = Duration::from_millis(100);
/// And the others once in so many rounds.
const ROUNDS: u64 = 5;
const LISTING_PACE: Duration = Duration::from_secs(2);

/// The living process with this id, unless it is a go-between that will end with the hook.
pub(crate) fn find_agent(pid: u32) -> Option<Process> {
    const GO_BETWEENS: [&str; 11] = [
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
    (pid > 1 && !GO_BETWEENS.contains(&&*process.name()?)).then_some(process)
}

/// Keeps the board true for as long as it is polled.
pub(crate) async fn keep(board: &Board) -> Infallible {
    let unreadable = Mutex::default();
    tokio::select! {
        never = look(board, &unreadable) => never,
        never = ask_the_client(board, &unreadable) => never,
        never = prune(board) => never,
    }
}

/// Shows the clients that were running before the board was.
pub(crate) fn adopt(board: &Board) {
    let Some(config_dir) = &board.0.options.config_dir else { return };
    for (process, entry) in registry::all(config_dir) {
        let Some(session) = entry.session_id else { continue };
        let sender = Sender {
            process: Some(process),
            config_dir: Some(config_dir.clone()),
            is_sole: true,
            ..Sender::new(Owner::Hooks, claude::NAME)
        };
        let (cwd, title) = (entry.cwd, entry.name);
        let report = Report { session, cwd, title, subagent: None, happening: Happening::Seen };
        board.report(&sender, report);
    }
}

async fn look(board: &Board, unreadable: &Mutex<BTreeSet<Key>>) -> Infallible {
    let mut round = 0_u64;
    loop {
        round += 1;
        let mut due = board.change(|model, now| {
            model.tick(now);
            model.watched()
        });
        lock(unreadable).retain(|key| due.binary_search_by_key(key, |it| it.key).is_ok());
        due.retain(|it| it.has_cards || it.key % ROUNDS == round % ROUNDS);
        if !due.is_empty() {
            let board = board.clone();
            let looked = spawn_blocking(move || {
                due.iter().map(|it| (it.key, look_at(&board, it))).collect::<Vec<_>>()
            });
            for (key, is_unreadable) in looked.await.unwrap_or_default() {
                let mut unreadable = lock(unreadable);
                _ = if is_unreadable { unreadable.insert(key) } else { unreadable.remove(&key) };
            }
        }
        sleep(PACE).await;
    }
}

/// Gives whether the session should have an entry in the registry, and none can be read.
fn look_at(board: &Board, session: &Watched) -> bool {
    if !session.process.is_alive() {
        board.change(|model, now| model.lose(session.key, now));
        return false;
    }
    if let Some(trail) = &session.trail
        && let Some(ending) = trail.ending()
    {
        board.change(|model, now| model.end_turn(session.key, trail, ending, now));
    }
    let (Some(config_dir), at) = (&session.config_dir, now()) else { return false };
    let Some(entry) = registry::read(config_dir, session.process) else { return true };
    board.change(|model, now| model.observe(session.key, &entry.observation(at), now));
    false
}

/// The registry's format is not documented. Where it fails, the documented but slower listing
/// stands in; where that fails too, hooks are all there is.
async fn ask_the_client(board: &Board, unreadable: &Mutex<BTreeSet<Key>>) -> Infallible {
    let mut pace = LISTING_PACE;
    loop {
        // An entry is missing for a moment at each start, so it must be so twice running.
        let before = lock(unreadable).clone();
        sleep(pace).await;
        let keys = &before & &lock(unreadable);
        let Some(claude) = board.0.options.claude.as_ref().filter(|_| !keys.is_empty()) else {
            pace = LISTING_PACE;
            continue;
        };
        let at = now();
        let entries = registry::list(claude).await.unwrap_or_default();
        let is_of_use = board.change(|model, now| {
            let mut is_of_use = false;
            for session in model.watched().into_iter().filter(|it| keys.contains(&it.key)) {
                if let Some(entry) = entries.iter().find(|entry| entry.is_of(session.process)) {
                    model.observe(session.key, &entry.observation(at), now);
                    is_of_use = true;
                }
            }
            is_of_use
        });
        pace = if is_of_use { LISTING_PACE } else { (pace * 2).min(Duration::from_mins(1)) };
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
