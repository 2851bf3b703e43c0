//! The scheduler on a simulated clock, against an oracle that shares no code with it: it has its
//! own calendar and its own table of clock changes, and looks at every minute of 2027.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::tz::TimeZone;
use serde_json::json;

use super::*;
use crate::testing::Scratch;

pub(super) const HOUR: i64 = 3600;
pub(super) const DAY: i64 = 24 * HOUR;
/// 2027-01-01T00:00Z, a Friday.
pub(super) const NEW_YEAR: i64 = 1_798_761_600;
const YEAR: Range<i64> = NEW_YEAR + DAY..NEW_YEAR + 366 * DAY;

struct Zone {
    posix: &'static str,
    offset_in_january: i64,
    offset_in_july: i64,
    /// From the first change of 2027 to the second.
    middle: Range<i64>,
}

/// The days are counted from New Year's Day, and the hours are UTC.
const fn utc(day: i64, minutes: i64) -> i64 {
    NEW_YEAR + day * DAY + minutes * 60
}

/// 14 March and 7 November, at 02:00.
const NEW_YORK: Zone = Zone {
    posix: "EST5EDT,M3.2.0,M11.1.0",
    offset_in_january: -5 * HOUR,
    offset_in_july: -4 * HOUR,
    middle: utc(72, 7 * 60)..utc(310, 6 * 60),
};
/// Half an hour, on 4 April and 3 October at 02:00.
const LORD_HOWE: Zone = Zone {
    posix: "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
    offset_in_january: 11 * HOUR,
    offset_in_july: 10 * HOUR + 1800,
    middle: utc(92, 15 * 60)..utc(274, 15 * 60 + 30),
};
/// At midnight, as 4 April and 5 September begin.
const SANTIAGO: Zone = Zone {
    posix: "<-04>4<-03>,M9.1.6/24,M4.1.6/24",
    offset_in_january: -3 * HOUR,
    offset_in_july: -4 * HOUR,
    middle: utc(93, 3 * 60)..utc(247, 4 * 60),
};

/// What a clock on the wall shows.
struct Wall {
    month: usize,
    day: i64,
    /// Sunday is 0.
    weekday: i64,
    time: (i64, i64),
}

fn wall(local: i64) -> Wall {
    let days = (local - NEW_YEAR) / DAY;
    let (mut month, mut day) = (0, days % 365);
    for length in [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30] {
        if day < length {
            break;
        }
        (month, day) = (month + 1, day - length);
    }
    let time = (local % DAY / HOUR, local % HOUR / 60);
    Wall { month: month + 1, day: day + 1, weekday: (days + 5) % 7, time }
}

type Case = (&'static str, fn(&Wall) -> bool);

const CASES: [Case; 10] = [
    ("hourly :15", |at| at.time.1 == 15),
    ("daily 00:00", |at| at.time == (0, 0)),
    ("daily 01:45", |at| at.time == (1, 45)),
    ("daily 02:15", |at| at.time == (2, 15)),
    ("weekdays", |at| at.time == (9, 0) && (1..=5).contains(&at.weekday)),
    ("weekly sat 23:30", |at| at.time == (23, 30) && at.weekday == 6),
    ("*/20 0-3 * * 0", |at| at.time.1 % 20 == 0 && at.time.0 <= 3 && at.weekday == 0),
    ("0 6 31 * 1", |at| at.time == (6, 0) && (at.day == 31 || at.weekday == 1)),
    ("once 2027-11-07 01:30", |at| (at.month, at.day, at.time) == (11, 7, (1, 30))),
    ("manual", |_| false),
];

/// An hourly time is due whenever the clock shows it. Any other is due when the clock first
/// reaches or passes it.
fn oracle(zone: &Zone, (schedule, fits): Case) -> Vec<i64> {
    let local = |time| match zone.middle.contains(&time) {
        true => time + zone.offset_in_july,
        false => time + zone.offset_in_january,
    };
    let mut reached = local(YEAR.start);
    let is_due = |time: &i64| {
        let shown = local(*time);
        let from = if schedule.starts_with("hourly") { shown } else { reached + 60 };
        reached = reached.max(shown);
        (from..=shown).step_by(60).any(|minute| fits(&wall(minute)))
    };
    YEAR.step_by(60).skip(1).filter(is_due).collect()
}

pub(super) fn at(second: i64, zone: &TimeZone) -> ZonedDateTime {
    Timestamp::from_second(second).unwrap().to_zoned_datetime(zone.clone())
}

/// Looks at the clock, lets every run finish, and says when to look again.
pub(super) fn tick(scratch: &Scratch, now: &ZonedDateTime, absence: Absence) -> Option<Timestamp> {
    let work = |db: &Db| {
        let next = advance(db, now, absence)?;
        for active in db.active_runs()? {
            let started_at = Some(now.timestamp());
            db.save_run(&Run { status: Status::Succeeded, started_at, ..active.run })?;
        }
        Ok(next)
    };
    scratch.tasks.store().write(work).unwrap()
}

/// What the computer does while the clocks change.
#[derive(Clone, Copy, PartialEq)]
enum AtChanges {
    Awake,
    /// From three hours before until ten minutes after, which is within a repeated hour.
    Away,
}

fn live_a_year(zone: &Zone, mut seed: u64, at_changes: AtChanges) {
    let mut below = |limit: i64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33).cast_signed() % limit
    };
    let time_zone = TimeZone::posix(zone.posix).unwrap();
    let mut scratch = Scratch::new();
    for (index, (schedule, _)) in CASES.iter().enumerate() {
        scratch.add_at(
            &format!("t{index}"),
            json!({"schedule": schedule}),
            &at(YEAR.start, &time_zone),
        );
    }

    // Each stretch in which nothing looked at the clock, by its end and its start.
    let mut absences = BTreeSet::new();
    let (mut now, mut absence) = (YEAR.start, Absence::Stopped);
    while now < YEAR.end {
        let next = tick(&scratch, &at(now, &time_zone), absence).unwrap().as_second();
        let changes = [zone.middle.start, zone.middle.end];
        let is_near_change = changes.iter().any(|it| (it - 10 * DAY..it + DAY).contains(&now));
        let coming = changes.into_iter().find(|it| (it - 3 * HOUR..*it).contains(&now));
        let away = match below(1500) {
            _ if at_changes == AtChanges::Away && coming.is_some() => coming.unwrap() + 600 - now,
            0..2 if !is_near_change => 7 * DAY + below(2 * DAY),
            2..30 if !is_near_change => below(DAY),
            30..90 => below(120),
            90..120 => {
                // The clock is put back, and goes over the same times again.
                tick(&scratch, &at(now - below(3 * HOUR), &time_zone), absence);
                0
            }
            _ => {
                now = next;
                continue;
            }
        };
        absence = [Absence::Asleep, Absence::Stopped][usize::from(below(2) == 0)];
        if let Absence::Stopped = absence {
            scratch.reopen();
        }
        absences.insert((now + away, now));
        now += away;
    }
    tick(&scratch, &at(now, &time_zone), absence);
    assert!(absences.iter().any(|(end, start)| end - start > 7 * DAY) && absences.len() > 300);

    for (index, case) in CASES.into_iter().enumerate() {
        let name: crate::Name = format!("t{index}").parse().unwrap();
        let delay = name.delay().as_secs();
        let mut times = oracle(zone, case);
        let mut history = scratch.tasks.history(&name, u32::MAX).unwrap();
        history.reverse();
        // The last absence may reach past the year that the oracle knows.
        let end = absences.iter().find(|(end, _)| *end >= YEAR.end).map_or(YEAR.end, |last| last.1);
        times.retain(|time| time + delay <= end);
        history.retain(|entry| entry.due.as_second() + delay <= end);

        let mut left = &times[..];
        for entry in &history {
            let due = entry.due.as_second();
            assert_eq!(Some(&due), left.first(), "{}: {entry:?}", case.0);
            let noticed = match absences.range((due + delay, 0)..).next() {
                Some(&(end, start)) if start < due + delay => end,
                _ => due + delay,
            };
            let covered =
                left.partition_point(|time| *time <= entry.until.unwrap_or(entry.due).as_second());
            let is_latest =
                |count: usize| left.get(count).is_none_or(|next| next + delay > noticed);
            if entry.status == Status::Skipped {
                assert!(!is_latest(covered) || left[covered - 1] <= noticed - 7 * DAY, "{entry:?}");
                assert!(entry.times.is_none_or(|times| times == covered), "{entry:?}");
            } else {
                assert!(is_latest(1) && due > noticed - 7 * DAY, "{entry:?}");
                assert_eq!(entry.started_at.unwrap().as_second(), noticed, "{entry:?}");
            }
            left = &left[covered..];
        }
        assert!(left.is_empty(), "{} never ran at {left:?}", case.0);
        assert_eq!(times.is_empty(), case.0 == "manual");
    }
}

#[test]
#[cfg_attr(windows, ignore = "a year of writes to the store takes many minutes under Wine")]
fn a_year_in_new_york_has_each_time_exactly_once() {
    live_a_year(&NEW_YORK, 1, AtChanges::Awake);
    live_a_year(&NEW_YORK, 4, AtChanges::Away);
}

#[test]
#[cfg_attr(windows, ignore = "a year of writes to the store takes many minutes under Wine")]
fn a_year_on_lord_howe_island_has_each_time_exactly_once() {
    live_a_year(&LORD_HOWE, 2, AtChanges::Awake);
    live_a_year(&LORD_HOWE, 5, AtChanges::Away);
}

#[test]
#[cfg_attr(windows, ignore = "a year of writes to the store takes many minutes under Wine")]
fn a_year_in_santiago_has_each_time_exactly_once() {
    live_a_year(&SANTIAGO, 3, AtChanges::Awake);
    live_a_year(&SANTIAGO, 6, AtChanges::Away);
}
