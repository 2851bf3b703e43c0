//! Text and JSON as JavaScript sees them.
//!
//! Claude Code trims, measures and parses by JavaScript's rules, which differ from Rust's in small
//! ways: lengths are in UTF-16 units, for one. Those differences can change a verdict, so code that
//! predicts Claude Code uses these functions in place of the standard library's.

use std::borrow::Cow;

use serde_json::Value;

/// `String.prototype.trim`. Unlike `str::trim`, it removes a byte order mark and leaves U+0085.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'))
}

/// `String.prototype.length`.
pub fn length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The longest start of `text` within `units` UTF-16 units.
pub fn head(text: &str, units: usize) -> &str {
    let mut used = 0;
    let end = text.find(|c: char| {
        used += c.len_utf16();
        used > units
    });
    &text[..end.unwrap_or(text.len())]
}

/// The longest end of `text` within `units` UTF-16 units.
pub fn tail(text: &str, units: usize) -> &str {
    let mut used = 0;
    let dropped = text.trim_end_matches(|c: char| {
        used += c.len_utf16();
        used <= units
    });
    &text[dropped.len()..]
}

/// `JSON.parse`.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(&without_lone_surrogates(text))
}

/// Reads JSON as Claude Code does: after any byte order mark, and with U+FFFD for invalid UTF-8.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    // Validating is several times quicker than the lossy conversion, and nearly all input is valid.
    match str::from_utf8(bytes) {
        Ok(text) => parse(trim(text)),
        Err(_) => parse(trim(&String::from_utf8_lossy(bytes))),
    }
}

/// Whether [`parse`] failed on valid JSON that is too deep or holds too large a number.
pub fn is_past_limit(error: &serde_json::Error) -> bool {
    let message = error.to_string();
    message.starts_with("recursion limit") || message.starts_with("number out of range")
}

/// Replaces each escaped half of a surrogate pair, as left by cutting an emoji, with `\ufffd`.
///
/// JavaScript accepts such a half, but a Rust string cannot hold one. The replacement is as long as
/// the original, so byte offsets into the text stay valid.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit_at(at) {
            Some(0xD800..=0xDBFF) if matches!(unit_at(at + 6), Some(0xDC00..=0xDFFF)) => {
                next = at + 12;
            }
            Some(0xD800..=0xDFFF) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    mended
}

/// `String(value)`.
pub fn to_string(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(to_string).collect::<Vec<_>>().join(","),
        Value::Object(_) => "[object Object]".to_owned(),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use tenter_testing::seeded;

    #[test]
    fn half_an_emoji_is_read() {
        assert_eq!(parse(r#""a\ud83d b\udc00""#).unwrap(), "a\u{fffd} b\u{fffd}");
        assert_eq!(parse(r#""\ud83d\ude00""#).unwrap(), "😀");
        assert_eq!(parse(r#""\\ud83d""#).unwrap(), "\\ud83d");
    }

    #[test]
    fn depth_is_a_limit_and_a_typo_is_not() {
        let deep = "[".repeat(200) + &"]".repeat(200);
        assert!(is_past_limit(&parse(&deep).unwrap_err()));
        assert!(is_past_limit(&parse("1e999").unwrap_err()));
        assert!(!is_past_limit(&parse("{nope}").unwrap_err()));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_escaped_units_read_as_lossy_utf16(units in prop::collection::vec(
            prop_oneof![0xD7FEu16..0xE002, any::<u16>()], 0..8,
        )) {
            let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            let parsed = parse(&format!("\"{escaped}\"")).unwrap();
            prop_assert_eq!(parsed, String::from_utf16_lossy(&units));
        }

        #[test]
        fn head_is_the_longest_start_that_fits(text in "\\PC{0,20}", units in 0usize..30) {
            let start = head(&text, units);
            prop_assert!(length(start) <= units);
            if let Some(next) = text[start.len()..].chars().next() {
                prop_assert!(length(start) + next.len_utf16() > units);
            }
        }
    }
}
