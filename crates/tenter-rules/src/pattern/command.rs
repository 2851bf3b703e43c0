//! Patterns for shell commands.

use super::wildcard::pieces_match;

/// The specifier of `Bash(...)`.
#[derive(Clone, Debug)]
pub(crate) enum CommandPattern {
    Exact(String),
    /// `words *` or `words:*`: these words, then the end or more words.
    Prefix(String),
    /// The literal text around each `*`.
    Wildcard(Vec<String>),
}

impl CommandPattern {
    /// Parses a permission rule's pattern. Unlike a condition's, one without a wildcard is taken
    /// exactly as written, so `\*` is not an escape.
    pub(crate) fn for_rule(text: &str) -> Self {
        match Self::for_condition(text) {
            Self::Exact(_) => Self::Exact(text.to_owned()),
            other => other,
        }
    }

    pub(crate) fn for_condition(text: &str) -> Self {
        if let Some(words) = text.strip_suffix(":*").filter(|words| !words.is_empty()) {
            return Self::Prefix(words.to_owned());
        }
        let mut pieces = Vec::new();
        let mut piece = String::new();
        let mut chars = text.trim().chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '\\' if chars.next_if_eq(&'*').is_some() => piece.push('*'),
                '*' => pieces.push(std::mem::take(&mut piece)),
                ' ' if piece.ends_with(' ') => {}
                _ => piece.push(c),
            }
        }
        match pieces.as_slice() {
            [] => Self::Exact(piece),
            [words] if piece.is_empty() && words.ends_with(' ') => {
                Self::Prefix(words.trim_end().to_owned())
            }
            _ => {
                pieces.push(piece);
                Self::Wildcard(pieces)
            }
        }
    }

    pub(crate) fn fits(&self, command: &str) -> bool {
        match self {
            Self::Exact(text) => command == text,
            Self::Prefix(words) => command
                .strip_prefix(words.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
            Self::Wildcard(pieces) => pieces_match(pieces.iter().map(String::as_str), command),
        }
    }

    pub(crate) fn is_exact(&self) -> bool {
        matches!(self, Self::Exact(_))
    }

    /// It holds a shell operator, so only a whole command line could fit.
    pub(crate) fn spans_commands(&self) -> bool {
        let has_operator = |text: &String| text.contains(['|', '&', ';']);
        match self {
            Self::Exact(text) | Self::Prefix(text) => has_operator(text),
            Self::Wildcard(pieces) => pieces.iter().any(has_operator),
        }
    }

    /// Its literal words, without which no command fits.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let pieces = match self {
            Self::Exact(text) | Self::Prefix(text) => std::slice::from_ref(text),
            Self::Wildcard(pieces) => pieces,
        };
        pieces.iter().flat_map(|piece| piece.split_whitespace())
    }

    /// The pattern is `x *`, `x:*` or `x*`, so a command's name alone decides.
    pub(crate) fn is_name_only(&self) -> bool {
        let name = match self {
            Self::Prefix(words) => words,
            Self::Wildcard(pieces) if pieces.len() == 2 && pieces[1].is_empty() => &pieces[0],
            _ => return false,
        };
        !name.contains(' ')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_wildcard_keeps_the_word_boundary() {
        for (pattern, fitting) in
            [("x *", [true, true, false]), ("x:*", [true, true, false]), ("x*", [true; 3])]
        {
            let parsed = CommandPattern::for_rule(pattern);
            assert_eq!(["x", "x y", "xy"].map(|text| parsed.fits(text)), fitting, "{pattern}");
            assert!(parsed.is_name_only());
        }
    }

    #[test]
    fn the_last_words_are_optional_only_after_a_sole_wildcard() {
        assert!(!CommandPattern::for_rule("a * x *").fits("a b x"));
        assert!(CommandPattern::for_rule("a * x *").fits("a b x y"));
    }
}
