//! The read-only forms of `git`.

mod known_options;

use self::known_options as known;
use super::options::{Arguments, Dialect, Options};

/// `arguments` follow `git`. No option may come before the command, not even `--no-pager`.
pub(super) fn is_read_only(arguments: &[&str]) -> bool {
    let Some((options, rest)) = command(arguments) else {
        return matches!(arguments, ["remote", "show", "-n", name] if is_remote_name(name));
    };
    let Some(given) = options.read(rest, Dialect::Git) else {
        return false;
    };
    let command_is_harmless = match arguments[0] {
        "branch" | "tag" => only_lists(&given, rest),
        "remote" | "ls-remote" => given.operands.is_empty(),
        "reflog" => {
            let changes = |word: &&str| matches!(*word, "expire" | "delete" | "drop" | "write");
            let starts_well = rest
                .first()
                .is_none_or(|word| matches!(*word, "show" | "list") || word.starts_with('-'));
            starts_well && !rest.iter().any(changes)
        }
        _ => true,
    };
    command_is_harmless && given.values(&["--format", "--pretty"]).all(is_harmless_format)
}

/// The options of a command that may be read-only, and what follows its name.
fn command<'a>(arguments: &'a [&'a str]) -> Option<(&'static Options, &'a [&'a str])> {
    Some(match arguments {
        ["remote", "show", ..] => return None,
        ["config", "--get", rest @ ..] => (&known::CONFIG_GET, rest),
        ["stash", "list", rest @ ..] => (&known::STASH_LIST, rest),
        ["stash", "show", rest @ ..] => (&known::STASH_SHOW, rest),
        ["worktree", "list", rest @ ..] => (&known::WORKTREE_LIST, rest),
        ["blame", rest @ ..] => (&known::BLAME, rest),
        ["branch", rest @ ..] => (&known::BRANCH, rest),
        ["cat-file", rest @ ..] => (&known::CAT_FILE, rest),
        ["describe", rest @ ..] => (&known::DESCRIBE, rest),
        ["diff", rest @ ..] => (&known::DIFF, rest),
        ["for-each-ref", rest @ ..] => (&known::FOR_EACH_REF, rest),
        ["grep", rest @ ..] => (&known::GREP, rest),
        ["log", rest @ ..] => (&known::LOG, rest),
        ["ls-files", rest @ ..] => (&known::LS_FILES, rest),
        ["ls-remote", rest @ ..] => (&known::LS_REMOTE, rest),
        ["merge-base", rest @ ..] => (&known::MERGE_BASE, rest),
        ["reflog", rest @ ..] => (&known::REFLOG, rest),
        ["remote", rest @ ..] => (&known::REMOTE, rest),
        ["rev-list", rest @ ..] => (&known::REV_LIST, rest),
        ["rev-parse", rest @ ..] => (&known::REV_PARSE, rest),
        ["shortlog", rest @ ..] => (&known::SHORTLOG, rest),
        ["show", rest @ ..] => (&known::SHOW, rest),
        ["status", rest @ ..] => (&known::STATUS, rest),
        ["tag", rest @ ..] => (&known::TAG, rest),
        _ => return None,
    })
}

/// `git branch` and `git tag` create what they are given, unless they are listing.
fn only_lists(given: &Arguments, typed: &[&str]) -> bool {
    // Claude Code reads these as options without a value, but still lets a commit follow them.
    let filters = typed.first() != Some(&"--") && given.has(&["--merged", "--no-merged"]);
    given.operands.is_empty() || given.has(&["-l", "--list"]) || filters
}

/// Checking a signature runs a program, and an unknown name may be an alias for anything.
fn is_harmless_format(format: &str) -> bool {
    const NAMED: [&str; 8] = ["", "oneline", "short", "medium", "full", "fuller", "email", "raw"];
    let is_spelled_out =
        format.contains('%') || format.starts_with("format:") || format.starts_with("tformat:");
    let checks_signature = format.contains("%G") || format.contains("signature");
    NAMED.contains(&format) || (is_spelled_out && !checks_signature)
}

fn is_remote_name(name: &str) -> bool {
    !name.starts_with('-') && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
}
