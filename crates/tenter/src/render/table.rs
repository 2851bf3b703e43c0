//! `hooks` in a pipe: one line for each hook, then what is wrong.

use std::io::{self, Write};

use ratatui::text::Span;
use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_inventory::{Entry, Inventory, Query, seconds};

use super::page::Page;
use super::style::{FAINT, NORMAL, STRONG};
use super::text::single_line;

const HEADINGS: [&str; 8] =
    ["EVENT", "MATCHER", "STATE", "TIMEOUT", "SOURCE", "DEFINED AT", "TYPE", "HANDLER"];
/// A longer cell pushes its own row along, and not every row.
const WIDEST_COLUMN: usize = 48;

pub(crate) fn table(out: &mut dyn Write, inventory: &Inventory, query: &Query) -> io::Result<()> {
    let mut page = Page { out, config: &inventory.config };
    let entries: Vec<_> = inventory.matching(query).collect();
    match query.event {
        _ if !entries.is_empty() => rows(page.out, inventory, &entries)?,
        _ if !query.search.is_empty() => page.block(0, NORMAL, &query.search.no_match_message())?,
        Some(event) => writeln!(page.out, "No hooks on {event}.")?,
        None => {
            let project = inventory.config.places().project.display();
            page.block(0, NORMAL, &format!("No hooks in {project}."))?;
        }
    }

    let off: Vec<_> =
        entries.iter().filter_map(|entry| Some((entry, entry.off.as_ref()?))).collect();
    if !off.is_empty() {
        page.heading("Off")?;
    }
    for (entry, why) in off {
        writeln!(
            page.out,
            "  {}",
            single_line(&page.short(&format!("{}  {why}", entry.hook.location)))
        )?;
    }

    let own = entries.iter().flat_map(|entry| &entry.findings);
    let findings = inventory.findings.iter().chain(own);
    page.findings(
        &findings.filter(|it| it.severity > Severity::Info).cloned().collect::<Vec<_>>(),
    )?;

    let empty: Vec<_> = inventory.empty_events(query).into_iter().map(EventKind::name).collect();
    if !empty.is_empty() && !entries.is_empty() {
        page.heading("Events with no hooks")?;
        for names in empty.chunks(5) {
            page.block(2, FAINT, &names.join(" "))?;
        }
    }
    Ok(())
}

fn rows(out: &mut dyn Write, inventory: &Inventory, entries: &[&Entry]) -> io::Result<()> {
    let cells = |entry: &&Entry| {
        let hook = &entry.hook;
        let condition = hook.condition.as_ref().map(|rule| format!(" if {}", rule.text()));
        [
            hook.event.name(),
            &format!("{}{}", entry.matcher(), condition.unwrap_or_default()),
            if entry.waits() { "waits" } else { entry.health().word() },
            &entry.timeout.map_or("none".to_owned(), seconds),
            &hook.source.to_string(),
            &inventory.short(&hook.location),
            hook.handler.kind().name(),
            &entry.label,
        ]
        .map(String::from)
    };
    columns(out, HEADINGS, entries.iter().map(cells))
}

/// Rows under headings, lined up, with each cell on one line.
pub(crate) fn columns<const COLUMNS: usize>(
    out: &mut dyn Write,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let rows = rows.map(|row| row.map(|cell| single_line(&cell)));
    let rows: Vec<_> = [headings.map(String::from)].into_iter().chain(rows).collect();
    let width = |cell: &str| Span::raw(cell).width();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        let all = rows.iter().map(|row| width(&row[column]));
        all.max().unwrap_or(0).min(WIDEST_COLUMN)
    });
    for (index, (last, padded)) in rows.iter().filter_map(|row| row.split_last()).enumerate() {
        let style = if index == 0 { STRONG } else { NORMAL };
        write!(out, "{style}")?;
        for (cell, room) in padded.iter().zip(widths) {
            write!(out, "{cell}{:gap$}", "", gap = room.saturating_sub(width(cell)) + 2)?;
        }
        writeln!(out, "{last}{style:#}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tenter_inventory::fixture::Home;

    use super::*;

    fn table(inventory: &Inventory, words: &str) -> String {
        let query = Query::parse(&words.split_whitespace().map(String::from).collect::<Vec<_>>());
        let mut out = anstream::StripStream::new(Vec::new());
        super::table(&mut out, inventory, &query).unwrap();
        tenter_testing::slashed(&String::from_utf8(out.into_inner()).unwrap())
    }

    #[test]
    fn the_table() {
        insta::assert_snapshot!(table(&Home::sample().inventory(), ""));
    }

    #[test]
    fn finding_nothing_still_shows_the_dropped_file() {
        let inventory = Home::sample().inventory();
        let misspelt = table(&inventory, "PreTolUse");
        assert!(
            misspelt.starts_with("No hook matches `PreTolUse`. Did you mean the event PreToolUse?")
        );
        let empty = table(&inventory, "Setup");
        assert!(empty.starts_with("No hooks on Setup.") && empty.contains("drops the whole file"));
    }
}
