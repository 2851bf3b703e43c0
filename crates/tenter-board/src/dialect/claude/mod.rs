//! The dialect of Claude Code: its hook payloads, and the output that answers a request.
//!
//! Codex and ZCode copy this format, so their dialects start from this one.

mod always;
#[cfg(test)]
mod tests;
mod tools;

use serde_json::{Value, json};

pub use self::tools::{request, summary, updated_input};
use super::{Agent, Delivery, Dialect, fingerprint};
use crate::{Answer, Call, Event, Hold, Request, SessionReport, State, Subagent};

pub(super) const DIALECT: Dialect =
    Dialect { agent: Agent::Claude, answerable_event: Some("PermissionRequest"), read, reply };

/// Claude Code's name for `--agent`.
pub const NAME: &str = Agent::Claude.name();

/// The card for another agent's tool that asks questions in the same shape.
pub(super) fn questions(tool: &str, input: &Value) -> Request {
    Request { tool: tool.to_owned(), ..request(tools::QUESTIONS, input) }
}

/// Reads a payload. An unknown event shows only that the session is alive.
pub fn read(delivery: &Delivery) -> Option<SessionReport> {
    let owned = |field| delivery.text(field).map(str::to_owned);
    let subagent = owned("agent_id").map(|id| {
        let kind = owned("agent_type").filter(|kind| !kind.is_empty());
        Subagent { id, kind: kind.unwrap_or_else(|| "subagent".to_owned()) }
    });
    Some(SessionReport {
        session: owned("session_id")?,
        cwd: owned("cwd"),
        title: owned("session_title"),
        subagent,
        event: event(delivery)?,
    })
}

fn event(delivery: &Delivery) -> Option<Event> {
    let text = |field| delivery.text(field).unwrap_or_default();
    let (tool, input) = (text("tool_name"), &delivery.payload["tool_input"]);
    let this_call = || Call {
        id: delivery.text("tool_use_id").map(str::to_owned),
        fingerprint: call_fingerprint(tool, input),
        tool: tool.to_owned(),
        summary: summary(input),
    };
    Some(match delivery.text("hook_event_name")? {
        "SessionStart" if text("source") != "compact" => Event::Started,
        "SessionEnd" if text("reason") == "clear" => Event::Cleared,
        "SessionEnd" => Event::Ended,
        // Claude Code submits this itself when a background task ends. No person typed it.
        "UserPromptSubmit" if text("prompt").starts_with("<task-notification>") => {
            Event::Prompted(String::new())
        }
        "UserPromptSubmit" => Event::Prompted(text("prompt").to_owned()),
        "PreToolUse" => Event::ToolStarted(this_call()),
        "PermissionRequest" if !tool.is_empty() => Event::Asked {
            request: permission_request(delivery, tool, input),
            call: call_fingerprint(tool, input),
            hold: hold(delivery),
        },
        "PostToolUse" => Event::ToolEnded { call: this_call(), error: None },
        "PostToolUseFailure" => {
            Event::ToolEnded { call: this_call(), error: Some(text("error").to_owned()) }
        }
        "PostToolBatch" => Event::BatchEnded,
        "MessageDisplay" => {
            Event::Said { message: text("message_id").to_owned(), text: text("delta").to_owned() }
        }
        "Notification" => match text("notification_type") {
            "permission_prompt" => Event::Waiting(State::Permission),
            "elicitation_dialog" => Event::Waiting(State::Question),
            "idle_prompt" => Event::Interrupted,
            _ => Event::Seen,
        },
        "Stop" => {
            let tasks = delivery.payload["background_tasks"].as_array().into_iter().flatten();
            Event::Stopped {
                words: delivery.text("last_assistant_message").map(str::to_owned),
                background: tasks.filter(|task| task["status"] == "running").count(),
            }
        }
        "StopFailure" => {
            let said = delivery.text("last_assistant_message");
            Event::Failed(said.unwrap_or(text("error")).to_owned())
        }
        "SubagentStart" => Event::SubagentStarted,
        "SubagentStop" => Event::SubagentStopped,
        "PreCompact" => Event::Compacting,
        "PostCompact" if text("trigger") != "auto" => Event::Compacted,
        _ => Event::Seen,
    })
}

fn call_fingerprint(tool: &str, input: &Value) -> String {
    // Answering these two tools rewrites their input, so it cannot link a request to its end.
    let is_rewritten = matches!(tool, tools::QUESTIONS | tools::PLAN);
    fingerprint(tool, if is_rewritten { &Value::Null } else { input })
}

/// What keeping this request waiting would do to the session.
fn hold(delivery: &Delivery) -> Hold {
    match delivery.var("CLAUDE_CODE_SESSION_ATTENDED") {
        Some("0") if delivery.var("TENTER_HOLD") == Some("1") => Hold::BoardOnly,
        Some("0") => Hold::Unattended,
        // A subagent runs in the background by default, and then shows no dialog until hooks end.
        _ if delivery.text("agent_id").is_some() => Hold::HidesDialog,
        _ => Hold::AlongsideDialog,
    }
}

fn permission_request(delivery: &Delivery, tool: &str, input: &Value) -> Request {
    let mut request = request(tool, input);
    let updates = always::updates(delivery, &request);
    request.always = always::describe(&updates);
    // Having no suggestions is the only sign that an MCP tool is marked `requiresUserInteraction`.
    // A hook can deny such a tool, but cannot allow it.
    if tool.starts_with("mcp__") && updates.is_empty() {
        request.can_allow = false;
        request.note =
            Some("This tool can be denied here, but approved only in the terminal.".into());
    }
    request
}

/// The hook's output for an answer. It never has `interrupt`, which would kill a tool that the
/// terminal had already allowed.
pub fn reply(delivery: &Delivery, request: &Request, answer: &Answer) -> Option<Value> {
    let mut decision = decision(&delivery.payload["tool_input"], request, answer);
    if *answer == Answer::Always {
        decision["updatedPermissions"] = json!(always::updates(delivery, request));
    }
    Some(
        json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}),
    )
}

/// The decision that allows or denies a call, without the permission updates of "Always".
pub fn decision(input: &Value, request: &Request, answer: &Answer) -> Value {
    let mut decision = match answer {
        Answer::Deny { reason } => {
            let reason = reason.as_deref().filter(|reason| !reason.trim().is_empty());
            json!({"behavior": "deny", "message": reason.unwrap_or("The user denied this.")})
        }
        Answer::Allow | Answer::Always | Answer::Answers { .. } => json!({"behavior": "allow"}),
    };
    if let Some(input) = updated_input(input, request, answer) {
        decision["updatedInput"] = input;
    }
    decision
}
