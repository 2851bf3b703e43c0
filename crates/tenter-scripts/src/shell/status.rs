//! The statuses that nobody wrote down: of a failed test, under `set -e`, and under `pipefail`.

use std::rc::Rc;

use crate::launch::Word;
use crate::machine::{Machine, Sink};
use crate::syntax::Node;
use crate::value::Value;
use crate::{Accident, Exit, Spot};

/// The shell's options are kept as variables, under names that no variable can have.
const STOPS_AT_FAILURE: &str = "set -e";
const PIPES_FAIL: &str = "set -o pipefail";
const HAS_TRAP: &str = "trap";

impl Machine<'_> {
    /// Gives a new shell the options of its script's first line.
    pub(crate) fn reset_shell_options(&mut self, source: &Spot) {
        let first_line = source.text().lines().next().unwrap_or_default();
        let stops = first_line.starts_with("#!") && first_line.contains("sh -e");
        for (option, is_on) in [(STOPS_AT_FAILURE, stops), (PIPES_FAIL, false), (HAS_TRAP, false)] {
            self.set_option(option, is_on);
        }
    }

    fn set_option(&mut self, option: &str, is_on: bool) {
        self.set(option, Value::Bool(is_on), u32::MAX);
    }

    fn is_on(&self, option: &str) -> bool {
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
                "pipefail" => self.set_option(PIPES_FAIL, turns_on),
                flags if flags.starts_with(['-', '+']) => {
                    turns_on = flags.starts_with('-');
                    if flags.contains('e') {
                        self.set_option(STOPS_AT_FAILURE, turns_on);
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
                Some(Accident::NoMatch | Accident::NoAnswer) => allows_nothing,
                // A bare test is an assertion, but one that ends a function is not.
                Some(Accident::FalseTest) => node.kind == "command" && name != "test",
                _ => true,
            };
            if is_unmeant {
                self.trace.fatal_failures.push(Exit::clone(exit));
            }
        }
    }

    /// The status of a pipeline, from those of its earlier stages and that of its last.
    pub(super) fn pipeline_status(&self, earlier: &[Value], last: Value) -> Value {
        if !self.is_on(PIPES_FAIL) {
            return last;
        }
        let is_failure = |it: &&Value| matches!(it, Value::Status(exit) if exit.code.is_some_and(|code| code != 0));
        let failures = earlier.iter().flat_map(Value::alternatives).filter(is_failure);
        Value::any_of([last].into_iter().chain(failures.cloned()))
    }

    /// Notes a `grep -q` that is fed a long field, and so can leave before its writer is done.
    pub(super) fn note_early_reader(&mut self, pipeline: &Node, reader: &Node) {
        let reader = reader.field("body").unwrap_or(reader);
        let is_quiet = |word: &Node| {
            let text = word.text();
            text == "--quiet"
                || (text.starts_with('-') && !text.starts_with("--") && text.contains('q'))
        };
        let leaves_early = matches!(reader.field_text("name"), "grep" | "egrep")
            && reader.fields("argument").any(is_quiet);
        // The event itself is one line, which `grep` reads to its end.
        let field = self.io.input.alternatives().iter().find_map(|value| match value {
            Value::Input(path) if value.is_free_text() => Some(path.join(".")),
            _ => None,
        });
        if let Some(field) = field
            && leaves_early
            && self.is_on(PIPES_FAIL)
        {
            self.trace.broken_pipes.push((pipeline.spot.clone(), field));
        }
    }
}

fn accidents(status: &Value) -> impl Iterator<Item = &Rc<Exit>> {
    status.alternatives().iter().filter_map(|value| match value {
        Value::Status(exit) if exit.accident.is_some() => Some(exit),
        _ => None,
    })
}
