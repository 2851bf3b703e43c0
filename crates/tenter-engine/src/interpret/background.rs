//! What a background hook says when it ends. No decision counts, and everything goes to the model.

use serde_json::Value;

use super::stdout::has_too_many_values;
use super::{Exit, announces_async};
use crate::event::Audience;
use crate::{Handler, Hook, js};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Late {
    /// Its `systemMessage` and `additionalContext`, or news of a block that came too late.
    pub(crate) context: Vec<String>,
    /// The text with which an `asyncRewake` hook wakes the model.
    pub(crate) wake: Option<String>,
}

pub(crate) fn interpret_late(hook: &Hook, label: &str, exit: &Exit) -> Late {
    let mut late = Late::default();
    // Unlike an awaited answer, this one may stand among other lines and loses bad fields singly.
    let object = |text| {
        js::parse(js::trim(text)).ok().filter(|value| value.is_object() && !announces_async(value))
    };
    if !has_too_many_values(&exit.stdout)
        && let Some(answer) = object(&exit.stdout).or_else(|| exit.stdout.lines().find_map(object))
    {
        let fields = [&answer["systemMessage"], &answer["hookSpecificOutput"]["additionalContext"]];
        let texts = fields.into_iter().filter_map(Value::as_str).filter(|text| !text.is_empty());
        late.context.extend(texts.map(str::to_owned));
    }
    if exit.code == Some(2) {
        let stderr = js::trim(&exit.stderr);
        if matches!(&hook.handler, Handler::Command(run) if run.rewake) {
            let text = if stderr.is_empty() { js::trim(&exit.stdout) } else { stderr };
            late.wake = Some(format!("Stop hook blocking error from command \"{label}\": {text}"));
        } else if matches!(hook.event.spec().block.audience(), Audience::Model | Audience::Both) {
            late.context.push(format!(
                "{label} hook ran in the background and exited with code 2, so it didn't block anything. Its stderr: {stderr}"
            ));
        }
    }
    late
}
