//! The terminal's own colours and no background, so that light and dark themes both work. Colour
//! only repeats what a mark or a word says.

use ratatui::style::Style;
use ratatui::text::Span;
use tenter_engine::tools::Severity;
use tenter_inventory::Health;

pub(super) const NORMAL: Style = Style::new();
pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dim();
pub(super) const ACCENT: Style = Style::new().cyan();
pub(super) const FRONTMATTER: Style = Style::new().magenta();

pub(super) fn style(health: Health) -> Style {
    match health {
        Health::On => NORMAL.green(),
        Health::Warning => STRONG.yellow(),
        Health::Off | Health::Error => STRONG.red(),
    }
}

/// A mark and a space.
pub(super) fn mark(health: Health) -> Span<'static> {
    let text = match health {
        Health::On => "● ",
        Health::Warning => "! ",
        Health::Off => "○ ",
        Health::Error => "✗ ",
    };
    Span::styled(text, style(health))
}

pub(super) fn severity_mark(severity: Severity) -> Span<'static> {
    match severity {
        Severity::Info => Span::styled("i ", FAINT),
        _ => mark(severity.into()),
    }
}
