//! Simple commands: the script's own functions, and the shell's built-ins.
//!
//! Tools whose output can be foreseen are in `printing.rs`. Any other program goes to `launch.rs`.

use super::function_key;
use crate::command_line::{Word, base_name};
use crate::machine::{Boundary, Machine};
use crate::syntax::Node;
use crate::text::contains_any;
use crate::value::Value;
use crate::{CommandFailure, Spot, UnreadReason, is_standard_tool};

/// A simple command whose words have been expanded.
pub(super) struct Command<'a> {
    /// The program's name, which for a standard tool is without its folder.
    pub(super) name: &'a str,
    /// The program's word, and then its arguments.
    pub(super) words: &'a [Word],
    pub(super) spot: &'a Spot,
    /// What [`Machine::event_uses`] was before the words were read.
    uses_before: u32,
}

impl<'a> Command<'a> {
    pub(super) fn arguments(&self) -> &'a [Word] {
        &self.words[1..]
    }

    /// The arguments that are not options.
    pub(super) fn operands(&self) -> impl Iterator<Item = &'a Word> + use<'a> {
        self.arguments().iter().filter(|word| !word.is_option())
    }

    fn first_operand(&self) -> Option<&'a Value> {
        self.operands().next().map(|word| &word.value)
    }
}

impl Machine<'_> {
    pub(super) fn command(&mut self, node: &Node, outer_redirects: &[Node]) -> Value {
        let uses_before = self.event_uses;
        let mut words = self.words(node.items_of("name").chain(node.fields("argument")));
        let own_redirects = node.named().filter(|child| child.kind.ends_with("_redirect"));
        let redirects: Vec<_> = own_redirects.chain(outer_redirects).cloned().collect();
        for setting in node.named().filter(|child| child.kind == "variable_assignment") {
            self.assign(setting);
        }
        // The redirections of a bare `exec` last for the rest of the script.
        if matches!(&words[..], [only] if only.is("exec")) {
            for redirect in &redirects {
                self.redirect(redirect, &mut words);
            }
            return Value::Number(0);
        }
        self.redirected(&redirects, |machine, more_words| {
            words.extend(more_words);
            machine.run_words(&words, &node.spot, uses_before)
        })
    }

    fn run_words(&mut self, words: &[Word], spot: &Spot, uses_before: u32) -> Value {
        let Some(program) = words.first() else { return Value::Unknown };
        let written = program.value.to_text();
        let tool = standard_tool_at(&written);
        // `/usr/bin/jq` does what `jq` does, but is a file that must be there.
        if tool.is_some() {
            _ = self.note_script(program, None, false);
        }
        let command = Command { name: tool.unwrap_or(&written), words, spot, uses_before };
        if let Some(Value::Function(function)) = self.get(&function_key(command.name)) {
            return self.call_function(&function, &command);
        }
        self.note_files_and_code(&command);
        if let Some(status) = self.builtin(&command).or_else(|| self.known_tool(&command)) {
            return status;
        }
        if tool.is_some() {
            self.write_unknown(spot);
            return Value::Number(0);
        }
        let status = self.launch(words);
        self.usual_failure(&command).unwrap_or(status)
    }

    /// Notes the files that a command tests or changes, and any text that it runs as shell code.
    fn note_files_and_code(&mut self, command: &Command) {
        match (base_name(command.name), command.arguments()) {
            ("eval", code) => {
                self.note_paths_split_again(code);
                for word in code {
                    self.note_pasted_code(&word.value.to_text(), &word.spot);
                }
            }
            ("sh" | "bash" | "zsh" | "dash", [option, code, ..])
                if option.is_any(&["-c", "-lc"]) =>
            {
                self.note_paths_split_again(std::slice::from_ref(code));
            }
            ("touch" | "rm", _) => {
                self.trace.changed_files.extend(command.operands().map(Word::spelling));
            }
            ("test", [.., option, file]) if option.is_any(&["-f", "-e"]) => {
                self.trace.sought_files.insert(file.spelling());
            }
            _ => {}
        }
    }

    /// Reads a command that is built into the shell, and gives its status. `None` if it is not one.
    fn builtin(&mut self, command: &Command) -> Option<Value> {
        let (arguments, spot) = (command.arguments(), command.spot);
        let first_operand = command.first_operand().unwrap_or(&Value::Unknown);
        Some(match command.name {
            "exit" => self.exit(first_operand, spot),
            "return" => self.leave(Boundary::Function, self.status(first_operand, spot)),
            "break" | "continue" if self.is_inside(Boundary::Loop) => {
                self.leave(Boundary::Loop, Value::Unknown)
            }
            "exec" => {
                let status = self.launch(arguments);
                // A shell that is replaced runs no trap.
                self.exit_catcher = None;
                self.exit(&status, spot)
            }
            "source" | "." => self.source(arguments),
            "command" if arguments.first().is_some_and(|word| !word.is_option()) => {
                self.step(|machine| machine.run_words(arguments, spot, command.uses_before))
            }
            "command" | "which" | "type" | "hash" | "test" => {
                for word in arguments {
                    self.note_probe(&word.value);
                }
                if command.name == "test" {
                    return Some(self.may_fail(CommandFailure::FalseTest, spot));
                }
                self.write_out(&Value::Unknown, spot);
                Value::Unknown
            }
            "read" | "mapfile" | "readarray" | "getopts" => self.read_into_variables(command),
            "let" => {
                let expression = first_operand.to_text();
                let status = self.status_of_increment(&expression, spot);
                let name = expression.split(|c: char| !c.is_alphanumeric() && c != '_').next();
                self.set(name.unwrap_or_default(), Value::Unknown, command.uses_before);
                status
            }
            "false" => Value::Unknown,
            // jq is no built-in, but here it can decide a branch by what it was given.
            "jq" => {
                self.note_run(command.words);
                self.jq(arguments, spot);
                let decides = |word: &Word| {
                    word.is("-e") || contains_any(word.spot.text(), &["if ", "select("])
                };
                if arguments.iter().any(decides) {
                    self.test_since(command.uses_before);
                }
                self.usual_failure(command).unwrap_or_default()
            }
            _ => return self.succeeding_builtin(command),
        })
    }

    /// The same for the built-ins that are taken never to fail.
    fn succeeding_builtin(&mut self, command: &Command) -> Option<Value> {
        let (arguments, spot) = (command.arguments(), command.spot);
        match command.name {
            "cd" | "pushd" => {
                match command.first_operand().and_then(|path| self.resolve(&path.to_text())) {
                    Some(path) => self.state.directory = Some(path.to_string_lossy().into()),
                    None => self.state.move_to_unknown_directory(),
                }
            }
            "shift" => self.shift(command),
            "eval" => {
                self.note_unread("what `eval` is given", UnreadReason::Computed, spot);
                self.write_unknown(spot);
            }
            "trap" => {
                self.set_trap(arguments);
                self.write_unknown(spot);
            }
            "set" => self.set_options(arguments, command.uses_before),
            "printf" if arguments.first().is_some_and(|word| word.is("-v")) => {
                if let Some(name) = command.first_operand().map(Value::to_text) {
                    self.set(&name, Value::Unknown, command.uses_before);
                    self.trace.assigned.insert(name.into_owned());
                }
            }
            "true" | ":" | "shopt" | "wait" | "disown" | "umask" => {}
            _ => return None,
        }
        Some(Value::Number(0))
    }

    fn read_into_variables(&mut self, command: &Command) -> Value {
        let value = self.read_stdin().only_event_text();
        for name in command.operands().map(|word| word.value.to_text()) {
            self.set(&name, value.clone(), command.uses_before);
            self.trace.assigned.insert(name.into_owned());
        }
        // `read -d ''` looks for a NUL, and fails when it meets the end of its input instead.
        let is_empty_delimiter =
            |pair: &[Word]| pair[0].value.to_text().ends_with('d') && pair[1].is("");
        if command.arguments().windows(2).any(is_empty_delimiter) {
            return self.may_fail(CommandFailure::EndOfInput, command.spot);
        }
        Value::Unknown
    }

    fn shift(&mut self, command: &Command) {
        let count = match command.first_operand() {
            Some(count) => count.known_text().and_then(|count| count.parse().ok()),
            None => Some(1),
        };
        let rest = match (self.get("@"), count) {
            // In a loop it happens an unknown number of times.
            (Some(Value::List(items)), Some(count)) if !self.is_inside(Boundary::Loop) => {
                Value::list_after(&items, count)
            }
            _ => Value::Unknown,
        };
        self.set("@", rest, command.uses_before);
    }

    fn call_function(&mut self, function: &Node, command: &Command) -> Value {
        let Some(body) = function.field("body") else { return Value::Unknown };
        let arguments = command.arguments().iter().map(|word| word.value.clone()).collect();
        let redirects: Vec<_> = function.fields("redirect").cloned().collect();
        self.within(Boundary::Function, |machine| {
            machine.declare("@");
            machine.set("@", Value::list(arguments), command.uses_before);
            // The function's own name is hidden, so that one that calls itself is read once.
            let own_key = function_key(function.field_text("name"));
            machine.declare(&own_key);
            machine.set(&own_key, Value::Unknown, command.uses_before);
            machine.statement(body, &redirects)
        })
    }

    fn source(&mut self, arguments: &[Word]) -> Value {
        let Some(path) = arguments.first() else { return Value::Unknown };
        let file = match self.note_script(path, Some("."), false) {
            Ok(file) => file,
            Err(why) => {
                self.note_script_unread(why);
                return Value::Unknown;
            }
        };
        self.open_files.push(file.path.clone());
        // `return` ends a sourced file, as it does a function.
        let status =
            self.within(Boundary::Function, |machine| machine.shell_source(&file.whole, false));
        self.open_files.pop();
        status
    }
}

/// The tool's name, if this is a path such as `/usr/bin/grep`. `sh` and `env` start other code.
fn standard_tool_at(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/')?;
    let is_tool = name == "jq" || (is_standard_tool(name) && !matches!(name, "sh" | "env"));
    (folder.ends_with("/bin") && is_tool).then_some(name)
}
