//! What a hook prints and how it ends: the two kinds of fact in a trace that decide its answer.

use serde_json::Value;

use crate::value::UNESCAPED;
use crate::{HOLE, Route, Spot};

/// One of a hook's two streams of output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

/// Something that the hook may print.
#[derive(Debug)]
#[non_exhaustive]
pub struct Write {
    /// Where it goes.
    pub stream: Stream,
    /// With a [`HOLE`] for each unknown part.
    pub text: String,
    /// What kind of thing it is.
    pub printed: Printed,
    /// The code that prints it.
    pub spot: Spot,
    /// The way there.
    pub route: Route,
    /// Whether a child prints it, and a launcher collects it and passes it on.
    pub is_relayed: bool,
    /// Whether text that can hold quotes is pasted, as it is, between the quotes of a JSON string.
    pub has_unescaped_text: bool,
}

/// What kind of thing a write is.
#[derive(Debug, PartialEq)]
pub enum Printed {
    /// It may be anything.
    Unknown,
    /// White space.
    Blank,
    /// Plain text.
    Text,
    /// An object. A value that is not known is a string of one [`HOLE`].
    Json(Value),
    /// In braces and wholly known, but not JSON.
    Malformed,
    /// The start of an object that later writes complete.
    Opening,
    /// The event itself, as it came.
    Event,
}

/// A way in which a process can end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exit {
    /// Its status, if that is known.
    pub code: Option<i64>,
    /// The code that decides it.
    pub spot: Spot,
    /// The way there.
    pub route: Route,
    /// How many writes there had been in the trace when it was reached.
    pub writes: usize,
    /// The same, when its function or process had been read to the end.
    pub(crate) settled: usize,
    /// What fails, if this is a command's status that no `exit` or `return` asked for.
    pub failed_command: Option<CommandFailure>,
}

/// A command that fails in the ordinary course of things.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommandFailure {
    /// A test does not hold.
    FalseTest,
    /// `grep` finds nothing.
    NoMatch,
    /// `((n++))` gives zero.
    Zero,
    /// `read -d ''` comes to the end of its input.
    EndOfInput,
    /// `grep -c` counts no line.
    NoneCounted,
    /// `jq -e` finds no such field.
    NoField,
    /// `head` leaves before a long text has been written to it.
    BrokenPipe,
    /// A server does not answer.
    NoAnswer,
    /// A program fails, and the next line is there to ask whether it did.
    Expected,
}

impl Printed {
    fn of(text: &str) -> Self {
        let text = text.trim();
        if text.is_empty() {
            return Self::Blank;
        }
        if text.starts_with('{') && text.ends_with('}') {
            return match serde_json::from_str(&with_quoted_holes(text)) {
                Ok(json) => Self::Json(json),
                Err(_) if text.contains(HOLE) => Self::Unknown,
                Err(_) => Self::Malformed,
            };
        }
        if text.starts_with('{') && text.matches('{').count() > text.matches('}').count() {
            return Self::Opening;
        }
        let is_mostly_unknown = text.starts_with(HOLE) && !text.contains(char::is_alphabetic);
        if is_mostly_unknown { Self::Unknown } else { Self::Text }
    }
}

/// Each character of JSON, with whether it is inside a string.
fn characters(json: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.chars().map(move |c| {
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        (c, in_string)
    })
}

/// Makes each unknown value a string, so that the text can be parsed as JSON.
fn with_quoted_holes(text: &str) -> String {
    let mut quoted = String::new();
    for (c, in_string) in characters(text) {
        if c == HOLE && !in_string {
            quoted.extend(['"', HOLE, '"']);
        } else {
            quoted.push(c);
        }
    }
    quoted
}

impl Write {
    /// `marked` is the text with its [`UNESCAPED`] marks still in it.
    pub(crate) fn new(stream: Stream, marked: &str, spot: Spot, route: Route) -> Self {
        let text = marked.replace(UNESCAPED, "");
        let has_unescaped_text =
            characters(marked).any(|(c, in_string)| c == UNESCAPED && in_string);
        let printed = Printed::of(&text);
        Self { stream, text, printed, spot, route, is_relayed: false, has_unescaped_text }
    }

    /// Its JSON, if it is an object on stdout.
    pub fn answer(&self) -> Option<&Value> {
        match (&self.printed, self.stream) {
            (Printed::Json(json), Stream::Out) => Some(json),
            _ => None,
        }
    }
}
