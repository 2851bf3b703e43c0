//! Classifies what a hook printed: plain text, an answer, or an attempt at one that Claude Code
//! throws away.

use std::fmt;

use serde_json::Value;

use crate::answer::Answer;
use crate::event::Product;
use crate::shape::Mismatch;
use crate::{EventKind, js, limits};

#[derive(Debug, PartialEq)]
pub(super) enum Printed {
    /// Nothing, or text that is not an answer.
    Plain,
    Answer(Box<Answer>),
    /// `{"async": true}`, which says nothing else.
    Async,
    Invalid(Fault),
    /// JSON that Claude Code reads and Tenter does not.
    PastLimit,
}

/// Why an answer is thrown away.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fault {
    NotJson(String),
    SeveralDocuments { second_at_line: usize },
    Shape(Mismatch),
    WrongEvent { named: String, expected: EventKind },
}

pub(super) fn classify(stdout: &str, event: EventKind) -> Printed {
    let text = js::trim(stdout);
    // Output is tried as JSON only if the whole of it looks like one object.
    if !(text.starts_with('{') && text.ends_with('}')) {
        return Printed::Plain;
    }
    if has_too_many_values(text) {
        return Printed::PastLimit;
    }
    match js::parse(text) {
        Ok(value) if announces_async(&value) => Printed::Async,
        Ok(Value::Object(object)) => match Answer::from_object(object) {
            Ok(answer) => for_event(answer, event),
            Err(mismatch) => Printed::Invalid(Fault::Shape(mismatch)),
        },
        Ok(_) => Printed::Plain,
        Err(error) if js::is_past_limit(&error) => Printed::PastLimit,
        Err(error) => several_lines(text)
            .unwrap_or_else(|| Printed::Invalid(Fault::NotJson(error.to_string()))),
    }
}

/// Roughly counts the values in JSON without parsing it. Parsed, a text such as `[0,0,0,...]` takes
/// forty times its size in memory.
pub(super) fn has_too_many_values(json: &str) -> bool {
    if json.len() <= limits::ANSWER_VALUES {
        return false;
    }
    let (mut in_string, mut is_escaped, mut count) = (false, false, 0);
    for byte in json.bytes() {
        if is_escaped {
            is_escaped = false;
            continue;
        }
        match byte {
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' | b'\n' if !in_string => count += 1,
            _ => {}
        }
        if count > limits::ANSWER_VALUES {
            return true;
        }
    }
    false
}

pub(crate) fn announces_async(value: &Value) -> bool {
    value.get("async") == Some(&Value::Bool(true))
}

/// Output for another event voids the answer, unless it blocks at the top level.
fn for_event(mut answer: Answer, expected: EventKind) -> Printed {
    match answer.specific.take_if(|specific| specific.event != expected.name()) {
        // PreCompact takes stdout as text, so the event's name in it does not matter.
        Some(other) if !answer.blocks() && expected.spec().product != Product::Instructions => {
            Printed::Invalid(Fault::WrongEvent { named: other.event, expected })
        }
        _ => Printed::Answer(Box::new(answer)),
    }
}

/// Classifies output of several lines that are each JSON, and gives `None` for any other. Such
/// lines are a log, and so plain text, unless one of them looks like an answer.
fn several_lines(text: &str) -> Option<Printed> {
    let lines = text.lines().zip(1..).filter(|(line, _)| !js::trim(line).is_empty());
    let (_, second_at_line) = lines.clone().nth(1)?;
    let mut has_answer = false;
    for (line, _) in lines {
        has_answer |= sets_a_field(&js::parse(line).ok()?);
    }
    if has_answer {
        Some(Printed::Invalid(Fault::SeveralDocuments { second_at_line }))
    } else {
        Some(Printed::Plain)
    }
}

fn sets_a_field(value: &Value) -> bool {
    Answer::FIELDS.iter().any(|field| value.get(field.name).is_some())
}

/// The answer inside plain text, as when a banner comes before it or a word after.
pub(crate) fn embedded_answer(text: &str) -> Option<Value> {
    let from_brace = &text[text.find('{')?..];
    let first = serde_json::Deserializer::from_str(from_brace).into_iter::<Value>().next();
    let by_line =
        || text.lines().filter_map(|line| js::parse(js::trim(line)).ok()).find(sets_a_field);
    first.and_then(Result::ok).filter(sets_a_field).or_else(by_line)
}

pub(super) fn past_limit() -> String {
    let (levels, values) = (limits::NESTING, limits::ANSWER_VALUES);
    format!(
        "its answer is past the limit of {levels} levels or {values} values, or holds a number out of range"
    )
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotJson(error) => write!(f, "the output looks like JSON but is not ({error})"),
            Self::SeveralDocuments { second_at_line } => {
                write!(f, "a second JSON document starts on line {second_at_line} of the output")
            }
            Self::Shape(mismatch) => mismatch.fmt(f),
            Self::WrongEvent { named, expected } => {
                write!(
                    f,
                    "`hookSpecificOutput.hookEventName` is \"{named}\", but the event is {expected}"
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const DENIAL: &str =
        r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny"}}"#;

    fn read(text: &str) -> Printed {
        classify(text, EventKind::PreToolUse)
    }

    #[test]
    fn a_fault_names_its_field() {
        let fault = |text| match read(text) {
            Printed::Invalid(fault) => fault.to_string(),
            other => panic!("{other:?}"),
        };
        assert_eq!(fault(r#"{"systemMessage":null}"#), "`systemMessage` is null");
        assert_eq!(
            fault(r#"{"hookSpecificOutput":{}}"#),
            "`hookSpecificOutput.hookEventName` is missing"
        );
        assert_eq!(
            fault(r#"{"decision":"deny"}"#),
            r#"`decision` is "deny", not one of "block", "approve""#
        );
        assert_eq!(
            fault("{}\n\n{\"continue\":true}"),
            "a second JSON document starts on line 3 of the output"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn padding_changes_nothing(before in "[ \t\r\n\u{feff}\u{a0}]{0,4}", after in "[ \t\r\n\u{2028}]{0,4}") {
            prop_assert_eq!(read(&format!("{before}{DENIAL}{after}")), read(DENIAL));
        }

        #[test]
        fn any_word_beside_an_answer_buries_it(word in "[a-z]{1,6}[ \n]?", first: bool) {
            let text = if first { format!("{word}{DENIAL}") } else { format!("{DENIAL}{word}") };
            prop_assert_eq!(read(&text), Printed::Plain);
            prop_assert_eq!(embedded_answer(&text), serde_json::from_str(DENIAL).ok());
        }

        #[test]
        fn null_in_any_known_field_voids_a_denial(field in prop::sample::select(Answer::FIELDS)) {
            let mut answer: Value = serde_json::from_str(DENIAL).unwrap();
            answer[field.name] = Value::Null;
            let expected = Fault::Shape(Mismatch::new(field.name, "is null"));
            prop_assert_eq!(read(&answer.to_string()), Printed::Invalid(expected));
        }
    }
}
