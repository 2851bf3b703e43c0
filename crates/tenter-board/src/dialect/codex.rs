//! The dialect of Codex. Its hooks have Claude Code's format, but take only a plain allow or deny.

use serde_json::Value;

use super::{Agent, Delivery, Dialect, claude, fingerprint};
use crate::review::patch;
use crate::{Call, Content, Detail, Event, Hold, Request, SessionReport};

pub(super) const DIALECT: Dialect = Dialect {
    agent: Agent::Codex,
    answerable_event: Some("PermissionRequest"),
    read,
    reply: claude::reply,
};

const QUESTIONS: &str = "request_user_input";
const PATCH: &str = "apply_patch";

fn read(delivery: &Delivery) -> Option<SessionReport> {
    let report = claude::read(delivery)?;
    let tool = delivery.text("tool_name").unwrap_or_default();
    let input = &delivery.payload["tool_input"];
    // Codex adds a `description` to a request's input that the call itself lacks, so only the
    // command can link the two.
    let call = || fingerprint(tool, input.get("command").unwrap_or(input));
    let restated = |read: Call| {
        let patch = if tool == PATCH { input["command"].as_str() } else { None };
        Call { fingerprint: call(), summary: patch.map_or(read.summary, patch::paths), ..read }
    };
    let event = match report.event {
        // Codex shows its own dialog only when the hook has ended.
        Event::Asked { .. } => {
            let mut request = request(tool, input);
            // Each call has its own working directory.
            let cwd = report.cwd.clone().map(|value| Detail { name: "cwd".into(), value });
            request.details.extend(cwd);
            Event::Asked { request, call: call(), hold: Hold::HidesDialog }
        }
        Event::ToolStarted(_) if tool == QUESTIONS => Event::Asked {
            request: claude::questions(tool, input),
            call: call(),
            hold: Hold::Never,
        },
        Event::ToolStarted(read) => Event::ToolStarted(restated(read)),
        Event::ToolEnded { call, error } => Event::ToolEnded { call: restated(call), error },
        _ if delivery.text("hook_event_name") == Some("Interrupt") => Event::Interrupted,
        other => other,
    };
    Some(SessionReport { event, ..report })
}

fn request(tool: &str, input: &Value) -> Request {
    if tool != PATCH {
        return claude::request(tool, input);
    }
    let mut request = Request { tool: tool.to_owned(), ..claude::request("Bash", input) };
    if let Content::Command { command } = request.content {
        request.content = Content::Files { files: patch::changes(&command) };
    }
    request
}

/// Recognises the transcript record of a turn that ended in an API error, which no hook reports.
pub(super) fn ending(record: &Value, turn_id: &str) -> Option<Event> {
    let event = &record["payload"];
    let is_end = event["type"] == "task_complete" && event["turn_id"] == turn_id;
    if !is_end {
        return None;
    }
    let message = event["error"]["message"].as_str()?;
    Some(Event::Failed(message.to_owned()))
}
