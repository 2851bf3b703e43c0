//! The keypad's state machine. It shows either the `overview` of sessions or the `focus` on one.
//!
//! A *scene* lasts for as long as the keys keep their meanings.
//!
//! Four rules keep a key from allowing what the person did not mean:
//!
//! - What a key does is fixed when it goes down. Any change of scene voids the press.
//! - Focus is tied to one request and its digest. If either goes, focus closes; it never moves on.
//! - A hold completes only on a report that the key is still down, never on silence or a release.
//! - Allow is offered only on the last page of the text, and each page has to have been shown.

mod focus;
mod overview;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;

use serde::Deserialize;

use self::focus::Focus;
use crate::wrap::Display;
use crate::{Decision, Face, Role, Screen, Session, Verdict, wrap};

/// 1 to 9 in reading order, or a page button.
pub type Key = u8;
/// The left page button.
pub const PREVIOUS_PAGE: Key = 10;
/// The right page button.
pub const NEXT_PAGE: Key = 11;

/// How long Allow and Send are held.
pub const HOLD_MS: u64 = 600;
const OPEN_MS: u64 = 350;
/// How long a new scene ignores Deny. Key 7 both opens a session and denies, so a bounce must not
/// do both.
const SETTLE_MS: u64 = 300;
const NOTICE_MS: u64 = 1200;

/// The keys at one moment. Send one at each change, and often while a key is down.
#[derive(Clone, Debug, Deserialize)]
pub struct Input {
    /// Every key that is down.
    pub held: BTreeSet<Key>,
    /// Milliseconds on a steady clock that runs where the keys are.
    pub at: u64,
    /// The [`Screen::scene`] that the person was looking at.
    pub seen: u64,
}

/// One keypad's state.
#[derive(Debug, Default)]
pub struct Pad {
    display: Display,
    view: View,
    scene: u64,
    scene_began: u64,
    /// The overview's page, kept while a session is open.
    page: usize,
    held: BTreeSet<Key>,
    hold: Option<Hold>,
}

#[derive(Debug, Default)]
enum View {
    #[default]
    Overview,
    Focus(Box<Focus>),
    /// A brief message that takes no keys, so that a press meant for the last view does nothing.
    Notice(Role, String),
}

#[derive(Debug)]
struct Hold {
    key: Key,
    since: u64,
    action: Action,
}

#[derive(Clone, Debug, PartialEq)]
enum Action {
    Open { session: String, held: bool },
    Overview { page: usize },
    Back,
    Turn { page: usize },
    Choose(usize),
    NextQuestion,
    Decide(Verdict),
}

impl Action {
    fn hold_ms(&self) -> u64 {
        match self {
            Self::Decide(Verdict::Allow | Verdict::Answers(_)) => HOLD_MS,
            Self::Open { held: true, .. } => OPEN_MS,
            _ => 0,
        }
    }
}

/// What each key shows and does. One table gives both, so they cannot disagree.
#[derive(Default)]
struct Layout {
    faces: [Face; 9],
    actions: Vec<(Key, Action)>,
}

impl Layout {
    fn set(&mut self, key: Key, face: Face, action: Option<Action>) {
        self.faces[usize::from(key) - 1] = face;
        self.actions.extend(action.map(|action| (key, action)));
    }
}

impl Pad {
    /// One that a browser draws, and so can show more scripts than the device.
    pub fn in_browser() -> Self {
        Self { display: Display::Browser, ..Self::default() }
    }

    /// Takes the board's sessions, in its order, and the keys. If that makes a decision, `decide` is
    /// given it, and may refuse it with a sentence to show.
    pub fn step(
        &mut self,
        sessions: &[Session],
        input: &Input,
        decide: impl FnOnce(Decision) -> Result<(), String>,
    ) -> Screen {
        let now = input.at;
        if let View::Focus(focus) = &mut self.view
            && !focus.follow(sessions)
        {
            self.show(View::Notice(Role::Control, "No longer waiting".into()), now);
        }
        if let View::Focus(focus) = &self.view
            && let Some(session) = focus.newly_asking(sessions)
        {
            self.open(session, now);
        }
        if matches!(self.view, View::Notice(..))
            && now.saturating_sub(self.scene_began) >= NOTICE_MS
        {
            self.show(View::Overview, now);
        }
        if input.held != self.held {
            self.hold = self.pressed(sessions, input);
            self.held.clone_from(&input.held);
        }
        let due = |hold: &mut Hold| now.saturating_sub(hold.since) >= hold.action.hold_ms();
        if let Some(hold) = self.hold.take_if(due) {
            self.act(hold.action, sessions, now, decide);
        }
        self.screen(sessions, now)
    }

    /// The hold that this change of keys begins. Only a lone key, pressed from rest, begins one.
    fn pressed(&self, sessions: &[Session], input: &Input) -> Option<Hold> {
        if !self.held.is_empty() || input.held.len() != 1 || input.seen != self.scene {
            return None;
        }
        let mut actions = self.layout(sessions).actions.into_iter();
        let (key, action) = actions.find(|(key, _)| input.held.contains(key))?;
        let is_settled = input.at.saturating_sub(self.scene_began) >= SETTLE_MS;
        if action == Action::Decide(Verdict::Deny) && !is_settled {
            return None;
        }
        Some(Hold { key, since: input.at, action })
    }

    fn act(
        &mut self,
        action: Action,
        sessions: &[Session],
        now: u64,
        decide: impl FnOnce(Decision) -> Result<(), String>,
    ) {
        match (action, &mut self.view) {
            (Action::Open { session, .. }, _) => {
                if let Some(session) = sessions.iter().find(|found| found.key == session) {
                    self.open(session, now);
                }
            }
            (Action::Overview { page }, _) => self.page = page,
            (Action::Back, _) => self.show(View::Overview, now),
            (Action::Choose(option), View::Focus(focus)) => focus.choose(option),
            (Action::Turn { page }, View::Focus(focus)) => {
                focus.turn(page);
                self.begin_scene(now);
            }
            (Action::NextQuestion, View::Focus(focus)) => {
                focus.next_question();
                self.begin_scene(now);
            }
            (Action::Decide(verdict), View::Focus(focus)) => {
                let sent = match verdict {
                    Verdict::Allow => "Allow sent",
                    Verdict::Deny => "Deny sent",
                    Verdict::Answers(_) => "Answer sent",
                };
                let Some(decision) = focus.decision(verdict) else { return };
                let notice = match decide(decision) {
                    Ok(()) => View::Notice(Role::Control, sent.into()),
                    Err(why) => View::Notice(Role::Deny, format!("Not sent: {why}")),
                };
                self.show(notice, now);
            }
            _ => {}
        }
    }

    fn open(&mut self, session: &Session, now: u64) {
        self.show(View::Focus(Box::new(Focus::new(session, self.display))), now);
    }

    fn show(&mut self, view: View, now: u64) {
        self.view = view;
        self.begin_scene(now);
    }

    fn begin_scene(&mut self, now: u64) {
        self.scene += 1;
        self.scene_began = now;
        self.hold = None;
    }

    fn layout(&self, sessions: &[Session]) -> Layout {
        match &self.view {
            View::Overview => overview::layout(sessions, self.page, self.display),
            View::Focus(focus) => focus.layout(),
            View::Notice(role, text) => {
                let mut layout = Layout::default();
                layout.set(5, Face::new(*role, "", self.display.preview(text, wrap::ROWS)), None);
                layout
            }
        }
    }

    fn screen(&self, sessions: &[Session], now: u64) -> Screen {
        let mut keys = self.layout(sessions).faces;
        if let Some(hold) = &self.hold {
            let percent = now.saturating_sub(hold.since) * 100 / hold.action.hold_ms();
            keys[usize::from(hold.key) - 1].progress = percent.clamp(1, 100) as u8;
        }
        let passing = self.hold.is_some() || matches!(self.view, View::Notice(..));
        Screen { scene: self.scene, keys, passing }
    }
}
