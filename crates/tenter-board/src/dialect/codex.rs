//! Codex's hooks. They are Claude Code's in shape, and take a plain allow or deny and no more.

use serde_json::Value;

use super::{Agent, Delivery, Dialect, claude, fingerprint};
use crate::review::patch;
use crate::{Call, Content, Detail, Happening, Hold, Report, Request};

pub(super) const DIALECT: Dialect = Dialect {
    agent: Agent::Codex,
    answerable_event: Some("PermissionRequest"),
    read,
    reply: claude::reply,
};

const QUESTIONS: &str = "request_user_input";
const PATCH: &str = "apply_patch";

fn read(delivery: &Delivery) -> Option<Report> {
    let report = claude::read(delivery)?;
    let tool = delivery.text("tool_name").unwrap_or_default();
    let input = &delivery.payload["tool_input"];
    // Only the request has a `description` beside the command.
    let call = || fingerprint(tool, input.get("command").unwrap_or(input));
    let restated = |read: Call| {
        let patch = if tool == PATCH { input["command"].as_str() } else { None };
        Call { fingerprint: call(), summary: patch.map_or(read.summary, patch::paths), ..read }
    };
    let happening = match report.happening {
        // Codex shows its own dialog only when the hook has ended.
        Happening::Asked { .. } => {
            let mut request = request(tool, input);
            // Each call has its own working directory.
            let cwd = report.cwd.clone().map(|value| Detail { name: "cwd".into(), value });
            request.details.extend(cwd);
            Happening::Asked { request, call: call(), hold: Hold::Blocking }
        }
        Happening::ToolStarted(_) if tool == QUESTIONS => Happening::Asked {
            request: claude::questions(tool, input),
            call: call(),
            hold: Hold::Never,
        },
        Happening::ToolStarted(read) => Happening::ToolStarted(restated(read)),
        Happening::ToolEnded { call, error } => {
            Happening::ToolEnded { call: restated(call), error }
        }
        _ if delivery.text("hook_event_name") == Some("Interrupt") => Happening::Interrupted,
        other => other,
    };
    Some(Report { happening, ..report })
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

/// No hook runs when a turn ends in an error of the API.
pub(super) fn ending(record: &Value, turn_id: &str) -> Option<Happening> {
    let event = &record["payload"];
    let is_end = event["type"] == "task_complete" && event["turn_id"] == turn_id;
    let message = event["error"]["message"].as_str().filter(|_| is_end)?;
    Some(Happening::Failed(message.to_owned()))
}
