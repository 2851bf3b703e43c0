//! Watch, approve and answer coding agents from a phone, a browser or a keypad.
//!
//! A request takes this path:
//!
//! 1. The agent's hook, `tenter hook`, sends its payload to the [`local`] socket.
//! 2. That agent's [`dialect`] translates the payload into a [`SessionReport`].
//! 3. The model, a pure state machine, updates its sessions and requests.
//! 4. The [`Server`] streams the changes to paired devices.
//! 5. A person's answer goes back over the hook's connection, and the hook prints it.
//!
//! Only [`Board::answer`] decides anything. If a request ends in any other way, the agent gets no
//! answer and falls back on its own dialog.
//!
//! Three words recur in the code and on the page. A *tile* shows one session, and a *card* shows
//! one request. A *story* is the history of one session, which outlives the session and the
//! process.

mod board;
pub mod demo;
pub mod dialect;
mod error;
mod history;
mod inspect;
pub mod keypad;
pub mod local;
pub mod markdown;
mod model;
mod pairing;
mod push;
pub mod remote;
mod report;
mod request;
pub mod review;
mod secret;
mod server;
mod store;
mod text;
mod view;
mod watch;

pub use tenter_keypad::State;

use tenter_base::lock;

pub use self::board::{Asked, Board, InUse, Options};
pub use self::error::{Error, Refusal};
pub use self::inspect::{Inspection, Part, Why};
pub use self::pairing::{PairingCode, started_by_agent};
pub use self::report::{Call, Event, Hold, Published, SessionReport, Subagent};
pub use self::request::{
    Answer, Answered, Choice, Content, Detail, Offer, Outcome, Question, Request,
};
pub use self::server::{ApiError, JsonBody, Listen, PageFiles, Server};
pub use self::store::{AuditEntry, Credential, Device, Role, Store};
pub use self::text::without_colours;
pub use self::view::{RequestStatus, RequestView, Sent, SessionView, Update, Versions};

/// The limits beyond which the board refuses a session, a request or an answer.
pub mod limits {
    /// Sessions shown at once.
    pub const SESSIONS: usize = 2_000;
    /// Requests shown at once. Each holds a descriptor, of the 1,024 that a process usually has.
    pub const REQUESTS: usize = 256;
    /// Bytes in one request, all of which a person is meant to be able to read.
    pub const REQUEST_BYTES: usize = 1 << 20;
    /// Bytes in a request once the lines of the files that it changes are added.
    pub const COMPARED_BYTES: usize = 4 << 20;
    /// Characters that the history keeps of a prompt or a closing message.
    pub const MESSAGE_CHARS: usize = 100_000;
    /// Bytes in one hook's payload.
    pub const PAYLOAD_BYTES: usize = 32 << 20;
    /// Bytes in a reason or a typed answer.
    pub const TYPED_BYTES: usize = 16 << 10;
    /// Bytes in a session's id.
    pub const ID_BYTES: usize = 256;
}

/// Milliseconds since the epoch.
pub type Millis = u64;

fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond().try_into().unwrap_or(0)
}
