//! Recognising the characters with which text can deceive its reader.
//!
//! The terminal and push messages both ask [`is_hidden`]. Two other places are stricter, because a
//! person approves exactly what they show. The page's `text.js` also marks unusual spaces, and
//! joiners outside emoji. The keypad spells out whatever its font cannot draw.

/// Whether `c` acts on a terminal, changes the direction of text, or draws nothing.
///
/// These are the control characters, the line and paragraph separators, and Unicode's
/// `Default_Ignorable_Code_Point`. Newlines and tabs do not count. Nor do the two joiners and the
/// first sixteen variation selectors, which emoji and several scripts need.
pub fn is_hidden(c: char) -> bool {
    if c.is_control() {
        return c != '\n' && c != '\t';
    }
    matches!(
        c,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{3164}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff0}'..='\u{fff8}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_draws_nothing_is_hidden_and_ordinary_text_is_not() {
        assert!("\u{1b}\r\u{9b}\u{200b}\u{202e}\u{2060}\u{3164}\u{e0041}".chars().all(is_hidden));
        assert!(!"a é\n\t漢👩\u{200d}💻❤\u{fe0f}".chars().any(is_hidden));
    }
}
