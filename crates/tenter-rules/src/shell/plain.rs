//! A shortcut past the parser for the commonest command: one program and plain words.

use super::{Command, Script, Word};

#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    "case", "declare", "do", "done", "elif", "else", "esac", "export", "fi", "for", "function", "if",
    "in", "local", "readonly", "select", "then", "time", "typeset", "unset", "unsetenv", "until", "while",
];

/// `None` unless `source` is plain.
pub(super) fn read(source: &str) -> Option<Script> {
    let is_plain = |extra: &[u8], text: &str| {
        text.bytes().all(|b| b.is_ascii_alphanumeric() || extra.contains(&b))
    };
    let mut words = source.split(' ').filter(|word| !word.is_empty());
    let name = words.clone().next()?;
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.' || c == '/')
        && is_plain(b"-_./", name)
        && !SYNTAX.contains(&name)
        && words.clone().all(|word| is_plain(b"-_./:,=@%+", word) && !word.starts_with('='));
    plain.then(|| Script {
        commands: vec![Command::new(Vec::new(), words.by_ref().map(Word::literal).collect())],
        ..Script::default()
    })
}
