//! A task's schedule, and the times that it gives in a time zone. Nothing here reads the clock.

mod parse;

use croner::Cron;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use crate::{Error, Result};

/// Manual, a preset such as `weekdays 09:00`, five-field cron, or one time.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// As it was typed.
    text: String,
    rule: Rule,
}

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    Manual,
    Repeating(Box<Cron>),
    OnceLocal(DateTime),
    Once(Timestamp),
}

crate::as_text!(Schedule, |schedule| schedule.text);

impl Schedule {
    /// The first time that it is due after `after`, by the clocks of `zone`.
    pub fn next_after(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let next = match &self.rule {
            Rule::Manual => return None,
            Rule::Repeating(cron) => next_match(cron, after, zone)?,
            Rule::OnceLocal(time) => zone.to_timestamp(*time).ok()?,
            Rule::Once(time) => *time,
        };
        (next > after).then_some(next)
    }

    /// Whether it is a single time.
    pub(crate) fn is_once(&self) -> bool {
        matches!(self.rule, Rule::Once(_) | Rule::OnceLocal(_))
    }

    /// Whether it names local times of day, as opposed to an interval or a fixed instant.
    pub(crate) fn names_local_hours(&self) -> bool {
        match &self.rule {
            Rule::Repeating(cron) => names_hours(cron),
            Rule::OnceLocal(_) => true,
            Rule::Manual | Rule::Once(_) => false,
        }
    }

    /// Refuses a single time that has passed or that the clocks jump over.
    pub(crate) fn ensure_ahead(&self, now: &ZonedDateTime) -> Result<()> {
        let zone = now.time_zone();
        let problem = match &self.rule {
            Rule::Manual | Rule::Repeating(_) => return Ok(()),
            Rule::OnceLocal(time)
                if matches!(
                    zone.to_ambiguous_timestamp(*time).offset(),
                    AmbiguousOffset::Gap { .. }
                ) =>
            {
                "the clocks jump over that time".to_owned()
            }
            _ if self.next_after(now.timestamp(), zone).is_some() => return Ok(()),
            _ => format!("that time has passed; it is now {}", now.strftime("%F %H:%M %Z")),
        };
        Err(Error::Invalid(format!("`{self}` would never run: {problem}")))
    }
}

fn names_hours(cron: &Cron) -> bool {
    (0..24).any(|hour| !cron.pattern.hour_match(hour).unwrap_or(false))
}

/// The next time that matches a cron pattern. It searches from one daylight-saving change to the
/// next, since between two the offset is fixed.
///
/// A pattern for every hour keeps its interval through a change. One that names hours runs once for
/// each time named: at the jump if the clocks skip it, and the first time if they repeat it.
fn next_match(cron: &Cron, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    const SECOND: SignedDuration = SignedDuration::from_secs(1);
    let names_hours = names_hours(cron);
    let mut from = Timestamp::from_second(after.as_second()).ok()?;
    let mut offset = zone.to_offset(from);
    let mut inclusive = false;
    loop {
        let local = cron.find_next_occurrence(&offset.to_datetime(from), inclusive).ok()?;
        let time = offset.to_timestamp(local).ok()?;
        match zone.following(from).next().filter(|change| change.timestamp() <= time) {
            Some(change) => {
                (from, offset, inclusive) = (change.timestamp(), change.offset(), true);
                if names_hours && local <= offset.to_datetime(from - SECOND) {
                    return Some(from);
                }
            }
            None if names_hours && zone.to_timestamp(local).ok()? < time => {
                (from, inclusive) = (time, false);
            }
            None => return Some(time),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";

    fn times(schedule: &str, after: &str, count: usize) -> Vec<String> {
        let (schedule, zone) = (schedule.parse::<Schedule>().unwrap(), TimeZone::posix(NEW_YORK));
        let zone = zone.unwrap();
        let next = |time: &Timestamp| schedule.next_after(*time, &zone);
        std::iter::successors(next(&after.parse().unwrap()), next)
            .map(|time| time.to_zoned_datetime(zone.clone()).strftime("%m-%d %H:%M %Z").to_string())
            .take(count)
            .collect()
    }

    #[test]
    fn a_time_that_is_skipped_runs_at_the_jump_and_one_that_repeats_runs_once() {
        let (spring, autumn) = ("2027-03-14T00:30-05", "2027-11-07T00:30-04");
        assert_eq!(times("daily 02:30", spring, 2), ["03-14 03:00 EDT", "03-15 02:30 EDT"]);
        assert_eq!(times("daily 01:30", autumn, 2), ["11-07 01:30 EDT", "11-08 01:30 EST"]);
        assert_eq!(times("hourly", spring, 2), ["03-14 01:00 EST", "03-14 03:00 EDT"]);
        assert_eq!(times("hourly", autumn, 2), ["11-07 01:00 EDT", "11-07 01:00 EST"]);
    }

    #[test]
    fn each_spelling_gives_its_times() {
        let saturday = "2027-01-02T12:00:00.5-05";
        for (schedule, expected) in [
            ("manual", &[][..]),
            ("hourly :15", &["01-02 12:15 EST", "01-02 13:15 EST"]),
            ("Daily", &["01-03 09:00 EST", "01-04 09:00 EST"]),
            ("daily at 12am", &["01-03 00:00 EST", "01-04 00:00 EST"]),
            ("weekdays 5:30 PM", &["01-04 17:30 EST", "01-05 17:30 EST"]),
            ("weekly", &["01-04 09:00 EST", "01-11 09:00 EST"]),
            ("weekly on Sunday at 7:05", &["01-03 07:05 EST", "01-10 07:05 EST"]),
            ("0 0 5 * 7", &["01-03 00:00 EST", "01-05 00:00 EST"]),
            ("0 12 29 feb *", &["02-29 12:00 EST", "02-29 12:00 EST"]),
            ("once 2027-06-01 08:00", &["06-01 08:00 EDT"]),
            ("once on 2027-06-01 at 8:30 pm", &["06-01 20:30 EDT"]),
            ("2027-06-01T08:00:00Z", &["06-01 04:00 EDT"]),
        ] {
            assert_eq!(times(schedule, saturday, 2), expected, "{schedule}");
        }
    }

    #[test]
    fn a_single_time_must_be_still_to_come() {
        let now: Timestamp = "2027-01-02T17:00Z".parse().unwrap();
        let now = now.to_zoned_datetime(TimeZone::posix(NEW_YORK).unwrap());
        let check = |text: &str| text.parse::<Schedule>().unwrap().ensure_ahead(&now);
        assert!(check("2027-01-02 12:01").is_ok());
        assert!(check("2027-01-02 12:00").unwrap_err().to_string().contains("has passed"));
        assert!(check("2027-03-14 02:30").unwrap_err().to_string().contains("jump over"));
    }
}
