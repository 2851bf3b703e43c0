//! A task's name, which is also the name of a folder and part of a branch's.

use std::str::FromStr;

use jiff::SignedDuration;

use crate::Error;

const MAX_LENGTH: usize = 60;

/// A task's name. It has only lower-case letters, digits, `-` and `_`, so it is never a path or a
/// flag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(String);

impl Name {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn take_from(object: &mut serde_json::Value) -> Result<Self, Error> {
        let name = object.as_object_mut().and_then(|fields| fields.remove("name"));
        let missing = || Error::Invalid("the task's `name` is missing".into());
        name.as_ref().and_then(|name| name.as_str()).ok_or_else(missing)?.parse()
    }

    /// How late the task's runs start, so that tasks with one schedule do not start together.
    /// It is under a minute, the shortest time between two runs.
    pub fn delay(&self) -> SignedDuration {
        let hash = self.0.bytes().fold(0, |hash, byte| (hash * 257 + i64::from(byte)) % 1_000_003);
        SignedDuration::from_secs(1 + hash % 45)
    }
}

/// `Daily Review` is `daily-review`, as in Claude Desktop.
impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.split_whitespace().collect::<Vec<_>>().join("-").to_lowercase();
        let problem = if name.chars().count() > MAX_LENGTH {
            format!("it is over {MAX_LENGTH} characters long")
        } else if let Some(odd) = name.chars().find(|&c| !c.is_alphanumeric() && !"-_".contains(c))
        {
            format!("it holds {odd:?}; use letters, digits, `-` and `_`")
        } else if !name.starts_with(char::is_alphanumeric) {
            "it must start with a letter or a digit".to_owned()
        } else {
            return Ok(Self(name));
        };
        Err(Error::Invalid(format!("that cannot be a task's name: {problem}")))
    }
}

crate::as_text!(Name, |name| name.0);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn words_become_kebab_case_and_paths_and_flags_are_refused() {
        assert_eq!(" Daily  Révision ".parse::<Name>().unwrap().as_str(), "daily-révision");
        for bad in ["", "..", "a/b", "a\\b", "--help", "a.lock", "a\u{202e}b", &"a".repeat(61)] {
            assert!(bad.parse::<Name>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_name_reads_back_as_itself_and_its_delay_is_small(text in "[\\PC ]{1,4}|[a-zA-Z _-]{1,70}") {
            if let Ok(name) = text.parse::<Name>() {
                prop_assert_eq!(&name.as_str().parse::<Name>().unwrap(), &name);
                prop_assert!((1..60).contains(&name.delay().as_secs()));
            }
        }
    }
}
