//! What taking a branch says about the event, judged by how its condition is written.
//!
//! The linter uses it to tell a guard that exits because it found something from one that exits
//! because the event was empty or about another tool. The same spellings serve all three languages.

use tenter_engine::tools::rules::BUILT_IN_TOOLS;

use crate::text::{contains_any, starts_with_any, without_quotes};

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

#[rustfmt::skip]
const SEARCHES: &[&str] = &[
    "=~", "==", " = ", " in ", "grep ", "search(", "match(", ".test(", "includes(", "startswith(",
    "endswith(", "startsWith(", "endsWith(",
];
const NEGATED_SEARCHES: [&str; 4] = ["!=", " not in ", "grep -v", "grep -qv"];
const EMPTY_VALUES: [&str; 4] = ["", "null", "None", "undefined"];

impl Sense {
    /// What it means that `condition` holds, or does not. `is_event` says whether a variable holds a
    /// part of the event. Of a condition's parts, the one that says most counts.
    pub(crate) fn of(condition: &str, holds: bool, is_event: &dyn Fn(&str) -> bool) -> Self {
        let joints = [" or ", " and ", "||", "&&"];
        // Looking for a text is quicker than splitting at it, and most conditions have one part.
        match joints.iter().find(|joint| condition.contains(**joint)) {
            Some(joint) => {
                let senses = condition.split(joint).map(|part| Self::of(part, holds, is_event));
                senses.max().unwrap_or_default()
            }
            None => Self::of_simple_condition(condition, holds, is_event),
        }
    }

    /// What it means that an arm of a `case` is taken.
    pub(crate) fn of_pattern(pattern: &str) -> Self {
        match without_quotes(pattern) {
            "*" => Self::Unknown,
            bare if EMPTY_VALUES.contains(&bare) => Self::Absent,
            _ => Self::Found,
        }
    }

    fn of_simple_condition(text: &str, mut holds: bool, is_event: &dyn Fn(&str) -> bool) -> Self {
        // Negations are folded into `holds`, which then says whether the positive form is true.
        let mut text = text.trim_end_matches([')', ']', ';', ' ', '\n']);
        loop {
            text = text.trim_start_matches(['(', '[', ' ', '\n']);
            if let Some(rest) = text.strip_prefix("test ") {
                text = rest;
            }
            let Some(rest) = text.strip_prefix("not ").or(text.strip_prefix('!')) else { break };
            text = rest;
            holds = !holds;
        }
        if contains_any(text, &NEGATED_SEARCHES) || text.starts_with("-z ") {
            holds = !holds;
        }

        match compared_with(text) {
            Some(right) if EMPTY_VALUES.contains(&right) && holds => Self::Absent,
            // A status or a flag is about some check, which may itself have gone wrong.
            Some("false" | "False") => Self::Unknown,
            Some(right) if right.parse::<i64>().is_ok() => Self::Unknown,
            Some(right) if BUILT_IN_TOOLS.contains(&right) && !holds => Self::Irrelevant,
            Some(right) if BUILT_IN_TOOLS.contains(&right) => Self::Unknown,
            None if !holds && (starts_with_any(text, &["-n ", "-z "]) || is_event(text)) => {
                Self::Absent
            }
            _ if holds && contains_any(text, SEARCHES) => Self::Found,
            _ => Self::Unknown,
        }
    }
}

/// The right side of a test for equality, without its quotes.
fn compared_with(condition: &str) -> Option<&str> {
    let (_, right) = condition.rsplit_once('=')?;
    contains_any(condition, &["==", "!=", " = "]).then(|| without_quotes(right.trim()))
}

/// Whether a condition holds once a count has grown to a limit, as `failures >= 3` does.
pub(crate) fn is_count_reached(condition: &str) -> bool {
    const COUNTS: [&str; 6] = ["count", "fail", "attempt", "tries", "streak", "consecutive"];
    const SIGNS: [&str; 4] = [" >= ", " > ", " -ge ", " -gt "];
    if !condition.contains('>') && !condition.contains('-') {
        return false;
    }
    let Some((count, limit)) = SIGNS.iter().find_map(|sign| condition.split_once(sign)) else {
        return false;
    };
    contains_any(&count.to_lowercase(), &COUNTS) && !limit.starts_with(['0', '1'])
}

/// Whether a text reads as said to a model, and not to the person who watches it.
pub fn sounds_like_an_instruction(text: &str) -> bool {
    #[rustfmt::skip]
    const PHRASES: &[&str] = &[
        "always ", "be sure to", "before you", "do not ", "don't ", "important:", "instead of",
        "make sure", "never ", "remember ", "reminder:", "the user", "you must", "you should",
    ];
    const VERBS: [&str; 7] = ["avoid", "consider", "ensure", "follow", "prefer", "run", "use"];
    // A person is told to type a slash command, or to install or set up something.
    const FOR_A_PERSON: [&str; 7] =
        [" /", "`/", "install", "login", "setup", "to update", "upgrade"];
    let text = text.to_lowercase();
    let start = text.trim_start_matches(|c: char| !c.is_alphabetic());
    let is_imperative = start.split_once(' ').is_some_and(|(verb, _)| VERBS.contains(&verb));
    contains_any(&text, PHRASES) || (is_imperative && !contains_any(&text, &FOR_A_PERSON))
}
