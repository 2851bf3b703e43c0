//! Small tests on text, by which the readers recognise common ways of writing things.

/// Whether `text` contains any of `parts`.
pub(crate) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Whether `text` starts with any of `prefixes`.
pub(crate) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

pub(crate) fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The text without the single or double quotes around it.
pub(crate) fn without_quotes(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}
