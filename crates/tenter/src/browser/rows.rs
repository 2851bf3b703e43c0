//! The lines of the two lists.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tenter_engine::tools::HandlerKind;
use tenter_inventory::{Entry, Health, seconds};

use super::listing::{Item, Section, Topic};
use super::sheet::{cell, width};
use super::state::{Pane, State};
use super::theme::{ACCENT, FAINT, FRONTMATTER, NORMAL, STRONG, mark, severity_mark};

/// The pointer and the mark.
const MARGIN: usize = 4;

pub(super) fn events(state: &State, room: usize, height: usize) -> Vec<Line<'static>> {
    let is_empty = |section: &Section| section.slots.is_empty() && section.topic != Topic::All;
    let mut lines = Vec::new();
    let mut chosen = 0;
    for (index, section) in state.sections.iter().enumerate() {
        if is_empty(section) && !is_empty(&state.sections[index - 1]) {
            lines.extend([Line::default(), Line::styled("  No hooks", STRONG.patch(FAINT))]);
        }
        let count = match section.slots.len() {
            0 => " ".to_owned(),
            count => format!(" {count} "),
        };
        let style = if is_empty(section) { FAINT } else { NORMAL };
        let spans = vec![
            if section.health == Health::On { Span::raw("  ") } else { mark(section.health) },
            cell(section.topic.name(), room.saturating_sub(MARGIN + count.len()), style),
            Span::raw(count),
        ];
        if index == state.section {
            chosen = lines.len();
        }
        lines.push(row(spans, index == state.section, state.focus() == Pane::Events));
    }
    lines.drain(window(lines.len(), chosen, height)).collect()
}

pub(super) fn hooks(state: &State, room: usize, height: usize) -> Vec<Line<'static>> {
    let (section, inventory) = (state.current(), &state.inventory);
    let room = room.saturating_sub(MARGIN + 1);
    let columns = columns(state, room);
    let line = |index: usize| {
        let item = section.slots[index].item(inventory);
        let mut spans = vec![mark(item.health())];
        match item {
            Item::Finding(finding) => {
                let text = inventory.short(&format!("{}  {}", finding.message, finding.location));
                spans[0] = severity_mark(finding.severity);
                spans.push(cell(&text, room, NORMAL));
            }
            Item::Hook(entry) => {
                for &(column, room) in &columns {
                    let gap = if spans.len() > 1 { "  " } else { "" };
                    let mut text = column.text(entry);
                    if column == Column::Handler
                        && entry.hook.handler.kind() == HandlerKind::Command
                        && text.len() > room
                    {
                        text = without_folders(&text).into();
                    }
                    spans.extend([gap.into(), cell(&text, room, column.style(entry))]);
                }
            }
        }
        spans.push(" ".into());
        row(spans, index == state.row, state.focus() == Pane::Hooks)
    };
    window(section.slots.len(), state.row, height).map(line).collect()
}

/// Drops the folders from a command's paths, since the script's name is what tells hooks apart.
fn without_folders(command: &str) -> String {
    let words = command.split(' ').map(|word| {
        let is_rooted = word.trim_start_matches(['"', '\'']).starts_with(['$', '~', '.', '/']);
        match word.rsplit_once('/') {
            Some((folder, name)) if is_rooted && folder.len() > 4 => {
                format!("…/{}", name.trim_end_matches(['"', '\'']))
            }
            _ => word.to_owned(),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Event,
    Matcher,
    Handler,
    Source,
    Kind,
    Timeout,
}

impl Column {
    fn text(self, entry: &Entry) -> std::borrow::Cow<'_, str> {
        let hook = &entry.hook;
        match self {
            Self::Event => hook.event.name().into(),
            Self::Matcher => entry.matcher().into(),
            Self::Handler => (&entry.label).into(),
            Self::Source => hook.source.to_string().into(),
            Self::Kind => hook.handler.kind().name().into(),
            Self::Timeout => entry.timeout.map_or("none".into(), |time| seconds(time).into()),
        }
    }

    fn style(self, entry: &Entry) -> Style {
        match self {
            _ if entry.off.is_some() => FAINT,
            Self::Event | Self::Handler => NORMAL,
            Self::Matcher => ACCENT,
            Self::Source if entry.scope().is_some() => FRONTMATTER,
            _ => FAINT,
        }
    }
}

/// The columns that fit, most needed first, and their widths. The handler has the rest.
fn columns(state: &State, room: usize) -> Vec<(Column, usize)> {
    const LEAST_HANDLER: usize = 16;
    /// In a longer list, only about this many entries are measured to size the columns.
    const SAMPLE: usize = 200;
    let section = state.current();
    let entries = section.slots.iter().step_by(section.slots.len() / SAMPLE + 1);
    let entries = entries.filter_map(|slot| match slot.item(&state.inventory) {
        Item::Hook(entry) => Some(entry),
        Item::Finding(_) => None,
    });
    let mut columns = Vec::new();
    let mut left = room;
    let is_mixed = section.topic == Topic::All;
    // Each with its greatest width, and the room that it must leave for the handler.
    let wanted = [
        (Column::Event, if is_mixed { (room / 3).min(20) } else { 0 }, LEAST_HANDLER),
        (Column::Source, (room / 4).min(20), LEAST_HANDLER),
        (Column::Matcher, (room / 4).min(20), LEAST_HANDLER.max(room * 2 / 5)),
        (Column::Timeout, 8, 3 * LEAST_HANDLER),
        (Column::Kind, 8, 3 * LEAST_HANDLER),
    ];
    for (column, most, spare) in wanted {
        let widest = entries.clone().map(|entry| width(&column.text(entry))).max().unwrap_or(0);
        let own = widest.min(most);
        if own > 0 && left >= own + 2 + spare {
            columns.push((column, own));
            left -= own + 2;
        }
    }
    columns.push((Column::Handler, left));
    columns.sort_by_key(|&(column, _)| column as u8);
    columns
}

/// The rows to show, with the chosen one in the middle where that can be.
fn window(length: usize, chosen: usize, height: usize) -> Range<usize> {
    let top = chosen.saturating_sub(height / 2).min(length.saturating_sub(height));
    top..length.min(top + height)
}

fn row(mut spans: Vec<Span<'static>>, is_chosen: bool, has_focus: bool) -> Line<'static> {
    spans.insert(0, Span::styled(if is_chosen { "› " } else { "  " }, ACCENT));
    if is_chosen {
        for span in &mut spans {
            span.style = if has_focus { NORMAL.reversed() } else { span.style.not_dim().bold() };
        }
    }
    Line::from(spans)
}
