//! The private socket, `board/board.sock` in the state folder, through which `tenter hook` and the
//! `tenter board` commands reach the running board.
//!
//! Any process of the user's can connect, agents included. So no call answers a request, pairs a
//! device, or reveals a code or a token. `wire::Call` lists every call.

mod link;
mod service;
mod wire;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use self::link::Link;
pub(crate) use self::service::Listener;
use self::wire::{Call, HookCall};
use crate::dialect::Delivery;
use crate::{Answered, Error, Request, SessionView, dialect, limits};

/// The only variables that `tenter hook` sends. The rest of its environment holds the agent's keys.
pub const VARIABLES: [&str; 6] = [
    "CLAUDE_PID",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "HOME",
    "TENTER_HOLD",
    "TMUX_PANE",
];

/// A test payload for any agent's hook. The board only notes its arrival; see [`Client::probed`].
pub fn probe_payload(nonce: &str) -> String {
    serde_json::json!({ wire::PROBE: nonce }).to_string()
}

/// Reads a hook's input to its end, so that the agent's write never fails. None if it is too long.
pub fn read_payload(mut input: impl Read) -> Option<Vec<u8>> {
    let mut payload = Vec::with_capacity(4096);
    input.by_ref().take(limits::PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload).ok()?;
    if payload.len() > limits::PAYLOAD_BYTES {
        _ = std::io::copy(&mut input, &mut std::io::sink());
        return None;
    }
    Some(payload)
}

/// One run of a hook.
#[derive(Clone, Debug, Default)]
pub struct Hook {
    /// The name of a [`dialect::Agent`].
    pub agent: String,
    /// The event, for agents whose payloads do not say.
    pub event: Option<String>,
    /// Those of [`VARIABLES`] that are set.
    pub variables: BTreeMap<String, String>,
}

impl Hook {
    /// What the hook must print if its agent does not accept silence.
    pub fn neutral_reply(&self) -> Option<&'static str> {
        dialect::Agent::named(&self.agent)?.neutral_reply(self.event.as_deref())
    }

    /// Explains why the board would ignore this payload. The board itself ignores it silently.
    pub fn check(&self, payload: &[u8]) -> Result<(), Error> {
        let payload = tenter_base::parse_json(payload)
            .map_err(|why| Error::Invalid(format!("the payload is not JSON: {why}")))?;
        let delivery = Delivery { payload, event: self.event.clone(), ..Delivery::default() };
        let report = dialect::named(&self.agent).and_then(|dialect| (dialect.read)(&delivery));
        if report.is_none() && delivery.text(wire::PROBE).is_none() {
            let why = format!("the payload names no session or event of {}'s", self.agent);
            return Err(Error::Invalid(why));
        }
        Ok(())
    }
}

/// Talks to the running board. Every call blocks, and needs no runtime.
#[derive(Clone, Debug)]
pub struct Client {
    folder: PathBuf,
}

impl Client {
    /// For the board under Tenter's state folder.
    pub fn new(state_dir: impl AsRef<Path>) -> Self {
        Self { folder: crate::store::folder_in(state_dir.as_ref()) }
    }

    /// Sends a payload to the board, and returns what the hook should print.
    ///
    /// Only a request waits for a reply. The wait also ends if the board stops, or if the agent
    /// closes this process's standard output.
    pub fn forward(&self, hook: Hook, payload: &[u8]) -> Result<Option<String>, Error> {
        let answerable = dialect::named(&hook.agent).and_then(|dialect| dialect.answerable_event);
        let waits = answerable
            .is_some_and(|event| memchr::memmem::find(payload, event.as_bytes()).is_some());
        let Hook { agent, event, variables } = hook;
        let pid = std::process::id();
        let parent = tenter_system::process::parent_id();
        let call = Call::Hook(HookCall { agent, event, variables, pid, parent, waits });
        let link = Link::open(&self.folder, &call, payload)?;
        if waits {
            return Ok(link.reply().ok());
        }
        link.leave();
        Ok(None)
    }

    /// The sessions, in the board's order.
    pub fn status(&self) -> Result<Vec<SessionView>, Error> {
        self.call(&Call::Status)
    }

    /// The agent under whose name a probe with this nonce arrived, if one has.
    pub fn probed(&self, nonce: &str) -> Result<Option<String>, Error> {
        self.call(&Call::Probed { nonce: nonce.to_owned() })
    }

    /// Shows a request on a tile of its own, and waits. None if nobody answers within `timeout`.
    pub fn ask(
        &self,
        name: &str,
        cwd: &Path,
        request: Request,
        timeout: Option<Duration>,
    ) -> Result<Option<Answered>, Error> {
        let (name, cwd) = (name.to_owned(), cwd.to_string_lossy().into_owned());
        self.call(&Call::Ask { name, cwd, request, timeout })
    }

    /// Tells the board that a credential was revoked, so that it closes that credential's
    /// connections.
    pub fn announce_revocation(&self) -> Result<(), Error> {
        self.call(&Call::Revoked)
    }

    fn call<T: DeserializeOwned>(&self, call: &Call) -> Result<T, Error> {
        let reply = Link::open(&self.folder, call, &[])?.reply()?;
        let other = |_| Error::Invalid("the board is of another version: restart it".into());
        serde_json::from_str::<Result<T, String>>(&reply).map_err(other)?.map_err(Error::Invalid)
    }
}
