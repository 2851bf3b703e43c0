//! Asking the engine why a call needs approval, to show on its card.
//!
//! The engine only loads the settings and plans, so no hook runs. If it is unsure, or the session's
//! settings are not all known, the card gives no reason.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use tenter_engine::details::{Explanation, Handler, Hook, Ruling};
use tenter_engine::tools::rules::{Places, ToolCall};
use tenter_engine::{Event, Permission, Session};

use super::Inspection;
use crate::text::head;

const MAX_PARTS: usize = 20;
const MAX_HOOKS: usize = 5;
const MAX_CHARS: usize = 400;

/// Why a call needs a person.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Why {
    /// One clause. Code in it is between backticks.
    pub because: String,
    /// If the rules allow the call: the hooks that see it first, each with its place.
    pub hooks: Vec<String>,
    /// The parts of a compound command, if some are allowed already.
    pub parts: Vec<Part>,
}

/// One command of a compound one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Part {
    /// Its words.
    pub command: String,
    /// Whether it surely needs no approval. None where the engine is unsure.
    pub is_allowed: Option<bool>,
}

pub(super) fn explain(call: &Inspection) -> Option<Why> {
    let session = Session::new(call.settings.clone()?).ok()?;
    let config = session.config();
    let places = config.places();
    let explanation = ask_engine(&session, call, &call.input)?;
    let ruling = sure(&explanation)?;
    match ruling.permission {
        Permission::Ask => {
            let because = head(&shorten_own_paths(&ruling.because, places), MAX_CHARS);
            let parts = parts(&session, call, places).unwrap_or_default();
            Some(Why { because, hooks: Vec::new(), parts })
        }
        Permission::Allow => {
            let firing = explanation.plan.steps().filter(|step| step.fires());
            let hooks = firing.map(|step| step.hook).filter(|hook| can_ask(hook));
            let hooks: Vec<_> = hooks.take(MAX_HOOKS).map(|hook| describe(hook, places)).collect();
            let because = match hooks.len() {
                // Something that the board cannot see is asking.
                0 => return None,
                1 => "the rules allow it, but this hook sees it first",
                _ => "the rules allow it, but these hooks see it first",
            };
            Some(Why { because: because.to_owned(), hooks, parts: Vec::new() })
        }
        // The session is asking, so its settings are not the ones that were loaded.
        Permission::Deny | Permission::Defer => None,
    }
}

fn ask_engine(session: &Session, call: &Inspection, input: &Value) -> Option<Explanation> {
    let event = json!({
        "hook_event_name": "PreToolUse", "tool_name": call.tool, "tool_input": input,
        "cwd": call.cwd.to_str()?, "permission_mode": call.mode.as_ref()?,
    });
    session.explain(&Event::parse(event.to_string()).ok()?).ok()
}

/// The engine's ruling, unless it is unsure of it.
fn sure(explanation: &Explanation) -> Option<&Ruling> {
    explanation.ruling.as_ref().filter(|ruling| !ruling.unsure)
}

/// Judges each part of a compound command on its own, after any `cd` that comes before it.
fn parts(session: &Session, call: &Inspection, places: &Places) -> Option<Vec<Part>> {
    let whole = ToolCall::new(&call.tool, call.input.as_object()?, &call.cwd, places).ok()?;
    let commands = whole.plain_commands()?;
    if commands.len() > MAX_PARTS {
        return None;
    }
    let mut parts = Vec::new();
    let mut moves = String::new();
    for command in commands {
        let explanation =
            ask_engine(session, call, &json!({"command": format!("{moves}{command}")}))?;
        let is_allowed = sure(&explanation).map(|ruling| ruling.permission == Permission::Allow);
        if command.split(' ').any(|word| matches!(word, "cd" | "pushd" | "popd")) {
            moves += &format!("{command} && ");
        }
        parts.push(Part { command: head(&command, MAX_CHARS), is_allowed });
    }
    // If each is allowed, it is their combination that asks, and a row of ticks would mislead.
    let allowed = parts.iter().filter(|part| part.is_allowed == Some(true)).count();
    (allowed > 0 && allowed < parts.len()).then_some(parts)
}

/// Whether a hook could be what asks. A background hook cannot, and nor can `tenter hook`.
fn can_ask(hook: &Hook) -> bool {
    let Handler::Command(command) = &hook.handler else { return true };
    let label = hook.handler.label();
    let mut words = label.split([' ', '/', '\'', '"', ';']);
    let is_forwarder =
        label.contains("tenter") && words.any(|word| matches!(word, "hook" | "tenter-hook"));
    !command.background && !is_forwarder
}

fn describe(hook: &Hook, places: &Places) -> String {
    let place = shorten_own_paths(&hook.location.to_string(), places);
    format!("`{}` ({place})", head(&hook.handler.label(), MAX_CHARS))
}

/// Shortens the paths that the engine itself puts in a reason: settings files, and the file being
/// edited. Other paths may be part of the command under review, which must be shown as it is.
fn shorten_own_paths(text: &str, places: &Places) -> String {
    let settings_in = |folder: &Path| folder.join(".claude").display().to_string();
    text.replace(&settings_in(&places.home), "~/.claude")
        .replace(&settings_in(&places.project), ".claude")
        .replace(&format!("editing `{}/", places.project.display()), "editing `")
}
