//! Turning the times that have come into runs and skips.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::store::Db;
use crate::task::{Cursor, Task};
use crate::{Result, Run, Status, Trigger};

/// A time that was missed longer ago gets no run.
const CATCH_UP: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A run that is noticed later than this is a catch-up.
const PUNCTUAL: SignedDuration = SignedDuration::from_mins(1);
/// A clock that goes back further than this was wrong, and is not waited for.
const SET_BACK: SignedDuration = SignedDuration::from_hours(24);

const BEHIND_WAITING: &str = "the previous run was waiting for an answer";
const BEHIND_WORKING: &str = "the previous run had not finished";

/// Whether this is a skip for the sake of an earlier run, which therefore ended after it.
pub(crate) fn gave_way(entry: &Run) -> bool {
    matches!(entry.reason.as_deref(), Some(BEHIND_WAITING | BEHIND_WORKING))
}

/// Why times may have passed unseen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Absence {
    Stopped,
    Asleep,
}

/// Queues what is due, and says when to look again.
///
/// A task's cursor moves in the same transaction as its new entries, which is what makes each time
/// count exactly once, whenever the process dies.
pub(crate) fn advance(db: &Db, now: &ZonedDateTime, absence: Absence) -> Result<Option<Timestamp>> {
    let mut starts = Vec::new();
    for mut task in db.tasks()? {
        let next = task.next_start(now.time_zone());
        if task.cursor.time > now.timestamp() + SET_BACK && !has_had_its_run(db, &task, now)? {
            task.cursor = Cursor::new(now.timestamp());
        } else if next.is_some_and(|start| start <= now.timestamp()) {
            let time = enter(db, &task, now, absence)?;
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

/// Whether a task of one time has run for it, which no clock can undo.
fn has_had_its_run(db: &Db, task: &Task, now: &ZonedDateTime) -> Result<bool> {
    let schedule = &task.settings.schedule;
    if !schedule.is_once() {
        return Ok(false);
    }
    let time = schedule.next_after(Timestamp::UNIX_EPOCH, now.time_zone());
    let is_its_run = |run: &Run| Some(run.due) == time && run.status != Status::Skipped;
    Ok(db.history(task.id, 1000)?.iter().any(is_its_run))
}

/// Gives the time up to which it has counted.
fn enter(db: &Db, task: &Task, now: &ZonedDateTime, absence: Absence) -> Result<Timestamp> {
    let next = |after: &Timestamp| task.settings.schedule.next_after(*after, now.time_zone());
    let counted = task.counted_until(now.time_zone());
    let horizon = now.timestamp() - task.settings.name.delay();
    let oldest = now.timestamp() - CATCH_UP;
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
        let is_late = !missed.is_empty() || horizon.duration_since(due) > PUNCTUAL;
        let trigger = if is_late { Trigger::CatchUp } else { Trigger::Schedule };
        db.add_run(task.id, Run { due, trigger, ..Run::default() })?;
    }
    Ok(horizon)
}

/// Skips in a row with one reason share an entry, so that a stalled run is not buried under them.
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
