//! The dialect of Antigravity. Its payloads do not name their event, so that comes from `--event`.
//! It has no event for waiting on a person, so its sessions never raise a request.

use super::{Agent, Delivery, Dialect, claude};
use crate::{Call, Event, SessionReport};

pub(super) const DIALECT: Dialect =
    Dialect { agent: Agent::Antigravity, answerable_event: None, read, reply: |_, _, _| None };

fn read(delivery: &Delivery) -> Option<SessionReport> {
    Some(SessionReport {
        session: delivery.text("conversationId")?.to_owned(),
        cwd: delivery.payload["workspacePaths"][0].as_str().map(str::to_owned),
        title: None,
        subagent: None,
        event: event(delivery),
    })
}

fn event(delivery: &Delivery) -> Event {
    let call = &delivery.payload["toolCall"];
    let error = delivery.text("error").filter(|error| !error.is_empty());
    match (delivery.event.as_deref().unwrap_or_default(), call["name"].as_str()) {
        ("SessionStart", _) => Event::Started,
        // A request to the model, whether it opens a turn or follows a call.
        ("PreInvocation", _) => Event::Prompted(String::new()),
        // `tenter connect` does not hook PreToolUse, so a call is first heard of when it ends.
        ("PreToolUse" | "PostToolUse", Some(tool)) => {
            let main_fields = ["CommandLine", "TargetFile", "AbsolutePath", "Query", "Url"];
            let main = main_fields.iter().find_map(|field| call["args"][field].as_str());
            let summary = main.map_or_else(|| claude::summary(&call["args"]), str::to_owned);
            Event::ToolStarted(Call { tool: tool.to_owned(), summary, ..Call::default() })
        }
        ("Stop", _) => match (error, delivery.text("terminationReason")) {
            (Some(why), _) | (None, Some(why @ ("error" | "max_steps_exceeded"))) => {
                Event::Failed(why.to_owned())
            }
            _ => {
                let background = usize::from(delivery.payload["fullyIdle"] == false);
                Event::Stopped { words: None, background }
            }
        },
        _ => Event::Seen,
    }
}
