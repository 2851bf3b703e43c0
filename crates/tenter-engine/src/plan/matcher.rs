//! A group's `matcher`, which is compared with the event's subject, such as a tool's name.
//!
//! Claude Code tells a list of exact names from a regex by the characters that it holds.

use std::fmt;
use std::sync::OnceLock;

use super::regex::{JsRegex, TooCostly};
use crate::EventKind;

/// Chooses the events that a group of hooks sees.
#[derive(Debug)]
pub struct Matcher {
    text: String,
    form: MatcherForm,
    regex: OnceLock<JsRegex>,
}

/// How Claude Code reads a matcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatcherForm {
    /// Absent, empty or `*`.
    Everything,
    /// Exact names, separated by `|` or `,`.
    Names,
    /// A JavaScript regex, found anywhere in the subject.
    Regex,
}

impl Matcher {
    /// Reads a matcher of this event. A regex is compiled when it is first needed.
    pub fn new(text: &str, event: EventKind) -> Self {
        let punctuation: &[u8] = if event.spec().narrow_matcher { b"_|" } else { b"_|-, " };
        let form = match text {
            "" | "*" => MatcherForm::Everything,
            _ if text.bytes().all(|b| b.is_ascii_alphanumeric() || punctuation.contains(&b)) => {
                MatcherForm::Names
            }
            _ => MatcherForm::Regex,
        };
        Self { text: text.to_owned(), form, regex: OnceLock::new() }
    }

    /// As written; empty if absent.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How it is read.
    pub fn form(&self) -> MatcherForm {
        self.form
    }

    /// The names in a matcher of the form [`MatcherForm::Names`].
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.text.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty())
    }

    /// Why JavaScript rejects it, in which case it fits nothing.
    pub fn syntax_error(&self) -> Option<&str> {
        if self.form == MatcherForm::Regex { self.regex().syntax_error() } else { None }
    }

    /// Whether it fits this exact text.
    pub fn fits(&self, subject: &str) -> Result<bool, TooCostly> {
        match self.form {
            MatcherForm::Everything => Ok(true),
            MatcherForm::Names => Ok(self.names().any(|name| name == subject)),
            MatcherForm::Regex => self.regex().test(subject),
        }
    }

    /// Whether it fits a tool under its present name or a former one.
    pub fn fits_tool(&self, tool: &str) -> Result<bool, TooCostly> {
        let tool = tenter_rules::canonical_tool(tool);
        for name in [tool].iter().chain(tenter_rules::former_names(tool)) {
            if self.fits(name)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn regex(&self) -> &JsRegex {
        self.regex.get_or_init(|| JsRegex::new(&self.text))
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_list_of_names_is_the_anchored_regex(
            names in prop::collection::vec("[ab_]{1,3}", 1..4),
            separator in " ?[|,] ?",
            subject in "[abA_]{1,3}",
        ) {
            let list = Matcher::new(&names.join(&separator), EventKind::PreToolUse);
            let regex = Matcher::new(&format!("^({})$", names.join("|")), EventKind::PreToolUse);
            prop_assert_eq!(list.form(), MatcherForm::Names);
            prop_assert_eq!(list.fits(&subject), regex.fits(&subject));
        }

        #[test]
        fn a_rejected_regex_fits_nothing(text in "[ab.*+?()|\\[\\]{}\\\\^$1,]{1,10}", subject in "[ab]{0,6}") {
            let matcher = Matcher::new(&text, EventKind::PreToolUse);
            let fits = matcher.fits(&subject);
            prop_assert!(matcher.syntax_error().is_none() || fits == Ok(false));
        }
    }
}
