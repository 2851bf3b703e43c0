//! The clock by which audit entries and history expire.
//!
//! It follows the system's clock, but accepts a large jump only once that has lasted a day. One
//! start with the wrong date therefore deletes nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::{Error, Millis};

pub(super) const SETTING: &str = "calendar";
const DAY: Millis = 24 * 60 * 60 * 1000;
/// The largest jump that is accepted at once. It covers a board that was off for a long weekend.
const USUAL_GAP: Millis = 3 * DAY;
/// How long the board must run under a clock that has jumped further, before it is believed.
const JUMP_ACCEPTED_AFTER: Millis = DAY;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RetentionClock {
    /// The time, as far as it is believed.
    pub(crate) believed: Millis,
    /// How long the board has run while the clock disagreed. None while it agrees.
    doubted_for: Option<Millis>,
}

impl RetentionClock {
    pub(super) fn starting_at(believed: Millis) -> Self {
        Self { believed, doubted_for: None }
    }

    /// `ran` is the running time since the last call, measured on the monotonic clock.
    fn advance(self, clock: Millis, ran: Millis) -> Self {
        let expected = self.believed.saturating_add(ran);
        let doubted_for = self.doubted_for.map_or(0, |so_far| so_far + ran);
        if clock.abs_diff(expected) <= USUAL_GAP || doubted_for >= JUMP_ACCEPTED_AFTER {
            return Self::starting_at(clock);
        }
        Self { believed: expected, doubted_for: Some(doubted_for) }
    }

    /// The time from which a new record's retention counts. The later clock wins, so that no record
    /// expires early.
    pub(crate) fn stamp(self, clock: Millis) -> Millis {
        self.believed.max(clock)
    }

    /// Records stamped before this time have expired.
    pub(crate) fn expiry(self, retention: Duration) -> i64 {
        let retention = retention.as_millis().try_into().unwrap_or(Millis::MAX);
        self.believed.saturating_sub(retention).cast_signed()
    }

    /// Records stamped after this time were made under a wrong clock, and are to be stamped again.
    pub(crate) fn horizon(self) -> i64 {
        match self.doubted_for {
            None => self.believed.saturating_add(USUAL_GAP).cast_signed(),
            Some(_) => i64::MAX,
        }
    }
}

impl Store {
    /// The saved clock. If that is lost or damaged it restarts at 1970, so nothing expires until
    /// the system's clock has been accepted again.
    pub(crate) fn retention_clock(&self) -> RetentionClock {
        let kept = self.setting(SETTING).ok().flatten().unwrap_or_default();
        serde_json::from_str(&kept).unwrap_or(RetentionClock::starting_at(0))
    }

    pub(crate) fn advance_retention_clock(
        &self,
        clock: Millis,
        ran: Duration,
    ) -> Result<RetentionClock, Error> {
        let calendar = self.retention_clock().advance(clock, ran.as_millis() as Millis);
        self.set_setting(SETTING, &serde_json::json!(calendar).to_string())?;
        Ok(calendar)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: Millis = 20_000 * DAY;

    #[test]
    fn a_jump_is_believed_only_after_a_day_of_running() {
        let later = TODAY + 365 * DAY;
        let doubting = RetentionClock::starting_at(TODAY).advance(later, 0).advance(later, DAY / 2);
        assert_eq!(doubting.believed, TODAY + DAY / 2);
        assert_eq!(doubting.advance(TODAY + DAY, 0), RetentionClock::starting_at(TODAY + DAY));
        assert_eq!(doubting.advance(later, DAY / 2), RetentionClock::starting_at(later));
    }

    #[test]
    fn a_record_made_under_a_slow_clock_is_kept_its_full_time() {
        assert_eq!(RetentionClock::starting_at(TODAY).advance(5, 0).stamp(5), TODAY);
    }
}
