//! What Claude Code knows about particular programs: which uses only read ([`read_only`]), which
//! arguments are paths ([`operands`](mod@operands)), and which uses need an exact rule ([`risks`]).

pub(crate) mod cmdlets;
mod git;
mod known_options;
mod operands;
mod options;
mod read_only;
mod risks;
mod sed;

pub(crate) use operands::{Access, Operands, operands};
pub(crate) use read_only::{is_read_only, xargs_opens_files};
pub(crate) use risks::{is_risky_under_xargs, needs_exact_rule};

use crate::shell::Word;

/// Whether Claude Code does something, where that may not be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    Yes,
    No,
    Unsure,
}

impl Known {
    /// Whether both hold.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Yes, Self::Yes) => Self::Yes,
            _ => Self::Unsure,
        }
    }
}

impl From<bool> for Known {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// The name of the program that `words` run, as it was given.
pub(crate) fn name(words: &[Word]) -> &str {
    words.first().map_or("", |word| &word.text)
}

fn arguments(words: &[Word]) -> Vec<&str> {
    words.iter().skip(1).map(|word| word.text.as_str()).collect()
}

/// Whether `word` stands in `text` with no letter, digit or `_` on either side.
fn has_word(text: &str, word: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|part| part == word)
}

/// Whether `acceptEdits` approves the command, given that its paths are in order.
pub(crate) fn is_plain_edit(words: &[Word]) -> Known {
    let arguments = arguments(words);
    match name(words) {
        "mkdir" | "rm" | "rmdir" | "cp" => Known::Yes,
        "touch" => arguments.iter().all(|text| !text.starts_with(['-', '#'])).into(),
        "sed" => sed::only_substitutes(&arguments),
        _ => Known::No,
    }
}

/// Whether the command runs whatever code it is given. Auto mode ignores broad allow rules for such
/// commands.
pub(crate) fn is_interpreter(words: &[Word]) -> bool {
    #[rustfmt::skip]
    const INTERPRETERS: &[&str] = &[
        "bash", "bun", "bunx", "deno", "env", "fish", "lua", "node", "npm", "npx", "perl", "php",
        "pnpm", "python", "python2", "python3", "ruby", "sh", "ssh", "sudo", "tsx", "xargs", "yarn",
        "zsh",
    ];
    INTERPRETERS.contains(&name(words))
}
