//! The dialect of Gemini CLI. Its hooks cannot approve a call, so its requests are only shown.

use serde_json::Value;

use super::{Agent, Delivery, Dialect, claude};
use crate::review::{Action, FileChange};
use crate::{Call, Content, Event, Hold, Request, SessionReport};

pub(super) const DIALECT: Dialect =
    Dialect { agent: Agent::Gemini, answerable_event: None, read, reply: |_, _, _| None };

const QUESTIONS: &str = "ask_user";

fn read(delivery: &Delivery) -> Option<SessionReport> {
    Some(SessionReport {
        session: delivery.text("session_id")?.to_owned(),
        cwd: delivery.text("cwd").map(str::to_owned),
        title: None,
        subagent: None,
        event: event(delivery)?,
    })
}

fn event(delivery: &Delivery) -> Option<Event> {
    let text = |field| delivery.text(field).unwrap_or_default();
    let (tool, input) = (text("tool_name"), &delivery.payload["tool_input"]);
    let details = &delivery.payload["details"];
    // A request does not name its call. But no call of a batch runs before all are answered, so
    // the end of any call may retire any request.
    let call =
        || Call { tool: tool.to_owned(), summary: claude::summary(input), ..Call::default() };
    let shown = |request| Event::Asked { request, call: String::new(), hold: Hold::Never };
    Some(match delivery.text("hook_event_name")? {
        "SessionStart" => Event::Started,
        "SessionEnd" => Event::Ended,
        "BeforeAgent" => Event::Prompted(text("prompt").to_owned()),
        // The notification that follows leaves the questions out.
        "BeforeTool" if tool == QUESTIONS => shown(claude::questions(tool, input)),
        "BeforeTool" => Event::ToolStarted(call()),
        "Notification"
            if text("notification_type") == "ToolPermission" && details["type"] != QUESTIONS =>
        {
            shown(request(details))
        }
        "AfterTool" => {
            let error = delivery.payload["tool_response"]["error"]["message"].as_str();
            Event::ToolEnded { call: call(), error: error.map(str::to_owned) }
        }
        "AfterAgent" => {
            let words = match text("prompt_response") {
                "[no response text]" => "The turn ended with no reply.",
                words => words,
            };
            Event::Stopped { words: Some(words.to_owned()), background: 0 }
        }
        _ => Event::Seen,
    })
}

fn request(details: &Value) -> Request {
    let text = |field: &str| details[field].as_str().map(str::to_owned);
    match (text("command"), text("filePath"), text("newContent")) {
        (Some(command), ..) => Request::new("Shell", Content::Command { command }),
        (_, Some(path), Some(new)) => {
            let old = text("originalContent").unwrap_or_default();
            let action = if old.is_empty() { Action::Write } else { Action::Edit };
            Request::new("Edit", Content::file(FileChange::between(&path, action, &old, &new)))
        }
        _ => {
            let title = text("title").unwrap_or_else(|| "Tool".to_owned());
            Request::new(title, Content::Text { text: format!("{details:#}") })
        }
    }
}

/// Recognises the transcript record of a refused call or of Esc, which no hook reports.
pub(super) fn ending(record: &Value, last_hook_at: &str) -> Option<Event> {
    // These times are all in UTC and of one length, so they sort as text.
    let is_new = |item: &Value| item["timestamp"].as_str().is_some_and(|at| at >= last_hook_at);
    let mut calls = record["toolCalls"].as_array().into_iter().flatten();
    let is_cancel_notice = record["type"] == "info" && record["content"] == "Request cancelled.";
    let is_over = (is_cancel_notice && is_new(record))
        || calls.any(|call| call["status"] == "cancelled" && is_new(call));
    is_over.then_some(Event::Interrupted)
}
