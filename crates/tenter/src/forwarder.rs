//! The core of `tenter hook`, which sends a hook's payload to the board on this machine.
//!
//! `tenter-hot` is built from this file too, so it parses its few arguments without clap.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::panic::{UnwindSafe, catch_unwind};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use tenter_board::dialect::{self, claude};
use tenter_board::local::{Client, Hook, VARIABLES, read_payload};

/// What one run of the forwarder has to send.
pub(crate) struct Outgoing {
    pub(crate) hook: Hook,
    pub(crate) payload: Vec<u8>,
    /// The state folder, unless `TENTER_HOME` names one.
    home: Option<PathBuf>,
}

/// The words after `hook`, if that is the command and they do not ask for help.
pub(crate) fn words(arguments: &[OsString]) -> Option<&[OsString]> {
    match arguments {
        [_, _, only] if only == "--help" || only == "-h" => None,
        [_, verb, words @ ..] if verb == "hook" => Some(words),
        _ => None,
    }
}

/// Calls `forward`, and swallows errors and panics so that the agent never sees them. An error is
/// printed only in a terminal or when debugging.
pub(crate) fn run(is_debugged: bool, forward: impl FnOnce() -> Result<()> + UnwindSafe) {
    _ = catch_unwind(|| {
        let is_by_hand = io::stdin().is_terminal();
        let forwarded = if is_by_hand {
            Err(anyhow!("agents run this, with a payload on standard input"))
        } else {
            forward()
        };
        if let Err(error) = forwarded
            && (is_by_hand || is_debugged)
        {
            _ = writeln!(io::stderr(), "tenter hook: {error:#}");
        }
    });
}

/// Reads the arguments and the payload. Returns `None` if `TENTER_BOARD` is `off`.
pub(crate) fn read(words: &[OsString]) -> Result<Option<Outgoing>> {
    let payload = read_payload(io::stdin().lock()).context("the payload is over 32 MiB")?;
    let (words, is_connected) = match words {
        [before @ .., last] if last == "--connected" => (before, true),
        _ => (words, false),
    };
    let outgoing = parse(words, payload)?;
    if is_connected && let Some(neutral) = outgoing.hook.neutral_reply() {
        writeln!(io::stdout(), "{neutral}")?;
    }
    let is_on = variable("TENTER_BOARD").as_deref() != Some("off");
    Ok(is_on.then_some(outgoing))
}

/// Sends the payload, and prints a person's answer if there is one.
pub(crate) fn send(Outgoing { mut hook, payload, home: named }: Outgoing) -> Result<()> {
    hook.variables.extend(VARIABLES.iter().filter_map(|&it| Some((it.into(), variable(it)?))));
    let home = variable(tenter_system::files::HOME_VARIABLE);
    hook.variables.extend(home.map(|home| ("HOME".into(), home)));
    let named = named.filter(|_| variable("TENTER_HOME").is_none());
    let state_dir =
        named.or_else(crate::state::own_folder).context("neither HOME nor TENTER_HOME is set")?;
    if let Some(answer) = Client::new(state_dir).forward(hook, &payload)? {
        let mut output = io::stdout();
        output.write_all(answer.as_bytes())?;
        output.flush()?;
    }
    Ok(())
}

/// An environment variable's value, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn parse(words: &[OsString], payload: Vec<u8>) -> Result<Outgoing> {
    let mut home = None;
    let mut hook = Hook { agent: claude::NAME.to_owned(), ..Hook::default() };
    let mut words = words.iter().map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value.to_owned())),
            None => (&*word, words.next().map(Into::into)),
        };
        match (flag, value) {
            ("--agent", Some(name)) if dialect::named(&name).is_some() => hook.agent = name,
            ("--agent", Some(name)) => bail!("there is no agent `{name}`"),
            ("--event", Some(name)) => hook.event = Some(name),
            ("--home", Some(folder)) => home = Some(folder.into()),
            _ => bail!("cannot read `{word}`: see `tenter hook --help`"),
        }
    }
    Ok(Outgoing { hook, payload, home })
}
