//! The options with which Claude Code counts each of git's commands as read-only.

use crate::programs::options::Options;

#[rustfmt::skip]
pub(super) const BLAME: Options = Options {
    switches: &[
        "-e", "-f", "-l", "-n", "-p", "-s", "-t", "-w", "-C", "-M", "--incremental",
        "--line-porcelain", "--porcelain", "--root", "--score-debug", "--show-email", "--show-name",
        "--show-number", "--show-stats",
    ],
    numbers: &["--abbrev"],
    texts: &["-L", "--date", "--ignore-rev", "--ignore-revs-file"],
};

#[rustfmt::skip]
pub(super) const BRANCH: Options = Options {
    switches: &[
        "-a", "-i", "-l", "-r", "-v", "--all", "--color", "--column", "--ignore-case", "--list",
        "--merged", "--no-abbrev", "--no-color", "--no-column", "--no-merged", "--remotes",
        "--show-current", "--verbose",
    ],
    numbers: &["--abbrev"],
    texts: &["--contains", "--no-contains", "--points-at", "--sort"],
};

#[rustfmt::skip]
pub(super) const CAT_FILE: Options = Options {
    switches: &["-e", "-p", "-s", "-t", "--batch-check"],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const CONFIG_GET: Options = Options {
    switches: &[
        "-z", "--bool", "--bool-or-int", "--expiry-date", "--global", "--int", "--local",
        "--name-only", "--null", "--path", "--show-origin", "--show-scope", "--system",
        "--worktree",
    ],
    numbers: &[],
    texts: &["--default", "--type"],
};

#[rustfmt::skip]
pub(super) const DESCRIBE: Options = Options {
    switches: &[
        "--always", "--broken", "--contains", "--dirty", "--exact-match", "--long", "--tags",
    ],
    numbers: &["--abbrev", "--candidates"],
    texts: &["--exclude", "--match"],
};

#[rustfmt::skip]
pub(super) const DIFF: Options = Options {
    switches: &[
        "-l", "-p", "-s", "-u", "-B", "-C", "-D", "-M", "-R", "--binary", "--break-rewrites",
        "--cached", "--check", "--color", "--color-words", "--dirstat", "--exit-code",
        "--find-copies", "--find-copies-harder", "--find-renames", "--full-index",
        "--function-context", "--histogram", "--ignore-all-space", "--ignore-blank-lines",
        "--ignore-space-at-eol", "--ignore-space-change", "--irreversible-delete", "--minimal",
        "--name-only", "--name-status", "--no-color", "--no-ext-diff", "--no-index", "--no-renames",
        "--numstat", "--patch-with-stat", "--patience", "--pickaxe-all", "--pickaxe-regex",
        "--quiet", "--shortstat", "--staged", "--stat", "--summary", "--word-diff",
    ],
    numbers: &["--abbrev", "--inter-hunk-context"],
    texts: &[
        "-G", "-O", "-S", "--diff-algorithm", "--diff-filter", "--relative", "--word-diff-regex",
        "--ws-error-highlight",
    ],
};

#[rustfmt::skip]
pub(super) const FOR_EACH_REF: Options = Options {
    switches: &[],
    numbers: &["--count"],
    texts: &[
        "--contains", "--merged", "--no-contains", "--no-merged", "--points-at", "--sort",
        "--format",
    ],
};

#[rustfmt::skip]
pub(super) const GREP: Options = Options {
    switches: &[
        "-c", "-h", "-i", "-l", "-n", "-o", "-q", "-v", "-w", "-E", "-F", "-G", "-H", "-L", "-P",
        "--and", "--basic-regexp", "--break", "--cached", "--color", "--count", "--extended-regexp",
        "--files-with-matches", "--files-without-match", "--fixed-strings", "--full-name",
        "--heading", "--ignore-case", "--invert-match", "--line-number", "--no-color", "--no-index",
        "--not", "--only-matching", "--or", "--perl-regexp", "--quiet", "--recurse-submodules",
        "--untracked", "--word-regexp",
    ],
    numbers: &[
        "-A", "-B", "-C", "--after-context", "--before-context", "--context", "--max-depth",
        "--threads",
    ],
    texts: &["-e"],
};

#[rustfmt::skip]
pub(super) const LOG: Options = Options {
    switches: &[
        "-p", "-s", "--abbrev-commit", "--all", "--ancestry-path", "--author-date-order",
        "--boundary", "--branches", "--cherry-mark", "--cherry-pick", "--color", "--date-order",
        "--decorate", "--dense", "--first-parent", "--follow", "--full-history", "--graph",
        "--left-right", "--merges", "--name-only", "--name-status", "--no-color", "--no-decorate",
        "--no-ext-diff", "--no-max-parents", "--no-merges", "--no-min-parents", "--no-patch",
        "--no-walk", "--numstat", "--oneline", "--patch", "--pickaxe-all", "--pickaxe-regex",
        "--relative-date", "--remotes", "--reverse", "--shortstat", "--simplify-merges", "--source",
        "--sparse", "--stat", "--tags", "--topo-order", "--walk-reflogs",
    ],
    numbers: &["-n", "--max-count", "--skip"],
    texts: &[
        "-G", "-S", "--after", "--author", "--before", "--committer", "--date", "--diff-filter",
        "--grep", "--since", "--until", "--format", "--pretty",
    ],
};

#[rustfmt::skip]
pub(super) const LS_FILES: Options = Options {
    switches: &[
        "-c", "-d", "-f", "-i", "-k", "-m", "-o", "-s", "-t", "-u", "-v", "-z", "--cached",
        "--debug", "--deleted", "--directory", "--eol", "--error-unmatch", "--exclude-standard",
        "--full-name", "--ignored", "--killed", "--modified", "--no-empty-directory", "--others",
        "--recurse-submodules", "--stage", "--unmerged",
    ],
    numbers: &["--abbrev"],
    texts: &["-x", "-X", "--exclude", "--exclude-from", "--exclude-per-directory"],
};

#[rustfmt::skip]
pub(super) const LS_REMOTE: Options = Options {
    switches: &[
        "-b", "-h", "-q", "-t", "--exit-code", "--get-url", "--heads", "--quiet", "--refs",
        "--symref", "--tags",
    ],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const MERGE_BASE: Options = Options {
    switches: &["--all", "--fork-point", "--independent", "--is-ancestor", "--octopus"],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const REFLOG: Options = Options {
    switches: &[
        "--all", "--branches", "--decorate", "--graph", "--no-decorate", "--oneline",
        "--relative-date", "--remotes", "--tags",
    ],
    numbers: &["-n", "--max-count"],
    texts: &[
        "--after", "--author", "--before", "--committer", "--date", "--grep", "--since", "--until",
    ],
};

#[rustfmt::skip]
pub(super) const REMOTE: Options = Options {
    switches: &["-v", "--verbose"],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const REV_LIST: Options = Options {
    switches: &[
        "--abbrev-commit", "--all", "--ancestry-path", "--branches", "--count", "--dense",
        "--first-parent", "--full-history", "--graph", "--merges", "--no-max-parents",
        "--no-merges", "--no-min-parents", "--oneline", "--remotes", "--reverse", "--source",
        "--sparse", "--tags", "--walk-reflogs",
    ],
    numbers: &[
        "-n", "--abbrev", "--max-age", "--max-count", "--max-parents", "--min-age", "--min-parents",
        "--skip",
    ],
    texts: &[
        "--after", "--author", "--before", "--committer", "--grep", "--since", "--until",
        "--format", "--pretty",
    ],
};

#[rustfmt::skip]
pub(super) const REV_PARSE: Options = Options {
    switches: &[
        "--abbrev-ref", "--absolute-git-dir", "--git-common-dir", "--git-dir",
        "--is-bare-repository", "--is-inside-git-dir", "--is-inside-work-tree",
        "--is-shallow-repository", "--show-cdup", "--show-prefix", "--show-toplevel", "--symbolic",
        "--symbolic-full-name", "--verify",
    ],
    numbers: &[],
    texts: &["--short"],
};

#[rustfmt::skip]
pub(super) const SHORTLOG: Options = Options {
    switches: &[
        "-c", "-e", "-n", "-s", "--all", "--branches", "--committer", "--email", "--no-merges",
        "--numbered", "--remotes", "--summary", "--tags",
    ],
    numbers: &[],
    texts: &["--after", "--author", "--before", "--group", "--since", "--until", "--format"],
};

#[rustfmt::skip]
pub(super) const SHOW: Options = Options {
    switches: &[
        "-m", "-p", "-s", "--abbrev-commit", "--color", "--color-words", "--decorate",
        "--first-parent", "--name-only", "--name-status", "--no-color", "--no-ext-diff",
        "--no-patch", "--numstat", "--oneline", "--patch", "--quiet", "--raw", "--shortstat",
        "--stat", "--word-diff",
    ],
    numbers: &[],
    texts: &["--date", "--diff-filter", "--word-diff-regex", "--format", "--pretty"],
};

#[rustfmt::skip]
pub(super) const STASH_LIST: Options = Options {
    switches: &[
        "--all", "--branches", "--decorate", "--graph", "--no-decorate", "--oneline",
        "--relative-date", "--remotes", "--tags",
    ],
    numbers: &["-n", "--max-count"],
    texts: &["--date"],
};

#[rustfmt::skip]
pub(super) const STASH_SHOW: Options = Options {
    switches: &[
        "-p", "-s", "--color", "--name-only", "--name-status", "--no-color", "--no-ext-diff",
        "--no-patch", "--numstat", "--patch", "--shortstat", "--stat", "--word-diff",
    ],
    numbers: &["--abbrev"],
    texts: &["--diff-filter", "--word-diff-regex"],
};

#[rustfmt::skip]
pub(super) const STATUS: Options = Options {
    switches: &[
        "-b", "-s", "-v", "--ahead-behind", "--branch", "--column", "--ignored", "--long",
        "--no-ahead-behind", "--no-column", "--no-renames", "--porcelain", "--renames", "--short",
        "--verbose",
    ],
    numbers: &[],
    texts: &["-u", "-M", "--find-renames", "--ignore-submodules", "--untracked-files"],
};

#[rustfmt::skip]
pub(super) const TAG: Options = Options {
    switches: &["-i", "-l", "--column", "--ignore-case", "--list", "--no-column"],
    numbers: &["-n"],
    texts: &[
        "--contains", "--merged", "--no-contains", "--no-merged", "--points-at", "--sort",
        "--format",
    ],
};

#[rustfmt::skip]
pub(super) const WORKTREE_LIST: Options = Options {
    switches: &["-v", "--porcelain", "--verbose"],
    numbers: &[],
    texts: &["--expire"],
};
