//! Fitting text to the screen. All text from files enters through here, and is made safe here.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::theme::{FAINT, NORMAL};
use crate::render::{Escaped, single_line};

/// The room for a field's name.
const NAME: usize = 10;

/// Text that is wrapped to a fixed width. It stops at `limit` lines, to keep previews cheap.
pub(super) struct Sheet {
    pub(super) lines: Vec<Line<'static>>,
    width: usize,
    limit: usize,
}

impl Sheet {
    pub(super) fn new(width: usize, limit: usize) -> Self {
        Self { lines: Vec::new(), width, limit }
    }

    pub(super) fn gap(&mut self) {
        self.lines.push(Line::default());
    }

    pub(super) fn text(&mut self, style: Style, text: &str) {
        self.hanging(Span::default(), style, text);
    }

    pub(super) fn field(&mut self, name: &str, value: &str) {
        self.hanging(Span::styled(format!("{name:0$} ", NAME - 1), FAINT), NORMAL, value);
    }

    /// `text` after `lead`, with its further lines indented to match.
    pub(super) fn hanging(&mut self, lead: Span<'static>, style: Style, text: &str) {
        let indent = Span::raw(" ".repeat(lead.width()));
        self.beside(lead, &indent, style, text);
    }

    /// A hook's own text, behind a bar, so that no line of it can pass for the browser's words.
    pub(super) fn quoted(&mut self, bar: Style, text: &str) {
        let bar = Span::styled("▌ ", bar);
        // A preview must keep room for the facts.
        let most = self.lines.len() + (self.limit / 4).max(2);
        self.beside(bar.clone(), &bar, NORMAL, text);
        if self.lines.len() > most + 1 {
            self.lines.truncate(most);
            self.beside(bar.clone(), &bar, FAINT, "… open for the rest");
        }
    }

    fn beside(&mut self, first: Span<'static>, others: &Span<'static>, style: Style, text: &str) {
        let (mut lead, mut others) = (Some(first), others.clone());
        if others.width() > self.width / 2 {
            self.lines.extend(lead.take().map(Line::from));
            others = Span::default();
        }
        let room = self.width - others.width();
        for line in text.trim_end_matches('\n').split('\n') {
            let line = Escaped(line).to_string().replace('\t', "    ");
            let mut rest = &*line;
            while self.lines.len() < self.limit {
                let (head, tail) = rest.split_at(break_point(rest, room));
                let lead = lead.take().unwrap_or_else(|| others.clone());
                self.lines.push(Line::from(vec![lead, Span::styled(head.to_owned(), style)]));
                rest = tail;
                if rest.is_empty() {
                    break;
                }
            }
        }
    }
}

pub(super) fn width(text: &str) -> usize {
    Span::raw(text).width()
}

/// The bytes and the columns of as much of `text` as fits.
fn fitting(text: &str, room: usize) -> (usize, usize) {
    let (mut bytes, mut columns) = (0, 0);
    for grapheme in Span::raw(text).styled_graphemes(NORMAL) {
        let next = columns + width(grapheme.symbol);
        if next > room {
            break;
        }
        (bytes, columns) = (bytes + grapheme.symbol.len(), next);
    }
    (bytes, columns)
}

/// Where to wrap: after the last space or slash that fits, unless that wastes half the line. It is
/// never 0, so wrapping always makes progress.
fn break_point(text: &str, room: usize) -> usize {
    match fitting(text, room) {
        (all, _) if all == text.len() => all,
        (0, _) => text.ceil_char_boundary(1),
        (most, _) => {
            let after =
                |sign| text[..most].rfind(sign).filter(|&at| at >= most / 2).map(|at| at + 1);
            after(' ').or_else(|| after('/')).unwrap_or(most)
        }
    }
}

/// `text` on one line of exactly `room` columns.
pub(super) fn cell(text: &str, room: usize, style: Style) -> Span<'static> {
    // No more than this can show, unless it is made of marks that have no width.
    let head = &text[..text.floor_char_boundary(room * 32)];
    let line = single_line(head);
    let (shown, columns) = match fitting(&line, room) {
        (all, columns) if all == line.len() && head.len() == text.len() => (line, columns),
        _ if room == 0 => (String::new(), 0),
        _ => {
            let (bytes, columns) = fitting(&line, room - 1);
            (format!("{}…", &line[..bytes]), columns + 1)
        }
    };
    Span::styled(format!("{shown}{:gap$}", "", gap = room - columns), style)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXT: &str = "([a-c é漢\t\n\r\u{1b}\u{9b}\u{202e}]|e\u{301}|👩‍💻){0,60}";

    proptest! {
        #![proptest_config(crate::browser::seeded())]

        #[test]
        fn wrapping_keeps_every_character_within_the_width(text in TEXT, room in 2..30_usize) {
            let mut sheet = Sheet::new(room, usize::MAX);
            sheet.text(NORMAL, &text);
            prop_assert!(sheet.lines.iter().all(|line| line.width() <= room));
            let whole: String = sheet.lines.iter().map(Line::to_string).collect();
            prop_assert_eq!(whole, Escaped(&text).to_string().replace('\n', "").replace('\t', "    "));
        }

        #[test]
        fn a_cell_is_exactly_as_wide_as_asked_and_inert(text in TEXT, room in 0..30_usize) {
            let cell = cell(&text, room, NORMAL);
            prop_assert_eq!(cell.width(), room);
            prop_assert!(!cell.content.contains(char::is_control));
        }
    }
}
