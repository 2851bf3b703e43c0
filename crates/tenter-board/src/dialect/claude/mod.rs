//! Claude Code's hooks.

mod always;
#[cfg(test)]
mod tests;
mod tools;

use serde_json::{Value, json};

pub use self::tools::{request, summary, updated_input};
use super::{Agent, Delivery, Dialect, fingerprint};
use crate::{Answer, Call, Happening, Hold, Report, Request, State, Subagent};

pub(super) const DIALECT: Dialect =
    Dialect { agent: Agent::Claude, answerable_event: Some("PermissionRequest"), read, reply };

/// Claude Code's name for `--agent`.
pub const NAME: &str = Agent::Claude.name();

/// The card for another agent's tool that asks questions in the same shape.
pub(super) fn questions(tool: &str, input: &Value) -> Request {
    Request { tool: tool.to_owned(), ..request(tools::QUESTIONS, input) }
}

/// Reads a payload. An event that is not known is a sign of life.
pub fn read(delivery: &Delivery) -> Option<Report> {
    let owned = |field| delivery.text(field).map(str::to_owned);
    let subagent = owned("agent_id").map(|id| {
        let kind = owned("agent_type").filter(|kind| !kind.is_empty());
        Subagent { id, kind: kind.unwrap_or_else(|| "subagent".to_owned()) }
    });
    Some(Report {
        session: owned("session_id")?,
        cwd: owned("cwd"),
        title: owned("session_title"),
        subagent,
        happening: happening(delivery)?,
    })
}

fn happening(delivery: &Delivery) -> Option<Happening> {
    let text = |field| delivery.text(field).unwrap_or_default();
    let (tool, input) = (text("tool_name"), &delivery.payload["tool_input"]);
    let this_call = || Call {
        id: delivery.text("tool_use_id").map(str::to_owned),
        fingerprint: call(tool, input),
        tool: tool.to_owned(),
        summary: summary(input),
    };
    Some(match delivery.text("hook_event_name")? {
        "SessionStart" if text("source") != "compact" => Happening::Started,
        "SessionEnd" if text("reason") == "clear" => Happening::Cleared,
        "SessionEnd" => Happening::Ended,
        // The client's own word that a background task has finished.
        "UserPromptSubmit" if text("prompt").starts_with("<task-notification>") => {
            Happening::Prompted(String::new())
        }
        "UserPromptSubmit" => Happening::Prompted(text("prompt").to_owned()),
        "PreToolUse" => Happening::ToolStarted(this_call()),
        "PermissionRequest" if !tool.is_empty() => Happening::Asked {
            request: permission_request(delivery, tool, input),
            call: call(tool, input),
            hold: hold(delivery),
        },
        "PostToolUse" => Happening::ToolEnded { call: this_call(), error: None },
        "PostToolUseFailure" => {
            Happening::ToolEnded { call: this_call(), error: Some(text("error").to_owned()) }
        }
        "PostToolBatch" => Happening::BatchEnded,
        "MessageDisplay" => Happening::Said {
            message: text("message_id").to_owned(),
            text: text("delta").to_owned(),
        },
        "Notification" => match text("notification_type") {
            "permission_prompt" => Happening::Waiting(State::Permission),
            "elicitation_dialog" => Happening::Waiting(State::Question),
            "idle_prompt" => Happening::Interrupted,
            _ => Happening::Seen,
        },
        "Stop" => {
            let tasks = delivery.payload["background_tasks"].as_array().into_iter().flatten();
            Happening::Stopped {
                words: delivery.text("last_assistant_message").map(str::to_owned),
                background: tasks.filter(|task| task["status"] == "running").count(),
            }
        }
        "StopFailure" => {
            let said = delivery.text("last_assistant_message");
            Happening::Failed(said.unwrap_or(text("error")).to_owned())
        }
        "SubagentStart" => Happening::SubagentStarted,
        "SubagentStop" => Happening::SubagentStopped,
        "PreCompact" => Happening::Compacting,
        "PostCompact" if text("trigger") != "auto" => Happening::Compacted,
        _ => Happening::Seen,
    })
}

fn call(tool: &str, input: &Value) -> String {
    // These two end with another input than they were asked with.
    let is_rewritten = matches!(tool, tools::QUESTIONS | tools::PLAN);
    fingerprint(tool, if is_rewritten { &Value::Null } else { input })
}

fn hold(delivery: &Delivery) -> Hold {
    match delivery.var("CLAUDE_CODE_SESSION_ATTENDED") {
        Some("0") if delivery.var("TENTER_HOLD") == Some("1") => Hold::Patient,
        Some("0") => Hold::Unattended,
        // A subagent runs in the background by default, and then shows no dialog until hooks end.
        _ if delivery.text("agent_id").is_some() => Hold::Blocking,
        _ => Hold::Racing,
    }
}

fn permission_request(delivery: &Delivery, tool: &str, input: &Value) -> Request {
    let mut request = request(tool, input);
    let updates = always::updates(delivery, &request);
    request.always = always::describe(&updates);
    // The only sign of a tool marked `requiresUserInteraction`, for which a hook can only deny.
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

/// The allow or the denial of a call with this input, without what "always" adds to it.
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
