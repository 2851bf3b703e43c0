//! The part of jq that hooks use: paths into the event, and objects to answer with.
//!
//! A filter is taken apart by splitting its text at operators. Whatever is not recognised gives an
//! unknown value, but the paths inside it are still noted as reads.

use crate::command_line::Word;
use crate::machine::Machine;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::{Quoting, STOP_FLAG, Spot};

/// What a longer filter gives is taken to be unknown.
const MAX_FILTER_BYTES: usize = 8 << 10;

/// A jq command line.
#[derive(Default)]
struct Arguments<'a> {
    /// The letters of the short options, and of long ones that have the same effect.
    flags: String,
    variables: Vec<(String, Value)>,
    /// The filter, and then the files to read.
    operands: Vec<&'a Word>,
}

impl<'a> Arguments<'a> {
    fn parse(words: &'a [Word]) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match &*word.value.to_text() {
                option @ ("--arg" | "--argjson" | "--slurpfile" | "--rawfile") => {
                    let (Some(name), Some(given)) = (words.next(), words.next()) else { break };
                    // jq escapes the text of `--arg` itself.
                    let value = if option == "--arg" {
                        Value::Text(given.value.to_text().replace(UNESCAPED, "").into())
                    } else {
                        Value::Unknown
                    };
                    arguments.variables.push((name.value.to_text().into_owned(), value));
                }
                "--raw-output" => arguments.flags.push('r'),
                "--null-input" => arguments.flags.push('n'),
                "--slurp" | "--raw-input" | "--from-file" => arguments.flags.push('s'),
                option if option.starts_with("--") => {}
                option if option.starts_with('-') => arguments.flags.push_str(option),
                _ => arguments.operands.push(word),
            }
        }
        arguments
    }
}

impl Machine<'_> {
    /// Reads a call of jq, and writes what it prints.
    pub(crate) fn jq(&mut self, words: &[Word], spot: &Spot) {
        let arguments = Arguments::parse(words);
        let input = self.jq_input(&arguments, spot);
        let result = match arguments.operands.first() {
            Some(word) if word.value.to_text().len() <= MAX_FILTER_BYTES => {
                let text = word.value.to_text();
                let whole = word.spot.unquoted(&text, Quoting::Shell);
                Filter { whole, variables: &arguments.variables }.apply(self, &text, &input)
            }
            _ => Value::Unknown,
        };
        let is_raw = arguments.flags.contains('r');
        let printed = match &result {
            Value::Text(_) if is_raw => result,
            Value::EventField(path) if **path == [STOP_FLAG] => {
                Value::any_of(["true", "false"].map(Value::text))
            }
            Value::EventField(path) if is_raw && !path.is_empty() => result,
            _ => result.to_json_text(),
        };
        self.write_out(&printed, spot);
    }

    /// The value that the filter is applied to.
    fn jq_input(&mut self, arguments: &Arguments, spot: &Spot) -> Value {
        let mut files = arguments.operands.iter().skip(1);
        let is_device =
            |file: &&Word| self.open_device(&file.value.to_text(), &file.spot).is_some();
        if arguments.flags.contains('n') || !files.all(is_device) {
            return Value::Unknown;
        }
        let input = self.drain_stdin(spot);
        // These options change the shape of the input, or hide the filter in a file.
        if arguments.flags.contains(['s', 'R', 'f']) {
            return Value::Unknown;
        }
        match input {
            Value::EventText => Value::whole_event(),
            Value::EventField(path) if *path == ["tool_input"] => Value::EventField(path),
            _ => Value::Unknown,
        }
    }
}

struct Filter<'a> {
    whole: Spot,
    variables: &'a [(String, Value)],
}

impl Filter<'_> {
    /// What `text`, which is a part of this filter, makes of `input`.
    fn apply(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        machine.step(|machine| self.expression(machine, text.trim(), input))
    }

    fn expression(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        let stages = split(text, "|");
        if stages.len() > 1 {
            let apply_stage = |value, stage: &&str| self.apply(machine, stage, &value);
            return stages.iter().fold(input.clone(), apply_stage);
        }
        // In `a // b` the first is the value that is meant, and the others are defaults.
        let choices = split(text, "//");
        if choices.len() > 1 {
            let mut values = machine.among_choices(|machine| {
                choices.iter().map(|choice| self.apply(machine, choice, input)).collect::<Vec<_>>()
            });
            return values.swap_remove(0);
        }
        let terms = split(text, " ");
        if terms.len() > 1 {
            for term in terms {
                self.apply(machine, term.trim_end_matches(','), input);
            }
            return Value::Unknown;
        }
        self.term(machine, text, input)
    }

    fn term(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        let between = |start: &str, end: &str| text.strip_prefix(start)?.strip_suffix(end);
        if let Some(body) = between("if", "end")
            && is_keyword(text, 0, "if")
        {
            self.conditional(machine, body, input)
        } else if let Some(inner) = between("(", ")") {
            self.apply(machine, inner, input)
        } else if let Some(test) = between("select(", ")") {
            self.apply(machine, test, input);
            input.clone()
        } else if let Some(entries) = between("{", "}") {
            self.object(machine, entries, input)
        } else if let Some(name) = text.strip_prefix("env.").or(text.strip_prefix("$ENV.")) {
            machine.environment(name, &self.whole.narrowed_to(text))
        } else if let Some(name) = text.strip_prefix('$') {
            let variable = self.variables.iter().find(|(own, _)| own == name);
            variable.map_or(Value::Unknown, |(_, value)| value.clone())
        } else if text.starts_with('.') {
            self.path(machine, text, input)
        } else {
            serde_json::from_str(text).map_or(Value::Unknown, |json| Value::from_json(&json))
        }
    }

    /// A path such as `.tool_input.command?`.
    fn path(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        let spot = self.whole.narrowed_to(text);
        let mut value = input.clone();
        for key in text.split('.').map(|key| key.trim_end_matches('?')) {
            if !key.chars().all(|c| c.is_alphanumeric() || c == '_') {
                return Value::Unknown;
            }
            if !key.is_empty() {
                value = machine.member(&value, key, &spot);
            }
        }
        value
    }

    /// `body` is what stands between `if` and `end`.
    fn conditional(&self, machine: &mut Machine, body: &str, input: &Value) -> Value {
        let mut results = Vec::new();
        for clause in split(body, "elif").into_iter().flat_map(|part| split(part, "else")) {
            let mut result = Value::Unknown;
            for part in split(clause, "then") {
                result = self.apply(machine, part, input);
            }
            // Only objects are followed, since they may be the hook's answer.
            if result.alternatives().iter().any(|value| matches!(value, Value::Object(_))) {
                results.push(result);
            }
        }
        results.push(Value::Unknown);
        Value::any_of(results)
    }

    fn object(&self, machine: &mut Machine, entries: &str, input: &Value) -> Value {
        let field = |entry: &str| match split(entry, ":")[..] {
            [computed_key, _] if computed_key.contains('(') => (HOLE.to_string(), Value::Unknown),
            [key, value] => {
                (key.trim().trim_matches('"').to_owned(), self.apply(machine, value, input))
            }
            // `{name}` and `{$name}`.
            _ => (entry.trim().trim_start_matches('$').to_owned(), Value::Unknown),
        };
        let entries = split(entries, ",").into_iter().filter(|entry| !entry.trim().is_empty());
        Value::object(entries.map(field).collect())
    }
}

/// Whether `word` stands at this place by itself, and not as a part of a name or as a key.
fn is_keyword(text: &str, at: usize, word: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let Some(after) = text[at..].strip_prefix(word) else { return false };
    !after.starts_with(|c| is_in_name(c) || c == ':')
        && !text[..at].ends_with(|c| is_in_name(c) || c == '.')
}

/// Splits at each separator that is outside brackets, strings and conditionals.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut part_start = 0;
    let mut depth = 0_usize;
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            '"' if !is_escaped => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            'i' if is_keyword(text, at, "if") => depth += 1,
            'e' if is_keyword(text, at, "end") => depth = depth.saturating_sub(1),
            _ if c.is_alphabetic() && !is_keyword(text, at, separator) => {}
            _ if depth == 0 && at >= part_start && text[at..].starts_with(separator) => {
                parts.push(&text[part_start..at]);
                part_start = at + separator.len();
            }
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    parts.push(&text[part_start..]);
    parts
}
