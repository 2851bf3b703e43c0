//! Turning the history off, and clearing it.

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
    /// Opens the board's history, as its flags and its person want it.
    pub(crate) fn of(options: &Options, store: &Store) -> Result<Arc<Self>, Error> {
        Self::open(store.folder().join("history.db"), is_wanted(options, store), store.calendar())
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
        let cleared = self.history().start_afresh(self.keeps_history());
        self.change(|model, _| model.revise_history());
        cleared
    }

    /// Writes what the history has yet to. A program calls this before it ends.
    pub fn save_history(&self) {
        self.history().flush();
    }
}
