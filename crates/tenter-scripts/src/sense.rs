//! What taking a branch says about the event, judged by how its condition is written.

use tenter_engine::tools::rules::BUILT_IN_TOOLS;

/// What taking a branch says about the event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sense {
    /// A part of the event is empty.
    Absent,
    /// It is about some other tool.
    Irrelevant,
    /// Nothing.
    #[default]
    Unknown,
    /// It holds something that the code looks for.
    Found,
}

const SEARCHES: &str = "=~|==| = | in |grep |search(|match(|.test(|includes(|startswith(|endswith(|startsWith(|endsWith(";
const NOTHING: [&str; 4] = ["", "null", "None", "undefined"];

impl Sense {
    /// `is_event` says whether a variable holds a part of the event.
    pub(crate) fn of(condition: &str, holds: bool, is_event: &dyn Fn(&str) -> bool) -> Self {
        let parts = [" or ", " and ", "||", "&&"].iter().fold(vec![condition], |parts, joint| {
            parts.into_iter().flat_map(|part| part.split(joint)).collect()
        });
        parts.into_iter().map(|part| Self::of_one(part, holds, is_event)).max().unwrap_or_default()
    }

    /// The same for an arm of a `case`.
    pub(crate) fn of_pattern(pattern: &str) -> Self {
        match pattern.trim_matches(['"', '\'']) {
            "*" => Self::Unknown,
            bare if NOTHING.contains(&bare) => Self::Absent,
            _ => Self::Found,
        }
    }

    fn of_one(text: &str, mut holds: bool, is_event: &dyn Fn(&str) -> bool) -> Self {
        let mut text = text.trim_end_matches([')', ']', ';', ' ', '\n']);
        loop {
            text = text.trim_start_matches(['(', '[', ' ', '\n']).trim_start_matches("test ");
            let Some(rest) = text.strip_prefix("not ").or(text.strip_prefix('!')) else { break };
            (text, holds) = (rest, !holds);
        }
        let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        holds ^= has(&["!=", " not in ", "grep -v", "grep -qv"]) || text.starts_with("-z ");
        let compared = text.rsplit_once('=').filter(|_| has(&["==", "!=", " = "]));
        let compared = compared.map(|(_, right)| right.trim().trim_matches(['"', '\'']));
        let is_presence = text.starts_with("-n ") || text.starts_with("-z ") || is_event(text);
        match compared {
            Some(right) if NOTHING.contains(&right) && holds => Self::Absent,
            // A status or a flag is about some check, which may itself have gone wrong.
            Some("false" | "False") => Self::Unknown,
            Some(right) if right.parse::<i64>().is_ok() => Self::Unknown,
            Some(right) if BUILT_IN_TOOLS.contains(&right) && !holds => Self::Irrelevant,
            Some(right) if BUILT_IN_TOOLS.contains(&right) => Self::Unknown,
            None if is_presence && !holds => Self::Absent,
            _ if holds && SEARCHES.split('|').any(|search| text.contains(search)) => Self::Found,
            _ => Self::Unknown,
        }
    }
}

/// Whether a condition holds once a count has grown to a limit, as `failures >= 3` does.
pub(crate) fn is_count_reached(condition: &str) -> bool {
    const COUNTS: [&str; 6] = ["count", "fail", "attempt", "tries", "streak", "consecutive"];
    if !condition.contains(['>', '-']) {
        return false;
    }
    let halves =
        [" >= ", " > ", " -ge ", " -gt "].iter().find_map(|sign| condition.split_once(sign));
    halves.is_some_and(|(left, right)| {
        let left = left.to_lowercase();
        COUNTS.iter().any(|word| left.contains(word)) && !right.starts_with(['0', '1'])
    })
}

/// Whether a text reads as said to a model, and not to the person who watches it.
pub fn sounds_like_an_instruction(text: &str) -> bool {
    #[rustfmt::skip]
    const PHRASES: &[&str] = &[
        "always ", "be sure to", "before you", "do not ", "don't ", "important:", "instead of",
        "make sure", "never ", "remember ", "reminder:", "the user", "you must", "you should",
    ];
    const VERBS: [&str; 7] = ["avoid", "consider", "ensure", "follow", "prefer", "run", "use"];
    let lower = text.to_lowercase();
    // A person is told to type a slash command, or to install or set up something.
    let is_for_a_person = [" /", "`/", "install", "login", "setup", "to update", "upgrade"]
        .iter()
        .any(|words| lower.contains(words));
    let start = lower.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_imperative = start.split_once(' ').is_some_and(|(verb, _)| VERBS.contains(&verb));
    PHRASES.iter().any(|words| lower.contains(words)) || (is_imperative && !is_for_a_person)
}
