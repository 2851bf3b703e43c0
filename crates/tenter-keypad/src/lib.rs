//! The board on a keypad with nine keys, each of which is a small screen.
//!
//! [`Pad`] is the state machine: sessions and held keys go in, a [`Screen`] and at most one
//! [`Decision`] come out. It has no clock and does no input or output, so the same machine serves
//! the device in [`mx`] and a keypad drawn in a browser.

mod font;
pub mod mx;
mod pad;
mod paint;
mod screen;
mod session;
mod state;
mod wrap;

pub use pad::{HOLD_MS, Input, Key, NEXT_PAGE, PREVIOUS_PAGE, Pad};
pub use screen::{Face, Role, Screen};
pub use session::{Decision, Question, Request, Session, Subject, Verdict};
pub use state::State;
