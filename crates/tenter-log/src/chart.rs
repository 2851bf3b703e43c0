//! Counting a hook's runs over time for its chart, in memory that does not grow with their number.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

/// With more slots than this, each is made twice as long.
const SLOTS: usize = 512;
const COLUMNS: usize = 12;

/// The runs in one stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Column {
    /// How many there were.
    pub runs: u64,
    /// How many went wrong.
    pub faulty: u64,
}

#[derive(Default)]
pub(crate) struct Chart {
    /// A slot is two to this power seconds long.
    power: u32,
    slots: BTreeMap<i64, Column>,
}

impl Column {
    fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.faulty += other.faulty;
    }
}

impl std::iter::Sum for Column {
    fn sum<I: Iterator<Item = Self>>(columns: I) -> Self {
        let mut sum = Self::default();
        columns.for_each(|column| sum.add(column));
        sum
    }
}

impl Chart {
    pub(crate) fn add(&mut self, at: Timestamp, runs: Column) {
        self.slots.entry(at.as_second() >> self.power).or_default().add(runs);
        while self.slots.len() > SLOTS {
            self.power += 1;
            for (slot, runs) in std::mem::take(&mut self.slots) {
                self.slots.entry(slot >> 1).or_default().add(runs);
            }
        }
    }

    /// The runs in equal stretches from `start` to `end`.
    pub(crate) fn columns(&self, start: Timestamp, end: Timestamp) -> Vec<Column> {
        let length = (end.as_second() - start.as_second()).max(0) + 1;
        let mut columns = vec![Column::default(); COLUMNS];
        for (slot, runs) in &self.slots {
            let since_start = ((slot << self.power) - start.as_second()).clamp(0, length - 1);
            columns[(since_start * COLUMNS as i64 / length) as usize].add(*runs);
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn no_run_is_lost_and_the_slots_are_bounded(seconds in prop::collection::vec(0..10_000_000i64, 1..700)) {
            let at = |second| Timestamp::from_second(second).unwrap();
            let mut chart = Chart::default();
            seconds.iter().for_each(|&second| chart.add(at(second), Column { runs: 1, faulty: 0 }));
            let (start, end) = (seconds.iter().min().unwrap(), seconds.iter().max().unwrap());
            let total: u64 = chart.columns(at(*start), at(*end)).iter().map(|it| it.runs).sum();
            prop_assert_eq!(total, seconds.len() as u64);
            prop_assert!(chart.slots.len() <= SLOTS);
        }
    }
}
