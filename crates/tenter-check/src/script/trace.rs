//! The facts that reading a hook gives.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;

use super::syntax::Language;
use super::{HOLE, Route};
use crate::spot::Spot;

pub(crate) const STOP_FLAG: &str = "stop_hook_active";

#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) writes: Vec<Write>,
    /// The ways in which the hook can end.
    pub(crate) exits: Vec<Exit>,
    /// Fields of the event, as paths such as `tool_input.command`.
    pub(crate) fields: Vec<Read>,
    /// Environment variables.
    pub(crate) variables: Vec<Read>,
    pub(crate) runs: Vec<Run>,
    pub(crate) scripts: Vec<Script>,
    /// Variables that the code sets.
    pub(crate) assigned: HashSet<String>,
    /// Programs and files whose presence the code tests.
    pub(crate) probed: HashSet<String>,
    /// For each piece of code that `sh` runs, the constructs that only Bash has.
    pub(crate) bashisms: Vec<Vec<(&'static str, Spot)>>,
    /// Path variables, outside quotes, in the command itself.
    pub(crate) unquoted: Vec<Spot>,
    /// Those whose values a second shell reads as code, outside its own quotes.
    pub(crate) split_again: Vec<Spot>,
    /// Whether code that is reached names [`STOP_FLAG`], and whether a branch depends on it.
    pub(crate) reads_stop_flag: bool,
    pub(crate) tests_stop_flag: bool,
    /// Files whose presence is tested, and files that are made or removed, as the code spells them.
    pub(crate) sought_files: HashSet<String>,
    pub(crate) changed_files: HashSet<String>,
    /// Words of the command that hold backslashes outside quotes, and what the shell makes of them.
    pub(crate) backslashed: Vec<(Spot, String)>,
    /// Background jobs that keep the hook's output open.
    pub(crate) jobs: Vec<Spot>,
    /// Places where one of the hook's streams is opened by name; `None` is stdin.
    pub(crate) devices: Vec<(Option<Stream>, Spot)>,
    /// Places that use a first argument, which the command does not give.
    pub(crate) absent_arguments: Vec<Spot>,
    /// All the code that was read.
    pub(crate) sources: Vec<Spot>,
    /// Some of the hook's own code could not be read, so what is absent here may be there.
    pub(crate) is_partial: bool,
    /// The reason for that is a limit, or code that does not parse.
    pub(crate) is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stream {
    Out,
    Err,
}

#[derive(Debug)]
pub(crate) struct Write {
    pub(crate) stream: Stream,
    /// With a [`HOLE`] for each unknown part.
    pub(crate) text: String,
    pub(crate) printed: Printed,
    pub(crate) spot: Spot,
    pub(crate) route: Route,
}

/// What kind of thing a write is.
#[derive(Debug, PartialEq)]
pub(crate) enum Printed {
    Unknown,
    Blank,
    Text,
    /// An object. A value that is not known is a string of one [`HOLE`].
    Json(Value),
    /// In braces and wholly known, but not JSON.
    Malformed,
    /// The start of an object that later writes complete.
    Opening,
}

#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub(crate) code: Option<i64>,
    pub(crate) spot: Spot,
    pub(crate) route: Route,
    /// How many writes there had been in the trace when it was reached.
    pub(crate) writes: usize,
    /// The same, when its function or process had been read to the end.
    pub(crate) settled: usize,
}

#[derive(Debug)]
pub(crate) struct Read {
    pub(crate) name: String,
    pub(crate) spot: Spot,
    /// Reads that stand in for one another, as in `a or b`, share a number.
    pub(crate) choice: u32,
}

/// A program that is looked for on `PATH`.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) words: Vec<String>,
    pub(crate) spot: Spot,
    pub(crate) route: Route,
    /// Whether the code has a plan for its failure.
    pub(crate) is_optional: bool,
    pub(crate) is_detached: bool,
}

/// A file that is run.
#[derive(Debug)]
pub(crate) struct Script {
    pub(crate) written: String,
    /// `None` if it depends on something that is not known.
    pub(crate) path: Option<PathBuf>,
    /// Whether it is found from wherever the session happens to be.
    pub(crate) is_relative: bool,
    /// What is given the file; `None` if it is started directly.
    pub(crate) interpreter: Option<String>,
    pub(crate) language: Option<Language>,
    /// Its first line, if it was read.
    pub(crate) first_line: Option<Spot>,
    /// Whether the hook's command names it, and not another script.
    pub(crate) is_in_command: bool,
    pub(crate) is_optional: bool,
    pub(crate) spot: Spot,
}

impl Script {
    /// Python, and dash, report a file that they cannot open with the status that means "block".
    pub(crate) fn exits_two_if_missing(&self) -> bool {
        let exits_two =
            |name: &str| name.starts_with("python") || matches!(name, "uv" | "sh" | "dash");
        !self.is_optional && self.interpreter.as_deref().is_some_and(exits_two)
    }

    pub(crate) fn is_shell(&self) -> bool {
        self.language == Some(Language::Shell)
    }
}

impl Printed {
    pub(super) fn of(text: &str) -> Self {
        let text = text.trim();
        match (text.starts_with('{'), text.ends_with('}')) {
            _ if text.is_empty() => Self::Blank,
            (true, true) => match serde_json::from_str(&with_quoted_holes(text)) {
                Ok(json) => Self::Json(json),
                Err(_) if text.contains(HOLE) => Self::Unknown,
                Err(_) => Self::Malformed,
            },
            (true, false) if text.matches('{').count() > text.matches('}').count() => Self::Opening,
            _ if text.starts_with(HOLE) && !text.contains(char::is_alphabetic) => Self::Unknown,
            _ => Self::Text,
        }
    }
}

fn with_quoted_holes(text: &str) -> String {
    let (mut quoted, mut in_string, mut is_escaped) = (String::new(), false, false);
    for c in text.chars() {
        match c {
            HOLE if !in_string => quoted.extend(['"', HOLE, '"']),
            _ => quoted.push(c),
        }
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    quoted
}

impl Write {
    /// Its JSON, if it is an object on stdout.
    pub(crate) fn answer(&self) -> Option<&Value> {
        match (&self.printed, self.stream) {
            (Printed::Json(json), Stream::Out) => Some(json),
            _ => None,
        }
    }
}

impl Trace {
    /// What may have been written before this exit.
    pub(crate) fn before<'a>(&'a self, exit: &'a Exit) -> impl Iterator<Item = &'a Write> + Clone {
        exit.route.maybe.iter().filter_map(|&at| self.writes.get(at))
    }

    /// What is written in the same branch as this exit: its last words.
    pub(crate) fn beside<'a>(&'a self, exit: &'a Exit) -> impl Iterator<Item = &'a Write> + Clone {
        self.before(exit).filter(|write| write.route.is_within(&exit.route))
    }

    pub(crate) fn answers(&self) -> impl Iterator<Item = (&Write, &Value)> {
        self.writes.iter().filter_map(|write| Some((write, write.answer()?)))
    }

    pub(crate) fn tests_for(&self, script: &Script) -> bool {
        self.probed.contains(script.written.trim_start_matches("./"))
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.sources.iter().any(|source| source.text().contains(word))
    }
}
