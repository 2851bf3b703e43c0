//! The answer of a background hook. Claude Code reads it more leniently than an awaited one: the
//! JSON may be one line among others, and a field of the wrong type does not void the rest. Only
//! `systemMessage` and `additionalContext` are used.

use serde_json::Value;

use super::stdout::has_too_many_values;
use super::{BlockCause, BlockReason, Exit, Reading, announces_async};
use crate::answer::{Answer, Specific};
use crate::{Status, js};

/// `awaited` is how the same exit would have been read had the hook not been in the background.
pub(super) fn reread(exit: &Exit, awaited: Reading) -> Reading {
    let mut reading = match exit.code {
        Some(0) => Reading::new(Status::Success),
        _ => Reading { problem: awaited.problem, ..Reading::new(awaited.status) },
    };
    if let Some(answer) = object_in(&exit.stdout) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let additional_context = text(&answer["hookSpecificOutput"]["additionalContext"]);
        reading.answer = Answer {
            system_message: text(&answer["systemMessage"]),
            specific: Some(Specific { additional_context, ..Specific::default() }),
            ..Answer::default()
        };
    }
    if exit.code == Some(2) {
        let stderr = js::trim(&exit.stderr);
        let text = if stderr.is_empty() { js::trim(&exit.stdout) } else { stderr }.to_owned();
        reading.block =
            Some(BlockReason { reason: text.clone(), text, cause: BlockCause::ExitTwo });
    }
    reading
}

fn object_in(stdout: &str) -> Option<Value> {
    if has_too_many_values(stdout) {
        return None;
    }
    let object = |text| {
        js::parse(js::trim(text)).ok().filter(|value| value.is_object() && !announces_async(value))
    };
    object(stdout).or_else(|| stdout.lines().find_map(object))
}
