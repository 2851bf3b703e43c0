//! The options with which Claude Code counts a program as read-only.
//!
//! They were found by trying each letter, and each long option in the program's manual, on Claude
//! Code. It misreads some: for example, it takes `grep --color` to need a value.

use super::options::Options;

#[rustfmt::skip]
pub(super) const BASE64: Options = Options {
    switches: &["-d", "-h", "-D", "--decode", "--help", "--ignore-garbage", "--version"],
    numbers: &["-b", "-w", "--wrap"],
    texts: &["-i"],
};

#[rustfmt::skip]
pub(super) const CHECKSUM: Options = Options {
    switches: &[
        "-b", "-c", "-t", "-w", "-z", "--binary", "--check", "--help", "--ignore-missing",
        "--quiet", "--status", "--strict", "--tag", "--text", "--version", "--warn", "--zero",
    ],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const DATE: Options = Options {
    switches: &[
        "-u", "-I", "-R", "--debug", "--help", "--rfc-email", "--universal", "--utc", "--version",
    ],
    numbers: &[],
    texts: &["-d", "-r", "--date", "--reference", "--rfc-3339", "--iso-8601"],
};

#[rustfmt::skip]
pub(super) const DOCKER_INSPECT: Options = Options {
    switches: &["-s", "--size"],
    numbers: &[],
    texts: &["-f", "--format", "--type"],
};

#[rustfmt::skip]
pub(super) const DOCKER_LOGS: Options = Options {
    switches: &["-f", "-t", "--details", "--follow", "--timestamps"],
    numbers: &[],
    texts: &["-n", "--since", "--tail", "--until"],
};

#[rustfmt::skip]
pub(super) const FD: Options = Options {
    switches: &[
        "-a", "-g", "-h", "-i", "-p", "-q", "-s", "-F", "-H", "-I", "-L", "-V", "-0", "-1",
        "--absolute-path", "--case-sensitive", "--fixed-strings", "--follow", "--full-path",
        "--glob", "--help", "--hidden", "--ignore-case", "--no-ignore", "--no-ignore-parent",
        "--no-ignore-vcs", "--one-file-system", "--print0", "--prune", "--quiet", "--regex",
        "--show-errors", "--strip-cwd-prefix", "--version",
    ],
    numbers: &[
        "-d", "-j", "--batch-size", "--exact-depth", "--max-depth", "--max-results", "--min-depth",
        "--threads",
    ],
    texts: &[
        "-c", "-e", "-o", "-t", "-E", "-S", "--base-directory", "--changed-before",
        "--changed-within", "--color", "--exclude", "--extension", "--ignore-file", "--owner",
        "--path-separator", "--search-path", "--size", "--type",
    ],
};

#[rustfmt::skip]
pub(super) const FILE: Options = Options {
    switches: &[
        "-b", "-c", "-h", "-i", "-k", "-l", "-n", "-p", "-r", "-s", "-v", "-L", "-0", "--help",
        "--version", "--brief", "--mime", "--mime-type", "--mime-encoding", "--apple",
        "--check-encoding", "--print0", "--no-dereference", "--dereference", "--keep-going",
        "--list", "--no-buffer", "--preserve-date", "--raw", "--special-files",
    ],
    numbers: &[],
    texts: &["-F", "--exclude", "--exclude-quiet", "--separator"],
};

#[rustfmt::skip]
pub(super) const GREP: Options = Options {
    switches: &[
        "-a", "-b", "-c", "-h", "-i", "-l", "-n", "-o", "-q", "-r", "-s", "-u", "-v", "-w", "-x",
        "-z", "-E", "-F", "-G", "-H", "-I", "-L", "-P", "-R", "-T", "-U", "-V", "-Z", "--help",
        "--version", "--basic-regexp", "--binary", "--byte-offset", "--count",
        "--dereference-recursive", "--extended-regexp", "--files-with-matches",
        "--files-without-match", "--fixed-strings", "--ignore-case", "--initial-tab",
        "--invert-match", "--line-buffered", "--line-number", "--line-regexp", "--no-filename",
        "--no-group-separator", "--no-ignore-case", "--no-messages", "--null", "--null-data",
        "--only-matching", "--perl-regexp", "--quiet", "--recursive", "--silent", "--text",
        "--with-filename", "--word-regexp",
    ],
    numbers: &[
        "-m", "-A", "-B", "-C", "--after-context", "--before-context", "--context", "--max-count",
    ],
    texts: &[
        "-d", "-e", "-f", "-D", "--binary-files", "--color", "--colour", "--devices",
        "--directories", "--exclude", "--exclude-dir", "--exclude-from", "--file",
        "--group-separator", "--include", "--label", "--regexp",
    ],
};

#[rustfmt::skip]
pub(super) const HELP: Options = Options {
    switches: &["-d"],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const HOSTNAME: Options = Options {
    switches: &[
        "-a", "-d", "-f", "-h", "-i", "-s", "-v", "-A", "-I", "-V", "--alias", "--all-fqdns",
        "--all-ip-addresses", "--domain", "--fqdn", "--help", "--ip-address", "--long", "--short",
        "--version",
    ],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const LSOF: Options = Options {
    switches: &[
        "-a", "-b", "-g", "-h", "-i", "-l", "-n", "-o", "-r", "-s", "-t", "-v", "-x", "-C", "-E",
        "-F", "-H", "-K", "-L", "-N", "-O", "-P", "-Q", "-R", "-S", "-T", "-U", "-V", "-X",
    ],
    numbers: &[],
    texts: &["-c", "-d", "-e", "-k", "-p", "-u", "-A"],
};

#[rustfmt::skip]
pub(super) const MAN: Options = Options {
    switches: &["-a", "-d", "-f", "-h", "-k", "-w", "--all", "--apropos", "--whatis"],
    numbers: &[],
    texts: &["-s", "-S"],
};

#[rustfmt::skip]
pub(super) const NETSTAT: Options = Options {
    switches: &["-a", "-g", "-i", "-l", "-m", "-n", "-r", "-s", "-v", "-L"],
    numbers: &[],
    texts: &["-f", "-I"],
};

#[rustfmt::skip]
pub(super) const PGREP: Options = Options {
    switches: &[
        "-a", "-c", "-f", "-i", "-l", "-n", "-o", "-v", "-w", "-x", "-L", "-V", "--count",
        "--exact", "--full", "--help", "--ignore-case", "--inverse", "--lightweight", "--list-full",
        "--list-name", "--logpidfile", "--newest", "--oldest", "--version",
    ],
    numbers: &[],
    texts: &[
        "-d", "-g", "-r", "-s", "-t", "-u", "-F", "-G", "-O", "-P", "-U", "--delimiter", "--euid",
        "--group", "--ns", "--nslist", "--older", "--parent", "--pgroup", "--pidfile",
        "--runstates", "--session", "--terminal", "--uid",
    ],
};

#[rustfmt::skip]
pub(super) const PS: Options = Options {
    switches: &[
        "-a", "-c", "-d", "-e", "-f", "-j", "-l", "-m", "-w", "-y", "-A", "-F", "-H", "-L", "-N",
        "-T", "-V", "--deselect", "--forest", "--headers", "--help", "--info", "--no-headers",
        "--version",
    ],
    numbers: &["--width"],
    texts: &[
        "-g", "-n", "-p", "-q", "-s", "-t", "-u", "-C", "-G", "-U", "--pid", "--quick-pid", "--sid",
        "--sort", "--tty", "--user",
    ],
};

#[rustfmt::skip]
pub(super) const RIPGREP: Options = Options {
    switches: &[
        "-a", "-c", "-h", "-i", "-l", "-n", "-o", "-q", "-u", "-v", "-w", "-F", "-H", "-L", "-S",
        "--column", "--count", "--debug", "--files-with-matches", "--files-without-match",
        "--fixed-strings", "--follow", "--heading", "--help", "--hidden", "--ignore-case",
        "--invert-match", "--json", "--line-number", "--no-heading", "--no-ignore",
        "--only-matching", "--quiet", "--smart-case", "--stats", "--text", "--type-list",
        "--version", "--word-regexp",
    ],
    numbers: &[
        "-d", "-m", "-A", "-B", "-C", "--after-context", "--before-context", "--context",
        "--max-count", "--max-depth",
    ],
    texts: &[
        "-e", "-f", "-g", "-t", "-T", "--color", "--glob", "--regexp", "--type", "--type-not",
    ],
};

#[rustfmt::skip]
pub(super) const SORT: Options = Options {
    switches: &[
        "-b", "-c", "-d", "-f", "-g", "-h", "-i", "-m", "-n", "-r", "-s", "-u", "-z", "-C", "-M",
        "-R", "-V", "--check", "--dictionary-order", "--general-numeric-sort", "--help",
        "--human-numeric-sort", "--ignore-case", "--ignore-leading-blanks", "--ignore-nonprinting",
        "--merge", "--month-sort", "--numeric-sort", "--random-sort", "--reverse", "--stable",
        "--unique", "--version", "--version-sort", "--zero-terminated",
    ],
    numbers: &["--batch-size", "--parallel"],
    texts: &["-k", "-t", "-S", "--buffer-size", "--field-separator", "--key", "--sort"],
};

#[rustfmt::skip]
pub(super) const SS: Options = Options {
    switches: &[
        "-a", "-b", "-d", "-e", "-h", "-i", "-l", "-m", "-n", "-o", "-p", "-s", "-t", "-u", "-w",
        "-x", "-z", "-E", "-H", "-M", "-O", "-S", "-V", "-Z", "-0", "-4", "--all", "--bpf",
        "--cgroup", "--context", "--contexts", "--dccp", "--events", "--extended", "--help",
        "--inet-sockopt", "--info", "--ipv4", "--ipv6", "--listening", "--memory", "--mptcp",
        "--no-header", "--numeric", "--oneline", "--options", "--packet", "--processes", "--raw",
        "--sctp", "--summary", "--tcp", "--tipc", "--tipcinfo", "--tos", "--udp", "--unix",
        "--version", "--vsock",
    ],
    numbers: &[],
    texts: &["-f", "-A", "--family", "--query", "--socket"],
};

#[rustfmt::skip]
pub(super) const TPUT: Options = Options {
    switches: &["-x", "-V"],
    numbers: &[],
    texts: &["-T"],
};

#[rustfmt::skip]
pub(super) const TREE: Options = Options {
    switches: &[
        "-a", "-c", "-d", "-f", "-g", "-h", "-i", "-l", "-n", "-p", "-q", "-r", "-s", "-t", "-u",
        "-v", "-x", "-A", "-C", "-D", "-F", "-J", "-N", "-Q", "-S", "-U", "-X", "--device",
        "--dirsfirst", "--du", "--fflinks", "--filesfirst", "--fromfile", "--gitignore", "--help",
        "--ignore-case", "--info", "--inodes", "--matchdirs", "--metafirst", "--nolinks",
        "--noreport", "--prune", "--si", "--version",
    ],
    numbers: &["-L", "--filelimit"],
    texts: &[
        "-H", "-I", "-P", "-T", "--charset", "--gitfile", "--hintro", "--houtro", "--infofile",
        "--sort", "--timefmt",
    ],
};

#[rustfmt::skip]
pub(super) const WHICH: Options = Options {
    switches: &["-a", "-p", "-s", "-v", "-w", "-V", "--help", "--version"],
    numbers: &[],
    texts: &[],
};

#[rustfmt::skip]
pub(super) const XARGS: Options = Options {
    switches: &["-r", "-t", "-x", "-0"],
    numbers: &["-n", "-L", "-P"],
    texts: &["-d", "-E", "-I"],
};
