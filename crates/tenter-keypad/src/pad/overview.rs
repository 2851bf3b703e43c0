//! The overview: eight sessions to a page, and key 9 to open the first that waits.

use super::{Action, Layout, NEXT_PAGE, PREVIOUS_PAGE};
use crate::wrap::Display;
use crate::{Face, Role, Session, wrap};

const PER_PAGE: usize = 8;
const ROWS_OF_WORDS: usize = 3;

pub(super) fn layout(sessions: &[Session], page: usize, display: Display) -> Layout {
    let pages = sessions.len().div_ceil(PER_PAGE).max(1);
    let page = page.min(pages - 1);
    let mut layout = Layout::default();
    for (key, session) in (1..).zip(sessions.iter().skip(page * PER_PAGE).take(PER_PAGE)) {
        let mut lines = vec![session.state.label().to_owned()];
        lines.extend(display.preview(&session.words, ROWS_OF_WORDS));
        let face = Face::new(Role::Session, wrap::title(&session.name), lines);
        let open = Action::Open { session: session.key.clone(), held: true };
        layout.set(key, Face { state: Some(session.state), ..face }, Some(open));
    }

    let place = Vec::from_iter((pages > 1).then(|| format!("page {}/{pages}", page + 1)));
    let waiting: Vec<&Session> = sessions.iter().filter(|session| session.waits()).collect();
    // One that waits in its terminal must not stand in the way of those that can be answered here.
    match waiting.iter().find(|session| !session.requests.is_empty()).or(waiting.first()) {
        Some(first) => layout.set(
            9,
            Face::new(Role::Waiting, format!("{} waiting", waiting.len()), place),
            Some(Action::Open { session: first.key.clone(), held: false }),
        ),
        None => layout.set(9, Face::new(Role::Control, "All clear", place), None),
    }
    layout.actions.extend([
        (PREVIOUS_PAGE, Action::Overview { page: (page + pages - 1) % pages }),
        (NEXT_PAGE, Action::Overview { page: (page + 1) % pages }),
    ]);
    layout
}
