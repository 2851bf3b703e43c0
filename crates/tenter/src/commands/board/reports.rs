//! The board's commands that print a list or change a credential.

use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use tenter_board::local::Client;
use tenter_board::{Device, Millis, Store};

use super::Format;
use crate::render::{self, single_line};

pub(super) fn status(state_dir: &Path, format: Format) -> Result<()> {
    let sessions = Client::new(state_dir).status()?;
    if format.json {
        return Ok(render::print_json(&json!({"sessions": sessions}))?);
    }
    let rows = sessions.into_iter().map(|it| {
        let mark =
            if it.demo { Some("demo".to_owned()) } else { it.host.map(|it| format!("on {it}")) };
        let agent = it.agent + &mark.map(|mark| format!(" ({mark})")).unwrap_or_default();
        [it.state.word().to_owned(), agent, it.project, it.name, brief(&it.words)]
    });
    let none = "No sessions. `tenter connect claude` sends Claude Code's here.";
    list(["STATE", "AGENT", "PROJECT", "NAME", "WORDS"], rows, none)
}

pub(super) fn devices(state_dir: &Path, format: Format) -> Result<()> {
    let devices = Store::open(state_dir)?.credentials()?;
    if format.json {
        return Ok(render::print_json(&json!({"devices": devices}))?);
    }
    let rows = devices.into_iter().map(|it| {
        let seen = it.last_seen_at.map_or("never".to_owned(), when);
        [it.id, it.kind.word().to_owned(), when(it.created_at), seen, it.name]
    });
    list(["ID", "KIND", "ADDED", "LAST USED", "NAME"], rows, "No device is paired.")
}

pub(super) fn revoke(state_dir: &Path, id: &str) -> Result<()> {
    let revoked = Store::open(state_dir)?.revoke(&command_line(), id);
    // A board that misses this notice still checks the store before it next sends anything.
    _ = Client::new(state_dir).announce_revocation();
    let unknown = || format!("no device or token has the id `{id}`: see `tenter board devices`");
    let name = single_line(&revoked?.with_context(unknown)?.name);
    Ok(render::print(|out| writeln!(out, "Revoked {name}."))?)
}

pub(super) fn token(state_dir: &Path, name: &str, format: Format) -> Result<()> {
    let (Device { id, name }, token) =
        Store::open(state_dir)?.add_adapter(&command_line(), name)?;
    if format.json {
        render::print_json(&json!({"id": id, "name": name, "token": token}))?;
    } else {
        render::print(|out| writeln!(out, "{token}"))?;
    }
    Ok(())
}

pub(super) fn audit(state_dir: &Path, limit: u32, format: Format) -> Result<()> {
    let entries = Store::open(state_dir)?.audit(limit)?;
    if format.json {
        return Ok(render::print_json(&json!({"entries": entries}))?);
    }
    let rows = entries.into_iter().map(|it| {
        let detail =
            if it.detail.is_empty() { it.detail } else { format!(" ({})", brief(&it.detail)) };
        let what = format!("{} {}{detail}", it.tool, brief(&it.summary));
        [when(it.at), it.decision, it.device, it.agent, it.name, what.trim_start().to_owned()]
    });
    list(["WHEN", "DECISION", "BY", "AGENT", "SESSION", "WHAT"], rows, "Nothing has been decided.")
}

fn command_line() -> Device {
    Device::built_in("the command line")
}

fn brief(text: &str) -> String {
    // Lines are joined because the first line of a tool's input is often only a brace.
    render::one_line(&text.lines().map(str::trim).collect::<Vec<_>>().join(r"\n"), 72)
}

fn when(at: Millis) -> String {
    let at = Timestamp::from_millisecond(at.cast_signed()).unwrap_or_default();
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

fn list<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
    none: &str,
) -> Result<()> {
    Ok(render::print(|out| match rows.len() {
        0 => writeln!(out, "{none}"),
        _ => render::columns(out, headings, rows),
    })?)
}
