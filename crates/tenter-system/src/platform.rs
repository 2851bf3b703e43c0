//! Which system this is, and its conventions for variables and scripts.

use std::ffi::OsString;
use std::str::FromStr;

/// An operating system. The crates above use it for what is a fact about one, such as where the
/// client keeps its managed settings, and never to choose a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    /// Every system that Tenter runs on.
    pub const ALL: [Self; 3] = [Self::Linux, Self::MacOs, Self::Windows];

    /// The one that this program was built for.
    pub const THIS: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::MacOs,
        _ => Self::Linux,
    };

    /// As its makers spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::MacOs => "macOS",
            Self::Windows => "Windows",
        }
    }
}

impl FromStr for System {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|system| system.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("`{name}` is not linux, macos or windows"))
    }
}

/// Whether every program here can count on a POSIX shell at `/bin/sh`, and on the usual tools in
/// `/usr/bin` and `/bin`.
pub const HAS_POSIX_SHELL: bool = cfg!(unix);

/// Whether the system itself starts a script by its `#!` line. On Windows only a shell does.
pub const STARTS_SCRIPTS: bool = cfg!(unix);

/// Whether the words after the program in a `#!` line are passed as one. macOS splits them.
pub const JOINS_SCRIPT_OPTIONS: bool = cfg!(target_os = "linux");

/// Whether a library of Tenter's can be loaded into another program through `LD_PRELOAD`.
pub const CAN_PRELOAD: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

/// Whether this program carries its own C library, and so may run beside any other.
pub const IS_STATIC: bool = cfg!(target_feature = "crt-static");

/// The extensions with which a program's bare name is tried, in order.
pub const PROGRAM_EXTENSIONS: &[&str] =
    if cfg!(windows) { &["com", "exe", "bat", "cmd"] } else { &[""] };

/// What stands between the folders in a variable such as `PATH`.
pub const LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// A variable's name in the form in which names are compared. Windows ignores their case.
pub fn variable_key(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}
