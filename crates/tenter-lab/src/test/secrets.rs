//! Keeping the values of environment variables out of a saved test.
//!
//! A hook may print any of them, and the tests' file is meant to be committed.

use serde_json::{Value, json};
use tenter_engine::Environment;

/// A shorter value, such as `1` or `on`, would be found in any text by chance.
const SHORTEST: usize = 4;
/// A value of this length counts even in the middle of a word.
const UNMISTAKABLE: usize = 8;
const REMOVED: &str = "***";

/// The variables' names and values, the longest value first.
pub(super) struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub(super) fn of(environment: &Environment) -> Self {
        let mut all = Vec::new();
        for (name, value) in environment.iter() {
            // A report may hold just one line of a value that has several.
            let value = value.to_string_lossy();
            for line in value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST) {
                let name = name.to_string_lossy().into_owned();
                // In JSON, a value's quotes and backslashes are written another way.
                let in_json = json!(line).to_string();
                let escaped = &in_json[1..in_json.len() - 1];
                if escaped != line {
                    all.push((name.clone(), escaped.to_owned()));
                }
                all.push((name, line.to_owned()));
            }
        }
        all.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self(all)
    }

    /// The parts of `text` around any value.
    fn pieces<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut pieces = vec![text];
        for (_, value) in &self.0 {
            pieces = pieces.into_iter().flat_map(|piece| split_around(piece, value)).collect();
        }
        pieces
    }

    /// Text is matched as a substring, so a test can still expect what stands around a value.
    pub(super) fn leave_out_of(&self, expected: &mut Value) {
        match expected {
            Value::Array(items) => items.iter_mut().for_each(|item| self.leave_out_of(item)),
            Value::Object(fields) => {
                fields.retain(|name, _| self.pieces(name).len() == 1);
                fields.values_mut().for_each(|field| self.leave_out_of(field));
            }
            Value::String(_) | Value::Number(_) => {
                let text = expected.as_str().map_or_else(|| expected.to_string(), str::to_owned);
                let pieces = self.pieces(&text);
                if pieces.len() == 1 {
                    return;
                }
                let kept =
                    pieces.iter().map(|piece| piece.trim()).filter(|piece| !piece.is_empty());
                *expected = match kept.collect::<Vec<_>>()[..] {
                    [] => json!({"not": ""}),
                    [only] => json!(only),
                    ref several => json!(several),
                };
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// For text that a test gives, where a value can only be replaced.
    pub(super) fn blank_out_of(&self, given: &mut Value) {
        match given {
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank_out_of(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.blank_out_of(field)),
            Value::String(text) => *text = self.pieces(text).join(REMOVED),
            _ => {}
        }
    }

    /// A variable that looks like a credential, and whose value is in `text`.
    pub(super) fn credential_in(&self, text: &str) -> Option<&str> {
        const MARKS: [&str; 6] = ["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "AUTH"];
        let is_named_so = |name: &str| MARKS.iter().any(|mark| name.to_uppercase().contains(mark));
        let mut credentials = self.0.iter().filter(|(name, value)| {
            (is_named_so(name) && value.len() >= UNMISTAKABLE) || is_url_with_password(value)
        });
        credentials.find(|(_, value)| text.contains(value)).map(|(name, _)| name.as_str())
    }
}

/// As `DATABASE_URL` often is.
fn is_url_with_password(value: &str) -> bool {
    let Some((_, address)) = value.split_once("://") else { return false };
    let server = address.split('/').next().unwrap_or_default();
    server.split_once('@').is_some_and(|(user, _)| user.contains(':'))
}

fn split_around<'a>(text: &'a str, value: &str) -> Vec<&'a str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(value) {
        let end = at + value.len();
        let is_in_word = text[..at].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if value.len() >= UNMISTAKABLE || !is_in_word {
            pieces.push(&text[start..at]);
            start = end;
        }
    }
    pieces.push(&text[start..]);
    pieces
}

/// The names that a script for `CLAUDE_ENV_FILE` sets, each as `NAME=`. Its values may come from
/// anywhere, so none is kept.
pub(super) fn names_set_by(script: &str) -> Value {
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    // Only `export` marks a line as an assignment: the lines of a long value can look like one.
    let exported = script.lines().filter_map(|line| line.trim().strip_prefix("export "));
    let names = exported.filter_map(|line| Some(line.split_once('=')?.0.trim())).filter(is_name);
    let names: Vec<_> = names.map(|name| format!("{name}=")).collect();
    if names.is_empty() { json!({"not": ""}) } else { json!(names) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::test::expect::fits;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn what_is_left_still_fits_and_holds_no_value(
            secret in "[A-Z0-9é]{8,12}",
            around in prop::collection::vec("[a-c =]{0,5}", 2..5),
        ) {
            let secrets = Secrets::of(&[("ANY", &secret)].into_iter().collect());
            let actual = json!({"command": around.join(&secret), "more": [secret]});
            let (mut expected, mut given) = (actual.clone(), actual.clone());
            secrets.leave_out_of(&mut expected);
            secrets.blank_out_of(&mut given);
            let both = json!([expected, given]).to_string();
            prop_assert!(!both.contains(&secret));
            prop_assert!(fits(&expected, &actual) && fits(&expected, &given));
        }
    }
}
