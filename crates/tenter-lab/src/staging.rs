//! Giving a made-up event what it would have in a real conversation: active skills, a subagent and
//! a transcript.

use std::io::{self, Write};

use serde_json::json;
use tempfile::NamedTempFile;
use tenter_engine::tools::load::ComponentKind;
use tenter_engine::{Error, Event, Result, Session};

/// Activates `skills` in the session, and makes `event` one that happens inside this subagent.
pub fn place_in_context(
    session: &Session,
    event: Event,
    skills: &[String],
    agent: Option<&str>,
) -> Result<Event> {
    skills.iter().try_for_each(|name| session.activate_skill(name))?;
    let Some(name) = agent else { return Ok(event) };
    if session.config().component(ComponentKind::Agent, name)?.is_none() {
        return Err(Error::Options(format!("there is no agent `{name}`")));
    }
    let id = event.text("agent_id").unwrap_or("a01").to_owned();
    event.with("agent_id", id)?.with("agent_type", name)
}

/// Many hooks open the transcript, so an event that names none gets a short one. It lasts as long
/// as the file that is returned.
pub fn with_transcript(session: &Session, event: Event) -> Result<(Event, Option<NamedTempFile>)> {
    if event.text("transcript_path").is_some() {
        return Ok((event, None));
    }
    let file = transcript(session, &event).map_err(|error| {
        Error::Options(format!("cannot write a transcript for the hooks: {error}"))
    })?;
    Ok((event.with("transcript_path", file.path().to_string_lossy())?, Some(file)))
}

fn transcript(session: &Session, event: &Event) -> io::Result<NamedTempFile> {
    // Each event of a session has the same path, since hooks keep state under it.
    let name = format!("tenter-{}.jsonl", session.id());
    let mut file = tempfile::Builder::new()
        .prefix(&name)
        .rand_bytes(0)
        .tempfile()
        .or_else(|_| NamedTempFile::new())?;
    let reply = event.text("last_assistant_message").unwrap_or("I will do that.");
    let turns = [
        ("user", json!("Fix the failing test.")),
        ("assistant", json!([{"type": "text", "text": reply}])),
    ];
    let entry = |(role, content)| {
        let message = json!({"role": role, "content": content});
        json!({"type": role, "sessionId": session.id(), "message": message})
    };
    file.write_all(turns.map(|turn| format!("{}\n", entry(turn))).concat().as_bytes())?;
    Ok(file)
}
