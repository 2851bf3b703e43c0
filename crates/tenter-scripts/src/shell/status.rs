//! The statuses that nobody wrote down: of a failed test, and under `set -e` and `set -u`.

use std::rc::Rc;

use crate::launch::Word;
use crate::machine::{Machine, Sink};
use crate::syntax::Node;
use crate::value::Value;
use crate::{Accident, Exit, Spot};

/// The shell's options are kept as variables, under names that no variable can have.
const STOPS_AT_FAILURE: &str = "set -e";
const NEEDS_VARIABLES: &str = "set -u";
pub(super) const PIPES_FAIL: &str = "set -o pipefail";
const HAS_TRAP: &str = "trap";

impl Machine<'_> {
    /// Gives a new shell the options of its script's first line.
    pub(crate) fn reset_shell_options(&mut self, source: &Spot) {
        let first_line = source.text().lines().next().unwrap_or_default();
        let stops = first_line.starts_with("#!") && first_line.contains("sh -e");
        self.set_option(STOPS_AT_FAILURE, stops);
        for option in [NEEDS_VARIABLES, PIPES_FAIL, HAS_TRAP] {
            self.set_option(option, false);
        }
    }

    fn set_option(&mut self, option: &str, is_on: bool) {
        self.set(option, Value::Bool(is_on), u32::MAX);
    }

    pub(super) fn is_on(&self, option: &str) -> bool {
        self.peek(option).is_some_and(|it| matches!(it.value, Value::Bool(true)))
    }

    /// The `set` command.
    pub(super) fn set_options(&mut self, arguments: &[Word], touches: u32) {
        let mut turns_on = true;
        for (at, word) in arguments.iter().enumerate() {
            match &*word.value.shown() {
                "--" => {
                    let values = arguments[at + 1..].iter().map(|word| word.value.clone());
                    let values: Vec<_> = values.collect();
                    // One unknown word may stand for any number of them.
                    let is_known = !values.iter().any(|it| matches!(it, Value::Unknown));
                    let all = if is_known { Value::list(values) } else { Value::Unknown };
                    return self.set("@", all, touches);
                }
                "errexit" => self.set_option(STOPS_AT_FAILURE, turns_on),
                "nounset" => self.set_option(NEEDS_VARIABLES, turns_on),
                "pipefail" => self.set_option(PIPES_FAIL, turns_on),
                flags if flags.starts_with(['-', '+']) => {
                    turns_on = flags.starts_with('-');
                    for (flag, option) in [('e', STOPS_AT_FAILURE), ('u', NEEDS_VARIABLES)] {
                        if flags.contains(flag) {
                            self.set_option(option, turns_on);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// A trap that exits or answers decides what a failure leads to.
    pub(super) fn set_trap(&mut self, arguments: &[Word]) {
        let Some((action, signals)) = arguments.split_first() else { return };
        let only_tidies = action.value.shown().starts_with("rm ") || action.is("-");
        if signals.iter().any(|it| it.is("ERR") || it.is("EXIT") || it.is("0")) {
            self.set_option(HAS_TRAP, !only_tidies);
        }
        if signals.iter().any(|it| it.is("EXIT") || it.is("0")) {
            let code = action.value.shown();
            let last = code.trim_end_matches([';', ' ']).rsplit(';').next().unwrap_or_default();
            let overrides = last.trim() == "exit 0" && !code.contains("$?");
            self.exit_catcher =
                (overrides && self.flow.route.is_top_level()).then(|| action.spot.clone());
        }
    }

    /// Notes a variable that is used with no default, if `set -u` makes its absence fatal.
    pub(super) fn note_required(&mut self, name: &str, spot: &Spot) {
        if self.is_on(NEEDS_VARIABLES)
            && self.peek(name).is_none()
            && !self.flow.route.is_fallback()
            && !matches!(self.io.out, Sink::Capture(_))
        {
            self.trace.required_variables.push((name.to_owned(), spot.clone()));
        }
    }

    /// The status of a command that may succeed, or fail in this ordinary way.
    pub(super) fn may_fail(&self, accident: Accident, spot: &Spot) -> Value {
        if self.is_on(HAS_TRAP) {
            return Value::Unknown;
        }
        let writes = self.trace.writes.len();
        let (spot, route) = (spot.clone(), self.flow.route.clone());
        let exit =
            Exit { code: Some(1), spot, route, writes, settled: writes, accident: Some(accident) };
        Value::any_of([Value::Unknown, Value::Status(Rc::new(exit))])
    }

    /// How a program that has just been started fails in the ordinary course of things.
    pub(super) fn accident_of(&self, words: &[Word]) -> Option<Accident> {
        let has_flag = |flag: char| {
            words.iter().any(|word| {
                let text = word.value.shown();
                text.starts_with('-') && !text.starts_with("--") && text.contains(flag)
            })
        };
        let is_silent = self.io.err == Sink::Elsewhere || (has_flag('s') && !has_flag('S'));
        // A search that has been made before is, as a rule, known to find something.
        let is_repeated = || {
            words.iter().skip(1).find(|word| !word.is_option()).is_some_and(|pattern| {
                let before = pattern.spot.source_text(
                    pattern.spot.span.start.saturating_sub(2000)..pattern.spot.span.start,
                );
                before
                    .lines()
                    .any(|line| line.contains("grep -q") && line.contains(pattern.spot.text()))
            })
        };
        match words.first()?.value.known()? {
            "grep" | "egrep" if has_flag('c') => Some(Accident::NoneCounted),
            "jq" if has_flag('e') && has_flag('r') => Some(Accident::NoField),
            // `grep -v` and `grep .` drop a few lines, and as a rule leave some.
            "grep" | "egrep" if !has_flag('v') && !is_repeated() => Some(Accident::NoMatch),
            "curl" if is_silent => Some(Accident::NoAnswer),
            _ => None,
        }
    }

    /// Notes a statement whose failure ends the script, although `rest` is written to follow it.
    pub(super) fn note_fatal(&mut self, node: &Node, status: &Value, rest: &[Node]) {
        let is_exempt = self.is_tested || matches!(self.io.out, Sink::Capture(_));
        if self.flow.is_over || is_exempt || !self.is_on(STOPS_AT_FAILURE) {
            return;
        }
        let inner = if node.kind == "redirected_statement" { node.field("body") } else { None };
        let node = inner.unwrap_or(node);
        let is_arithmetic = node.text().starts_with("((");
        if !matches!(node.kind, "command" | "pipeline" | "variable_assignment") && !is_arithmetic {
            return;
        }
        let mut next = rest.iter().filter(|next| next.is_named).map(|next| next.text());
        let first_line = next.clone().next().and_then(|text| text.lines().next());
        let asks_status = first_line.is_some_and(|line| {
            line.contains("$?") && (line.starts_with(['i', '[']) || !line.contains(' '))
        });
        let is_command = node.kind != "variable_assignment" || node.text().contains("$(");
        let expected;
        let status = if asks_status && is_command {
            expected = self.may_fail(Accident::Expected, &node.spot);
            &expected
        } else {
            status
        };
        // A search whose result is then tested for being empty is meant to find nothing at times.
        let name = node.field_text("name");
        let tests = ["-z", "-n"].map(|test| format!("{test} ${name}"));
        let allows_nothing = node.kind == "variable_assignment"
            && next.by_ref().take(3).any(|text| {
                let bare = text.replace(['"', '{'], "");
                tests.iter().any(|test| bare.contains(test)) || bare.contains(&format!("${name}:-"))
            });
        for exit in accidents(status) {
            let is_unmeant = match exit.accident {
                Some(Accident::NoMatch | Accident::NoField | Accident::NoAnswer) => allows_nothing,
                Some(Accident::NoneCounted) => node.kind == "variable_assignment",
                // A bare test is an assertion, but one that ends a function is not.
                Some(Accident::FalseTest) => node.kind == "command" && name != "test",
                _ => true,
            };
            if is_unmeant {
                self.trace.fatal_failures.push(Exit::clone(exit));
            }
        }
    }
}

pub(super) fn accidents(status: &Value) -> impl Iterator<Item = &Rc<Exit>> {
    status.alternatives().iter().filter_map(|value| match value {
        Value::Status(exit) if exit.accident.is_some() => Some(exit),
        _ => None,
    })
}
