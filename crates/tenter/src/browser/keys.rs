//! What each key means.

use ratatui::crossterm::event::{Event, KeyCode, KeyModifiers};

use super::state::{Action, Edit, Mode, Motion};

pub(super) enum Request {
    Act(Action),
    Reload,
    Suspend,
    Quit,
    Interrupt,
}

pub(super) const HELP: [(&str, &str); 10] = [
    ("↑ ↓  k j", "move"),
    ("PgUp PgDn", "move by a page"),
    ("Home End  g G", "go to the first or the last"),
    ("→ Enter  l", "open: events, then hooks, then details"),
    ("←  h", "go back"),
    ("Tab", "go to the next pane"),
    ("/", "search; try also plugin:, skill:, is:off, is:error"),
    ("Esc", "go back; clear the search"),
    ("r", "reload; changed files reload by themselves"),
    ("q", "quit"),
];

pub(super) fn request(event: &Event, mode: Mode) -> Option<Request> {
    use KeyCode::*;
    let key = event.as_key_event().filter(|key| !key.is_release())?;
    // Windows reports AltGr, which types characters, as Control with Alt.
    let is_control =
        key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT) == KeyModifiers::CONTROL;
    let is_typing = mode == Mode::Typing;
    Some(Request::Act(match key.code {
        Char(letter) if is_control => match letter {
            'c' => return Some(Request::Interrupt),
            'z' => return Some(Request::Suspend),
            'u' if is_typing => Action::Edit(Edit::EraseAll),
            'w' if is_typing => Action::Edit(Edit::EraseWord),
            'h' if is_typing => Action::Edit(Edit::Erase),
            'n' => Action::Move(Motion::Down),
            'p' => Action::Move(Motion::Up),
            'f' | 'd' => Action::Move(Motion::PageDown),
            'b' | 'u' => Action::Move(Motion::PageUp),
            _ => return None,
        },
        Char(typed) if is_typing => Action::Edit(Edit::Insert(typed)),
        Backspace if is_typing => Action::Edit(Edit::Erase),
        Left | Right if is_typing => return None,
        Char('q') => return Some(Request::Quit),
        Char('r') => return Some(Request::Reload),
        Up | Char('k') => Action::Move(Motion::Up),
        Down | Char('j') => Action::Move(Motion::Down),
        PageUp | Char('b') => Action::Move(Motion::PageUp),
        PageDown | Char(' ') => Action::Move(Motion::PageDown),
        Home | Char('g') => Action::Move(Motion::First),
        End | Char('G') => Action::Move(Motion::Last),
        Enter | Right | Char('l') => Action::Open,
        Left | BackTab | Backspace | Char('h') => Action::Back,
        Tab => Action::NextPane,
        Esc => Action::Escape,
        Char('/') => Action::Search,
        Char('?') | F(1) => Action::Help,
        _ => return None,
    }))
}
