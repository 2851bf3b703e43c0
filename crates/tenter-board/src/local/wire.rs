//! The socket's format.
//!
//! A call is `TNT1`, two little-endian 32-bit lengths, a [`Call`] in JSON, and a hook's payload
//! untouched. The board replies with one line, after any number of empty ones that show it is alive.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Request, limits};

const VERSION: &[u8; 4] = b"TNT1";
/// The bytes of the version and the two lengths.
const PREFIX: usize = 12;
/// The field that marks a payload as a probe.
pub(super) const PROBE: &str = "tenter_probe";

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Call {
    Hook(HookCall),
    Status,
    Probed { nonce: String },
    Ask { name: String, cwd: String, request: Request, timeout: Option<Duration> },
    Revoked,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct HookCall {
    pub(super) agent: String,
    pub(super) event: Option<String>,
    pub(super) variables: BTreeMap<String, String>,
    /// The hook's process id as it sees it. In a container, the board sees another.
    pub(super) pid: u32,
    pub(super) parent: u32,
    pub(super) waits: bool,
}

pub(super) fn frame(call: &Call, payload: &[u8]) -> Vec<u8> {
    let call = serde_json::to_vec(call).expect("a call is plain data");
    let [first, second] = [&call, payload].map(|part| (part.len() as u32).to_le_bytes());
    [&VERSION[..], &first, &second, &call, payload].concat()
}

/// Whether reading can stop, because the bytes are either a whole call or not a call at all.
pub(super) fn is_complete(bytes: &[u8]) -> bool {
    if bytes.len() < PREFIX {
        return false;
    }
    lengths(bytes).is_none_or(|[call, payload]| bytes.len() >= PREFIX + call + payload)
}

/// The call and its payload.
pub(super) fn unframe(bytes: &[u8]) -> Option<(Call, &[u8])> {
    let [first, second] = lengths(bytes)?;
    let (call, payload) = bytes.get(PREFIX..PREFIX + first + second)?.split_at(first);
    Some((serde_json::from_slice(call).ok()?, payload))
}

fn lengths(bytes: &[u8]) -> Option<[usize; 2]> {
    let ([version, first, second, ..], _) = bytes.as_chunks::<4>() else { return None };
    let [first, second] = [first, second].map(|length| u32::from_le_bytes(*length) as usize);
    (version == VERSION && first.max(second) <= limits::PAYLOAD_BYTES).then_some([first, second])
}
