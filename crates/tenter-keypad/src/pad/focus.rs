//! The view of one session, across all the keys. It shows the session's request, or else its latest
//! words.

use std::collections::BTreeSet;

use super::{Action, Key, Layout, NEXT_PAGE, PREVIOUS_PAGE};
use crate::wrap::{self, Display, ROWS};
use crate::{Decision, Face, Question, Request, Role, Session, Subject, Verdict};

const OPTION_KEYS: [Key; 4] = [1, 2, 3, 7];

#[derive(Debug)]
pub(super) struct Focus {
    display: Display,
    session: String,
    name: String,
    /// The request as it was when this view was opened.
    request: Option<Request>,
    lines: Vec<String>,
    page: usize,
    /// The choices for the questions before this one.
    answered: Vec<Vec<usize>>,
    chosen: BTreeSet<usize>,
}

impl Focus {
    pub(super) fn new(session: &Session, display: Display) -> Self {
        let request = session.requests.first().cloned();
        let lines = match request.as_ref().map(|request| &request.subject) {
            Some(Subject::Permission { text, .. }) => display.exact(text),
            Some(Subject::Questions(questions)) => {
                display.exact(questions.first().map_or("", |question| &question.text))
            }
            None => words(session, display),
        };
        Self {
            display,
            session: session.key.clone(),
            name: wrap::title(&session.name),
            request,
            lines,
            page: 0,
            answered: Vec::new(),
            chosen: BTreeSet::new(),
        }
    }

    /// Updates the view, and returns whether its session and request still exist.
    pub(super) fn follow(&mut self, sessions: &[Session]) -> bool {
        let Some(session) = sessions.iter().find(|session| session.key == self.session) else {
            return false;
        };
        let Some(shown) = &self.request else {
            self.lines = words(session, self.display);
            return true;
        };
        session.requests.iter().any(|now| now.id == shown.id && now.digest == shown.digest)
    }

    /// The session, if it was opened for its words and has since begun to ask.
    pub(super) fn newly_asking<'a>(&self, sessions: &'a [Session]) -> Option<&'a Session> {
        let session = sessions.iter().find(|session| session.key == self.session)?;
        (self.request.is_none() && !session.requests.is_empty()).then_some(session)
    }

    pub(super) fn turn(&mut self, page: usize) {
        self.page = page;
    }

    pub(super) fn choose(&mut self, option: usize) {
        if !self.question().is_some_and(|question| question.multiple) {
            self.chosen.clear();
        }
        if !self.chosen.remove(&option) {
            self.chosen.insert(option);
        }
    }

    pub(super) fn next_question(&mut self) {
        self.answered.push(std::mem::take(&mut self.chosen).into_iter().collect());
        self.lines = self.display.exact(self.question().map_or("", |question| &question.text));
        self.page = 0;
    }

    pub(super) fn decision(&self, verdict: Verdict) -> Option<Decision> {
        let Request { id, digest, .. } = self.request.as_ref()?;
        Some(Decision { request: id.clone(), digest: digest.clone(), verdict })
    }

    fn subject(&self) -> Option<&Subject> {
        self.request.as_ref().map(|request| &request.subject)
    }

    fn question(&self) -> Option<&Question> {
        match self.subject()? {
            Subject::Questions(questions) => questions.get(self.answered.len()),
            Subject::Permission { .. } => None,
        }
    }

    pub(super) fn layout(&self) -> Layout {
        let mut layout = Layout::default();
        let mut text_keys = 1..=6;
        match self.subject() {
            Some(Subject::Permission { can_allow, .. }) => {
                let deny = Action::Decide(Verdict::Deny);
                layout.set(7, Face::new(Role::Deny, "Deny", Vec::new()), Some(deny));
                if *can_allow {
                    let allow = Action::Decide(Verdict::Allow);
                    layout.set(9, captioned(Role::Allow, "Allow", "hold"), Some(allow));
                } else {
                    layout.set(9, captioned(Role::Control, "", "Allow it in the terminal"), None);
                }
            }
            Some(Subject::Questions(questions))
                if questions.iter().all(|question| fits(question, self.display)) =>
            {
                text_keys = 4..=6;
                self.offer(&mut layout, questions.len());
            }
            Some(Subject::Questions(_)) => {
                layout.set(9, captioned(Role::Control, "", "Answer it on the page"), None);
            }
            None => {}
        }

        let per_page = text_keys.len() * ROWS;
        let pages = self.lines.len().div_ceil(per_page).max(1);
        let shown = self.lines.get(self.page * per_page..).unwrap_or_default();
        for (key, lines) in text_keys.zip(shown.chunks(ROWS)) {
            layout.set(key, Face::new(Role::Text, "", lines.to_vec()), None);
        }
        if self.page + 1 < pages {
            let more = Action::Turn { page: self.page + 1 };
            let place = format!("page {}/{pages}", self.page + 1);
            layout.actions.retain(|(key, _)| *key != 9);
            layout.set(9, captioned(Role::Control, "More", &place), Some(more.clone()));
            layout.actions.push((NEXT_PAGE, more));
        }
        if let Some(page) = self.page.checked_sub(1) {
            layout.actions.push((PREVIOUS_PAGE, Action::Turn { page }));
        }
        layout.set(
            8,
            Face::new(Role::Control, "Back", vec![self.name.clone()]),
            Some(Action::Back),
        );
        layout
    }

    /// Lays out this question's options, with Next or Send on key 9.
    fn offer(&self, layout: &mut Layout, questions: usize) {
        let Some(question) = self.question() else { return };
        for (at, (key, (label, description))) in
            OPTION_KEYS.iter().zip(&question.options).enumerate()
        {
            let role = if self.chosen.contains(&at) { Role::Chosen } else { Role::Option };
            let mut lines = self.display.exact(label);
            if !description.is_empty()
                && let Some(room) = ROWS.checked_sub(lines.len() + 1)
            {
                lines.push(String::new());
                lines.extend(self.display.preview(description, room));
            }
            layout.set(*key, Face::new(role, "", lines), Some(Action::Choose(at)));
        }

        let place = format!("{} of {questions}", self.answered.len() + 1);
        if self.chosen.is_empty() {
            let ask = if question.multiple { "Pick any" } else { "Pick one" };
            layout.set(9, captioned(Role::Control, ask, &place), None);
        } else if self.answered.len() + 1 < questions {
            layout.set(9, captioned(Role::Control, "Next", &place), Some(Action::NextQuestion));
        } else {
            let mut answers = self.answered.clone();
            answers.push(self.chosen.iter().copied().collect());
            let send = Action::Decide(Verdict::Answers(answers));
            layout.set(9, captioned(Role::Allow, "Send", "hold"), Some(send));
        }
    }
}

/// Whether each option can have a key, with its whole label on it.
fn fits(question: &Question, display: Display) -> bool {
    (1..=OPTION_KEYS.len()).contains(&question.options.len())
        && question.options.iter().all(|(label, _)| display.exact(label).len() <= ROWS)
}

fn words(session: &Session, display: Display) -> Vec<String> {
    display.preview(&format!("{}: {}", session.state.label(), session.words), 6 * ROWS)
}

fn captioned(role: Role, title: &str, caption: &str) -> Face {
    Face::new(role, title, Display::Device.preview(caption, 3))
}
