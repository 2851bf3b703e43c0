//! The keypad's state machine, joined to the board: for the device, and for keypads in the page.

mod device;
mod routes;

use std::collections::HashMap;

use tenter_keypad as pad;

pub use self::device::{News, watch_for_device};
pub(crate) use self::routes::routes;
use crate::review::FileChange;
use crate::{Answer, Board, Choice, Content, Device, RequestStatus, RequestView, Update};

/// The board as a keypad takes it.
fn sessions(update: &Update) -> Vec<pad::Session> {
    let mut requests: HashMap<&str, Vec<pad::Request>> = HashMap::new();
    for open in update.requests.iter().filter(|request| request.status == RequestStatus::Open) {
        let (id, digest) = (open.id.clone(), open.digest.clone());
        let request = pad::Request { id, digest, subject: subject(open) };
        requests.entry(&open.session).or_default().push(request);
    }
    let sessions = update.sessions.iter().map(|session| pad::Session {
        key: session.key.clone(),
        name: session.name.clone(),
        state: session.state,
        words: session.words.clone(),
        requests: requests.remove(session.key.as_str()).unwrap_or_default(),
    });
    sessions.collect()
}

/// All that the request's card shows, but for "always", which the keypad does not offer.
fn subject(request: &RequestView) -> pad::Subject {
    let mut parts = vec![match &request.subagent {
        Some(subagent) => format!("{} ({subagent})", request.tool),
        None => request.tool.clone(),
    }];
    match &request.content {
        Content::Command { command: text }
        | Content::Plan { plan: text }
        | Content::Text { text } => {
            parts.push(text.clone());
        }
        Content::Diff { path, diff } => parts.extend([path.clone(), diff.clone()]),
        Content::Files { files } => parts.extend(files.iter().map(FileChange::to_text)),
        Content::Questions { questions } => {
            let questions = questions.iter().map(|asked| pad::Question {
                text: asked.question.clone(),
                multiple: asked.multiple,
                options: (asked.options.iter())
                    .map(|offer| {
                        (
                            offer.label.clone(),
                            [&*offer.description, &offer.preview].join(" ").trim().to_owned(),
                        )
                    })
                    .collect(),
            });
            return pad::Subject::Questions(questions.collect());
        }
    }
    // In brackets, so that they do not read as more lines of a command.
    let details = request.details.iter().map(|detail| format!("{}: {}", detail.name, detail.value));
    parts.extend(details.chain(request.note.clone()).map(|aside| format!("[{aside}]")));
    pad::Subject::Permission { text: parts.join("\n"), can_allow: request.can_allow }
}

fn decide(board: &Board, device: &Device, decision: pad::Decision) -> Result<(), String> {
    let answer = match decision.verdict {
        pad::Verdict::Allow => Answer::Allow,
        pad::Verdict::Deny => Answer::Deny { reason: None },
        pad::Verdict::Answers(chosen) => Answer::Answers {
            answers: chosen.into_iter().map(|options| Choice { options, text: None }).collect(),
        },
    };
    let sent = board.answer(device, &decision.request, &decision.digest, answer);
    sent.map_err(|refusal| refusal.to_string())
}
