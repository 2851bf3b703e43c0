//! Laying the state out on the screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Padding, Paragraph};
use tenter_base::counted;
use tenter_inventory::Health;

use super::listing::{Item, Topic};
use super::sheet::{Sheet, cell, width};
use super::state::{Mode, Pane, State, Viewport};
use super::theme::{ACCENT, FAINT, NORMAL, STRONG, mark, style};
use super::{details, rows};
use crate::render::single_line;

const EVENTS_WIDTH: u16 = 28;
/// On a screen narrower or shorter than this, only one pane is shown at a time.
const WIDE: u16 = 72;
const TALL: u16 = 14;

pub(super) fn draw(frame: &mut Frame, state: &State, has_colour: bool) -> Viewport {
    let screen = frame.area();
    let (header, rest) = split_rows(screen, u16::from(screen.height >= 8));
    let (body, footer) = split_rows(rest, rest.height.saturating_sub(1));
    draw_header(frame, header, state);
    draw_footer(frame, footer, state);
    let viewport = draw_body(frame, body, state);
    if !has_colour {
        frame.buffer_mut().set_style(screen, NORMAL.fg(Color::Reset));
    }
    viewport
}

fn split_rows(area: Rect, rows: u16) -> (Rect, Rect) {
    let height = rows.min(area.height);
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

fn draw_body(frame: &mut Frame, area: Rect, state: &State) -> Viewport {
    if state.mode == Mode::Help {
        return page(frame, area, "Keys", Some(state.scroll), |sheet| details::help(sheet, state));
    }
    if let Some(problem) = &state.problem {
        let write = |sheet: &mut Sheet| details::problem(sheet, state, problem);
        return page(frame, area, "Nothing loads", Some(state.scroll), write);
    }
    let mut details = |area, scroll| {
        let title = match state.selected() {
            Some(Item::Hook(entry)) => &format!("{} hook", entry.hook.event),
            Some(Item::Finding(_)) => "Finding",
            None => state.current().topic.name(),
        };
        page(frame, area, title, scroll, |sheet| details::selection(sheet, state))
    };
    if state.focus() == Pane::Details {
        return details(area, Some(state.scroll));
    }

    let is_on_events = state.focus() == Pane::Events;
    let left = if area.width >= WIDE {
        EVENTS_WIDTH
    } else if is_on_events {
        area.width
    } else {
        0
    };
    let right = Rect { x: area.x + left, width: area.width - left, ..area };
    let length = u16::try_from(state.current().slots.len()).unwrap_or(u16::MAX);
    let (list, preview) = match length {
        0 => split_rows(right, 0),
        _ if area.height < TALL => split_rows(right, area.height),
        _ => split_rows(right, length.min(area.height * 2 / 5 - 1) + 2),
    };
    details(preview, None);
    let hooks = draw_hooks(frame, list, state);

    let events = enclose(frame, Rect { width: left, ..area }, pane(" Events ", is_on_events));
    frame.render_widget(
        Paragraph::new(rows::events(state, events.width.into(), events.height.into())),
        events,
    );
    Viewport { rows: if is_on_events { events } else { hooks }.height.into(), overflow: 0 }
}

fn draw_hooks(frame: &mut Frame, area: Rect, state: &State) -> Rect {
    let section = state.current();
    let name = format!(" {} ", section.topic.name());
    let mut block = pane(&name, state.focus() == Pane::Hooks);
    if let Topic::Event(event) = section.topic
        && name.len() + event.summary().len() + 4 <= area.width.into()
    {
        block = block.title(Span::styled(format!(" {} ", event.summary()), FAINT.fg(Color::Reset)));
    }
    let place = format!(" {} of {} ", state.row + 1, section.slots.len());
    let inner = enclose(frame, area, block.title_bottom(Line::from(place).right_aligned()));
    let lines = rows::hooks(state, inner.width.into(), inner.height.into());
    frame.render_widget(Paragraph::new(lines), inner);
    inner
}

fn pane(title: &str, has_focus: bool) -> Block<'_> {
    let title = Span::styled(title, if has_focus { STRONG } else { NORMAL.not_dim() });
    let border = if has_focus { ACCENT } else { FAINT };
    Block::bordered().border_type(BorderType::Rounded).border_style(border).title(title)
}

/// Draws `block` and gives its inside. A tiny screen has no room for one.
fn enclose(frame: &mut Frame, area: Rect, block: Block) -> Rect {
    if area.height < 3 || area.width < 20 {
        return area;
    }
    let inner = block.inner(area);
    frame.render_widget(block, area);
    inner
}

/// Draws text that scrolls, or only its beginning if `scroll` is `None`. Scrolling text has no side
/// borders, so that it can be selected and copied.
fn page(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    scroll: Option<usize>,
    write: impl FnOnce(&mut Sheet),
) -> Viewport {
    if area.is_empty() {
        return Viewport::default();
    }
    let title = format!(" {title} ");
    let block = pane(&title, scroll.is_some()).padding(Padding::horizontal(1));
    let sides = if scroll.is_some() { Borders::TOP | Borders::BOTTOM } else { Borders::ALL };
    let inner = enclose(frame, area, block.borders(sides));
    let rows = usize::from(inner.height);
    let mut sheet = Sheet::new(inner.width.into(), scroll.map_or(rows + 1, |_| usize::MAX));
    write(&mut sheet);

    let total = sheet.lines.len();
    let overflow = total.saturating_sub(rows);
    let top = scroll.unwrap_or(0).min(overflow);
    let shown: Vec<_> = sheet.lines.drain(top..total.min(top + rows)).collect();
    frame.render_widget(Paragraph::new(shown), inner);
    if overflow > 0 && inner != area {
        let note = match scroll {
            Some(_) => format!(" lines {}–{} of {total} ", top + 1, top + rows),
            None => " open for more ".to_owned(),
        };
        let edge = Rect { y: inner.bottom(), height: 1, ..inner };
        frame.render_widget(Line::from(Span::styled(note, NORMAL.not_dim())).right_aligned(), edge);
    }
    Viewport { rows, overflow }
}

fn draw_header(frame: &mut Frame, area: Rect, state: &State) {
    let inventory = &state.inventory;
    let mut tally = Line::default();
    if state.problem.is_none() {
        let findings = inventory.all_findings().map(|finding| Health::from(finding.severity));
        let count = |health| findings.clone().filter(|&own| own == health).count();
        let (errors, warnings) = (count(Health::Error), count(Health::Warning));
        let off = inventory.entries.iter().filter(|entry| entry.off.is_some()).count();
        tally.push_span(counted(inventory.entries.len(), "hook"));
        let is_roomy = area.width >= 60;
        for (health, count, text) in [
            (Health::Off, off, format!("{off} off")),
            (Health::Error, errors, counted(errors, "error")),
            (Health::Warning, warnings, counted(warnings, "warning")),
        ] {
            if count > 0 {
                let text = if is_roomy { text } else { count.to_string() };
                tally.extend(["  ".into(), mark(health), text.into()]);
            }
        }
    }
    let mut line = Line::from(" ");
    if let Some(room) = usize::from(area.width).checked_sub(tally.width() + 18) {
        let project = inventory.short(&inventory.config.places().project.display());
        line.extend([
            Span::styled("tenter hooks  ", STRONG),
            cell(&project, room, FAINT),
            "  ".into(),
        ]);
    }
    line.extend(tally);
    frame.render_widget(line, area);
}

fn draw_footer(frame: &mut Frame, area: Rect, state: &State) {
    let room = usize::from(area.width);
    let mut line = Line::from(" ");
    if state.mode == Mode::Typing || (state.mode == Mode::Browsing && !state.search.is_empty()) {
        let whole = single_line(state.search.text());
        let fits = |tail: &&str| width(tail) + 3 <= room;
        let tail = whole.char_indices().map(|(at, _)| &whole[at..]).find(fits).unwrap_or("");
        line.extend([Span::styled("/", ACCENT), Span::styled(tail.to_owned(), STRONG)]);
        if state.mode == Mode::Typing {
            frame.set_cursor_position((line.width() as u16, area.y));
        }
        line.push_span("   ");
    }
    let status = match state.watch_failure {
        None if state.was_reloaded => Span::styled("reloaded ", style(Health::On)),
        None => Span::styled("live ", FAINT),
        Some(_) => Span::styled("not live: r reloads ", style(Health::Warning)),
    };
    let mut hints = hints(state);
    let kept = if state.watch_failure.is_some() { status.width() } else { 0 };
    let needed = |hints: &[(&str, &str)]| -> usize {
        hints.iter().map(|(key, meaning)| width(key) + meaning.len() + 3).sum()
    };
    // Drop hints from the front, because the last ones are help and quit.
    while !hints.is_empty() && line.width() + needed(&hints) + kept > room + 2 {
        hints.remove(0);
    }
    for (key, meaning) in hints {
        line.extend([Span::styled(key, STRONG), Span::styled(format!(" {meaning}  "), FAINT)]);
    }
    if let Some(gap) = room.checked_sub(line.width() + status.width()) {
        line.extend([" ".repeat(gap).into(), status]);
    }
    frame.render_widget(line, area);
}

fn hints(state: &State) -> Vec<(&'static str, &'static str)> {
    let search = if state.search.is_empty() { ("/", "search") } else { ("Esc", "clear") };
    let own = match (state.mode, state.focus()) {
        (Mode::Typing, _) => return vec![("↑↓", "move"), ("Enter", "keep"), ("Esc", "clear")],
        (Mode::Help, _) => return vec![("Esc", "back"), ("q", "quit")],
        _ if state.problem.is_some() => vec![],
        (_, Pane::Events) => vec![("↑↓", "move"), ("→", "hooks"), search],
        (_, Pane::Hooks) => vec![("↑↓", "move"), ("→", "details"), ("←", "events"), search],
        (_, Pane::Details) => vec![("↑↓", "scroll"), ("←", "back")],
    };
    [own, vec![("?", "help"), ("q", "quit")]].concat()
}
