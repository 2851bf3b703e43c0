//! The files of a session: its transcript's place, spilled text, and env files.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::{Config, Event, EventKind};

/// Makes text safe as one part of a path, so that an event's `session_id` cannot name another
/// folder.
fn slug(text: &str) -> String {
    // Claude Code works on UTF-16 units, so an emoji becomes two dashes.
    let units = text.encode_utf16().take(200).map(|unit| u8::try_from(unit).unwrap_or_default());
    units.map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '-' }).collect()
}

pub(crate) fn project_folder(config: &Config) -> PathBuf {
    config.places.config_dir.join("projects").join(slug(&config.places.project.to_string_lossy()))
}

fn session_name(event: &Event) -> String {
    slug(event.text("session_id").filter(|id| !id.is_empty()).unwrap_or("session"))
}

pub(crate) fn transcript_path(config: &Config, session_id: &str) -> PathBuf {
    project_folder(config).join(format!("{}.jsonl", slug(session_id)))
}

/// Saves text that is too long for the model.
pub(crate) fn spill(config: &Config, event: &Event, text: &str) -> io::Result<PathBuf> {
    let sessions = config.options.spill_dir.clone().unwrap_or_else(|| project_folder(config));
    let folder = sessions.join(session_name(event)).join("tool-results");
    fs::create_dir_all(&folder)?;
    // Like every temporary file it is private to the user, as a hook's output should be.
    let mut file = tempfile::Builder::new().prefix("hook-").suffix(".txt").tempfile_in(folder)?;
    io::Write::write_all(&mut file, text.as_bytes())?;
    Ok(file.keep()?.1)
}

pub(crate) fn env_folder(config: &Config, event: &Event) -> PathBuf {
    config.places.config_dir.join("session-env").join(session_name(event))
}

/// The events whose hooks write env files, in the order in which their text runs.
pub(crate) const ENV_EVENTS: [EventKind; 4] =
    [EventKind::Setup, EventKind::SessionStart, EventKind::CwdChanged, EventKind::FileChanged];

fn env_files(folder: &Path, events: &[EventKind]) -> Vec<PathBuf> {
    // The files are named `EVENT-hook-N.sh`, and run in order of event and then of number.
    let rank = |name: &str| {
        let (event, number) = name.strip_suffix(".sh")?.split_once("-hook-")?;
        Some((
            events.iter().position(|kind| kind.name().eq_ignore_ascii_case(event))?,
            number.parse::<usize>().ok()?,
        ))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter_map(|entry| Some((rank(entry.file_name().to_str()?)?, entry.path())))
        .collect();
    files.sort();
    files.into_iter().map(|(_, path)| path).collect()
}

/// What these events' hooks have written, as one script.
pub(crate) fn env_script(folder: &Path, events: &[EventKind]) -> String {
    let texts = env_files(folder, events)
        .into_iter()
        .filter_map(|path| crate::load::read_text(&path).ok()?);
    texts.filter(|text| !text.trim().is_empty()).map(|text| format!("{}\n", text.trim())).collect()
}

/// What hooks wrote for one directory does not carry over to the next.
pub(crate) fn clear_directory_env(folder: &Path) -> io::Result<()> {
    env_files(folder, &[EventKind::CwdChanged, EventKind::FileChanged])
        .iter()
        .try_for_each(fs::remove_file)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_utf16_unit_becomes_one_dash() {
        assert_eq!(super::slug("/café/app🙂"), "-caf--app--");
    }
}
