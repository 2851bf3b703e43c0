//! Spellings that make Claude Code give up before it parses. It looks for them in the bare text, so
//! they count inside quotes, comments and here-documents too.

/// Whether Claude Code refuses to read this command line.
pub(super) fn is_unreadable(source: &str) -> bool {
    source.contains(is_odd_character)
        || escapes_a_blank(source)
        || has_zsh_syntax(source)
        || has_quote_after_brace(source)
}

/// Whether a word that is not wholly in quotes looks like `{a,b}` or `{1..3}`.
pub(super) fn looks_like_brace_pattern(typed: &str) -> bool {
    typed.split(char::is_whitespace).any(|part| {
        let inside = part.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}'));
        inside.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
    })
}

fn is_odd_character(c: char) -> bool {
    let is_invisible = c.is_control() || c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    is_invisible && !matches!(c, ' ' | '\t' | '\n')
}

/// A line may be continued only after a blank.
fn escapes_a_blank(source: &str) -> bool {
    let joins_words = |(at, _): (usize, &str)| {
        let before = source[..at].trim_end_matches('\\');
        let is_escaped = (at - before.len()) % 2 == 1;
        !is_escaped && !before.is_empty() && !source[..at].ends_with([' ', '\t'])
    };
    source.contains("\\ ")
        || source.contains("\\\t")
        || source.match_indices("\\\n").any(joins_words)
}

/// In zsh, `=name` is the path of a program, `<1-9>` a range of numbers, and `~[a]` a folder.
fn has_zsh_syntax(source: &str) -> bool {
    let names_a_program = |(at, _): (usize, &str)| {
        let starts_word = at == 0 || source[..at].ends_with([' ', '\t', '\n', ';', '&', '|']);
        starts_word && source[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    };
    let opens_range = |rest: &str| {
        let end = rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('-');
        end.is_some_and(|end| end.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('>'))
    };
    source.contains("~[")
        || source.match_indices('=').any(names_a_program)
        || source.split('<').skip(1).any(opens_range)
}

/// Whether a quote follows an unquoted `{` before any `}`. Quotes are followed through the whole
/// text, so JSON or code in a here-document usually has one.
fn has_quote_after_brace(source: &str) -> bool {
    let (mut quote, mut in_comment, mut is_escaped) = (None, false, false);
    let (mut in_braces, mut previous) = (false, b'\n');
    for byte in source.bytes() {
        match byte {
            b'{' if quote.is_none() => in_braces = true,
            b'}' => in_braces = false,
            b'\'' | b'"' if in_braces => return true,
            _ => {}
        }
        match byte {
            _ if is_escaped => is_escaped = false,
            _ if in_comment => in_comment = byte != b'\n',
            b'\\' => is_escaped = quote != Some(b'\''),
            _ if quote == Some(byte) => quote = None,
            _ if quote.is_some() => {}
            b'\'' | b'"' | b'`' => quote = Some(byte),
            b'#' => in_comment = b" \t\n;|&()<>".contains(&previous),
            _ => {}
        }
        previous = byte;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brace_counts_only_outside_quotes() {
        assert!(is_unreadable("cat <<'E'\n{\"a\": 1}\nE"));
        assert!(!is_unreadable("# it's fine\njq '{\"a\": 1}' {} 'b'"));
    }

    #[test]
    fn a_line_is_continued_only_after_a_blank() {
        assert!(is_unreadable("a b\\\nc"));
        assert!(!is_unreadable("a b \\\nc") && !is_unreadable("a b\\\\\nc"));
    }
}
