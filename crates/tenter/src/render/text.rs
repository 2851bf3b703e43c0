//! Escapes untrusted text, so that it cannot control the terminal or hide a part of itself.

use std::fmt;
use std::io;

/// Text with its control, invisible and direction-changing characters spelt out. Newlines and tabs
/// stay.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

fn needs_escape(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| needs_escape(c)) {
            f.write_str(&rest[..at])?;
            match c {
                '\r' => f.write_str("\\r"),
                '\0'..='\u{ff}' => write!(f, "\\x{:02x}", u32::from(c)),
                _ => write!(f, "{}", c.escape_unicode()),
            }?;
            rest = &rest[at + c.len_utf8()..];
        }
        f.write_str(rest)
    }
}

/// The first line of `text`, cut to `width` characters.
pub(crate) fn one_line(text: &str, width: usize) -> String {
    let line = text.split('\n').next().unwrap_or_default();
    let line = &line[..line.char_indices().nth(width).map_or(line.len(), |(end, _)| end)];
    let ellipsis = if line.len() < text.trim_end().len() { "…" } else { "" };
    format!("{}{ellipsis}", Escaped(line))
}

/// All of `text` on one line.
pub(crate) fn single_line(text: &str) -> String {
    Escaped(text.trim_end_matches('\n')).to_string().replace('\n', "\\n").replace('\t', " ")
}

/// JSON escapes the low control characters by itself; this adds the rest, such as the one-byte CSI.
pub(super) struct SafeJson;

impl serde_json::ser::Formatter for SafeJson {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        mut fragment: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) =
            fragment.char_indices().find(|&(_, c)| c >= '\x7f' && needs_escape(c))
        {
            write!(out, "{}\\u{:04x}", &fragment[..at], u32::from(c))?;
            fragment = &fragment[at + c.len_utf8()..];
        }
        out.write_all(fragment.as_bytes())
    }
}
