//! The part of jq that hooks use: paths into the event, and objects to answer with.

use super::launch::Word;
use super::machine::Machine;
use super::value::{HOLE, UNESCAPED, Value};
use crate::spot::{Quoting, Spot};

/// What a longer filter gives is taken to be unknown.
const FILTER_BYTES: usize = 8 << 10;

struct Filter<'a> {
    whole: Spot,
    variables: &'a [(String, Value)],
}

impl Machine<'_> {
    pub(crate) fn jq(&mut self, arguments: &[Word], spot: &Spot) {
        let (mut variables, mut operands, mut flags) = (Vec::new(), Vec::new(), String::new());
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match &*word.value.shown() {
                option @ ("--arg" | "--argjson" | "--slurpfile" | "--rawfile") => {
                    let (Some(name), Some(value)) = (words.next(), words.next()) else { break };
                    let text = Value::Text(value.value.shown().replace(UNESCAPED, "").into());
                    variables.push((
                        name.value.shown(),
                        if option == "--arg" { text } else { Value::Unknown },
                    ));
                }
                "--raw-output" => flags.push('r'),
                "--null-input" => flags.push('n'),
                "--slurp" | "--raw-input" | "--from-file" => flags.push('s'),
                option if option.starts_with("--") => {}
                option if option.starts_with('-') => flags.push_str(option),
                _ => operands.push(word),
            }
        }
        let reads_stdin = |file: &&Word| self.open(&file.value.shown(), &file.spot).is_some();
        let is_from_stdin = !flags.contains('n') && operands.iter().skip(1).all(reads_stdin);
        let input = match is_from_stdin.then(|| self.drain_stdin(spot)) {
            _ if flags.contains(['s', 'R', 'f']) => Value::Unknown,
            Some(Value::Stdin) => Value::Input([].into()),
            Some(Value::Input(path)) if *path == ["tool_input"] => Value::Input(path),
            _ => Value::Unknown,
        };
        let result = operands.first().map_or(Value::Unknown, |word| {
            let text = word.value.shown();
            if text.len() > FILTER_BYTES {
                return Value::Unknown;
            }
            let filter =
                Filter { whole: word.spot.unquoted(&text, Quoting::Shell), variables: &variables };
            filter.apply(self, &text, &input)
        });
        let printed = match result {
            Value::Text(_) if flags.contains('r') => result,
            Value::Input(path) if *path == [crate::STOP_FLAG] => {
                Value::any_of(["true", "false"].map(Value::text))
            }
            Value::Input(ref path) if flags.contains('r') && !path.is_empty() => result,
            _ => result.serialised(),
        };
        self.write(self.io.out, &printed, spot);
    }
}

impl Filter<'_> {
    fn apply(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        machine.step(|machine| self.evaluate(machine, text.trim(), input))
    }

    fn evaluate(&self, machine: &mut Machine, text: &str, input: &Value) -> Value {
        let stages = split(text, "|");
        if stages.len() > 1 {
            let stage = |value, stage: &&str| self.apply(machine, stage, &value);
            return stages.iter().fold(input.clone(), stage);
        }
        let choices = split(text, "//");
        if choices.len() > 1 {
            let mut values = machine.among_choices(|machine| {
                choices.iter().map(|choice| self.apply(machine, choice, input)).collect::<Vec<_>>()
            });
            return values.swap_remove(0);
        }
        if let Some(body) = text.strip_prefix("if").and_then(|rest| rest.strip_suffix("end"))
            && is_keyword(text, 0, "if")
            && split(text, " ").len() == 1
        {
            return self.conditional(machine, body, input);
        }
        let words = split(text, " ");
        if words.len() > 1 {
            words
                .iter()
                .for_each(|word| _ = self.apply(machine, word.trim_end_matches(','), input));
            return Value::Unknown;
        }
        let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
        if let Some(inner) = inside("(", ')') {
            self.apply(machine, inner, input)
        } else if let Some(test) = inside("select(", ')') {
            self.apply(machine, test, input);
            input.clone()
        } else if let Some(entries) = inside("{", '}') {
            self.object(machine, entries, input)
        } else if let Some(name) = text.strip_prefix("env.").or(text.strip_prefix("$ENV.")) {
            machine.environment(name, &self.whole.narrowed_to(text))
        } else if let Some(name) = text.strip_prefix('$') {
            let variable = self.variables.iter().find(|(own, _)| own == name);
            variable.map_or(Value::Unknown, |(_, value)| value.clone())
        } else if let Some(path) = text.strip_prefix('.') {
            let spot = self.whole.narrowed_to(text);
            let keys =
                path.split('.').map(|key| key.trim_end_matches('?')).filter(|key| !key.is_empty());
            keys.fold(input.clone(), |value, key| {
                match key.chars().all(|c| c.is_alphanumeric() || c == '_') {
                    true => machine.member(&value, key, &spot),
                    false => Value::Unknown,
                }
            })
        } else {
            serde_json::from_str(text).map_or(Value::Unknown, |json| Value::from_json(&json))
        }
    }

    /// `body` is what stands between `if` and `end`.
    fn conditional(&self, machine: &mut Machine, body: &str, input: &Value) -> Value {
        let mut values = Vec::new();
        for clause in split(body, "elif").into_iter().flat_map(|part| split(part, "else")) {
            let parts = split(clause, "then").into_iter();
            let mut results: Vec<_> = parts.map(|part| self.apply(machine, part, input)).collect();
            values.extend(results.pop());
        }
        // Only answers are followed. The last alternative stands for all else.
        values.retain(|value| value.alternatives().iter().any(|it| matches!(it, Value::Object(_))));
        Value::any_of(values.into_iter().chain([Value::Unknown]))
    }

    fn object(&self, machine: &mut Machine, entries: &str, input: &Value) -> Value {
        let entry = |entry: &str| match split(entry, ":")[..] {
            [key, _] if key.contains('(') => (HOLE.to_string(), Value::Unknown),
            [key, value] => {
                (key.trim().trim_matches('"').to_owned(), self.apply(machine, value, input))
            }
            _ => (entry.trim().trim_start_matches('$').to_owned(), Value::Unknown),
        };
        let entries = split(entries, ",").into_iter().filter(|entry| !entry.trim().is_empty());
        Value::object(entries.map(entry).collect())
    }
}

fn is_keyword(text: &str, at: usize, word: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_$".contains(c);
    text[at..]
        .strip_prefix(word)
        .is_some_and(|rest| !rest.starts_with(|c| is_in_name(c) || c == ':'))
        && !text[..at].ends_with(|c| is_in_name(c) || c == '.')
}

/// Splits at each separator that is outside brackets, strings and conditionals.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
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
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    parts.push(&text[start..]);
    parts
}
