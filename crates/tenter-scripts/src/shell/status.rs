//! The exit statuses that no `exit` asks for: of a failed test, and under `set -e` and `set -u`.
//!
//! Only failures that happen in ordinary use are followed. Each kind is a [`CommandFailure`].

use std::rc::Rc;

use super::commands::Command;
use crate::command_line::Word;
use crate::machine::Machine;
use crate::streams::Sink;
use crate::syntax::Node;
use crate::text::first_line;
use crate::value::Value;
use crate::{CommandFailure, Exit, Spot};

// The shell's options are kept as variables, under names that no variable can have.
const ERREXIT: &str = "set -e";
const NOUNSET: &str = "set -u";
pub(super) const PIPEFAIL: &str = "set -o pipefail";
const HAS_TRAP: &str = "has a trap";

impl Machine<'_> {
    /// Gives a new shell the options of its script's first line.
    pub(crate) fn reset_shell_options(&mut self, source: &Spot) {
        let line = first_line(source.text());
        self.set_option(ERREXIT, line.starts_with("#!") && line.contains("sh -e"));
        for option in [NOUNSET, PIPEFAIL, HAS_TRAP] {
            self.set_option(option, false);
        }
    }

    fn set_option(&mut self, option: &str, is_on: bool) {
        self.define(option, Value::Bool(is_on));
    }

    /// Whether an option is on, by every route to this point.
    pub(super) fn is_on(&self, option: &str) -> bool {
        self.peek(option).is_some_and(|variable| matches!(variable.value, Value::Bool(true)))
    }

    /// Reads the `set` command.
    pub(super) fn set_options(&mut self, arguments: &[Word], uses_before: u32) {
        let mut turns_on = true;
        for (index, word) in arguments.iter().enumerate() {
            match &*word.value.to_text() {
                "--" => return self.set_arguments(&arguments[index + 1..], uses_before),
                "errexit" => self.set_option(ERREXIT, turns_on),
                "nounset" => self.set_option(NOUNSET, turns_on),
                "pipefail" => self.set_option(PIPEFAIL, turns_on),
                flags if flags.starts_with(['-', '+']) => {
                    turns_on = flags.starts_with('-');
                    if flags.contains('e') {
                        self.set_option(ERREXIT, turns_on);
                    }
                    if flags.contains('u') {
                        self.set_option(NOUNSET, turns_on);
                    }
                }
                _ => {}
            }
        }
    }

    fn set_arguments(&mut self, words: &[Word], uses_before: u32) {
        // One unknown word may stand for any number of them.
        let arguments = if words.iter().any(|word| matches!(word.value, Value::Unknown)) {
            Value::Unknown
        } else {
            Value::list(words.iter().map(|word| word.value.clone()).collect())
        };
        self.set("@", arguments, uses_before);
    }

    /// Reads the `trap` command. A trap that exits or answers decides what a failure leads to.
    pub(super) fn set_trap(&mut self, arguments: &[Word]) {
        let Some((action, signals)) = arguments.split_first() else { return };
        let code = action.value.to_text();
        let is_on_exit = signals.iter().any(|signal| signal.is_any(&["EXIT", "0"]));
        if is_on_exit || signals.iter().any(|signal| signal.is("ERR")) {
            let only_cleans_up = code.starts_with("rm ") || action.is("-");
            self.set_option(HAS_TRAP, !only_cleans_up);
        }
        if is_on_exit {
            let last_command = code.trim_end_matches([';', ' ']).rsplit(';').next();
            let always_exits_zero =
                last_command.map(str::trim) == Some("exit 0") && !code.contains("$?");
            let catches_exits = always_exits_zero && self.state.route.is_top_level();
            self.exit_catcher = catches_exits.then(|| action.spot.clone());
        }
    }

    /// Notes a variable that is used with no default, if `set -u` makes its absence fatal.
    pub(super) fn note_required(&mut self, name: &str, spot: &Spot) {
        if self.peek(name).is_none()
            && self.is_on(NOUNSET)
            && !self.state.route.is_fallback()
            && !self.io.is_captured()
        {
            self.trace.required_variables.push((name.to_owned(), spot.clone()));
        }
    }

    /// The status of a command that may succeed, or fail in this ordinary way.
    pub(super) fn may_fail(&self, failure: CommandFailure, spot: &Spot) -> Value {
        if self.is_on(HAS_TRAP) {
            return Value::Unknown;
        }
        let writes = self.trace.writes.len();
        let failure = Exit {
            code: Some(1),
            spot: spot.clone(),
            route: self.state.route.clone(),
            writes,
            settled: writes,
            failed_command: Some(failure),
        };
        Value::any_of([Value::Unknown, Value::Status(Rc::new(failure))])
    }

    /// The status of an expression such as `n++`, which fails when the count starts from zero.
    pub(super) fn status_of_increment(&self, expression: &str, spot: &Spot) -> Value {
        let count = expression.strip_suffix("++").and_then(|name| self.peek(name));
        let is_zero = |value: &Value| value.known_text() == Some("0");
        if count.is_some_and(|count| count.value.alternatives().iter().any(is_zero)) {
            return self.may_fail(CommandFailure::Zero, spot);
        }
        Value::Unknown
    }

    /// The status of a program that is known to fail in ordinary use. `None` for any other.
    pub(super) fn usual_failure(&self, command: &Command) -> Option<Value> {
        let has_flag = |flag: char| {
            let mut words = command.arguments().iter().map(|word| word.value.to_text());
            words
                .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(flag))
        };
        let is_silent = || self.io.err == Sink::Elsewhere || (has_flag('s') && !has_flag('S'));
        let failure = match command.words[0].value.known_text()? {
            "grep" | "egrep" if has_flag('c') => CommandFailure::NoneCounted,
            // `grep -v` drops a few lines, and usually leaves some.
            "grep" | "egrep" if !has_flag('v') && !repeats_a_search(command) => {
                CommandFailure::NoMatch
            }
            "jq" if has_flag('e') && has_flag('r') => CommandFailure::NoField,
            "curl" if is_silent() => CommandFailure::NoAnswer,
            _ => return None,
        };
        Some(self.may_fail(failure, command.spot))
    }

    /// Notes a statement at which `set -e` can end the script, although the statements in `rest`
    /// show that its author meant it to go on.
    pub(super) fn note_fatal_failure(&mut self, node: &Node, status: &Value, rest: &[Node]) {
        let is_exempt = self.is_tested || self.io.is_captured();
        if self.state.is_unreachable || is_exempt || !self.is_on(ERREXIT) {
            return;
        }
        let node = match node.field("body") {
            Some(body) if node.kind == "redirected_statement" => body,
            _ => node,
        };
        let is_assignment = node.kind == "variable_assignment";
        let is_arithmetic = node.text().starts_with("((");
        if !(is_assignment || is_arithmetic || matches!(node.kind, "command" | "pipeline")) {
            return;
        }
        let following = || rest.iter().filter(|next| next.is_named).map(|next| next.text());
        let runs_a_command = !is_assignment || node.text().contains("$(");
        let status = if runs_a_command && following().next().is_some_and(asks_for_status) {
            &self.may_fail(CommandFailure::Expected, &node.spot)
        } else {
            status
        };
        let name = node.field_text("name");
        for failure in command_failures(status) {
            let is_unmeant = match failure.failed_command {
                // A search whose result is then tested for being empty may well find nothing.
                Some(
                    CommandFailure::NoMatch | CommandFailure::NoField | CommandFailure::NoAnswer,
                ) => is_assignment && following().take(3).any(|next| allows_empty(next, name)),
                Some(CommandFailure::NoneCounted) => is_assignment,
                // A bare test is an assertion, but one that ends a function is not.
                Some(CommandFailure::FalseTest) => node.kind == "command" && name != "test",
                _ => true,
            };
            if is_unmeant {
                self.trace.fatal_failures.push(Exit::clone(failure));
            }
        }
    }
}

/// Whether a statement starts as `if [ $? ...`, `[ $? ...` or `status=$?` does.
fn asks_for_status(statement: &str) -> bool {
    let line = first_line(statement);
    line.contains("$?") && (line.starts_with(['i', '[']) || !line.contains(' '))
}

/// Whether a statement tests this variable for being empty, or gives it a default.
fn allows_empty(statement: &str, variable: &str) -> bool {
    let bare = statement.replace(['"', '{'], "");
    let forms = [format!("-z ${variable}"), format!("-n ${variable}"), format!("${variable}:-")];
    forms.iter().any(|form| bare.contains(form))
}

/// Whether a `grep -q` shortly before has looked for the same pattern, so that it is there.
fn repeats_a_search(grep: &Command) -> bool {
    const LOOKBACK_BYTES: usize = 2000;
    let Some(Word { spot: pattern, .. }) = grep.operands().next() else { return false };
    let start = pattern.span.start;
    let before = pattern.source_text(start.saturating_sub(LOOKBACK_BYTES)..start);
    before.lines().any(|line| line.contains("grep -q") && line.contains(pattern.text()))
}

/// The failures among a command's possible statuses that no `exit` asked for.
pub(super) fn command_failures(status: &Value) -> impl Iterator<Item = &Rc<Exit>> {
    status.statuses().filter(|exit| exit.failed_command.is_some())
}
