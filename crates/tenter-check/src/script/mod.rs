//! What a command hook can do, found by reading it.
//!
//! The command, and the shell, Python and JavaScript that it leads to, are walked as an interpreter
//! would walk them, but with values that may be unknown and down both sides of each undecided
//! branch. Nothing is run. The result is a [`Trace`], which rules read.

mod flow;
mod jq;
mod launch;
mod machine;
mod program;
mod sense;
mod shell;
mod streams;
mod syntax;
mod trace;
mod value;

use std::path::Path;

use tenter_engine::EventKind;
use tenter_engine::tools::CommandHandler;
use tenter_engine::tools::load::Drafts;

pub(crate) use self::flow::{Route, Test};
use self::machine::Machine;
pub(crate) use self::sense::Sense;
pub(crate) use self::trace::{Exit, Printed, Run, STOP_FLAG, Script, Stream, Trace, Write};
pub(crate) use self::value::HOLE;
use crate::spot::Spot;

/// What is known about the session in which a hook runs.
pub(crate) struct World<'a> {
    pub(crate) event: EventKind,
    pub(crate) project: Option<&'a Path>,
    pub(crate) plugin_root: Option<&'a Path>,
    pub(crate) home: Option<&'a str>,
    pub(crate) files: &'a Drafts,
}

/// `words` holds the handler's command and then, in exec form, its arguments.
pub(crate) fn trace(world: &World, handler: &CommandHandler, words: &[Spot]) -> Trace {
    let mut machine = Machine::new(world);
    let Some(command) = words.first().filter(|_| !handler.powershell || handler.args.is_some())
    else {
        return Trace { is_partial: true, ..Trace::default() };
    };
    let status = machine.process(command, |machine| match handler.args {
        Some(_) => machine.exec_form(words),
        None => machine.shell_source(command, true),
    });
    machine.finish(&status, command)
}
