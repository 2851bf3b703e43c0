//! Turning the history on and off, and clearing it. The choice is saved in the board's store.

use std::sync::Arc;

use super::History;
use crate::{Board, Error, Options, Store};

const SETTING: &str = "history";
const OFF: &str = "off";

fn is_wanted(options: &Options, store: &Store) -> bool {
    let is_off = store.setting(SETTING).is_ok_and(|value| value.as_deref() == Some(OFF));
    !is_off && !options.history_retention.is_zero()
}

impl History {
    /// Opens the board's history: on disk, unless an option or the page's switch has turned that
    /// off.
    pub(crate) fn of(options: &Options, store: &Store) -> Result<Arc<Self>, Error> {
        Self::open(
            store.folder().join("history.db"),
            is_wanted(options, store),
            store.retention_clock(),
        )
    }
}

impl Board {
    pub(crate) fn keeps_history(&self) -> bool {
        is_wanted(&self.0.options, self.store())
    }

    /// Turning it off erases what was kept.
    pub(super) fn keep_history(&self, is_on: bool) -> Result<(), Error> {
        let was_kept = self.keeps_history();
        self.store().set_setting(SETTING, if is_on { "on" } else { OFF })?;
        if self.keeps_history() == was_kept { Ok(()) } else { self.clear_history() }
    }

    pub(super) fn clear_history(&self) -> Result<(), Error> {
        let cleared = self.history().reset(self.keeps_history());
        self.change(|model, _| model.note_history_changed());
        cleared
    }

    /// Writes the history's queued records. A program should call this before it exits.
    pub fn save_history(&self) {
        self.history().flush();
    }
}
