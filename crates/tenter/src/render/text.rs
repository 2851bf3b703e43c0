//! Escapes untrusted text, so that it cannot control the terminal or hide a part of itself.

use std::fmt;
use std::io;

use tenter_base::is_hidden;

/// Text with its control, invisible and direction-changing characters spelt out. Newlines and tabs
/// stay.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| is_hidden(c)) {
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
            fragment.char_indices().find(|&(_, c)| c >= '\x7f' && is_hidden(c))
        {
            out.write_all(&fragment.as_bytes()[..at])?;
            // JSON writes a character above U+FFFF as two escapes.
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(out, "\\u{unit:04x}")?;
            }
            fragment = &fragment[at + c.len_utf8()..];
        }
        out.write_all(fragment.as_bytes())
    }
}
