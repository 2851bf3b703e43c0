//! Turning the scheduled times that have passed into queued runs and skips.
//!
//! Each task has a cursor, up to which its times have been dealt with. Of the times between the
//! cursor and now, only the latest gets a run. The others are recorded as skipped, with the reason.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::store::Db;
use crate::task::{Cursor, Task};
use crate::{Result, Run, Status, Trigger};

/// A time that was missed longer ago gets no run.
const CATCH_UP_WITHIN: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A run that is noticed later than this is a catch-up.
const ON_TIME_WITHIN: SignedDuration = SignedDuration::from_mins(1);
/// If the clock goes back further than this, it is taken to have been wrong, and the cursor follows
/// it.
const MAX_SET_BACK: SignedDuration = SignedDuration::from_hours(24);

const BEHIND_WAITING: &str = "the previous run was waiting for an answer";
const BEHIND_WORKING: &str = "the previous run had not finished";

/// Whether this entry was skipped because an earlier run had not ended.
pub(crate) fn was_behind_a_run(entry: &Run) -> bool {
    matches!(entry.reason.as_deref(), Some(BEHIND_WAITING | BEHIND_WORKING))
}

/// Why scheduled times may have been missed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Absence {
    Stopped,
    Asleep,
}

/// Queues the runs that are due, and returns when the next one starts.
///
/// A task's cursor moves in the same transaction as its new entries, so each time counts exactly
/// once, even if the process dies.
pub(crate) fn advance(db: &Db, now: &ZonedDateTime, absence: Absence) -> Result<Option<Timestamp>> {
    let mut starts = Vec::new();
    for mut task in db.tasks()? {
        let next = task.next_start(now.time_zone());
        if task.cursor.time > now.timestamp() + MAX_SET_BACK && !has_run_once(db, &task, now)? {
            task.cursor = Cursor::new(now.timestamp());
        } else if next.is_some_and(|start| start <= now.timestamp()) {
            let time = record_due_times(db, &task, now, absence)?;
            task.cursor = Cursor { time, shown: Some(now.time_zone().to_datetime(time)) };
        } else {
            starts.extend(next);
            continue;
        }
        db.save_task(&task.settings, task.cursor)?;
        starts.extend(task.next_start(now.time_zone()));
    }
    Ok(starts.into_iter().min())
}

/// Whether a one-off task has already run. Setting the clock back must not run it again.
fn has_run_once(db: &Db, task: &Task, now: &ZonedDateTime) -> Result<bool> {
    let schedule = &task.settings.schedule;
    if !schedule.is_once() {
        return Ok(false);
    }
    let time = schedule.next_after(Timestamp::UNIX_EPOCH, now.time_zone());
    let is_its_run = |run: &Run| Some(run.due) == time && run.status != Status::Skipped;
    Ok(db.history(task.id, 1000)?.iter().any(is_its_run))
}

/// Records the task's runs and skips up to now, and returns the new time of its cursor.
fn record_due_times(
    db: &Db,
    task: &Task,
    now: &ZonedDateTime,
    absence: Absence,
) -> Result<Timestamp> {
    let next = |after: &Timestamp| task.settings.schedule.next_after(*after, now.time_zone());
    let counted = task.counted_until(now.time_zone());
    let horizon = now.timestamp() - task.settings.name.delay();
    let oldest = now.timestamp() - CATCH_UP_WITHIN;
    let away = match absence {
        Absence::Stopped => "the board was not running",
        Absence::Asleep => "the computer was asleep",
    };

    if let Some(first) = next(&counted).filter(|first| *first <= oldest) {
        let reason = format!("{away}, and over seven days have passed");
        let only_one = next(&first).is_none_or(|second| second > oldest);
        let (until, times) = if only_one { (first, Some(1)) } else { (oldest, None) };
        skip(db, task, (first, until), times, &reason)?;
    }
    let recent = std::iter::successors(next(&counted.max(oldest)), next);
    let recent: Vec<_> = recent.take_while(|time| *time <= horizon).collect();
    let Some((&due, missed)) = recent.split_last() else { return Ok(horizon) };
    if let (Some(&first), Some(&last)) = (missed.first(), missed.last()) {
        skip(db, task, (first, last), Some(missed.len()), away)?;
    }

    if let Some(previous) = db.active_run(task.id)? {
        let reason = match previous.status {
            Status::Waiting => BEHIND_WAITING,
            _ => BEHIND_WORKING,
        };
        skip(db, task, (due, due), Some(1), reason)?;
    } else {
        let is_late = !missed.is_empty() || horizon.duration_since(due) > ON_TIME_WITHIN;
        let trigger = if is_late { Trigger::CatchUp } else { Trigger::Schedule };
        db.add_run(task.id, Run { due, trigger, ..Run::default() })?;
    }
    Ok(horizon)
}

/// Records a skip. Consecutive skips with the same reason share an entry, so that they do not bury
/// the stalled run that caused them.
fn skip(
    db: &Db,
    task: &Task,
    (due, until): (Timestamp, Timestamp),
    times: Option<usize>,
    reason: &str,
) -> Result<()> {
    let until = Some(until);
    if let Some(last) = db.history(task.id, 1)?.pop()
        && last.reason.as_deref() == Some(reason)
    {
        let times = last.times.zip(times).map(|(before, more)| before + more);
        return db.save_run(&Run { until, times, ..last });
    }
    let mut entry = Run { due, until, times, ..Run::default() };
    entry.end(Status::Skipped, reason);
    db.add_run(task.id, entry).map(drop)
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod year;
