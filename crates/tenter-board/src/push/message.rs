//! Deciding when to send a push message, and what it says. Anyone can read a lock screen, so the
//! message never includes a command or a question.

use std::collections::HashSet;

use serde::Serialize;
use tenter_base::is_hidden;

use crate::text::head;
use crate::{Millis, RequestStatus, SessionView, State, Update};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Message {
    pub(super) title: String,
    pub(super) body: String,
}

/// A session's key, and when it began to wait.
pub(super) type Wait = (String, Millis);

/// The message to send, if a session has waited for `grace` and is not yet in `told`. This also
/// updates `told`.
pub(super) fn due(update: &Update, grace: Millis, told: &mut HashSet<Wait>) -> Option<Message> {
    let is_answered = |session: &SessionView| {
        let mut requests =
            update.requests.iter().filter(|request| request.session == session.key).peekable();
        requests.peek().is_some() && requests.all(|request| request.status == RequestStatus::Sent)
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

/// Shortens a name, and replaces every character that could hide or reorder the text around it.
fn label(text: &str) -> String {
    let is_plain = |c: char| (c.is_alphanumeric() || c.is_ascii_graphic()) && !is_hidden(c);
    head(&text.replace(|c| !is_plain(c), " "), 60)
}
