//! Times as a person would say them, in the local zone.

use std::sync::LazyLock;

use jiff::{Timestamp, ZonedDateTime};

static NOW: LazyLock<ZonedDateTime> = LazyLock::new(ZonedDateTime::now);

fn local(at: Timestamp) -> ZonedDateTime {
    at.to_zoned_datetime(NOW.time_zone().clone())
}

/// "today", "yesterday", "Tuesday" or "3 Jan 2027".
pub(super) fn day(at: Timestamp) -> String {
    let then = local(at);
    match NOW.date().duration_since(then.date()).as_hours() / 24 {
        0 => "today".to_owned(),
        1 => "yesterday".to_owned(),
        2..7 => then.strftime("%A").to_string(),
        _ => then.strftime("%-d %b %Y").to_string(),
    }
}

pub(super) fn clock(at: Timestamp) -> String {
    local(at).strftime("%H:%M:%S").to_string()
}

fn minute(at: Timestamp) -> String {
    local(at).strftime("%H:%M").to_string()
}

pub(super) fn moment(at: Timestamp) -> String {
    format!("{} {}", day(at), minute(at))
}

/// What follows "since".
pub(super) fn day_or_time(at: Timestamp) -> String {
    if local(at).date() == NOW.date() { minute(at) } else { day(at) }
}

pub(super) fn span(start: Timestamp, end: Timestamp) -> String {
    let end = if day(start) == day(end) { minute(end) } else { moment(end) };
    format!("{} to {end}", moment(start))
}
