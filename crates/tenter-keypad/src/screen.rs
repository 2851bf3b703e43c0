//! What the nine keys show. `paint` draws this for the device, and the board's page draws it too.

use serde::Serialize;

use crate::State;

/// The whole pad at one moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Screen {
    /// Goes up whenever the keys take on other meanings. Hand it back as [`crate::Input::seen`].
    pub scene: u64,
    /// In reading order.
    pub keys: [Face; 9],
    /// Whether it will change with time alone, so that the pad should be stepped again soon.
    pub passing: bool,
}

/// One key's picture.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Face {
    /// What kind of key it is, which sets its colour and layout.
    pub role: Role,
    /// A session's name, or what the key does.
    pub title: String,
    /// Smaller text, already broken into lines that fit.
    pub lines: Vec<String>,
    /// The colour of a session's orb.
    pub state: Option<State>,
    /// How far a hold has come, in per cent.
    pub progress: u8,
}

/// The kinds of key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Nothing.
    #[default]
    Blank,
    /// A session; held to open.
    Session,
    /// Part of a request's text.
    Text,
    /// A key for navigation, or one that only shows a message.
    Control,
    /// Opens the first waiting session.
    Waiting,
    /// An option that is not chosen.
    Option,
    /// An option that is chosen.
    Chosen,
    /// Denies, or reports an answer that was refused.
    Deny,
    /// Held to allow or to send.
    Allow,
}

impl Face {
    pub(crate) fn new(role: Role, title: impl Into<String>, lines: Vec<String>) -> Self {
        Self { role, title: title.into(), lines, ..Self::default() }
    }
}
