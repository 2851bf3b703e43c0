//! A run's tile on the board. It also carries the signals that a run listens to: whether it has
//! cards waiting, and whether it is to stop.

use std::path::Path;

use tenter_board::{Answered, Board, Event, Published, Request, State};
use tokio::sync::watch;

use crate::Status;

const AGENT: &str = "task";

#[derive(Clone)]
pub(super) struct Tile {
    board: Board,
    id: String,
    label: Published,
    ends_with_card: bool,
    signals: watch::Sender<Signals>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Signals {
    /// How many of its requests are waiting for a person.
    pub(super) cards: usize,
    /// How the run is to end, and why.
    pub(super) stop: Option<(Status, &'static str)>,
}

/// Counts a card for as long as it is up, however the wait for it ends.
struct Card<'a>(&'a Tile);

impl Drop for Card<'_> {
    fn drop(&mut self) {
        self.0.signals.send_modify(|signals| signals.cards -= 1);
        if self.0.ends_with_card {
            self.0.remove();
        }
    }
}

impl Tile {
    /// An `id` that is not a task's name starts with `/`.
    pub(super) fn new(board: &Board, id: &str, name: &str) -> Self {
        let label = Published { name: Some(name.to_owned()), ..Published::default() };
        let signals = watch::Sender::default();
        Self { board: board.clone(), id: id.to_owned(), label, ends_with_card: false, signals }
    }

    pub(super) fn at(mut self, folder: &Path) -> Self {
        self.label.cwd = Some(folder.display().to_string());
        self
    }

    /// Makes the tile disappear when its card does.
    pub(super) fn ending_with_card(self) -> Self {
        Self { ends_with_card: true, ..self }
    }

    pub(super) fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn show(&self, state: State, words: Option<String>) {
        let published = Published { state: Some(state), words, ..self.label.clone() };
        self.board.publish(AGENT, &self.id, published);
    }

    /// Reports a prompt or a call, for the tile and its story.
    pub(super) fn tell(&self, event: Event) {
        self.board.tell(AGENT, &self.id, event);
    }

    pub(super) fn managed_dir(&self) -> Option<&Path> {
        self.board.managed_dir()
    }

    pub(super) fn remove(&self) {
        self.board.unpublish(AGENT, &self.id);
    }

    /// A person's answer, or why there will be none. Dropping the future withdraws the card.
    pub(super) async fn ask(&self, request: Request) -> Result<Answered, String> {
        self.board.publish(AGENT, &self.id, self.label.clone());
        self.signals.send_modify(|signals| signals.cards += 1);
        let _card = Card(self);
        let asked = self.board.ask(AGENT, &self.id, request);
        let asked =
            asked.map_err(|refusal| format!("It could not be put to the user. {refusal}"))?;
        asked.await.ok_or_else(|| "It was taken off the board with no answer.".to_owned())
    }

    pub(super) fn signals(&self) -> watch::Receiver<Signals> {
        self.signals.subscribe()
    }

    /// Tells the run to stop. Only the first reason counts.
    pub(super) fn stop(&self, status: Status, reason: &'static str) {
        self.signals.send_if_modified(|signals| {
            let is_first = signals.stop.is_none();
            signals.stop.get_or_insert((status, reason));
            is_first
        });
    }
}
