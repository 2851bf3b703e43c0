//! The commands that only an exact rule approves, since they can do more than their name says.

use super::options::is_number;
use super::{arguments, has_word, name};
use crate::shell::Word;

#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    ".", "alias", "bind", "chrt", "compgen", "complete", "coproc", "enable", "eval", "exec", "fc",
    "flock", "hash", "ionice", "let", "ltrace", "mapfile", "nocorrect", "nsenter", "readarray",
    "script", "setsid", "source", "strace", "taskset", "trap", "unshare", "watch",
];
const SHELL_SETTINGS: &[&str] =
    &["autoload", "disable", "emulate", "setopt", "shopt", "unsetopt", "zmodload"];

/// Why nothing but an exact rule approves the command.
pub(crate) fn needs_exact_rule(words: &[Word]) -> Option<&'static str> {
    let any = |test: fn(&Word) -> bool| words.iter().any(test);
    let arguments = arguments(words);
    let own_risk = match name(words) {
        program if RUNNERS.contains(&program) => Some("it can run other commands"),
        program if SHELL_SETTINGS.contains(&program) => Some("it changes how the shell works"),
        "set" if exports_everything(&arguments) => Some("it changes how the shell works"),
        "awk" | "gawk" | "mawk" | "nawk" | "find" | "test"
            if any(|word| word.is_glob || word.is_dynamic) =>
        {
            Some("an argument could expand to an option")
        }
        "export" | "declare" | "typeset" | "local" | "readonly" | "printf" | "read" | "unset"
            if any(|word| word.is_dynamic) =>
        {
            Some("an argument could name a variable with code in it")
        }
        "awk" | "gawk" | "mawk" | "nawk" if awk_runs_code(&arguments) => {
            Some("`awk` could run commands or load code")
        }
        "find" if find_acts(&arguments) => Some("`find` could run commands or change files"),
        "jq" if jq_loads_files(&arguments) => Some("`jq` could load code or read other files"),
        "test" if compares_text_as_number(&arguments) => Some("a shell may evaluate its operands"),
        _ => None,
    };
    if own_risk.is_some() {
        own_risk
    } else if any(|word| word.text.contains("/proc/") && word.text.contains("/environ")) {
        Some("it reads a process's environment")
    } else if any(|word| word.text.lines().skip(1).any(|line| line.trim_start().starts_with('#'))) {
        Some("a quoted line starts with `#`")
    } else {
        None
    }
}

/// Whether the arguments that `xargs` adds could turn this command into one that needs an exact
/// rule.
pub(crate) fn is_risky_under_xargs(words: &[Word]) -> bool {
    matches!(name(words), "find" | "jq") || RUNNERS.contains(&name(words))
}

fn exports_everything(arguments: &[&str]) -> bool {
    arguments.iter().take_while(|word| **word != "--").any(|word| {
        matches!(*word, "allexport" | "keyword")
            || (word.starts_with('-') && word.contains(['a', 'k']))
    })
}

fn awk_runs_code(arguments: &[&str]) -> bool {
    let is_unknown_option = |word: &str| {
        word.starts_with('-')
            && !["-F", "-v"].iter().any(|known| word.starts_with(known))
            && word != "-"
    };
    let pipes = |word: &str| {
        word.match_indices('|').any(|(at, _)| {
            let (before, after) = (&word[..at], &word[at + 1..]);
            let target = after.trim_start();
            !before.ends_with('|')
                && (after.starts_with('&')
                    || target.starts_with('"')
                    || target.starts_with("getline"))
        })
    };
    arguments.iter().any(|word| {
        is_unknown_option(word)
            || pipes(word)
            || calls_system(word)
            || ["@load", "@include", "/inet"].iter().any(|mark| word.contains(mark))
    })
}

fn calls_system(code: &str) -> bool {
    has_word(code, "system")
        && code.split("system").skip(1).any(|rest| rest.trim_start().starts_with('('))
}

fn find_acts(arguments: &[&str]) -> bool {
    #[rustfmt::skip]
    const ACTIONS: &[&str] = &[
        "-delete", "-exec", "-execdir", "-files0-from", "-fls", "-fprint", "-fprint0", "-fprintf",
        "-ok", "-okdir",
    ];
    #[rustfmt::skip]
    const TAKE_TEXT: &[&str] = &[
        "-fstype", "-ilname", "-iname", "-ipath", "-iregex", "-iwholename", "-lname", "-name",
        "-newer", "-newermt", "-path", "-perm", "-printf", "-regex", "-samefile", "-wholename",
    ];
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        if TAKE_TEXT.contains(word) {
            rest.next();
        } else if ACTIONS.contains(word) || word.contains(['*', '?', '[']) {
            return true;
        }
    }
    false
}

fn jq_loads_files(arguments: &[&str]) -> bool {
    const LOADING: [&str; 4] = ["--from-file", "--library-path", "--rawfile", "--slurpfile"];
    arguments.iter().any(|word| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        let letters = letters.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        letters.contains(['f', 'L'])
            || LOADING.iter().any(|option| word.starts_with(option))
            || calls_system(word)
            || has_word(word, "include")
            || has_word(word, "import")
    })
}

fn compares_text_as_number(arguments: &[&str]) -> bool {
    let is_integer = |word: &str| is_number(word.trim_start_matches('-'));
    let compares_text = |three: &[&str]| {
        matches!(three[1], "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge")
            && !(is_integer(three[0]) && is_integer(three[2]))
    };
    arguments.windows(3).any(compares_text)
        || arguments.windows(2).any(|two| two[0] == "-t" && !is_integer(two[1]))
}
