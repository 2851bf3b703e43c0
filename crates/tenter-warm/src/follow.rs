//! Following a hook through shells and launchers to the interpreters that they start.
//!
//! The shared library of `library/` does the following. It learns what it needs from one variable,
//! and passes that back to `tenter warm --inner`. This module writes and reads the variable's value,
//! whose layout `library/setup.rs` describes.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::calls::NAME_LENGTH;

/// How many digits a process id takes in the value.
const ID_DIGITS: usize = 10;

/// Where Tenter's program and its state folder are.
#[derive(Clone)]
pub(crate) struct Locations {
    pub(crate) tenter: PathBuf,
    pub(crate) state_dir: PathBuf,
}

/// The call of a hook to which a process belongs.
#[derive(Clone, Copy)]
pub(crate) struct CallContext<'a> {
    /// The call's name in the record of calls.
    pub(crate) call: &'a str,
    /// The id of the shell that runs the hook's line, or 0 until the library is loaded into it.
    pub(crate) shell: u32,
    /// The id that this shell should see as its parent's, or 0 for its real parent.
    pub(crate) agent: u32,
}

impl<'a> CallContext<'a> {
    pub(crate) fn new(call: &'a str) -> Self {
        Self { call, shell: 0, agent: 0 }
    }
}

/// The value of the library's variable.
pub(crate) fn encode(context: CallContext, locations: &Locations) -> OsString {
    let CallContext { call, shell, agent } = context;
    let mut value = OsString::from(format!("{call}{shell:0ID_DIGITS$}{agent:0ID_DIGITS$}"));
    value.push(&locations.tenter);
    value.push("\n");
    value.push(&locations.state_dir);
    value
}

/// Reads what [`encode`] wrote.
pub(crate) fn decode(value: &str) -> Option<(CallContext<'_>, Locations)> {
    let (call, rest) = value.split_at_checked(NAME_LENGTH)?;
    let (shell, rest) = rest.split_at_checked(ID_DIGITS)?;
    let (agent, rest) = rest.split_at_checked(ID_DIGITS)?;
    let (tenter, state_dir) = rest.split_once('\n')?;
    let context = CallContext { call, shell: shell.parse().ok()?, agent: agent.parse().ok()? };
    Some((context, Locations { tenter: tenter.into(), state_dir: state_dir.into() }))
}
