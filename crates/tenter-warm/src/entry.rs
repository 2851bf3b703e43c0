//! The command lines that stand in front of a hook.
//!
//! They are read here, and not by the command's argument parser. That would cost time, and would exit
//! 2 on a typo, which blocks the user's work.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tenter_system::handover::{self, Program};

use crate::caller::Caller;
use crate::calls::PendingCall;
use crate::follow::{self, Locations};
use crate::prefix::{self, PREFIX_PROGRAM, PrefixSetup};
use crate::resolve::find;
use crate::{Hook, keeper};

/// The small program that does `tenter warm --` and `tenter hook` alone, and starts sooner.
const HOT_PROGRAM: &str = "tenter-hot";

/// What `tenter warm` does besides running a hook.
const ACTIONS: [&str; 8] =
    ["--on", "--off", "--status", "--json", "--stop", "--reset", "--help", "-h"];

/// Does the job if `arguments`, the program's own first, are those of a hook, a keeper or Claude
/// Code's shell prefix. It then gives an exit status, unless the hook has taken this process's place.
///
/// `prepare` is called first if so, and gives Tenter's state folder.
///
/// # Safety
///
/// This process must have one thread, because it forks.
pub unsafe fn enter(
    arguments: &[OsString],
    prepare: impl FnOnce() -> Option<PathBuf>,
) -> Option<u8> {
    let is_action = |word: &OsString| ACTIONS.iter().any(|action| word == action);
    let (own, rest) = arguments.split_first()?;
    let is_prefix = Path::new(own).file_stem().is_some_and(|name| name == PREFIX_PROGRAM);
    let (name, error) = match rest {
        [line] if is_prefix => {
            prepare();
            // SAFETY: the caller has promised one thread.
            (line, unsafe { prefix::run(Path::new(own), line) })
        }
        [verb, ..] if verb != "warm" => return None,
        [_, option, rest @ ..] if option == keeper::OPTION => {
            prepare();
            return Some(keeper::keep(rest).map_or(1, |()| 0));
        }
        // `library/follow.rs` writes this line.
        [_, option, context, path, arguments @ ..] if option == "--inner" => {
            prepare();
            (path, run_inner(context, path, arguments))
        }
        [_, first, ..] if is_action(first) && !rest.contains(&"--".into()) => return None,
        [_, rest @ ..] => {
            let mut state_dir = prepare();
            if is_prefix {
                state_dir = PrefixSetup::read(Path::new(own)).and_then(PrefixSetup::folder_if_on);
            }
            // SAFETY: the caller has promised one thread.
            return Some(unsafe { run_wrapped(rest, state_dir) });
        }
        [] => return None,
    };
    Some(not_started(name, &error))
}

/// The small program if it is beside `tenter`, and otherwise `tenter`.
pub fn hot_program_beside(tenter: PathBuf) -> PathBuf {
    let hot = tenter.with_file_name(format!("{HOT_PROGRAM}{}", std::env::consts::EXE_SUFFIX));
    if handover::is_executable(&hot) { hot } else { tenter }
}

/// `tenter warm [OPTIONS] -- COMMAND...`.
unsafe fn run_wrapped(arguments: &[OsString], mut state_dir: Option<PathBuf>) -> u8 {
    let mut hook = Hook::new([""; 0], "", std::env::vars_os());
    if let Err(error) = hook.read_arguments(arguments) {
        if hook.command.is_empty() {
            print_error(&error.to_string());
            return 1;
        }
        print_error(&format!("{error}. The hook runs cold"));
        state_dir = None;
    }
    let words: Vec<_> = hook.command.iter().map(|word| word.to_string_lossy()).collect();
    let call = PendingCall::now(&words.join(" "));
    let caller = || {
        let state_dir = std::path::absolute(state_dir?).ok()?;
        let tenter = hot_program_beside(std::env::current_exe().ok()?);
        let caller = Caller::new(Locations { tenter, state_dir })?;
        Some(Caller { idle: hook.idle, ..caller })
    };
    if let Some(mut program) = find(&hook.command, &hook.environment, Path::new("")) {
        correct_underscore(&mut program);
        if let Some(caller) = caller() {
            // SAFETY: the caller has promised one thread.
            _ = unsafe { caller.run_hook(program, call, None) };
        }
    }
    // This also runs a script that has no `#!` line, and says best why a program cannot start.
    let mut command = Command::new(&hook.command[0]);
    not_started(&hook.command[0], &handover::replace_with(command.args(&hook.command[1..])))
}

/// Bash and zsh put the path of the program that they start in `_`. That is now Tenter's path, so
/// this puts the hook's there instead.
pub(crate) fn correct_underscore(program: &mut Program) {
    let name = program.variable("_").and_then(|path| Path::new(path).file_name());
    if name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"tenter")) {
        program.set_variable("_", program.path.clone());
    }
}

/// Runs an interpreter whose start the shared library has passed to Tenter.
fn run_inner(context: &OsString, path: &OsString, arguments: &[OsString]) -> io::Error {
    let environment = std::env::vars_os().collect();
    let program = Program { path: path.into(), arguments: arguments.to_vec(), environment };
    if let Some((context, locations)) = context.to_str().and_then(follow::decode)
        && let Some(caller) = Caller::new(locations)
    {
        caller.run_inner(program.clone(), context);
    }
    program.replace()
}

/// Reports a program that could not start, and gives the status that a shell would.
fn not_started(name: &OsString, error: &io::Error) -> u8 {
    print_error(&format!("`{}`: {error}", name.display()));
    if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
}

pub(crate) fn print_error(message: &str) {
    let plain: String = message.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    _ = writeln!(io::stderr(), "tenter warm: {plain}");
}
