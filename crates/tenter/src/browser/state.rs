//! What the browser shows and where the reader is in it. Nothing here reads a file or a terminal.

use std::sync::Arc;

use tenter_engine::tools::Hook;
use tenter_inventory::{Inventory, Query, Search};

use super::listing::{Item, Section, Slot, Topic, sections};

pub(super) enum Action {
    Move(Motion),
    Open,
    Back,
    NextPane,
    Escape,
    Search,
    Edit(Edit),
    Help,
    /// A file changed, or a reload was asked for.
    Changed,
    Loaded(Box<Inventory>),
    /// Nothing loads, for this reason.
    Unloadable(String),
    /// Files are watched, unless this says why not.
    Watching(Option<String>),
}

#[derive(Clone, Copy)]
pub(super) enum Motion {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

#[derive(Clone, Copy)]
pub(super) enum Edit {
    Insert(char),
    Erase,
    EraseWord,
    EraseAll,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pane {
    Events,
    Hooks,
    Details,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    Browsing,
    Typing,
    Help,
}

/// What the last frame found out about the pane that has the focus.
#[derive(Clone, Copy, Default)]
pub(super) struct Viewport {
    pub(super) rows: usize,
    /// How far its text can scroll.
    pub(super) overflow: usize,
}

pub(super) struct State {
    pub(super) inventory: Inventory,
    /// Why nothing loads now. The inventory is then stale, and not shown.
    pub(super) problem: Option<String>,
    pub(super) watch_failure: Option<String>,
    /// Whether files were loaded again since the last key.
    pub(super) was_reloaded: bool,
    pub(super) search: Search,
    pub(super) sections: Vec<Section>,
    pub(super) section: usize,
    pub(super) row: usize,
    pub(super) scroll: usize,
    pub(super) mode: Mode,
    wanted_focus: Pane,
    /// The section, hook and row that the user last chose. It is kept through reloads, so the
    /// selection comes back after a half-written file has hidden it.
    bookmark: (Topic, Option<Arc<Hook>>, usize),
}

impl State {
    pub(super) fn new(inventory: Inventory, Query { event, search }: Query) -> Self {
        let mut state = Self {
            inventory,
            problem: None,
            watch_failure: None,
            was_reloaded: false,
            sections: Vec::new(),
            section: 0,
            row: 0,
            scroll: 0,
            wanted_focus: if event.is_some() || !search.is_empty() {
                Pane::Hooks
            } else {
                Pane::Events
            },
            mode: Mode::Browsing,
            search,
            bookmark: (event.map_or(Topic::All, Topic::Event), None, 0),
        };
        state.arrange();
        state
    }

    pub(super) fn current(&self) -> &Section {
        &self.sections[self.section]
    }

    /// The pane that gets the keys. An empty list loses the focus until it has items again.
    pub(super) fn focus(&self) -> Pane {
        match self.selected() {
            None if self.mode != Mode::Typing => Pane::Events,
            _ => self.wanted_focus,
        }
    }

    pub(super) fn selected(&self) -> Option<Item<'_>> {
        Some(self.current().slots.get(self.row)?.item(&self.inventory))
    }

    pub(super) fn apply(&mut self, action: Action, viewport: Viewport) {
        let is_help = self.mode == Mode::Help;
        self.was_reloaded &= matches!(action, Action::Loaded(_) | Action::Watching(_));
        match action {
            Action::Changed => self.was_reloaded = true,
            Action::Loaded(inventory) => {
                (self.inventory, self.problem) = (*inventory, None);
                self.arrange();
            }
            Action::Unloadable(problem) => self.problem = Some(problem),
            Action::Watching(failure) => self.watch_failure = failure,
            Action::Move(motion)
                if is_help || self.problem.is_some() || self.focus() == Pane::Details =>
            {
                self.scroll = motion.apply(self.scroll, viewport.overflow, viewport.rows);
            }
            _ if is_help => (self.mode, self.scroll) = (Mode::Browsing, 0),
            Action::Help => (self.mode, self.scroll) = (Mode::Help, 0),
            Action::Move(motion) => self.move_selection(motion, viewport.rows),
            Action::Search => {
                self.mode = Mode::Typing;
                self.focus_on(Pane::Hooks);
            }
            Action::Edit(edit) => self.edit(edit),
            Action::Open | Action::NextPane if self.mode == Mode::Typing => {
                self.mode = Mode::Browsing;
                self.focus_on(Pane::Hooks);
                self.set_bookmark();
            }
            Action::Escape if self.focus() != Pane::Details && !self.search.text().is_empty() => {
                (self.mode, self.search) = (Mode::Browsing, Search::default());
                self.arrange();
            }
            Action::Escape | Action::Back if self.mode == Mode::Typing => {
                self.mode = Mode::Browsing
            }
            Action::Escape | Action::Back => self.focus_on(match self.focus() {
                Pane::Details => Pane::Hooks,
                _ => Pane::Events,
            }),
            Action::NextPane if self.focus() == Pane::Details => self.focus_on(Pane::Events),
            Action::Open | Action::NextPane => {
                self.focus_on(if self.focus() == Pane::Events {
                    Pane::Hooks
                } else {
                    Pane::Details
                });
                self.set_bookmark();
            }
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        (self.wanted_focus, self.scroll) = (pane, 0);
    }

    fn move_selection(&mut self, motion: Motion, page: usize) {
        self.focus_on(self.focus());
        if self.focus() == Pane::Events {
            let section = motion.apply(self.section, self.sections.len() - 1, page);
            if section != self.section {
                (self.section, self.row) = (section, 0);
            }
        } else {
            self.row = motion.apply(self.row, self.current().slots.len().saturating_sub(1), page);
        }
        self.set_bookmark();
    }

    /// A search looks through every event, wherever it was begun.
    fn edit(&mut self, edit: Edit) {
        let mut text = self.search.text().to_owned();
        match edit {
            Edit::Insert(typed) => text.push(typed),
            Edit::Erase => _ = text.pop(),
            Edit::EraseWord => text.truncate(text.trim_end().rfind(' ').map_or(0, |at| at + 1)),
            Edit::EraseAll => text.clear(),
        }
        (self.search, self.bookmark) = (Search::new(text), (Topic::All, None, 0));
        self.arrange();
    }

    fn set_bookmark(&mut self) {
        let hook = match self.selected() {
            Some(Item::Hook(entry)) => Some(Arc::clone(&entry.hook)),
            _ => None,
        };
        self.bookmark = (self.current().topic, hook, self.row);
    }

    /// Rebuilds the sections, and selects the bookmarked item or the nearest one.
    fn arrange(&mut self) {
        self.sections = sections(&self.inventory, &self.search);
        let (topic, hook, row) = &self.bookmark;
        let section = self.sections.iter().position(|section| section.topic == *topic);
        self.section = section.unwrap_or(0);
        let slots = &self.current().slots;
        let same = hook.as_ref().and_then(|hook| self.find(slots, hook));
        self.row = same.unwrap_or(*row).min(slots.len().saturating_sub(1));
    }

    /// The row of the hook that `old` has become: one with its text, or else the nearest to its
    /// line.
    fn find(&self, slots: &[Slot], old: &Hook) -> Option<usize> {
        let label = old.handler.label();
        let candidates = slots.iter().enumerate().filter_map(|(row, slot)| {
            let Item::Hook(entry) = slot.item(&self.inventory) else { return None };
            let (new, here, there) = (&entry.hook, &entry.hook.location, &old.location);
            (new.event == old.event && here.file == there.file).then(|| {
                let distance = (here.line.abs_diff(there.line), here.column.abs_diff(there.column));
                (new.handler.label() != label, distance, row)
            })
        });
        candidates.min().map(|(.., row)| row)
    }
}

impl Motion {
    fn apply(self, at: usize, last: usize, page: usize) -> usize {
        let (at, page) = (at.min(last), page.max(1));
        match self {
            Self::Up => at.saturating_sub(1),
            Self::Down => last.min(at + 1),
            Self::PageUp => at.saturating_sub(page),
            Self::PageDown => last.min(at + page),
            Self::First => 0,
            Self::Last => last,
        }
    }
}
