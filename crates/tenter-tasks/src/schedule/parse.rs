//! Parsing a schedule as people type it. Presets such as `daily 09:00` become cron patterns.

use std::str::FromStr;

use croner::Cron;
use croner::errors::CronError;
use jiff::civil::{Date, DateTime, Time};

use super::{Rule, Schedule};
use crate::Error;

const FORMS: &str = "use manual, hourly, `daily 09:00`, `weekdays 09:00`, `weekly mon 09:00`, \
                     five cron fields, or `once 2030-01-31 09:00`";
const KEYWORDS: [&str; 6] = ["manual", "hourly", "daily", "weekdays", "weekly", "once"];
const DAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
/// Each cron field's name, its range, and how many values it has.
const FIELDS: [(&str, &str, u32); 5] = [
    ("minute", "0-59", 60),
    ("hour", "0-23", 24),
    ("day of the month", "1-31", 31),
    ("month", "1-12", 12),
    ("day of the week", "0-7", 7),
];
const MAX_LENGTH: usize = 500;

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::Invalid(format!(
                "a schedule can be {MAX_LENGTH} characters at most"
            )));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match rule(&text.to_lowercase()) {
            Ok(rule) => Ok(Self { text, rule }),
            Err(problem) => Err(Error::Invalid(format!("`{text}` is not a schedule: {problem}"))),
        }
    }
}

fn rule(text: &str) -> Result<Rule, String> {
    let words: Vec<_> = text.split(' ').filter(|word| !["at", "on"].contains(word)).collect();
    match words[..] {
        ["manual"] => Ok(Rule::Manual),
        ["hourly"] => cron(&["0", "*", "*", "*", "*"]),
        ["hourly", minute] => match minute.strip_prefix(':').map(str::parse::<u8>) {
            Some(Ok(minute @ 0..60)) => cron(&[&minute.to_string(), "*", "*", "*", "*"]),
            _ => Err("give the minutes past the hour, from :00 to :59".into()),
        },
        ["daily", ref time @ ..] => on_days("*", time),
        ["weekdays", ref time @ ..] => on_days("1-5", time),
        ["weekly", day, ref time @ ..] if day.starts_with(char::is_alphabetic) => {
            let number = DAYS.iter().position(|name| day.len() >= 3 && name.starts_with(day));
            on_days(&number.ok_or(format!("`{day}` is not a day of the week"))?.to_string(), time)
        }
        ["weekly", ref time @ ..] => on_days("1", time),
        ["once", ref time @ ..] => once(time),
        [date, ..] if date.split_once('-').is_some_and(|(year, _)| is_year(year)) => once(&words),
        [first, ..] if first.starts_with(|c: char| c == '*' || c.is_ascii_digit()) => cron(&words),
        _ => Err(match words.first().and_then(|word| tenter_base::nearest(word, KEYWORDS)) {
            Some(keyword) if keyword != words[0] => format!("did you mean `{keyword}`?"),
            _ => FORMS.into(),
        }),
    }
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn time_of_day(text: &str) -> Option<Time> {
    ["%H:%M", "%I:%M %p", "%I %p"].iter().find_map(|form| Time::strptime(form, text).ok())
}

fn on_days(days: &str, time: &[&str]) -> Result<Rule, String> {
    let typed = if time.is_empty() { "9:00".to_owned() } else { time.join(" ") };
    let time = time_of_day(&typed)
        .ok_or(format!("`{typed}` is not a time of day, such as 09:00, 17:30 or 5pm"))?;
    cron(&[&time.minute().to_string(), &time.hour().to_string(), "*", "*", days])
}

fn once(words: &[&str]) -> Result<Rule, String> {
    if let [date, time @ ..] = words
        && let (Ok(date), Some(time)) = (Date::strptime("%F", date), time_of_day(&time.join(" ")))
    {
        return Ok(Rule::OnceLocal(DateTime::from_parts(date, time)));
    }
    let text = words.join(" ");
    if !text.contains(':') {
        return Err("give a date and a time, such as `once 2030-01-31 09:00`".into());
    }
    // The parser would pass over a zone's name, and the time would be taken as local.
    if text.contains('[') {
        return Err("leave out the zone for local time, or give an offset such as +01:00".into());
    }
    let local = |_| text.parse().map(Rule::OnceLocal);
    text.parse().map(Rule::Once).or_else(local).map_err(|error: jiff::Error| error.to_string())
}

fn cron(fields: &[&str]) -> Result<Rule, String> {
    if fields.len() != FIELDS.len() {
        let names = FIELDS.map(|(name, ..)| name).join(", ");
        return Err(format!("cron has five fields ({names}), and this has {}", fields.len()));
    }
    // The library accepts `*/90`, but it would run every 60 minutes.
    for (field, (name, _, cycle)) in fields.iter().zip(FIELDS) {
        let mut steps = field.split(',').filter_map(|part| part.split_once('/')?.1.parse().ok());
        if let Some(step) = steps.find(|step: &u32| *step > cycle) {
            return Err(format!(
                "the {name} starts again after {cycle}, so it has no step of {step}"
            ));
        }
    }
    let cron: Cron = fields.join(" ").parse().map_err(|error| explain_cron_error(fields, error))?;
    match cron.find_next_occurrence(&DateTime::constant(2000, 1, 1, 0, 0, 0, 0), true) {
        Ok(_) => Ok(Rule::Repeating(Box::new(cron))),
        Err(_) => Err("no such date ever comes".into()),
    }
}

/// Parses each field alone, so that the error can name the wrong one.
fn explain_cron_error(fields: &[&str], error: CronError) -> String {
    for (index, (name, range, _)) in FIELDS.into_iter().enumerate() {
        let mut alone = ["*"; FIELDS.len()];
        alone[index] = fields[index];
        if let Err(error) = alone.join(" ").parse::<Cron>() {
            return format!("`{}` is no {name} ({range}). {}", fields[index], reason(error));
        }
    }
    reason(error)
}

fn reason(error: CronError) -> String {
    match error {
        CronError::ComponentError(reason) | CronError::InvalidPattern(reason) => reason,
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::TimeZone;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_bad_schedule_is_refused_with_the_reason() {
        for (text, reason) in [
            ("", "use manual, hourly"),
            ("every day", "use manual, hourly"),
            ("dayly", "did you mean `daily`?"),
            ("daily 25:00", "`25:00` is not a time of day"),
            ("daily 9", "`9` is not a time of day"),
            ("daily 09:00 utc", "`09:00 utc` is not a time of day"),
            ("hourly 2", "minutes past the hour"),
            ("weekly funday", "`funday` is not a day of the week"),
            ("* * * *", "this has 4"),
            ("0 0 9 * * *", "this has 6"),
            ("60 * * * *", "`60` is no minute (0-59)"),
            ("*/0 * * * *", "`*/0` is no minute"),
            ("*/90 * * * *", "no step of 90"),
            ("0 9 * * 8", "`8` is no day of the week"),
            ("0 9 30 2 *", "no such date ever comes"),
            ("once 2030-01-31", "give a date and a time"),
            ("2030-02-30 09:00", "day"),
            ("2030-01-31T09:00[Asia/Tokyo]", "leave out the zone"),
        ] {
            let message = text.parse::<Schedule>().unwrap_err().to_string();
            assert!(message.contains(reason), "{text}: {message}");
        }
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn whatever_is_accepted_reads_back_and_moves_forward(
            text in "((\\*|[0-9]|[12][0-9]|L)([-/,][1-9])? ){5}|(daily|weekly|once) [0-9:apm T-]{0,16}|\\PC{0,12}",
            second in 0..4_000_000_000_i64,
        ) {
            if let Ok(schedule) = text.parse::<Schedule>() {
                prop_assert_eq!(&schedule.to_string().parse::<Schedule>().unwrap(), &schedule);
                if matches!(schedule.rule, Rule::Repeating(_)) {
                    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
                    let after = Timestamp::from_second(second).unwrap();
                    let next = schedule.next_after(after, &zone).unwrap();
                    let just_before = next - jiff::SignedDuration::from_millis(1);
                    prop_assert_eq!(schedule.next_after(just_before, &zone), Some(next));
                }
            }
        }
    }
}
