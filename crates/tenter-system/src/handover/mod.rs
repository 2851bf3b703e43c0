//! Starting a process ahead of time, and handing it a caller's place.
//!
//! Three processes take part. An *owner* starts a [`Waiting`] process, which stops at a *gate*: a
//! private channel on which it says that it is ready, and is later told to go on. A *caller* asks
//! the owner for it over a [`Link`], and gets it as [`Borrowed`]. The caller then gives it its own
//! standard streams, passes signals on to it, and ends as it ends.
//!
//! That is sound only if the process inherited from its owner what it would have from the caller.
//! [`inherited`] and [`Shape`] describe this, so that the two can be compared.

#[cfg(target_os = "linux")]
#[path = "linux.rs"]
mod kernel;
#[cfg(all(unix, not(target_os = "linux")))]
#[path = "macos.rs"]
mod kernel;
#[cfg(unix)]
#[path = "unix/mod.rs"]
mod platform;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod platform;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use self::platform::{
    Adopted, Borrowed, FileStamp, Gate, Link, Listener, Waiting, arguments_of_main,
    can_load_code_from, descriptor_holder, end_as, ignore_pipe_signal, inherited, is_executable,
    is_running, make_private_folder, parent_id, replace_with, restore_pipe_signal, signal_of,
    wait_for_end,
};

/// Whether an owner can itself take over a process that waits, with [`Waiting::adopt`].
pub const CAN_ADOPT: bool = cfg!(unix);

/// A program to start, given as the system takes it. The environment keeps its order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// The file. It is not looked up on `PATH`.
    pub path: PathBuf,
    /// Its own name first.
    pub arguments: Vec<OsString>,
    /// All its variables.
    pub environment: Vec<(OsString, OsString)>,
}

impl Program {
    /// The value of one of its variables.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let found = self.environment.iter().find(|(own, _)| is_same_name(own, name));
        found.map(|(_, value)| value.as_os_str())
    }

    /// Its variables, in an order that can be compared. On Unix a program gets them as they stand.
    /// On Windows they are sorted as it starts, so their order here makes no difference.
    pub fn comparable_variables(&self) -> Vec<&(OsString, OsString)> {
        let mut variables: Vec<_> = self.environment.iter().collect();
        if cfg!(windows) {
            variables.sort();
        }
        variables
    }

    /// Changes a variable where it stands, or adds it at the end.
    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        match self.environment.iter_mut().find(|(own, _)| is_same_name(own, name)) {
            Some((_, old)) => *old = value.into(),
            None => self.environment.push((name.into(), value.into())),
        }
    }
}

fn is_same_name(own: &OsStr, name: &str) -> bool {
    if cfg!(windows) { own.eq_ignore_ascii_case(name) } else { own == name }
}

/// What a program notices of its caller while it starts, and cannot be told later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// For each standard stream, whether it has a position, as a file has and a pipe has not.
    pub is_seekable: [bool; 3],
    /// Whether the process leads its process group.
    pub is_leader: bool,
}

impl Shape {
    /// The shape as one word, for a command line.
    pub fn word(self) -> String {
        let flags = self.is_seekable.into_iter().chain([self.is_leader]);
        flags.map(|flag| if flag { 'y' } else { 'n' }).collect()
    }

    /// Reads what [`Shape::word`] wrote.
    pub fn from_word(word: &str) -> Option<Self> {
        let flags: [u8; 4] = word.as_bytes().try_into().ok()?;
        let [input, output, errors, is_leader] = flags.map(|flag| flag == b'y');
        Some(Self { is_seekable: [input, output, errors], is_leader })
    }
}
