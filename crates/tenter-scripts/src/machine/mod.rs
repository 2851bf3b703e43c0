//! The part of reading that is the same in every language.
//!
//! A [`Machine`] walks one hook's code and fills in its [`Trace`]. This file has its fields and its
//! limits. `branches.rs`, `exits.rs` and `names.rs` add control flow and variables, and the readers
//! of each language (`shell/`, `program/`, `jq.rs`) are built from those methods.

mod branches;
mod exits;
mod names;

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

pub(crate) use self::branches::Boundary;
use self::branches::Frame;
use crate::command_line::Word;
use crate::state::State;
use crate::streams::{Captured, Collected, Io};
use crate::value::Value;
use crate::variables::{Names, Scope};
use crate::{Exit, HookContext, Spot, Trace, UnreadReason};

// Past any of these limits, the rest of a hook is not read.
const MAX_STEPS: usize = 300_000;
const MAX_BRANCHES: usize = 30_000;
const MAX_WRITES: usize = 1_000;
const MAX_DEPTH: usize = 400;

/// Any thread's stack holds this many nested steps. Deeper than that, it is made to grow.
const SAFE_DEPTH: usize = 64;

pub(crate) struct Machine<'a> {
    pub(crate) context: &'a HookContext<'a>,
    pub(crate) trace: Trace,
    pub(crate) state: State,
    pub(crate) io: Io,

    // Where the walk is.
    /// Whose names the present code uses.
    pub(crate) scope: Scope,
    names: Names,
    /// The processes, functions, loops and so on that are being read, outermost first.
    frames: Vec<Frame>,
    /// The script files that are being read, outermost first.
    pub(crate) open_files: Vec<PathBuf>,
    /// What has been written to each `$(...)` or pipe that is being read, outermost first.
    pub(crate) captures: Vec<Vec<Captured>>,
    /// Whether the code has a plan for the failure of the present command.
    pub(crate) is_optional: bool,
    /// Whether the present command is one of several that stand in for one another.
    pub(crate) has_alternative: bool,
    /// Whether `set -e` is suspended, as it is in a condition.
    pub(crate) is_tested: bool,
    /// Whether the hook goes on without waiting for the present command.
    pub(crate) is_detached: bool,
    /// Whether the present command is stopped after some time.
    pub(crate) is_timed: bool,
    /// Whether the present expression is tried only after another has given nothing.
    pub(crate) is_second_choice: bool,
    /// The number that reads share while they stand in for one another, as in `a or b`.
    pub(crate) choice: Option<u32>,
    /// The trap or handler that keeps an exit here from being the process's status.
    pub(crate) exit_catcher: Option<Spot>,
    /// The status of the latest `$(...)`, which an assignment takes for its own.
    pub(crate) substitution_status: Value,

    // What the walk has seen so far.
    /// Counts uses of the event. An expression depends on the event if this grows while it is read.
    pub(crate) event_uses: u32,
    /// What `event_uses` was at the latest use of [`STOP_FLAG`](crate::STOP_FLAG).
    pub(crate) last_stop_flag_use: u32,
    /// Whether that flag has been compared with a value that it can have.
    has_valid_stop_flag_test: bool,
    /// Counts exits, and changes to variables that are not the present function's own.
    pub(crate) side_effects: usize,
    /// The scripts that the command passes as arguments, for a launcher to start.
    pub(crate) launcher_arguments: Vec<Word>,
    /// The result of each command line that is read only once.
    pub(crate) launched: HashMap<String, Value>,
    /// The streams of children that their launchers collect.
    pub(crate) collected: Vec<Collected>,
    /// The pieces of code that have been parsed.
    pub(crate) parsed_scopes: HashSet<Scope>,
    /// Their size in all.
    pub(crate) code_bytes: usize,
    /// The names in [`Trace::unread`], so that each is listed once.
    pub(crate) unread_names: HashSet<String>,
    /// Whether a shell script had errors, so that the order of things in it cannot be trusted.
    pub(crate) has_syntax_errors: bool,
    choices: u32,

    // How much work has been done.
    has_hit_limit: bool,
    branches: usize,
    steps: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(context: &'a HookContext<'a>) -> Self {
        Self {
            context,
            trace: Trace::default(),
            state: State::default(),
            io: Io::of_hook(),
            scope: Scope::PROCESS,
            names: Names::default(),
            frames: Vec::new(),
            open_files: Vec::new(),
            captures: Vec::new(),
            is_optional: false,
            has_alternative: false,
            is_tested: false,
            is_detached: false,
            is_timed: false,
            is_second_choice: false,
            choice: None,
            exit_catcher: None,
            substitution_status: Value::Unknown,
            event_uses: 0,
            last_stop_flag_use: 0,
            has_valid_stop_flag_test: false,
            side_effects: 0,
            launcher_arguments: Vec::new(),
            launched: HashMap::default(),
            collected: Vec::new(),
            parsed_scopes: HashSet::default(),
            code_bytes: 0,
            unread_names: HashSet::default(),
            has_syntax_errors: false,
            choices: 0,
            has_hit_limit: false,
            branches: 0,
            steps: 0,
            depth: 0,
        }
    }

    /// Completes the trace. `status` is what the hook's command ends with.
    pub(crate) fn finish(mut self, status: &Value, command: &Spot) -> Trace {
        for exit in self.status(status, command).statuses() {
            if exit.failed_command.is_some() {
                self.trace.last_failures.push(Exit::clone(exit));
            } else {
                self.trace.exits.push(Exit::clone(exit));
            }
        }
        self.trace.exits.sort_by_key(|exit| exit.writes);
        if self.has_valid_stop_flag_test {
            self.trace.misread_stop_flag.clear();
        }
        self.pass_on_collected_output();
        self.note_unreached_arguments();
        if self.has_hit_limit {
            self.state.is_unreachable = false;
            let rest = match self.trace.main_script() {
                Some(script) => format!("the rest of {}", script.display()),
                None => "the rest of the command".to_owned(),
            };
            self.note_unread(&rest, UnreadReason::Limit, command);
        }
        if self.has_syntax_errors || self.has_hit_limit {
            self.trace.forget_control_flow();
        }
        self.trace
    }

    /// Reads one more piece of code, unless no run gets here or a limit has been reached.
    pub(crate) fn step(&mut self, read: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.state.is_unreachable {
            return Value::Unknown;
        }
        self.steps += 1;
        self.has_hit_limit |= self.steps > MAX_STEPS
            || self.branches > MAX_BRANCHES
            || self.trace.writes.len() > MAX_WRITES
            || self.depth > MAX_DEPTH
            || self.names.is_full();
        if self.has_hit_limit {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = if self.depth < SAFE_DEPTH {
            read(self)
        } else {
            stacker::maybe_grow(256 << 10, 4 << 20, || read(self))
        };
        self.depth -= 1;
        value
    }

    /// A number for [`Read::choice`](crate::Read::choice) that no other read has.
    pub(crate) fn new_choice(&mut self) -> u32 {
        self.choices += 1;
        self.choices
    }

    /// Whether the present code stands in the hook's command, and not in a script file.
    pub(crate) fn is_in_command(&self) -> bool {
        self.open_files.is_empty()
    }
}
