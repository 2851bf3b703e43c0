//! The facts that reading a hook gives. `summary.rs` has the questions that can be asked of them.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use crate::cache::SourceFile;
use crate::{Exit, Language, Route, Spot, Stream, Write};

/// The field that tells a Stop hook that it has already sent the agent back.
pub const STOP_FLAG: &str = "stop_hook_active";

/// All that was seen in one hook's code.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// What it may print, in the order of the code.
    pub writes: Vec<Write>,
    /// The ways in which its code says that it ends.
    pub exits: Vec<Exit>,
    /// The failures of a last command, which become the hook's status.
    pub last_failures: Vec<Exit>,
    /// The failures at which `set -e` ends a script that was written to go on.
    pub fatal_failures: Vec<Exit>,
    /// The places where a process of its own exits 2, or its main function returns 2, whether or
    /// not the hook then does.
    pub inner_refusals: Vec<Exit>,
    /// Each `exit 2` that a trap or a handler turns into another status, with that trap or handler.
    pub caught_refusals: Vec<(Spot, Spot)>,
    /// Variables that the shell must have under `set -u`, and that the script has not set.
    pub required_variables: Vec<(String, Spot)>,
    /// Patterns of `=~` that Bash cannot compile, so that the test is always false.
    pub bad_patterns: Vec<Spot>,
    /// Reads of standard input that cannot get the event.
    pub empty_reads: Vec<(Spot, Emptiness)>,
    /// Waits that have no limit, other than for a program: a request, a server, or a loop that polls.
    pub waits: Vec<(String, Spot, Route)>,
    /// Calls of the libraries that fail on Windows, each with the function or the program.
    pub unix_calls: Vec<(String, Spot)>,
    /// Places that open `/dev/tty`, and have nothing to fall back on.
    pub terminals: Vec<Spot>,
    /// Fields of the event, as paths such as `tool_input.command`.
    pub fields: Vec<Read>,
    /// Environment variables.
    pub variables: Vec<Read>,
    /// The programs that it looks for on `PATH`. One that is named by a path is in `scripts`.
    pub runs: Vec<Run>,
    /// The files that it runs.
    pub scripts: Vec<Script>,
    /// The modules of Python's standard library that it imports with no plan for their absence.
    pub imports: Vec<(String, Spot)>,
    /// The Python modules that are in none of the folders that the code searches.
    pub absent_modules: Vec<(String, Spot)>,
    /// Code into which text that can hold quotes is pasted before it is run.
    pub pasted_code: Vec<Spot>,
    /// Variables that the code sets.
    pub assigned: HashSet<String>,
    /// Programs and files whose presence the code tests.
    pub probed: HashSet<String>,
    /// For each piece of code that `sh` runs, the constructs that only Bash has.
    pub bashisms: Vec<Vec<(&'static str, Spot)>>,
    /// The constructs that Bash 3.2 lacks.
    pub newer_bash: Vec<(&'static str, Spot)>,
    /// Path variables, outside quotes, in the command itself.
    pub unquoted: Vec<Spot>,
    /// Those whose values a second shell reads as code, outside its own quotes.
    pub split_again: Vec<Spot>,
    /// Whether code that is reached names [`STOP_FLAG`].
    pub reads_stop_flag: bool,
    /// Whether a branch depends on it.
    pub tests_stop_flag: bool,
    /// The places that compare it with something that it never is.
    pub misread_stop_flag: Vec<Spot>,

    /// Files whose presence is tested, as the code spells them.
    pub sought_files: HashSet<String>,
    /// Files that are made or removed, as the code spells them.
    pub changed_files: HashSet<String>,
    /// Words of the command that hold backslashes outside quotes, and what the shell makes of them.
    pub backslashed: Vec<(Spot, String)>,
    /// Background jobs that keep the hook's output open.
    pub jobs: Vec<Spot>,
    /// Pipelines under `pipefail` whose reader can leave before a long text has been written.
    pub broken_pipes: Vec<(Spot, String)>,
    /// Places where one of the hook's streams is opened by name; `None` is stdin.
    pub devices: Vec<(Option<Stream>, Spot)>,
    /// Places that use a first argument, which the command does not give.
    pub absent_arguments: Vec<Spot>,
    /// All the code that was read.
    pub sources: Vec<Spot>,
    /// All the code that was not.
    pub unread: Vec<Unread>,
    /// Something could not be followed, so what is absent here may be there.
    pub is_partial: bool,
    /// Each file that was opened, with what it held.
    pub(crate) opened: HashMap<PathBuf, Option<Arc<SourceFile>>>,
    /// Each file that was looked for, with whether it was there.
    pub(crate) looked_for: HashMap<PathBuf, bool>,
}

impl Trace {
    /// Drops the facts that depend on the order of the code, for when that could not be followed.
    pub(crate) fn forget_control_flow(&mut self) {
        self.writes.clear();
        self.exits.clear();
        self.last_failures.clear();
        self.fatal_failures.clear();
        self.inner_refusals.clear();
        self.caught_refusals.clear();
        self.empty_reads.clear();
        self.required_variables.clear();
    }
}

/// Why standard input no longer holds the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emptiness {
    /// An earlier command has read it to its end.
    Drained,
    /// The interpreter was given its code there.
    HoldsCode,
}

/// A read of a field or of a variable.
#[derive(Debug)]
#[non_exhaustive]
pub struct Read {
    /// The variable's name, or the field's path.
    pub name: String,
    /// Where it is read.
    pub spot: Spot,
    /// Reads that stand in for one another, as in `a or b`, share a number.
    pub choice: u32,
    /// Whether it is tried only after something else has given nothing.
    pub is_second_choice: bool,
}

/// A program that is looked for on `PATH`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// Its name and its arguments, with a [`HOLE`](crate::HOLE) for each unknown part.
    pub words: Vec<String>,
    /// Where it is named.
    pub spot: Spot,
    /// The branches that are taken to reach it.
    pub route: Route,
    /// Whether the code handles its failure, as with `|| true`.
    pub is_optional: bool,
    /// Whether something else does its work if it fails, or it does that for another.
    pub has_alternative: bool,
    /// Whether the hook goes on without waiting for it.
    pub is_detached: bool,
    /// Whether the code stops it after some time.
    pub is_timed: bool,
    /// Whether the event is there on its standard input.
    pub gets_event: bool,
    /// Whether the hook's command names it, and not a script.
    pub is_in_command: bool,
}

/// A file that is run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Script {
    /// Its path as the shell or the launcher has it.
    pub written: String,
    /// `None` if it depends on something that is not known.
    pub path: Option<PathBuf>,
    /// Whether it is found from wherever the session happens to be.
    pub is_relative: bool,
    /// The interpreter that runs the file; `None` if it is started directly.
    pub interpreter: Option<String>,
    /// Its language, by its name.
    pub language: Option<Language>,
    /// Its first line, if it was read.
    pub first_line: Option<Spot>,
    /// Whether the hook's command names it, as its program or as a launcher's argument.
    pub is_in_command: bool,
    /// Whether the code handles its failure, as with `|| true`.
    pub is_optional: bool,
    /// Whether it is handed the event. A file that is only sourced or imported is not.
    pub gets_event: bool,
    /// The script that starts it, unless the command does.
    pub launcher: Option<PathBuf>,
    /// Where it is named.
    pub spot: Spot,
}

/// Code that a hook runs, and that was not read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unread {
    /// A file's path, or the name of a program or package.
    pub what: String,
    /// Why it was not read.
    pub why: UnreadReason,
    /// Where it is named.
    pub spot: Spot,
}

/// Why code was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum UnreadReason {
    /// There is no such file.
    Absent,
    /// Its path or its text is made as the hook runs.
    Computed,
    /// It is a program or a package that is installed elsewhere.
    Installed,
    /// It is not shell, Python, JavaScript or TypeScript.
    Language,
    /// It is past a limit of depth or work.
    Limit,
    /// It is too large.
    Size,
    /// The parser does not accept it.
    Syntax,
}

impl fmt::Display for UnreadReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "it is not there",
            Self::Computed => "it is known only when the hook runs",
            Self::Installed => "it is installed elsewhere",
            Self::Language => "it is not shell, Python or JavaScript",
            Self::Limit => "it is past the limits of reading",
            Self::Size => "it is over 256 KiB",
            Self::Syntax => "Tenter cannot parse it",
        })
    }
}

impl Script {
    /// Python, and dash, report a file that they cannot open with the status that means "block".
    pub fn exits_two_if_missing(&self) -> bool {
        let exits_two =
            |name: &str| name.starts_with("python") || matches!(name, "uv" | "sh" | "dash");
        !self.is_optional && self.interpreter.as_deref().is_some_and(exits_two)
    }

    /// Whether its name says that it is a shell script.
    pub fn is_shell(&self) -> bool {
        self.language == Some(Language::Shell)
    }
}
