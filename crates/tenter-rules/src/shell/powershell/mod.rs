//! A PowerShell command line as Claude Code reads it. Case is ignored and aliases are resolved.

mod read;

use self::read::Reader;
use super::command::{join, without_exe};
use super::{Command, MAX_PARSED_LENGTH, Opacity, Script, Word};

#[rustfmt::skip]
const ALIASES: &[(&str, &[&str])] = &[
    ("add-content", &["ac"]),
    ("copy-item", &["copy", "cp", "cpi"]),
    ("foreach-object", &["%", "foreach"]),
    ("format-list", &["fl"]),
    ("format-table", &["ft"]),
    ("get-childitem", &["dir", "gci", "ls"]),
    ("get-content", &["cat", "gc", "type"]),
    ("get-item", &["gi"]),
    ("get-location", &["gl", "pwd"]),
    ("invoke-expression", &["iex"]),
    ("invoke-restmethod", &["irm"]),
    ("invoke-webrequest", &["iwr"]),
    ("measure-object", &["measure"]),
    ("move-item", &["mi", "move", "mv"]),
    ("new-item", &["md", "mkdir", "ni"]),
    ("remove-item", &["del", "erase", "rd", "ri", "rm", "rmdir"]),
    ("rename-item", &["ren", "rni"]),
    ("select-object", &["select"]),
    ("select-string", &["sls"]),
    ("set-location", &["cd", "chdir", "sl"]),
    ("start-process", &["saps", "start"]),
    ("stop-process", &["kill", "spps"]),
    ("where-object", &["?", "where"]),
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
        if source.len() > MAX_PARSED_LENGTH {
            return Self { opacity: Some(Opacity::TooLong), is_rough: true, ..Self::default() };
        }
        let source: String = source.chars().map(plain_punctuation).collect();
        let (found, result) = Reader::read(&source);
        Self {
            commands: found.commands.into_iter().map(command).collect(),
            redirects: found.redirects,
            pipes: found.pipes,
            obstacle: found.obstacle,
            opacity: result.err(),
            is_rough: result.is_err(),
            ..Self::default()
        }
    }
}

/// PowerShell takes typographic quotes and dashes for plain ones.
fn plain_punctuation(c: char) -> char {
    match c {
        '\u{2013}'..='\u{2015}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201e}' => '"',
        _ => c,
    }
}

/// Its first word keeps the name as typed in `raw`, and has the cmdlet or program in `text`.
fn command(mut words: Vec<Word>) -> Command {
    let name = words[0].text.as_str();
    let name = match name.split_once('\\') {
        Some((module, cmdlet)) if module.to_lowercase().starts_with("microsoft.") => cmdlet,
        _ => name,
    };
    words[0].text = canonical(without_exe(name));
    let as_typed = canonical(&join(&words, |word| &word.raw));
    let resolved = join(&words, |word| &word.text).to_lowercase();
    Command::with_spellings(words, vec![as_typed, resolved])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn names(source: &str) -> Vec<String> {
        let script = Script::from_powershell(source);
        script.commands.iter().map(|command| command.words[0].text.clone()).collect()
    }

    #[test]
    fn commands_are_found_in_blocks_strings_and_assignments() {
        assert_eq!(names(r#"if($a){$b=DEL "$(pwd)"}"#), ["get-location", "remove-item"]);
        assert_eq!(names("a 'b; c' # d\n@{ e = f }"), ["a", "f"]);
    }

    #[test]
    fn deep_nesting_is_reported() {
        assert_eq!(Script::from_powershell(&"(".repeat(5000)).opacity, Some(Opacity::TooDeep));
    }

    proptest! {
        #![proptest_config(crate::repeatable())]

        #[test]
        fn a_command_at_the_start_is_never_lost(tail in r#"([a é'"`$@(){};&|<>#=*.\n]|if |in |--%){0,16}"#) {
            prop_assert_eq!(&names(&format!("rm x; {tail}"))[0], "remove-item");
        }
    }
}
