//! The narrow form of command line in which Claude Code approves commands without a rule: one line
//! of literal words and common redirections, joined by `&&`, `||`, `;` and `|`.

use super::variables::is_name;

const OPERATORS: [&str; 4] = ["&&", "||", ";", "|"];
/// Longest first. Those that end in a digit need no target.
const REDIRECTIONS: [&str; 11] =
    ["2>&1", "1>&2", ">&2", ">&1", "2>>", "1>>", ">>", "2>", "1>", ">", "<"];
const KEYWORDS: [&str; 12] = [
    "case", "declare", "export", "for", "if", "local", "readonly", "time", "typeset", "unset",
    "until", "while",
];

/// Whether `source`, as it was given, has that form.
pub(crate) fn is_simple_line(source: &str) -> bool {
    let mut rest = source;
    loop {
        let Some(after) = after_command(rest) else {
            return false;
        };
        match OPERATORS.iter().find_map(|operator| after.strip_prefix(operator)) {
            Some(next) => rest = next,
            None => return after.is_empty(),
        }
    }
}

/// What follows the command at the start of `text`, if it is simple.
fn after_command(text: &str) -> Option<&str> {
    let (name, mut rest) = split_word(text)?;
    let is_assignment = name.split_once('=').is_some_and(|(variable, _)| is_name(variable));
    if is_assignment || KEYWORDS.contains(&name) {
        return None;
    }
    loop {
        rest = skip_blanks(rest);
        if rest.is_empty() || rest.starts_with(['&', '|', ';']) {
            return Some(rest);
        }
        rest = match REDIRECTIONS.iter().find(|sign| rest.starts_with(*sign)) {
            Some(sign) if sign.contains('&') => &rest[sign.len()..],
            Some(sign) => split_word(&rest[sign.len()..])?.1,
            None => split_word(rest)?.1,
        };
    }
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// The literal word at the start of `text`, and what follows it.
fn split_word(text: &str) -> Option<(&str, &str)> {
    let text = skip_blanks(text);
    let mut chars = text.char_indices();
    let mut previous = None;
    let end = loop {
        let Some((at, c)) = chars.next() else { break text.len() };
        match (previous, c) {
            // Another descriptor's redirection, such as `3>&1`.
            (Some('0'..='9'), '<' | '>') if at == 1 => return None,
            (_, ' ' | '\t' | '&' | '|' | ';' | '<' | '>') => break at,
            (None, '#' | '~' | '=') | (Some('=' | ':'), '~') | (Some('='), '=') => return None,
            (_, '\\') => _ = chars.next().filter(|(_, escaped)| *escaped != '\n')?,
            (_, '\'') => _ = chars.find(|(_, inner)| *inner == '\'')?,
            (_, '"') => skip_quoted_text(&mut chars)?,
            _ if c.is_ascii_alphanumeric() || "-_./:,=@%+*?^~#".contains(c) => {}
            _ => return None,
        }
        previous = Some(c);
    };
    (end > 0).then(|| text.split_at(end))
}

/// Moves past the closing double quote, unless something may expand before it.
fn skip_quoted_text(chars: &mut std::str::CharIndices) -> Option<()> {
    loop {
        match chars.next()?.1 {
            '"' => return Some(()),
            '\\' => _ = chars.next().filter(|(_, escaped)| *escaped != '\n')?,
            '`' => return None,
            '$' if !chars.as_str().starts_with(['"', ' ', ')', '|']) => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_words_and_operators_are_simple() {
        for line in ["ls", "a 'b\nc' \"d$\" 2>&1 | e \\; && f >g; h *.i 2> /dev/null"] {
            assert!(is_simple_line(line), "{line}");
        }
    }

    #[test]
    fn anything_more_is_not() {
        for line in
            ["", "a\n", "a;", "a # b", "a &", "a &>b", "a <<<b", "A=1 a", "a \"b $c\"", "a ~"]
        {
            assert!(!is_simple_line(line), "{line}");
        }
    }
}
