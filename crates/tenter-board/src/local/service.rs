//! The board's end of its socket: it serves each call, and replies to those that wait.

use std::path::PathBuf;

use serde::Serialize;
use tenter_system::socket::{self, Caller, Stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::link::{HEARTBEAT, NAME};
use super::wire::{self, Call, HookCall, PROBE};
use crate::dialect::{self, Delivery, claude};
use crate::inspect::hooked;
use crate::model::{Owner, Sender};
use crate::watch::{Process, find_agent};
use crate::{Board, Error, Event, Published, Request, lock, secret};

/// How many recent probes are remembered.
const MAX_PROBES: usize = 32;

/// Listens until it is dropped.
pub(crate) struct Listener {
    _socket: socket::Listener,
    /// Keeps the folder locked until the socket is gone.
    _board: Board,
}

impl Listener {
    pub(crate) fn start(board: &Board) -> Result<Self, Error> {
        let (path, served) = (board.folder().join(NAME), board.clone());
        let started = socket::Listener::start(&path, wire::is_complete, move |message, caller| {
            if let Some((call, payload)) = wire::unframe(message) {
                serve(&served, caller, call, payload);
            }
        });
        let socket = started.map_err(Error::io(format!("listen on {}", path.display())))?;
        Ok(Self { _socket: socket, _board: board.clone() })
    }
}

/// Serves one call. It changes the board before it returns, and leaves any waiting to a task,
/// because payloads have no sequence number and must be applied in their order of arrival.
fn serve(board: &Board, Caller { stream, pid }: Caller, call: Call, body: &[u8]) {
    let line = match call {
        Call::Hook(hook) => {
            // In a container, the hook's idea of its pid differs from the kernel's. Its other pids
            // and paths then mean nothing here.
            let shares_pids = pid.is_none_or(|pid| pid == hook.pid);
            _ = take_hook(board, stream, hook, shares_pids, body);
            return;
        }
        Call::Ask { name, cwd, request, timeout } => {
            let tile = Published { name: Some(name), cwd: Some(cwd), ..Published::default() };
            let board = board.clone();
            return reply(stream, async move { Some(ask(board, tile, request, timeout).await) });
        }
        Call::Status => line(Ok(board.snapshot().sessions)),
        Call::Probed { nonce } => {
            let probes = lock(&board.0.probes);
            let agent = probes.iter().find(|(known, _)| *known == nonce).map(|(_, agent)| agent);
            line(Ok(agent))
        }
        Call::Revoked => {
            board.notice_revocations();
            line(Ok(()))
        }
    };
    reply(stream, async { Some(line) });
}

fn line(result: Result<impl Serialize, String>) -> String {
    serde_json::to_string(&result).expect("a reply is plain data")
}

/// Applies a hook's payload. If it raises a request that the hook waits for, replies with the
/// answer.
fn take_hook(
    board: &Board,
    stream: Stream,
    hook: HookCall,
    shares_pids: bool,
    payload: &[u8],
) -> Option<()> {
    let HookCall { agent, event, variables, parent, waits, .. } = hook;
    let dialect = dialect::named(&agent)?;
    let delivery = Delivery { payload: tenter_base::parse_json(payload).ok()?, event, variables };
    if let Some(nonce) = delivery.text(PROBE).filter(|nonce| nonce.len() <= crate::limits::ID_BYTES)
    {
        let mut probes = lock(&board.0.probes);
        probes.truncate(MAX_PROBES);
        probes.push_front((nonce.to_owned(), agent));
        return None;
    }
    let mut report = (dialect.read)(&delivery)?;
    let mut sender = Sender::new(Owner::Hooks, &agent);
    sender.pane = delivery.var("TMUX_PANE").map(str::to_owned);
    if shares_pids && agent == claude::NAME {
        sender.process =
            delivery.var("CLAUDE_PID").and_then(|pid| Process::find(pid.parse().ok()?));
        sender.runs_one_session = true;
        let usual = || Some(PathBuf::from(delivery.var("HOME")?).join(".claude"));
        let config_dir = delivery.var("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(usual);
        if sender.process.is_some() {
            sender.config_dir = config_dir;
        }
    } else if shares_pids {
        sender.process = find_agent(parent);
        sender.transcript = dialect::TurnTranscript::of(dialect.agent, &delivery);
    }
    // The paths of a session in a container are not this machine's.
    if shares_pids && let Event::Asked { request, .. } = &mut report.event {
        hooked::complete(board, &sender, &delivery, request);
    }
    let request = match &report.event {
        Event::Asked { request, .. } if waits => Some(request.clone()),
        _ => None,
    };
    let (asked, request) = board.report(&sender, report).zip(request)?;
    reply(stream, async move {
        Some((dialect.reply)(&delivery, &request, &asked.await?.answer)?.to_string())
    });
    Some(())
}

/// Serves `tenter board ask`: shows the request on a tile of its own, and returns the reply.
async fn ask(
    board: Board,
    tile: Published,
    request: Request,
    timeout: Option<std::time::Duration>,
) -> String {
    /// Takes the tile away however the wait ends.
    struct Tile(Board, Sender, String);
    impl Drop for Tile {
        fn drop(&mut self) {
            self.0.unpublish_as(&self.1, &self.2);
        }
    }

    let id = format!("ask-{}", secret::hex(&secret::random::<4>()));
    let own = Tile(board, Sender::new(Owner::Shell, "shell"), id);
    let Tile(board, sender, id) = &own;
    match board.publish_as(sender, id, &tile).and_then(|()| board.ask_as(sender, id, request)) {
        Ok(asked) => line(Ok(asked.within(timeout).await)),
        Err(refusal) => line(Err::<(), _>(refusal.to_string())),
    }
}

/// Sends heartbeats until `line` is ready, and then sends that. If the caller disconnects first,
/// `line` is dropped, which withdraws its request.
fn reply(mut stream: Stream, line: impl Future<Output = Option<String>> + Send + 'static) {
    tokio::spawn(async move {
        let (mut line, mut byte) = (std::pin::pin!(line), [0]);
        let mut heartbeat = tokio::time::interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                line = &mut line => return stream.write_all((line? + "\n").as_bytes()).await.ok(),
                _ = stream.read(&mut byte) => return None,
                _ = heartbeat.tick() => stream.write_all(b"\n").await.ok()?,
            }
        }
    });
}
