//! The read-only forms of `git`.

use super::Known;
use super::options::Options;

const HISTORY: Options = Options(
    "-# -n# -p -s -S= -G= --oneline --graph --decorate --no-decorate --all --branches --tags \
     --remotes --stat --shortstat --numstat --name-only --name-status --patch --no-patch --color \
     --no-color --format== --pretty== --date= --max-count# --since= --until= --after= --before= \
     --author= --grep= --follow --reverse --merges --no-merges --first-parent --abbrev-commit",
);
const SHOW: Options = Options(
    "-p -s --oneline --stat --shortstat --numstat --name-only --name-status --no-patch --color \
     --no-color --format== --pretty== --date=",
);
pub(super) const DIFF: Options = Options(
    "-p -M -R --cached --staged --stat --shortstat --numstat --name-only --name-status \
     --check --color --no-color --word-diff --no-index --no-ext-diff --quiet --exit-code \
     --diff-filter= --ignore-all-space",
);
pub(super) const GREP: Options = Options("-n -i -l -c -w -v -E -F -e= -A# -B# -C# --cached");

/// `arguments` follow `git`.
pub(super) fn is_read_only(arguments: &[&str]) -> Known {
    let Some((subcommand, rest)) = arguments.split_first() else {
        return Known::No;
    };
    let options = match (*subcommand, rest) {
        ("log", _) => HISTORY,
        ("show", _) => SHOW,
        ("diff", _) => DIFF,
        ("grep", _) => GREP,
        ("status", _) => Options("-s -b -v --short --branch --porcelain --long --ignored"),
        ("blame", _) => Options("-L= -w -s -e --porcelain"),
        ("ls-files", _) => {
            Options("-o -m -d -c -s -z --others --modified --cached --exclude-standard")
        }
        ("rev-parse", _) => {
            Options("--verify --abbrev-ref --show-toplevel --git-dir --is-inside-work-tree")
        }
        ("rev-list", _) => Options("-n# --count --all --max-count# --reverse"),
        ("describe", _) => Options("--tags --always --long --dirty"),
        ("shortlog", _) => Options("-s -n -e"),
        ("merge-base", _) => Options("--is-ancestor"),
        ("cat-file", _) => Options("-p -t -s -e"),
        ("branch", _) => {
            return listing(
                Options("-a -r -v -l --all --remotes --verbose --list --show-current --merged"),
                rest,
            );
        }
        ("tag", _) => return listing(Options("-l --list --sort="), rest),
        ("remote", [] | ["-v"])
        | ("reflog", [])
        | ("stash" | "worktree", ["list"])
        | ("stash", ["show"])
        | ("for-each-ref", [])
        | ("config", ["--get", _]) => {
            return Known::if_checked(rest.iter().skip(1).all(|key| !key.starts_with('-')));
        }
        ("remote", ["add" | "remove" | "rm" | "rename" | "set-url", ..])
        | ("stash", [] | ["push" | "pop" | "apply" | "drop" | "clear", ..])
        | ("worktree", ["add" | "remove" | "prune", ..]) => return Known::No,
        _ if is_never_read_only(subcommand) => return Known::No,
        _ => return Known::Unsure,
    };
    Known::if_checked(options.parse(rest).is_plain())
}

/// `git branch` and `git tag` create what they are given, unless they are listing.
fn listing(options: Options, arguments: &[&str]) -> Known {
    let parsed = options.parse(arguments);
    if arguments.iter().any(|argument| matches!(*argument, "-d" | "-D" | "-m" | "-M" | "--delete"))
    {
        Known::No
    } else if !parsed.is_plain() {
        Known::Unsure
    } else if parsed.positional.is_empty() || parsed.has(&["-l", "--list"]) {
        Known::Yes
    } else {
        Known::No
    }
}

fn is_never_read_only(subcommand: &str) -> bool {
    #[rustfmt::skip]
    const NEVER: &[&str] = &[
        "-C", "-c", "add", "am", "apply", "checkout", "cherry-pick", "clean", "clone", "commit", "fetch",
        "gc", "init", "merge", "mv", "pull", "push", "rebase", "reset", "restore", "revert", "rm",
        "switch",
    ];
    NEVER.contains(&subcommand)
}
