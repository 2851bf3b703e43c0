//! The ways in which a process can be contained.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How a process is kept from doing harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mechanism {
    /// Linux: a user namespace in which writable folders are overlays, at their real paths.
    Overlay,
    /// Linux without user namespaces: Landlock lets it write only to a copy.
    Landlock,
    /// macOS: the system's sandbox lets it write only to a copy.
    Seatbelt,
    /// A copy and a scratch home, and nothing to hold the process inside them.
    Copy,
}

impl Mechanism {
    /// Those that this kind of system may have and that confine a process, the best first.
    pub const SANDBOXES: &[Self] = super::system::MECHANISMS;

    const ALL: [Self; 4] = [Self::Overlay, Self::Landlock, Self::Seatbelt, Self::Copy];

    /// The word by which a person asks for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Overlay => "overlay",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::Copy => "copy",
        }
    }

    /// Whether it refuses things without being able to say what.
    pub fn refuses_unseen(self) -> bool {
        self == Self::Seatbelt
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Mechanism {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|mechanism| mechanism.name() == name);
        found.ok_or_else(|| format!("use one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}
