//! JavaScript regexes, with a bound on their work.
//!
//! `regress` has JavaScript's exact rules but cannot be interrupted. It judges syntax, and runs
//! every pattern whose worst case is small. The rare rest, such as `(\w+)*$`, run on `fancy-regex`,
//! which counts its steps.

use std::sync::OnceLock;

use crate::limits;

/// A matcher needs more than [`limits::REGEX_STEPS`] steps, or is nested too deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is past the limit of {} steps or {} levels", limits::REGEX_STEPS, limits::NESTING)]
pub struct TooCostly;

#[derive(Debug)]
pub(crate) struct JsRegex {
    pattern: String,
    /// `None` if the pattern is too deep to parse.
    exact: Option<Result<regress::Regex, String>>,
    counted: OnceLock<Option<fancy_regex::Regex>>,
}

impl JsRegex {
    pub(crate) fn new(pattern: &str) -> Self {
        let is_shallow = paths(pattern, 1.0).is_some();
        let compile = || regress::Regex::new(pattern).map_err(|error| error.to_string());
        Self {
            pattern: pattern.to_owned(),
            exact: is_shallow.then(compile),
            counted: OnceLock::new(),
        }
    }

    pub(super) fn syntax_error(&self) -> Option<&str> {
        self.exact.as_ref()?.as_ref().err().map(String::as_str)
    }

    pub(crate) fn test(&self, subject: &str) -> Result<bool, TooCostly> {
        let Ok(exact) = self.exact.as_ref().ok_or(TooCostly)? else {
            return Ok(false);
        };
        // A search may start at any position, so the paths from one start are multiplied by their
        // number.
        let positions = subject.len() as f64 + 1.0;
        let worst = paths(&self.pattern, positions).ok_or(TooCostly)? * positions;
        if worst <= limits::REGEX_STEPS as f64 {
            Ok(exact.find(subject).is_some())
        } else {
            self.test_counting_steps(subject)
        }
    }

    fn test_counting_steps(&self, subject: &str) -> Result<bool, TooCostly> {
        let counted = self.counted.get_or_init(|| {
            let mut builder = fancy_regex::RegexBuilder::new(&self.pattern);
            builder.backtrack_limit(limits::REGEX_STEPS).build().ok()
        });
        counted.as_ref().ok_or(TooCostly)?.is_match(subject).map_err(|_| TooCostly)
    }
}

/// How many paths lead through the part of a group that has been read so far.
#[derive(Clone, Copy)]
struct PathCount {
    earlier_branches: f64,
    branch: f64,
    last_atom: f64,
}

impl PathCount {
    const START: Self = Self { earlier_branches: 0.0, branch: 1.0, last_atom: 1.0 };

    fn push(&mut self, atom: f64) {
        self.branch *= self.last_atom;
        self.last_atom = atom;
    }

    fn total(self) -> f64 {
        self.earlier_branches + self.branch * self.last_atom
    }
}

/// An upper bound on the paths that a backtracking search tries from one start, if a repetition
/// can end at `positions` places. `None` if the pattern is nested too deep.
fn paths(pattern: &str, positions: f64) -> Option<f64> {
    let mut outer = Vec::new();
    let mut count_so_far = PathCount::START;
    let mut bytes = pattern.bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
                count_so_far.push(1.0);
            }
            b'[' => {
                while let Some(inner) = bytes.next().filter(|&inner| inner != b']') {
                    if inner == b'\\' {
                        bytes.next();
                    }
                }
                count_so_far.push(1.0);
            }
            b'(' if outer.len() == limits::NESTING => return None,
            b'(' => {
                bytes.next_if_eq(&b'?');
                outer.push(std::mem::replace(&mut count_so_far, PathCount::START));
            }
            b')' => {
                let group = count_so_far.total();
                count_so_far = outer.pop().unwrap_or(count_so_far);
                count_so_far.push(group);
            }
            b'|' => {
                count_so_far =
                    PathCount { earlier_branches: count_so_far.total(), ..PathCount::START }
            }
            b'?' => count_so_far.last_atom += 1.0,
            b'*' | b'+' | b'{' => {
                // A count such as `(){99999999}` takes that many steps even on no text.
                let mut count = 0.0;
                while byte == b'{'
                    && let Some(digit) = bytes.next_if(u8::is_ascii_digit)
                {
                    count = count * 10.0 + f64::from(digit - b'0');
                }
                // Repeating something that can match in several ways takes exponential time.
                let is_ambiguous = count_so_far.last_atom > 1.0;
                count_so_far.last_atom =
                    if is_ambiguous { f64::INFINITY } else { positions + count };
                bytes.next_if_eq(&b'?');
            }
            _ => count_so_far.push(1.0),
        }
    }
    Some(count_so_far.total())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn an_exponential_pattern_is_answered_or_refused() {
        let subject = "a".repeat(60) + "-";
        assert_eq!(JsRegex::new(r"^(\w+)*$").test(&subject), Ok(false));
        assert_eq!(JsRegex::new(r"^(a|aa)+-$").test(&subject), Ok(true));
        assert_eq!(JsRegex::new(r"^(a+)+\1$").test(&subject), Err(TooCostly));
        assert_eq!(JsRegex::new(&"(".repeat(100_000)).test("a"), Err(TooCostly));
    }

    #[test]
    fn everyday_patterns_stay_on_the_exact_engine() {
        for pattern in
            ["mcp__.*__write.*", "^((?!Bash).)*$", "mcp__a__.*|mcp__b__.*|mcp__c__.*|mcp__d__.*"]
        {
            assert!(paths(pattern, 65.0).unwrap() * 65.0 < limits::REGEX_STEPS as f64, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn both_engines_agree(
            pattern in r"\^?((\((\?:)?([ab.]|\\w)[*+?]?(\|[ab_]+)?\)|[ab.])[*+?]?|\(\?![ab]\)){1,3}\$?",
            subject in "[ab_-]{0,8}",
        ) {
            let exact = regress::Regex::new(&pattern).unwrap().find(&subject).is_some();
            prop_assert_eq!(JsRegex::new(&pattern).test_counting_steps(&subject), Ok(exact));
        }
    }
}
