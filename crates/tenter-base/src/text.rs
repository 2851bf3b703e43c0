//! Small pieces of text for people, and quoting for shells.

use std::error::Error;

/// Trims `text` and cuts it to `most` characters, with an ellipsis if any were dropped.
pub fn head(text: &str, most: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
    let word = plain(word);
    let likeness = |candidate| {
        let candidate = plain(candidate);
        // The edit distance is slow to work out, and most candidates share too few letters.
        let shared = word.chars().filter(|letter| candidate.contains(*letter)).count();
        let longest = word.chars().count().max(candidate.chars().count());
        if shared * 2 < longest {
            return 0.0;
        }
        strsim::normalized_damerau_levenshtein(&word, &candidate)
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    let (score, best) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= 0.6).then_some(best)
}

/// A count with its noun in the right number: "1 hook", "2 hooks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Puts `text` in single quotes, so that a POSIX shell reads it as one literal word.
///
/// Unlike `shlex::try_quote`, it always quotes and always in the same way, so callers can rely on
/// the spelling.
pub fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// An error's message followed by those of its causes. The outermost alone often says too little,
/// as in "error sending request".
pub fn causes(error: &dyn Error) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!([head("éàü", 2), head(" éà\n", 2)], ["éà…", "éà"]);
    }
}
