//! Patterns in which `*` is any text.

/// Whether all of `text` fits `pattern`, where `*` is any text and nothing else is special.
///
/// Takes time linear in the length of both.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    pieces_match(pattern.split('*'), text)
}

/// Whether `text` is these literal pieces in order, with anything between them.
pub(super) fn pieces_match<'p>(
    mut pieces: impl DoubleEndedIterator<Item = &'p str>,
    text: &str,
) -> bool {
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    // The earliest place for each piece leaves the most room for the others: no backtracking.
    rest.strip_suffix(last)
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn by_definition(pattern: &[char], text: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['*', rest @ ..] => (0..=text.len()).any(|skip| by_definition(rest, &text[skip..])),
            [first, rest @ ..] => text.first() == Some(first) && by_definition(rest, &text[1..]),
        }
    }

    proptest! {
        #![proptest_config(crate::repeatable())]

        #[test]
        fn agrees_with_the_definition(pattern in "[aé*]{0,6}", text in "[aé]{0,7}") {
            let chars = |text: &str| text.chars().collect::<Vec<_>>();
            let expected = by_definition(&chars(&pattern), &chars(&text));
            prop_assert_eq!(wildcard_match(&pattern, &text), expected);
        }
    }
}
