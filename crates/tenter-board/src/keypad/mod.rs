//! Connecting the board to `tenter-keypad`, for both the USB device and the keypad in the page.
//!
//! This file converts the board's sessions to the keypad's types, and its decisions to answers.

mod device;
mod routes;

use std::collections::HashMap;

use tenter_keypad as pad;

pub use self::device::{News, watch_for_device};
pub(crate) use self::routes::routes;
use crate::review::FileChange;
use crate::{Answer, Board, Choice, Content, Device, Question, RequestStatus, RequestView, Update};

/// The board's sessions and their open requests, in the keypad's types.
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

/// Everything that the request's card shows, except "Always", which the keypad does not offer.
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
            return pad::Subject::Questions(questions.iter().map(question).collect());
        }
    }
    // In brackets, so that they do not read as more lines of a command.
    let details = request.details.iter().map(|detail| format!("{}: {}", detail.name, detail.value));
    parts.extend(details.chain(request.note.clone()).map(|aside| format!("[{aside}]")));
    pad::Subject::Permission { text: parts.join("\n"), can_allow: request.can_allow }
}

fn question(asked: &Question) -> pad::Question {
    let options = asked.options.iter().map(|offer| {
        let explanation = format!("{} {}", offer.description, offer.preview);
        (offer.label.clone(), explanation.trim().to_owned())
    });
    pad::Question {
        text: asked.question.clone(),
        multiple: asked.multiple,
        options: options.collect(),
    }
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
