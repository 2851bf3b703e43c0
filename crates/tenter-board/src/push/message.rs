//! When to notify, and with what. A lock screen is public, so no command or question is in it.

use std::collections::HashSet;

use serde::Serialize;

use crate::text::head;
use crate::{Millis, RequestStatus, SessionView, State, Update};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Message {
    pub(super) title: String,
    pub(super) body: String,
}

/// A session's key, and when it began to wait.
pub(super) type Wait = (String, Millis);

/// One message for the waits that have lasted `grace` and are not yet in `told`.
pub(super) fn due(update: &Update, grace: Millis, told: &mut HashSet<Wait>) -> Option<Message> {
    let is_answered = |session: &SessionView| {
        let mut its = update.requests.iter().filter(|it| it.session == session.key).peekable();
        its.peek().is_some() && its.all(|request| request.status == RequestStatus::Sent)
    };
    let waiting: Vec<_> = (update.sessions.iter())
        .filter(|session| session.state.is_waiting() && !session.demo && !is_answered(session))
        .collect();

    let wait = |session: &SessionView| (session.key.clone(), session.since);
    let long = waiting.iter().filter(|session| session.since + grace <= update.now);
    let fresh = long.clone().find(|session| !told.contains(&wait(session)));
    *told = long.map(|session| wait(session)).collect();

    let session = fresh?;
    let need = if session.state == State::Question { "has a question" } else { "needs permission" };
    let body = match waiting.len() {
        1 => format!("{} in {}", label(&session.agent), label(&session.project)),
        count => format!("{count} sessions are waiting"),
    };
    let body = body.trim_end_matches(" in ").to_owned();
    Some(Message { title: format!("{} {need}", label(&session.name)), body })
}

/// Short, and with nothing that could turn the words around it.
fn label(text: &str) -> String {
    head(&text.replace(|c: char| !c.is_alphanumeric() && !c.is_ascii_graphic(), " "), 60)
}
