//! Antigravity's hooks, whose payloads do not name their event. None tells that it waits.

use super::{Agent, Delivery, Dialect, claude};
use crate::{Call, Happening, Report};

pub(super) const DIALECT: Dialect =
    Dialect { agent: Agent::Antigravity, answerable_event: None, read, reply: |_, _, _| None };

fn read(delivery: &Delivery) -> Option<Report> {
    Some(Report {
        session: delivery.text("conversationId")?.to_owned(),
        cwd: delivery.payload["workspacePaths"][0].as_str().map(str::to_owned),
        title: None,
        subagent: None,
        happening: happening(delivery),
    })
}

fn happening(delivery: &Delivery) -> Happening {
    let call = &delivery.payload["toolCall"];
    let error = delivery.text("error").filter(|error| !error.is_empty());
    match (delivery.event.as_deref().unwrap_or_default(), call["name"].as_str()) {
        ("SessionStart", _) => Happening::Started,
        // A request to the model, whether it opens a turn or follows a call.
        ("PreInvocation", _) => Happening::Prompted(String::new()),
        // `tenter connect` does not hook PreToolUse, so a call is first heard of when it ends.
        ("PreToolUse" | "PostToolUse", Some(tool)) => {
            let telling = ["CommandLine", "TargetFile", "AbsolutePath", "Query", "Url"];
            let told = telling.iter().find_map(|field| call["args"][field].as_str());
            let summary = told.map_or_else(|| claude::summary(&call["args"]), str::to_owned);
            Happening::ToolStarted(Call { tool: tool.to_owned(), summary, ..Call::default() })
        }
        ("Stop", _) => match (error, delivery.text("terminationReason")) {
            (Some(why), _) | (None, Some(why @ ("error" | "max_steps_exceeded"))) => {
                Happening::Failed(why.to_owned())
            }
            _ => {
                let background = usize::from(delivery.payload["fullyIdle"] == false);
                Happening::Stopped { words: None, background }
            }
        },
        _ => Happening::Seen,
    }
}
