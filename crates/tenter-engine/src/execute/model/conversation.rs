//! The conversation, which a prompt hook on Stop judges along with the event.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use serde_json::Value;

use crate::{Event, EventKind, js};

/// How much of the transcript's end is read.
const TAIL_BYTES: u64 = 256 * 1024;

/// The end of the conversation as text to put before the question; nothing on other events, or if
/// there is no transcript.
pub(super) fn so_far(event: &Event) -> String {
    let path = match event.kind() {
        EventKind::Stop => event.text("transcript_path"),
        EventKind::SubagentStop => event.text("agent_transcript_path"),
        _ => None,
    };
    let tail = path.and_then(|path| read_tail(path).ok()).unwrap_or_default();
    let entries = tail.lines().filter_map(|line| js::parse(line).ok());
    let turns: String = entries.filter_map(|entry| turn(&entry["message"])).collect();
    if turns.is_empty() { turns } else { format!("<conversation>\n{turns}</conversation>\n\n") }
}

fn turn(message: &Value) -> Option<String> {
    Some(format!("{}: {}\n", message["role"].as_str()?, message.get("content")?))
}

fn read_tail(path: &str) -> io::Result<String> {
    let metadata = std::fs::metadata(path)?;
    let mut tail = Vec::new();
    if metadata.is_file() {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    }
    Ok(String::from_utf8_lossy(&tail).into_owned())
}
