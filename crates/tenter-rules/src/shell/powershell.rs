//! PowerShell, as far as its plainest commands go. Case is ignored and aliases are resolved.

use super::{Command, Opacity, Script, Word};

#[rustfmt::skip]
const ALIASES: &[(&str, &[&str])] = &[
    ("copy-item", &["copy", "cp", "cpi"]),
    ("get-childitem", &["dir", "gci", "ls"]),
    ("get-content", &["cat", "gc", "type"]),
    ("get-location", &["gl", "pwd"]),
    ("invoke-expression", &["iex"]),
    ("invoke-restmethod", &["irm"]),
    ("invoke-webrequest", &["iwr"]),
    ("move-item", &["mi", "move", "mv"]),
    ("new-item", &["ni"]),
    ("remove-item", &["del", "erase", "rd", "ri", "rm", "rmdir"]),
    ("set-location", &["cd", "chdir", "sl"]),
    ("write-output", &["echo", "write"]),
];

/// A command or a pattern in lower case, with an alias at its start resolved.
pub(crate) fn canonical(text: &str) -> String {
    let text = text.trim().to_lowercase();
    let (name, rest) = text.split_at(text.find([' ', ':']).unwrap_or(text.len()));
    let alias = ALIASES.iter().find(|(_, aliases)| aliases.contains(&name));
    alias.map_or_else(|| text.clone(), |(cmdlet, _)| format!("{cmdlet}{rest}"))
}

impl Script {
    pub(crate) fn from_powershell(source: &str) -> Self {
        let is_special = |c: char| !c.is_alphanumeric() && !" \t\r\n;|-_./\\:,=*+".contains(c);
        let source = source.replace("&&", ";");
        let too_long = source.len() > super::MAX_PARSED_LENGTH;
        // Operators after a quote or a bracket may be mere text, so reading stops there.
        let special = if too_long { Some(0) } else { source.find(is_special) };
        let readable = &source[..special.unwrap_or(source.len())];
        let parts = readable.split([';', '|', '\n']).map(canonical).filter(|part| !part.is_empty());
        let command = |part: String| {
            Command::new(Vec::new(), part.split_whitespace().map(Word::literal).collect())
        };
        Self {
            commands: parts.map(command).collect(),
            opacity: special.map(|_| if too_long { Opacity::TooLong } else { Opacity::PowerShell }),
            is_rough: special.is_some(),
            ..Self::default()
        }
    }
}
