//! What a command hook runs and can do, found by reading it.
//!
//! The command, and the shell, Python and JavaScript that it leads to, are walked as an interpreter
//! would walk them, but with values that may be unknown and down both sides of each undecided
//! branch. Nothing is run. The result is a [`Trace`].
//!
//! To follow a reading through the code: [`read`] starts a `Machine` (`machine/`) on the command.
//! `shell/` reads that, `launch.rs` and `interpreters.rs` follow each program that it starts, and
//! `program/` reads Python and JavaScript. All of them compute with the values in `value/`.
//!
//! A reading is advice. It can miss a path, so it never shows that a hook is safe to run.
//!
//! ```no_run
//! use tenter_engine::tools::Config;
//! use tenter_engine::{Environment, Options, Trust};
//! use tenter_scripts::Cache;
//!
//! let config = Config::load(Options::new(".", Trust::Trusted, Environment::inherit()))?;
//! let cache = Cache::default();
//! for hook in config.hooks() {
//!     let trace = tenter_scripts::read_hook(hook, &config, &cache);
//!     println!("{:?} calls {:?}", trace.main_script(), trace.programs());
//! }
//! # Ok::<(), tenter_engine::Error>(())
//! ```

mod cache;
mod command_line;
mod files;
mod interpreters;
mod jq;
mod known;
mod label;
mod launch;
mod machine;
mod output;
mod parser;
mod program;
mod reads;
mod sense;
mod shell;
mod spot;
mod state;
mod streams;
mod summary;
mod syntax;
mod text;
mod trace;
mod value;
mod variables;

use std::path::Path;
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::load::{Document, Drafts};
use tenter_engine::tools::{CommandHandler, Config, Handler, Hook, Source};

pub use self::cache::Cache;
pub use self::known::{
    is_batch_file_on_windows, is_free_text, is_other_hosts_variable, is_shell_variable,
    is_standard_tool,
};
pub use self::label::{error_line, label, label_or_command};
use self::machine::Machine;
pub use self::output::{CommandFailure, Exit, Printed, Stream, Write};
pub use self::sense::{Sense, sounds_like_an_instruction};
pub use self::shell::program_names;
pub use self::spot::{Edit, Quoting, Spot, json_string};
pub use self::state::{Route, Test};
pub use self::syntax::Language;
pub use self::trace::{Emptiness, Read, Run, STOP_FLAG, Script, Trace, Unread, UnreadReason};
pub use self::value::HOLE;

/// What is known about the session in which a hook runs.
pub struct HookContext<'a> {
    /// The event that the hook is given.
    pub event: EventKind,
    /// `CLAUDE_PROJECT_DIR`; `None` for a plugin that is read outside any project.
    pub project: Option<&'a Path>,
    /// `CLAUDE_PLUGIN_ROOT`, if it is set.
    pub plugin_root: Option<&'a Path>,
    /// `HOME`.
    pub home: Option<&'a str>,
    /// Variables that are known not to be set, and files that are known not to be there.
    pub unset: &'a [&'a str],
    /// The files, with any unsaved text.
    pub files: &'a Drafts,
    /// The scripts that have been parsed already.
    pub cache: &'a Cache,
}

/// Reads one hook of a configuration. A hook that is not a command gives an empty trace.
///
/// Places in the command itself count from its first character. To have them point into the
/// settings file, use [`read`].
pub fn read_hook(hook: &Hook, config: &Config, cache: &Cache) -> Trace {
    let Handler::Command(handler) = &hook.handler else { return Trace::default() };
    let context = HookContext {
        event: hook.event,
        project: Some(&config.places().project),
        plugin_root: plugin_root(hook),
        home: config.hook_environment().get("HOME"),
        unset: &[],
        files: &Drafts::default(),
        cache,
    };
    let texts = [&handler.command].into_iter().chain(handler.args.iter().flatten());
    let spot = |text: &String| {
        Spot::whole(&Arc::new(Document::plain(&hook.location.file, text.as_str().into())))
    };
    read(&context, handler, &texts.map(spot).collect::<Vec<_>>())
}

/// What `CLAUDE_PLUGIN_ROOT` is for a hook, if it is set.
pub fn plugin_root(hook: &Hook) -> Option<&Path> {
    match (&hook.source, hook.source.plugin()) {
        (_, Some(plugin)) => Some(&plugin.root),
        (Source::Skill(skill), None) => Some(&skill.folder),
        _ => None,
    }
}

/// Reads a handler. `words` holds its command and then, in exec form, its arguments.
pub fn read(context: &HookContext, handler: &CommandHandler, words: &[Spot]) -> Trace {
    let Some(command) = words.first() else { return Trace::default() };
    let mut machine = Machine::new(context);
    let status = machine.process(command, |machine| {
        if handler.args.is_some() {
            machine.exec_form(words)
        } else if handler.powershell {
            machine.note_unread("the command", UnreadReason::Language, command);
            value::Value::Unknown
        } else {
            machine.shell_source(command, true)
        }
    });
    machine.finish(&status, command)
}
