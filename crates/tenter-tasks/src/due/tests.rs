//! Single cases of missed, skipped and repeated times.

use jiff::tz::{TimeZone, offset};
use serde_json::json;

use super::year::{DAY, HOUR, NEW_YEAR, at, tick};
use super::*;
use crate::testing::Scratch;

/// A task that was added at New Year, and its history after a look at each of these hours.
fn after(schedule: &str, steps: impl Fn(&Scratch, &dyn Fn(i64))) -> Vec<String> {
    let scratch = Scratch::new();
    scratch.add_at("a", json!({"schedule": schedule}), &at(NEW_YEAR, &TimeZone::UTC));
    steps(&scratch, &|hour| {
        let now = at(NEW_YEAR + hour * HOUR + 50, &TimeZone::UTC);
        scratch.tasks.store().write(|db| advance(db, &now, Absence::Asleep)).unwrap();
    });
    let line = |run: Run| {
        let (due, reason) = (run.due.strftime("%d %H:%M"), run.reason.unwrap_or_default());
        format!("{due} {:?} {:?} {:?} {reason}", run.trigger, run.status, run.times).trim().into()
    };
    let history = scratch.tasks.history(&"a".parse().unwrap(), 10).unwrap();
    history.into_iter().rev().map(line).collect()
}

#[test]
fn missed_times_get_one_run_and_an_unfinished_run_is_not_overlapped() {
    let history = after("hourly", |_, look| [3, 4, 5].into_iter().for_each(look));
    let expected = [
        "01 01:00 Schedule Skipped Some(2) the computer was asleep",
        "01 03:00 CatchUp Queued None",
        "01 04:00 Schedule Skipped Some(2) the previous run had not finished",
    ];
    assert_eq!(history, expected);
}

#[test]
fn a_time_over_seven_days_old_gets_no_run() {
    let once = |hour| after("once 2027-01-01 09:00", |_, look| look(hour));
    assert_eq!(once(8 + 7 * 24), ["01 09:00 CatchUp Queued None"]);
    let reason = "the computer was asleep, and over seven days have passed";
    assert_eq!(once(10 + 7 * 24), [format!("01 09:00 Schedule Skipped Some(1) {reason}")]);
}

#[test]
fn times_that_pass_in_a_pause_are_not_made_up() {
    let history = after("hourly", |scratch, look| {
        let now = |hour| at(NEW_YEAR + hour * HOUR + 60, &TimeZone::UTC);
        scratch.edit_at("a", json!({"paused": true}), &now(0)).unwrap();
        look(2);
        scratch.edit_at("a", json!({"paused": false}), &now(3)).unwrap();
        look(4);
    });
    assert_eq!(history, ["01 04:00 Schedule Queued None"]);
}

#[test]
fn a_clock_that_was_far_ahead_does_not_silence_a_task() {
    let history = after("daily", |scratch, look| {
        tick(scratch, &at(NEW_YEAR + 900 * DAY, &TimeZone::UTC), Absence::Asleep);
        [1, 9].into_iter().for_each(look);
    });
    assert_eq!(history.last().unwrap(), "01 09:00 Schedule Queued None");
}

#[test]
fn a_time_of_day_that_comes_again_in_another_zone_runs_once() {
    let runs = |schedule| {
        let history = after(schedule, |scratch, _| {
            let west = TimeZone::fixed(offset(-6));
            for (hour, zone) in [(9, &TimeZone::UTC), (10, &west), (15, &west), (39, &west)] {
                tick(scratch, &at(NEW_YEAR + hour * HOUR + 50, zone), Absence::Asleep);
            }
        });
        let runs = history.into_iter().filter(|line| line.contains("Succeeded"));
        runs.map(|line| line[..8].to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(runs("once 2027-01-01 09:00"), ["01 09:00"]);
    assert_eq!(runs("daily 09:00"), ["01 09:00", "02 15:00"]);
    assert_eq!(runs("hourly"), ["01 09:00", "01 10:00", "01 15:00", "02 15:00"]);
}

#[test]
fn a_pause_calls_off_a_queued_run_unless_someone_asked_for_it() {
    for (trigger, status) in [(Trigger::Schedule, "Skipped"), (Trigger::Manual, "Queued")] {
        let history = after("hourly", |scratch, _| {
            let queued = Run { trigger, ..Run::default() };
            scratch.tasks.store().write(|db| db.add_run(1, queued)).unwrap();
            scratch.edit_at("a", json!({"paused": true}), &at(NEW_YEAR, &TimeZone::UTC)).unwrap();
        });
        assert!(history[0].contains(status), "{history:?}");
    }
}

#[test]
fn a_single_time_that_has_had_its_run_gets_no_other_when_the_clock_goes_back() {
    let history = after("once 2027-01-05 09:00", |scratch, look| {
        tick(scratch, &at(NEW_YEAR + 5 * DAY, &TimeZone::UTC), Absence::Asleep);
        look(1);
        assert_eq!(scratch.tasks.list().unwrap()[0].next_run, None);
        look(4 * 24 + 9);
    });
    assert_eq!(history, ["05 09:00 CatchUp Succeeded None"]);
}

#[test]
fn a_run_that_outlasts_its_next_time_is_the_latest_when_it_fails() {
    after("hourly", |scratch, look| {
        [1, 2].into_iter().for_each(look);
        let fail =
            |db: &Db| db.save_run(&Run { status: Status::Failed, ..db.active_run(1)?.unwrap() });
        scratch.tasks.store().write(fail).unwrap();
        assert_eq!(
            scratch.tasks.list().unwrap()[0].last_run.as_ref().unwrap().status,
            Status::Failed
        );
    });
}

#[test]
fn a_single_time_that_passed_in_a_pause_is_not_said_to_be_resumed() {
    after("once 2027-01-01 09:00", |scratch, _| {
        let pause = |paused, day| {
            let now = at(NEW_YEAR + day * DAY, &TimeZone::UTC);
            scratch.edit_at("a", json!({"paused": paused}), &now).unwrap().message
        };
        pause(true, 0);
        assert!(pause(false, 1).contains("its one time has passed"));
    });
}
