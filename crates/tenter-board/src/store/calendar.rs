//! The time by which records expire. It does not follow a clock that jumps until the jump has
//! lasted, so that one start with the wrong date deletes nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::{Error, Millis};

pub(super) const SETTING: &str = "calendar";
const DAY: Millis = 24 * 60 * 60 * 1000;
/// A board that was off for a long weekend is not doubted.
const USUAL_GAP: Millis = 3 * DAY;
/// How long the board must run under a clock that has jumped further, before it is believed.
const PROBATION: Millis = DAY;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calendar {
    /// The time, as far as it is believed.
    pub(crate) believed: Millis,
    /// How long the board has run while the clock disagreed. None while it agrees.
    doubted_for: Option<Millis>,
}

impl Calendar {
    pub(super) fn starting_at(believed: Millis) -> Self {
        Self { believed, doubted_for: None }
    }

    /// `ran` is how long the board has run since the last look, which no clock can falsify.
    fn advance(self, clock: Millis, ran: Millis) -> Self {
        let expected = self.believed.saturating_add(ran);
        let doubted_for = self.doubted_for.map_or(0, |so_far| so_far + ran);
        if clock.abs_diff(expected) <= USUAL_GAP || doubted_for >= PROBATION {
            return Self::starting_at(clock);
        }
        Self { believed: expected, doubted_for: Some(doubted_for) }
    }

    /// The time from which a record that is made now is kept. In doubt, it is the later one.
    pub(crate) fn stamp(self, clock: Millis) -> Millis {
        self.believed.max(clock)
    }

    /// Records that are kept from before this have expired.
    pub(crate) fn expiry(self, retention: Duration) -> i64 {
        let retention = retention.as_millis().try_into().unwrap_or(Millis::MAX);
        self.believed.saturating_sub(retention).cast_signed()
    }

    /// Records that are kept from after this were made under a wrong clock, and count from now.
    pub(crate) fn horizon(self) -> i64 {
        match self.doubted_for {
            None => self.believed.saturating_add(USUAL_GAP).cast_signed(),
            Some(_) => i64::MAX,
        }
    }
}

impl Store {
    /// One that is lost or damaged starts again from long ago, which puts the clock on probation.
    pub(crate) fn calendar(&self) -> Calendar {
        let kept = self.setting(SETTING).ok().flatten().unwrap_or_default();
        serde_json::from_str(&kept).unwrap_or(Calendar::starting_at(0))
    }

    pub(crate) fn advance_calendar(&self, clock: Millis, ran: Duration) -> Result<Calendar, Error> {
        let calendar = self.calendar().advance(clock, ran.as_millis() as Millis);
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
        let doubting = Calendar::starting_at(TODAY).advance(later, 0).advance(later, DAY / 2);
        assert_eq!(doubting.believed, TODAY + DAY / 2);
        assert_eq!(doubting.advance(TODAY + DAY, 0), Calendar::starting_at(TODAY + DAY));
        assert_eq!(doubting.advance(later, DAY / 2), Calendar::starting_at(later));
    }

    #[test]
    fn a_record_made_under_a_slow_clock_is_kept_its_full_time() {
        assert_eq!(Calendar::starting_at(TODAY).advance(5, 0).stamp(5), TODAY);
    }
}
