//! Cutting text down for tiles and logs. What a person approves is never cut.

pub(crate) use tenter_base::head;

/// The last `most` characters.
pub(crate) fn tail(text: &str, most: usize) -> String {
    match text.char_indices().nth_back(most) {
        Some((at, last_cut)) => format!("…{}", &text[at + last_cut.len_utf8()..]),
        None => text.to_owned(),
    }
}

/// The last part of a path, which may be from another system.
pub(crate) fn folder_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// A program's output without the codes that colour it in a terminal.
pub fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// The paragraph in which a message asks something, if that is its last one or the last before a
/// list of choices.
pub(crate) fn closing_question(message: &str) -> Option<&str> {
    let is_item = |line: &str| {
        let unnumbered = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
        ["- ", "* ", ". ", ") "].iter().any(|marker| unnumbered.starts_with(marker))
    };
    let mut paragraphs = message.trim().rsplit("\n\n");
    let mut last = paragraphs.next()?;
    if is_item(last) && !asks(last) {
        last = paragraphs.next()?;
    }
    (asks(last) && !last.contains("```")).then_some(last.trim())
}

/// Whether a sentence ends in a question mark, outside code.
fn asks(paragraph: &str) -> bool {
    let mut words = paragraph.split('`').step_by(2).flat_map(str::split_whitespace);
    let ends_in_mark = |word: &str| word.trim_end_matches(['*', '_', ')']).ends_with('?');
    words.any(ends_in_mark) || paragraph.contains(['？', '؟'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_question_at_the_end_counts() {
        for (message, question) in [
            ("Done.\n\n**Shall I push?** Let me know.", Some("**Shall I push?** Let me know.")),
            ("Which one?\n\n1. Redis\n2. Memory", Some("Which one?")),
            ("Why did it fail?\n\nThe clock. Fixed.", None),
            ("It now uses `parse()?` and calls /a?b=1.", None),
            ("Fixed:\n\n```\nlet a = b?\n```", None),
        ] {
            assert_eq!(closing_question(message), question, "{message}");
        }
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!((tail("éàü", 2), tail("àü", 2)), ("…àü".into(), "àü".into()));
        assert_eq!(["/a/b/", r"C:\a\b", "/"].map(folder_name), ["b", "b", "/"]);
    }
}
