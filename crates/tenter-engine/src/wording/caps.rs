//! How Claude Code shortens and escapes a hook's text on its way to the model.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use crate::js;

/// UTF-16 units in one piece of context.
pub const TEXT: usize = 10_000;
/// UTF-16 units in the reason for a block.
pub(super) const REASON: usize = 50_000;
/// UTF-16 units that all hooks together may give the classifier.
pub(super) const CLASSIFIER: usize = 2_000;
const PREVIEW: usize = 2_000;

/// What stands in for `text` once it has been saved to a file.
pub(crate) fn spilled(text: &str, saved: io::Result<PathBuf>) -> String {
    let mut preview = js::head(text, PREVIEW);
    if let Some(end) = preview.rfind('\n').filter(|&end| end > preview.len() / 2) {
        preview = &preview[..end];
    }
    let size = format!("{:.1}", js::length(text) as f64 / 1024.0);
    let place = match saved {
        Ok(path) => format!("Full output saved to: {}", path.display()),
        Err(error) => format!("It could not be saved: {error}"),
    };
    format!(
        "<persisted-output>\nOutput too large ({}KB). {place}\n\nPreview (first 2KB):\n{preview}\n...\n</persisted-output>",
        size.trim_end_matches(".0"),
    )
}

/// A reason that is over its cap keeps both its ends, before the notice of where it is saved.
pub(super) fn both_ends(reason: &str) -> String {
    let (head, tail) = (js::head(reason, REASON / 2), js::tail(reason, REASON / 2));
    let cut = js::length(reason) - REASON;
    format!("{head}\n\n... [{cut} characters truncated] ...\n\n{tail}\n\n")
}

/// PreCompact's instructions are cut, not saved.
pub(super) fn cut_instructions(text: &str, command: &str) -> Option<String> {
    let length = js::length(text);
    (length > TEXT).then(|| {
        let kept = js::head(text, TEXT);
        format!("{kept}\n\n[PreCompact hook [{command}] output cut: {length} characters is over the {TEXT}-character limit]")
    })
}

/// Keeps a hook's text from opening or closing Claude Code's own `system-reminder` blocks.
pub(crate) fn escape_reminder_tags(text: &str) -> Cow<'_, str> {
    const TAG: &str = "system-reminder";
    let opens_tag = |at: usize| {
        let name = text[at + 1..].strip_prefix('/').unwrap_or(&text[at + 1..]);
        name.get(..TAG.len()).is_some_and(|name| name.eq_ignore_ascii_case(TAG))
    };
    let mut escaped = String::new();
    let mut copied = 0;
    for (at, _) in text.match_indices('<').filter(|(at, _)| opens_tag(*at)) {
        escaped.extend([&text[copied..at], "&lt;"]);
        copied = at + 1;
    }
    if copied == 0 { text.into() } else { (escaped + &text[copied..]).into() }
}

/// Whether a `terminalSequence` is only titles, notifications and bells.
pub(super) fn is_harmless(sequence: &str) -> bool {
    let mut rest = sequence.trim_start_matches('\x07');
    while !rest.is_empty() {
        let Some((body, after)) = rest
            .strip_prefix("\x1b]")
            .and_then(|osc| Some(osc.split_at(osc.find(char::is_control)?)))
        else {
            return false;
        };
        let is_listed =
            matches!(body.split(';').next(), Some("0" | "1" | "2" | "9" | "99" | "777"));
        match after.strip_prefix('\x07').or_else(|| after.strip_prefix("\x1b\\")) {
            Some(after) if is_listed => rest = after.trim_start_matches('\x07'),
            _ => return false,
        }
    }
    !sequence.is_empty()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_preview_ends_on_a_line() {
        let text = "line\n".repeat(4000);
        let shown = spilled(&text, Ok("/saved.txt".into()));
        assert!(shown.contains("(19.5KB). Full output saved to: /saved.txt"), "{shown}");
        assert!(shown.ends_with("line\n...\n</persisted-output>"));
    }

    #[test]
    fn only_titles_notifications_and_bells_pass() {
        for fine in ["\x07", "\x1b]0;title\x07", "\x1b]777;notify;a;b\x1b\\\x07\x1b]9;é\x07"] {
            assert!(is_harmless(fine), "{fine:?}");
        }
        for void in [
            "",
            "text",
            "\x1b[2J",
            "\x1b]52;c;AA\x07",
            "\x1b]0;open",
            "\x1b]0;a\x1b[2J\x07",
            "\x1b]0;a\u{9b}\x07",
        ] {
            assert!(!is_harmless(void), "{void:?}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_reminder_tag_survives(text in "(<|/|system-reminder|System-Reminder|é|>){0,10}") {
            let escaped = escape_reminder_tags(&text).to_lowercase();
            prop_assert!(!escaped.contains("<system-reminder") && !escaped.contains("</system-reminder"));
            prop_assert_eq!(escaped.replace("&lt;", "<"), text.to_lowercase());
        }
    }
}
