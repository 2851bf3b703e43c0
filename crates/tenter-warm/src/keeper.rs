//! The process that keeps one command's standbys.
//!
//! The first caller starts it, so it inherits what the hook would: user, limits, confinement. It can
//! start nothing but that command, and lends a standby only to a caller whose [`key`] is its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use tenter_system::handover::{self, FileStamp, Link, Listener, Program, Shape};

use crate::assets::ASSETS_HASH;
use crate::folder::Folder;
use crate::follow::Locations;
use crate::interpreter::Invocation;
use crate::pool::Pool;
use crate::resolve::resolve;
use crate::standby::{Owner, Plan};

/// The first byte of a request. A call goes on with the caller's id and key.
pub(crate) const CALL: u8 = b'c';
pub(crate) const STATUS: u8 = b's';
pub(crate) const STOP: u8 = b'x';
pub(crate) const OPTION: &str = "--keep";

/// Holds the command's path and arguments, as JSON. On the keeper's own command line they would make
/// it pass for the hook, to one that asks `pgrep` whether it is already running.
const COMMAND: &str = "TENTER_WARM_COMMAND";
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);

/// Equal for two calls only if a standby that was started for one could serve the other.
pub(crate) fn key(invocation: &Invocation, shape: Shape, has_one_thread: bool) -> Vec<u8> {
    let Program { path, arguments, environment } = &invocation.program;
    let place = FileStamp::of(&invocation.folder).map(|folder| folder.identity());
    let counts = (arguments.len(), environment.len());
    let mut key = format!("{:?}", (ASSETS_HASH, shape.word(), place, counts)).into_bytes();
    let variables = invocation.program.comparable_variables();
    let variables = variables.into_iter().flat_map(|(name, value)| [name, value]);
    let words = arguments.iter().chain(variables).map(OsString::as_os_str);
    for part in [path.as_os_str(), invocation.folder.as_os_str()].into_iter().chain(words) {
        key.extend(part.as_encoded_bytes().iter().chain(&[0]));
    }
    key.extend(handover::inherited(has_one_thread));
    key
}

/// Starts the keeper for the call that this process is about to run cold. The keeper ends when the
/// `agent` process does.
pub(crate) fn start(
    invocation: &Invocation,
    shape: Shape,
    locations: &Locations,
    idle: Duration,
    agent: Option<u32>,
) {
    let agent = agent.unwrap_or(0);
    let numbers = format!("{} {} {} {agent}", shape.word(), idle.as_millis(), std::process::id());
    let before = ["tenter-keeper", "warm", OPTION, &numbers].map(OsString::from);
    let paths = [locations.tenter.clone(), locations.state_dir.clone()].map(OsString::from);
    let arguments = before.into_iter().chain(paths).collect();
    let Program { path, arguments: words, mut environment } = invocation.program.clone();
    let words: Vec<_> = words.iter().map(|word| word.to_str()).collect();
    let Ok(command) = serde_json::to_string(&(path, words)) else { return };
    environment.push((COMMAND.into(), command.into()));
    _ = Program { path: locations.tenter.clone(), arguments, environment }.detach();
}

/// Runs the keeper until it is stopped, has been idle for too long, or has lost its agent or socket.
/// `arguments` are those that [`start`] put after the option.
pub(crate) fn keep(arguments: &[OsString]) -> Option<()> {
    let [numbers, tenter, state_dir] = arguments else { return None };
    let [shape, idle, first_caller, agent] = numbers.to_str()?.split(' ').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let shape = Shape::from_word(shape)?;
    let idle = Duration::from_millis(idle.parse().ok()?);
    let agent = agent.parse().ok().filter(|&id| handover::is_running(id));
    let here = std::env::current_dir().ok()?;
    let invocation = Invocation::new(resolve(&kept_program()?, &here)?, &here).ok()?;

    let key = key(&invocation, shape, true);
    let folder = Folder::open(Path::new(state_dir)).ok()?;
    if !folder.make_room() {
        return None;
    }
    let socket = folder.socket(&key);
    let listener = Listener::claim(&socket).ok()??;
    let socket_identity = || FileStamp::of(&socket).map(|file| file.identity());
    let own_socket = socket_identity();
    let owner = Owner::Keeper(Locations { tenter: tenter.into(), state_dir: state_dir.into() });
    let pool = Pool::new(Plan { invocation, assets: folder.assets(), shape, owner }).ok()?;

    let (stop, stop_requests) = mpsc::channel();
    let keeper = Arc::new(Keeper { pool, key, stop });
    let first_caller = first_caller.parse().ok()?;
    let own = Arc::clone(&keeper);
    keeper.pool.begin();
    thread::spawn(move || own.wait_for_cold_call(first_caller));
    let own = Arc::clone(&keeper);
    thread::spawn(move || own.listen(&Arc::new(listener)));

    let mut stop_request = Err(RecvTimeoutError::Timeout);
    while stop_request.is_err()
        && keeper.pool.idle() <= idle
        && agent.is_none_or(handover::is_running)
        && socket_identity() == own_socket
    {
        stop_request = stop_requests.recv_timeout(POLL_INTERVAL);
    }
    if socket_identity() == own_socket {
        _ = std::fs::remove_file(&socket);
    }
    keeper.pool.close();
    drop((stop_request, stop_requests));
    // Calls under way still need their status.
    while keeper.pool.idle().is_zero() {
        thread::sleep(Duration::from_millis(10));
    }
    Some(())
}

/// The program that [`start`] has described.
fn kept_program() -> Option<Program> {
    let command = std::env::var(COMMAND).ok()?;
    let (path, words): (PathBuf, Vec<String>) = serde_json::from_str(&command).ok()?;
    let arguments = words.into_iter().map(OsString::from).collect();
    let environment = std::env::vars_os().filter(|(name, _)| name != COMMAND).collect();
    Some(Program { path, arguments, environment })
}

struct Keeper {
    pool: Pool,
    key: Vec<u8>,
    /// Takes the link of whoever asked, which closes once the standbys are gone.
    stop: Sender<Link>,
}

impl Keeper {
    /// A thread is started before each call arrives, so that no call waits for one to start.
    fn listen(self: Arc<Self>, listener: &Arc<Listener>) {
        loop {
            let (own, listener) = (Arc::clone(&self), Arc::clone(listener));
            let (tell, accepted) = mpsc::channel();
            _ = thread::Builder::new().spawn(move || {
                if let Ok(link) = listener.accept() {
                    _ = tell.send(());
                    own.answer(link);
                }
            });
            if accepted.recv().is_err() {
                thread::sleep(POLL_INTERVAL);
            }
        }
    }

    fn answer(&self, link: Link) {
        match link.receive(Some(REQUEST_TIMEOUT)).as_deref() {
            Ok([CALL, request @ ..]) => {
                if let Some((caller, key)) = request.split_first_chunk()
                    && key == self.key
                {
                    self.serve(link, u32::from_ne_bytes(*caller));
                }
            }
            Ok([STATUS]) => {
                let answer = (self.pool.report(), self.pool.idle());
                _ = serde_json::to_vec(&answer).map(|answer| link.send(&answer));
            }
            Ok([STOP]) => _ = self.stop.send(link),
            _ => {}
        }
    }

    fn serve(&self, link: Link, caller: u32) {
        if let Some(standby) = self.pool.begin() {
            self.pool.end(&standby.lend(&link));
        } else {
            drop(link);
            self.wait_for_cold_call(caller);
        }
    }

    /// The next standby starts only when the cold call has ended, so as not to slow that call down.
    fn wait_for_cold_call(&self, caller: u32) {
        handover::wait_for_end(caller);
        self.pool.end(&[]);
    }
}
