//! Simple commands: functions, built-ins, and the few tools whose output can be foreseen.

use crate::launch::Word;
use crate::machine::{Boundary, Machine, Sink};
use crate::program::unescape;
use crate::spot::Spot;
use crate::syntax::Node;
use crate::value::{HOLE, Value};
use crate::{Accident, Obstacle, Stream, is_standard_tool};

/// Whether a condition asks if something is there, and not what the event says.
pub(super) fn checks_setup(node: &Node, uses_input: bool) -> bool {
    let text = node.text().trim_start_matches(['!', '[', ' ']);
    let text = text.strip_prefix("test ").unwrap_or(text).trim_start_matches(['!', ' ']);
    let starts_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let is_assignment = node.kind == "variable_assignment";
    starts_with(&["command ", "which ", "type ", "hash ", "cd ", "mkdir ", "source ", ". ", "-z "])
        || is_assignment
        || (!uses_input && starts_with(&["-f ", "-d ", "-x ", "-e ", "-r ", "-n "]))
}

/// The program that is known to be missing when a condition has this outcome.
pub(super) fn absent_program(condition: &Node, holds: bool) -> Option<String> {
    let text = condition.text();
    let is_negated = text.starts_with('!');
    if holds != is_negated || text.contains("&&") || text.contains("||") {
        return None;
    }
    let text = text.trim_start_matches(['!', ' ']);
    let name =
        ["command -v ", "which ", "type ", "hash "].iter().find_map(|it| text.strip_prefix(it))?;
    let name = name.split([' ', '>', '&']).next()?.trim_matches('"');
    name.starts_with(char::is_alphabetic).then(|| name.to_owned())
}

/// The `grep` that ends a condition, if it prints what it matches.
pub(super) fn loud_grep(node: &Node) -> Option<Spot> {
    let last = if node.kind == "pipeline" { node.named().next_back()? } else { node };
    let is_quiet = |part: &Node| {
        let text = part.text();
        part.kind.ends_with("expansion")
            || part.kind == "file_redirect"
            || (text.starts_with('-') && (text.contains('q') || text == "--silent"))
    };
    (!node.text().starts_with('!')
        && last.kind == "command"
        && last.field_text("name") == "grep"
        && !last.named().any(is_quiet))
    .then(|| last.spot.clone())
}

impl Machine<'_> {
    pub(super) fn command(&mut self, node: &Node, outer: &[Node]) -> Value {
        let touches = self.touches;
        let name = node.field("name").into_iter().flat_map(|name| name.named());
        let mut words = self.words(name.chain(node.fields("argument")));
        let own = node.named().filter(|child| child.kind.ends_with("_redirect"));
        let redirects: Vec<_> = own.chain(outer).cloned().collect();
        for setting in node.named().filter(|child| child.kind == "variable_assignment") {
            self.assign(setting);
        }
        if matches!(&words[..], [only] if only.is("exec")) {
            redirects.iter().for_each(|redirect| self.redirect(redirect, &mut words));
            return Value::Number(0);
        }
        self.redirected(&redirects, |machine, more| {
            words.extend(more);
            machine.simple(&words, &node.spot, touches)
        })
    }

    fn simple(&mut self, words: &[Word], spot: &Spot, touches: u32) -> Value {
        let Some((program, arguments)) = words.split_first() else { return Value::Unknown };
        let mut name = program.value.shown();
        // `/usr/bin/jq` does what `jq` does, but is a file that must be there.
        if let Some((folder, tool)) = name.rsplit_once('/')
            && folder.ends_with("/bin")
            && (tool == "jq" || is_standard_tool(tool))
            && !matches!(tool, "sh" | "env")
        {
            name = tool.to_owned();
            _ = self.name_script(program, None, false);
        }
        let values = || arguments.iter().map(|word| word.value.clone());
        if let Some(Value::Function(function)) = self.get(&format!("{name}()")) {
            return self.call(&function, Value::list(values().collect()), touches);
        }
        let operands = || arguments.iter().filter(|word| !word.is_option());
        let first = operands().next().map(|word| word.value.clone());
        match (name.rsplit('/').next(), arguments) {
            (Some("eval"), _) => {
                self.note_pasted(arguments);
                arguments
                    .iter()
                    .for_each(|word| self.note_pasted_code(&word.value.shown(), &word.spot));
            }
            (Some("sh" | "bash" | "zsh" | "dash"), [option, _, ..])
                if option.is("-c") || option.is("-lc") =>
            {
                self.note_pasted(&arguments[1..2])
            }
            (Some("touch" | "rm"), _) => {
                self.trace.changed_files.extend(operands().map(Word::spelling))
            }
            (Some("test"), [.., option, file]) if option.is("-f") || option.is("-e") => {
                self.trace.sought_files.insert(file.spelling());
            }
            _ => {}
        }
        match &*name {
            "exit" => return self.exit(&first.unwrap_or_default(), spot),
            "return" => {
                let status = self.status(&first.unwrap_or_default(), spot);
                return self.leave(Boundary::Function, status);
            }
            "break" | "continue" if self.is_inside(Boundary::Loop) => {
                return self.leave(Boundary::Loop, Value::Unknown);
            }
            "exec" => {
                let status = self.launch(arguments);
                // A shell that is replaced runs no trap.
                self.exit_catcher = None;
                return self.exit(&status, spot);
            }
            "source" | "." => return self.source(arguments),
            "command" if arguments.first().is_some_and(|word| !word.is_option()) => {
                return self.step(|machine| machine.simple(arguments, spot, touches));
            }
            "command" | "which" | "type" | "hash" | "test" => {
                values().for_each(|value| self.probe(&value));
                if name == "test" {
                    return self.may_fail(Accident::FalseTest, spot);
                }
                self.write(self.io.out, &Value::Unknown, spot);
                return Value::Unknown;
            }
            "cd" | "pushd" => {
                let target = first.and_then(|value| self.resolve(&value.shown()));
                self.flow.directory =
                    Some(target.map_or(HOLE.to_string(), |path| path.display().to_string()));
            }
            "read" | "mapfile" | "readarray" | "getopts" => {
                let input = self.read_stdin();
                for word in operands() {
                    self.trace.assigned.insert(word.value.shown());
                    let value =
                        if matches!(input, Value::Stdin) { Value::Stdin } else { Value::Unknown };
                    self.set(&word.value.shown(), value, touches);
                }
                let reads_all = arguments
                    .windows(2)
                    .any(|pair| pair[0].value.shown().ends_with('d') && pair[1].is(""));
                return if reads_all {
                    self.may_fail(Accident::EndOfInput, spot)
                } else {
                    Value::Unknown
                };
            }
            "shift" => {
                let count = first.map_or(Some(1), |it| it.known()?.parse().ok());
                let rest = match (self.get("@"), count) {
                    (Some(Value::List(items)), Some(count)) if !self.is_inside(Boundary::Loop) => {
                        Value::list(items.iter().skip(count).cloned().collect())
                    }
                    _ => Value::Unknown,
                };
                self.set("@", rest, touches);
            }
            "eval" => {
                self.leave_unread("what `eval` is given", Obstacle::Computed, spot);
                self.write_unknown(spot);
            }
            "trap" => {
                self.set_trap(arguments);
                self.write_unknown(spot);
            }
            "let" => {
                let expression = first.unwrap_or_default().shown();
                let status = self.count_up(&expression, spot);
                let name = expression.split(|c: char| !c.is_alphanumeric() && c != '_').next();
                self.set(name.unwrap_or_default(), Value::Unknown, touches);
                return status;
            }
            "set" => self.set_options(arguments, touches),
            "true" | ":" | "shopt" | "wait" | "disown" | "umask" => {}
            "false" => return Value::Unknown,
            "printf" if arguments.first().is_some_and(|word| word.is("-v")) => {
                self.trace.assigned.extend(first.iter().map(Value::shown));
                self.set(&first.unwrap_or_default().shown(), Value::Unknown, touches);
            }
            "jq" => {
                self.note_run(words);
                self.jq(arguments, spot);
                let decides = |word: &Word| {
                    word.is("-e")
                        || ["if ", "select("].iter().any(|it| word.spot.text().contains(it))
                };
                if arguments.iter().any(decides) {
                    self.test_since(touches);
                }
                return self
                    .accident_of(words)
                    .map_or(Value::Unknown, |it| self.may_fail(it, spot));
            }
            "tee" => {
                operands().for_each(|file| _ = self.open(&file.value.shown(), &file.spot));
                self.note_run(words);
                let input = self.read_stdin();
                let passed_on = if matches!(input, Value::Stdin) { input } else { Value::Unknown };
                self.write(self.io.out, &passed_on, spot);
                return Value::Unknown;
            }
            _ => match self.output(&name, arguments, spot) {
                Some(output) => {
                    if matches!(&*name, "date" | "realpath" | "readlink") {
                        self.note_run(words);
                    }
                    self.write(self.io.out, &output, spot);
                }
                None if name != program.value.shown() => self.write_unknown(spot),
                None if self.is_lines_of_text(words) => {
                    self.note_run(words);
                    self.write(self.io.out, &Value::unescaped_text(), spot);
                    return Value::Unknown;
                }
                None => {
                    let status = self.launch(words);
                    return self.accident_of(words).map_or(status, |it| self.may_fail(it, spot));
                }
            },
        }
        Value::Number(0)
    }

    /// Whether the script collects a program's lines, which JSON could not hold as they are.
    fn is_lines_of_text(&self, words: &[Word]) -> bool {
        let is_limited = words.iter().any(|it| it.is("-1") || it.is("1") || it.is("--shortstat"));
        let lists = matches!(words, [git, verb, ..] if git.is("git") && ["diff", "log", "status"].iter().any(|it| verb.is(it)));
        lists && !is_limited && matches!(self.io.out, Sink::Capture(_))
    }

    /// What a command prints, if it is one that prints nothing else and does not fail.
    fn output(&mut self, name: &str, arguments: &[Word], spot: &Spot) -> Option<Value> {
        let last = arguments.last().map(|word| word.value.shown()).unwrap_or_default();
        Some(match name {
            "echo" => {
                let is_flag =
                    |word: &&Word| ["-n", "-e", "-E", "-ne", "-en"].iter().any(|it| word.is(it));
                let shown = arguments.iter().skip_while(is_flag);
                let pieces = shown.flat_map(|word| [Value::text(" "), word.value.clone()]);
                Value::concatenate(&pieces.skip(1).collect::<Vec<_>>())
            }
            "printf" => printf(arguments),
            "cat" => match arguments {
                [] => self.drain_stdin(spot),
                [only] if only.is("-") || self.open(&last, &only.spot).is_some() => {
                    self.read_stdin()
                }
                // A file's text matters only where the hook passes it on.
                [_] if self.io.out == Sink::Hook(Stream::Out) => {
                    let file = self.resolve(&last).and_then(|path| self.load(&path).ok());
                    file.map_or(Value::Unknown, |file| Value::Text(file.whole.text().into()))
                }
                // A file that holds a count or an id, say, needs no escaping.
                [_] if last.ends_with(".md") || last.ends_with(".txt") => Value::unescaped_text(),
                _ => Value::Unknown,
            },
            "seq" => {
                let bounds: Option<Vec<u16>> =
                    arguments.iter().map(|word| word.value.known()?.parse().ok()).collect();
                let ((&[first, last], _) | (&[last], first)) = (&bounds?[..], 1) else {
                    return None;
                };
                Value::Text(
                    (first..=last).map(|number| format!("{number}\n")).collect::<String>().into(),
                )
            }
            "dirname" => Value::text(
                last.rsplit_once(std::path::is_separator).map_or(".", |(folder, _)| folder),
            ),
            "realpath" | "readlink" => Value::text(&last),
            "pwd" => self.directory(),
            "date" | "basename" => Value::Unknown,
            _ => return None,
        })
        .map(|output| {
            if name == "dirname" && last.ends_with(HOLE) { Value::Unknown } else { output }
        })
    }

    fn call(&mut self, function: &Node, arguments: Value, touches: u32) -> Value {
        let Some(body) = function.field("body") else { return Value::Unknown };
        let redirects: Vec<_> = function.fields("redirect").cloned().collect();
        self.within(Boundary::Function, |machine| {
            // The name is hidden, so that a function that calls itself is read once.
            for (name, value) in
                [("@", arguments), (&format!("{}()", function.field_text("name")), Value::Unknown)]
            {
                machine.declare(name);
                machine.set(name, value, touches);
            }
            machine.statement(body, &redirects)
        })
    }

    fn source(&mut self, arguments: &[Word]) -> Value {
        let Some(word) = arguments.first() else { return Value::Unknown };
        let file = match self.name_script(word, Some("."), false) {
            Ok(file) => file,
            Err(why) => {
                self.leave_script_unread(why);
                return Value::Unknown;
            }
        };
        self.files.push(file.path.clone());
        let status =
            self.within(Boundary::Function, |machine| machine.shell_source(&file.whole, false));
        self.files.pop();
        status
    }
}

fn printf(arguments: &[Word]) -> Value {
    let mut values =
        arguments.iter().skip_while(|word| word.is("--")).map(|word| word.value.clone());
    let format = values.next().unwrap_or_default().shown();
    let (mut pieces, mut rest) = (Vec::new(), &*format);
    while let Some((before, after)) = rest.split_once('%') {
        let end = after
            .find(|c: char| c.is_ascii_alphabetic() || c == '%')
            .map_or(after.len(), |at| at + 1);
        pieces.push(Value::text(&unescape(before)));
        pieces.push(match &after[..end] {
            "%" => Value::text("%"),
            "s" | "b" | "d" => values.next().unwrap_or(Value::text("")),
            _ => values.next().map_or(Value::text(""), |_| Value::Unknown),
        });
        rest = &after[end..];
    }
    pieces.push(Value::text(&unescape(rest)));
    // Arguments that are left over go through the format again.
    pieces.extend(values);
    Value::concatenate(&pieces)
}
