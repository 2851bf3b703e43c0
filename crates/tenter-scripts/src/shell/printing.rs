//! The few tools whose output can be foreseen, such as `echo`, `cat` and `dirname`.
//!
//! Hooks build their answers and their own paths with these.

use super::commands::Command;
use crate::command_line::Word;
use crate::machine::Machine;
use crate::program::unescape;
use crate::streams::Sink;
use crate::value::{HOLE, Value};
use crate::{Spot, Stream};

impl Machine<'_> {
    /// Writes what such a tool prints, and gives its status. `None` if the command is not one.
    pub(super) fn known_tool(&mut self, command: &Command) -> Option<Value> {
        if command.name == "tee" {
            for file in command.operands() {
                self.open_device(&file.value.to_text(), &file.spot);
            }
            self.note_run(command.words);
            let passed_on = self.read_stdin().only_event_text();
            self.write_out(&passed_on, command.spot);
            return Some(Value::Unknown);
        }
        // Such lines would break any JSON string that they are pasted into.
        if prints_many_lines(command.words) && self.io.is_captured() {
            self.note_run(command.words);
            self.write_out(&Value::unescaped_text(), command.spot);
            return Some(Value::Unknown);
        }
        let output = self.output_of(command)?;
        // These differ between systems, so the linter looks at their options.
        if matches!(command.name, "date" | "realpath" | "readlink") {
            self.note_run(command.words);
        }
        self.write_out(&output, command.spot);
        Some(Value::Number(0))
    }

    /// What a command prints, if it is one that prints nothing else and does not fail.
    fn output_of(&mut self, command: &Command) -> Option<Value> {
        let arguments = command.arguments();
        let last = arguments.last().map(|word| word.value.to_text()).unwrap_or_default();
        Some(match command.name {
            "echo" => {
                let is_option = |word: &&Word| word.is_any(&["-n", "-e", "-E", "-ne", "-en"]);
                let printed = arguments.iter().skip_while(is_option);
                Value::join(printed.map(|word| word.value.clone()), " ")
            }
            "printf" => printf(arguments),
            "cat" => self.cat(arguments, command.spot),
            "seq" => seq(arguments)?,
            // The unknown end of a path may itself hold folders.
            "dirname" if last.ends_with(HOLE) => Value::Unknown,
            "dirname" => match last.rsplit_once(std::path::is_separator) {
                Some((folder, _)) => Value::text(folder),
                None => Value::text("."),
            },
            "realpath" | "readlink" => Value::text(&last),
            "pwd" => self.directory(),
            "date" | "basename" => Value::Unknown,
            _ => return None,
        })
    }

    fn cat(&mut self, arguments: &[Word], spot: &Spot) -> Value {
        let file = match arguments {
            [] => return self.drain_stdin(spot),
            [file] => file,
            _ => return Value::Unknown,
        };
        let path = file.value.to_text();
        if file.is("-") || self.open_device(&path, &file.spot).is_some() {
            return self.read_stdin();
        }
        // A file's text matters only where the hook passes it on.
        if self.io.out == Sink::Hook(Stream::Out) {
            let file = self.resolve(&path).and_then(|path| self.load(&path).ok());
            return file.map_or(Value::Unknown, |file| Value::Text(file.whole.text().into()));
        }
        // Prose needs escaping in JSON. A file that holds a count or an id does not.
        let is_prose = path.ends_with(".md") || path.ends_with(".txt");
        if is_prose { Value::unescaped_text() } else { Value::Unknown }
    }
}

fn prints_many_lines(words: &[Word]) -> bool {
    let [program, verb, ..] = words else { return false };
    program.is("git")
        && verb.is_any(&["diff", "log", "status"])
        && !words.iter().any(|word| word.is_any(&["-1", "1", "--shortstat"]))
}

fn seq(arguments: &[Word]) -> Option<Value> {
    let number = |word: &Word| word.value.known_text()?.parse::<u16>().ok();
    let (first, last) = match arguments {
        [last] => (1, number(last)?),
        [first, last] => (number(first)?, number(last)?),
        _ => return None,
    };
    let lines: String = (first..=last).map(|number| format!("{number}\n")).collect();
    Some(Value::Text(lines.into()))
}

fn printf(arguments: &[Word]) -> Value {
    let mut values =
        arguments.iter().skip_while(|word| word.is("--")).map(|word| word.value.clone());
    let format = values.next().unwrap_or_default();
    let format = format.to_text();
    let mut pieces = Vec::new();
    let mut rest = &*format;
    while let Some((literal, after_sign)) = rest.split_once('%') {
        let letter = after_sign.find(|c: char| c.is_ascii_alphabetic() || c == '%');
        let (conversion, after) = after_sign.split_at(letter.map_or(after_sign.len(), |at| at + 1));
        pieces.push(Value::text(&unescape(literal)));
        pieces.push(match conversion {
            "%" => Value::text("%"),
            "s" | "b" | "d" => values.next().unwrap_or(Value::text("")),
            _ => values.next().map_or(Value::text(""), |_| Value::Unknown),
        });
        rest = after;
    }
    pieces.push(Value::text(&unescape(rest)));
    // Arguments that are left over go through the format again.
    pieces.extend(values);
    Value::concatenate(&pieces)
}
