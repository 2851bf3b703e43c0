//! What the client knows about particular programs.

mod git;
mod operands;
mod options;
mod read_only;
mod sed;

pub(crate) use operands::{Access, operands};
pub(crate) use read_only::{is_read_only, is_read_only_under_xargs};

use crate::shell::Word;

/// An answer about the client, which may not be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    Yes,
    No,
    Unsure,
}

impl Known {
    /// What has been checked is a yes; the rest has not been measured.
    fn if_checked(checked: bool) -> Self {
        if checked { Self::Yes } else { Self::Unsure }
    }
}

/// The name of the program that `words` run, as it was given.
pub(crate) fn name(words: &[Word]) -> &str {
    words.first().map_or("", |word| &word.text)
}

fn arguments(words: &[Word]) -> Vec<&str> {
    words.iter().skip(1).map(|word| word.text.as_str()).collect()
}

/// Whether `acceptEdits` approves the command, given that its paths are in order.
pub(crate) fn is_plain_edit(words: &[Word]) -> Known {
    match name(words) {
        "mkdir" | "rm" | "rmdir" | "cp" | "mv" | "touch"
            if words.iter().any(|word| word.text.starts_with('#')) =>
        {
            Known::Unsure
        }
        "mkdir" | "rm" | "rmdir" | "cp" | "mv" => Known::Yes,
        "touch" => Known::if_checked(arguments(words).iter().all(|text| !text.starts_with('-'))),
        "sed" => Known::if_checked(sed::only_substitutes(&arguments(words))),
        _ => Known::No,
    }
}

/// Why nothing but an exact rule approves the command.
pub(crate) fn needs_exact_rule(words: &[Word]) -> Option<&'static str> {
    #[rustfmt::skip]
    const RUNNERS: &[&str] = &[
        ".", "alias", "bind", "chrt", "compgen", "complete", "coproc", "enable", "eval", "exec", "fc",
        "flock", "hash", "ionice", "let", "ltrace", "mapfile", "nocorrect", "nsenter", "readarray",
        "script", "setsid", "source", "strace", "taskset", "trap", "unshare", "watch",
    ];
    const FIND_ACTIONS: &[&str] = &[
        "-delete", "-exec", "-execdir", "-fls", "-fprint", "-fprint0", "-fprintf", "-ok", "-okdir",
    ];
    let any = |test: fn(&Word) -> bool| words.iter().any(test);
    if RUNNERS.contains(&name(words)) {
        Some("it can run other commands")
    } else if name(words) == "find"
        && any(|word| word.is_glob || FIND_ACTIONS.contains(&word.text.as_str()))
    {
        Some("`find` could run commands or change files")
    } else if any(|word| word.text.contains("/proc/") && word.text.contains("/environ")) {
        Some("it reads a process's environment")
    } else if any(|word| word.text.lines().skip(1).any(|line| line.trim_start().starts_with('#'))) {
        Some("a quoted line starts with `#`")
    } else {
        None
    }
}

/// The command runs whatever code it is given, so auto mode sets broad rules for it aside.
pub(crate) fn is_interpreter(words: &[Word]) -> bool {
    #[rustfmt::skip]
    const INTERPRETERS: &[&str] = &[
        "bash", "bun", "bunx", "deno", "env", "fish", "lua", "node", "npm", "npx", "perl", "php",
        "pnpm", "python", "python2", "python3", "ruby", "sh", "ssh", "sudo", "tsx", "xargs", "yarn",
        "zsh",
    ];
    INTERPRETERS.contains(&name(words))
}
