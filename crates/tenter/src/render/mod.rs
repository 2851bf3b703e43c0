//! The text reports of the commands, and the functions that print them.
//!
//! Text from hooks and files can contain terminal escape sequences, so all of it must pass through
//! [`Escaped`], [`one_line`] or [`single_line`].

mod effects;
mod explanation;
mod log;
mod outcome;
mod page;
mod profile;
mod progress;
mod replay;
mod survey;
mod table;
mod test_report;
mod text;

use std::io::{self, Write};

use serde::Serialize;
pub(crate) use tenter_inventory::shorten;

pub(crate) use self::effects::{effects, note_on_copy};
pub(crate) use self::explanation::explanation;
pub(crate) use self::log::{Timeline, call, log, timeline};
pub(crate) use self::outcome::outcome;
pub(crate) use self::page::title;
pub(crate) use self::profile::{profile, real_times};
pub(crate) use self::progress::{Progress, counter};
pub(crate) use self::replay::replay;
pub(crate) use self::table::{columns, table};
pub(crate) use self::test_report::{saved_test, test_report};
pub(crate) use self::text::{Escaped, one_line, single_line};

pub(crate) mod style {
    use anstyle::{AnsiColor, Style};

    pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
    pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
    pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
    pub(crate) const STRONG: Style = Style::new().bold();
    pub(crate) const FAINT: Style = Style::new().dimmed();
    pub(crate) const NORMAL: Style = Style::new();
}

/// Colours a unified diff.
pub(crate) fn diff(out: &mut dyn Write, unified: &str) -> io::Result<()> {
    unified.split_inclusive('\n').try_for_each(|line| {
        let colour = match line.as_bytes().first() {
            Some(b'+') => anstyle::AnsiColor::Green.on_default(),
            Some(b'-') => anstyle::AnsiColor::Red.on_default(),
            _ => style::NORMAL,
        };
        let (text, ending) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
        write!(out, "{colour}{}{colour:#}{ending}", Escaped(text))
    })
}

/// Writes a report to stdout, in colour where that is wanted.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut report = Vec::new();
    write(&mut report)?;
    // Taking colours out as they are written would cost a system call for each piece.
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        report = anstream::adapter::strip_bytes(&report).into_vec();
        return unless_closed(io::stdout().write_all(&report));
    }
    // This also turns on escape sequences in a Windows console.
    unless_closed(anstream::AutoStream::always(io::stdout()).write_all(&report))
}

pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(64 * 1024, io::stdout().lock());
    unless_closed(write_json(&mut out, value).and_then(|()| out.flush()))
}

/// Writes a value as one line.
pub(crate) fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, text::SafeJson))?;
    out.write_all(b"\n")
}

/// Ignores a closed pipe, so that `tenter ... | head` keeps its exit status.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
