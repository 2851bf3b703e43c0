//! The commands that run without approval. Each form that gives `Yes` has been measured.

use super::options::Options;
use super::{Known, arguments, git, name, sed};
use crate::shell::Word;

pub(super) const GREP: Options = Options(
    "-r -R -n -i -l -L -c -v -w -x -o -q -s -h -H -I -E -F -P -a -e= -f= -m# -A# -B# -C# \
     --include= --exclude= --exclude-dir= --color --recursive --line-number --ignore-case \
     --regexp= --file=",
);
pub(super) const RIPGREP: Options = Options(
    "-n -i -l -c -v -w -o -q -S -F -H -u -e= -f= -g= -t= -T= -m# -A# -B# -C# --glob= --type= \
     --hidden --no-ignore --json --line-number --ignore-case --files-with-matches --count \
     --no-heading --max-depth# --regexp=",
);
pub(super) const SORT: Options = Options("-r -n -u -h -f -V -k= -t=");

/// Whether the client counts the command as read-only. Its paths are checked separately.
pub(crate) fn is_read_only(words: &[Word]) -> Known {
    let arguments = arguments(words);
    let within = |options: Options| options.parse(&arguments).is_plain();
    let only_options =
        |options: Options| within(options) && options.parse(&arguments).positional.is_empty();
    let has_glob = words.iter().any(|word| word.is_glob);
    let has = |option: &str| arguments.iter().any(|argument| argument.starts_with(option));
    Known::if_checked(match name(words) {
        _ if words.iter().any(|word| word.text.contains(['$', '`', '\n'])) => {
            return if is_listed(name(words)) { Known::Unsure } else { Known::No };
        }
        "ls" | "cat" | "head" | "tail" | "stat" | "echo" => true,
        "wc" | "diff" | "du" => {
            !has("--files0-from") && !has("--from-file") && !has("--to-file") && !has("-X")
        }
        "grep" | "egrep" | "fgrep" => within(GREP),
        name if has_glob => {
            return if is_listed(name) { Known::Unsure } else { Known::No };
        }
        "basename" | "cal" | "cmp" | "column" | "comm" | "cut" | "df" | "dirname" | "expand"
        | "expr" | "false" | "fmt" | "fold" | "free" | "groups" | "hexdump" | "id" | "locale"
        | "nl" | "nproc" | "numfmt" | "od" | "paste" | "pr" | "readlink" | "realpath" | "rev"
        | "seq" | "sleep" | "strings" | "tac" | "tr" | "true" | "tsort" | "type" | "uname"
        | "unexpand" | "uptime" | "which" => !has("--files0-from") && !has("@"),
        "arch" | "history" | "hostname" | "pwd" | "whoami" => arguments.is_empty(),
        "base64" | "file" | "man" | "md5sum" | "sha1sum" | "sha256sum" | "fd" | "fdfind"
        | "pgrep" => within(Options("")),
        "cd" => arguments.len() == 1 && within(Options("")),
        "date" => {
            within(Options("-u")) && arguments.iter().all(|text| text.starts_with(['+', '-']))
        }
        "docker"
            if matches!(arguments[..], ["run" | "exec" | "build" | "push" | "rm" | "rmi", ..]) =>
        {
            return Known::No;
        }
        "docker" => matches!(arguments[..], ["ps" | "images"] | ["ps", "-a"]),
        "find" => !has("-files0-from") && !has("-follow") && !has("-L"),
        "git" => return git::is_read_only(&arguments),
        "jq" => {
            let parsed = Options("-r -c -s -e -S").parse(&arguments);
            let reaches_out = |text: &&str| {
                ["env", "ENV", "include", "import", "system", "input_"]
                    .iter()
                    .any(|word| text.contains(word))
            };
            parsed.is_plain() && !arguments.iter().any(reaches_out)
        }
        "node" => {
            return if matches!(arguments[..], ["--version" | "-v"]) {
                Known::Yes
            } else {
                Known::No
            };
        }
        "python" | "python3" => {
            return if arguments == ["--version"] { Known::Yes } else { Known::No };
        }
        "printf" => arguments.first().is_some_and(|format| {
            !format.starts_with('-') && format.split('%').skip(1).all(|rest| rest.starts_with('s'))
        }),
        "ps" => matches!(arguments[..], [] | ["aux" | "-ef"]),
        "rg" => within(RIPGREP),
        "sed" if has("-i") => return Known::No,
        "sed" => sed::only_reads(&arguments),
        "sort" => within(SORT),
        "test" => matches!(arguments[..], ["-f" | "-d" | "-e" | "-n" | "-z", _] | [_]),
        "tree" => within(Options("-a -d -L# -I=")),
        "uniq" => only_options(Options("-c -d -u -i")),
        name => {
            return if is_listed(name) { Known::Unsure } else { Known::No };
        }
    })
}

/// Whether `xargs` may run the command without approval.
pub(crate) fn is_read_only_under_xargs(words: &[Word]) -> Known {
    Known::if_checked(matches!(name(words), "echo" | "wc") && is_read_only(words) == Known::Yes)
}

/// Some form of the program is, or may be, in the client's set.
fn is_listed(name: &str) -> bool {
    const LISTED: &str = "arch base64 basename cal cat cd claude cmp column comm cut date df diff \
        dirname docker du echo egrep expand expr false fd fdfind fgrep file find fmt fold free getconf gh \
        git grep groups head help hexdump history hostname id ifconfig info ip jq locale ls lsof man \
        md5sum netstat nl nproc numfmt od paste pgrep podman pr printf ps pwd pyright readlink realpath \
        rev rg sed seq sha1sum sha256sum sleep sort ss stat strings tac tail test tput tr tree true \
        tsort type uname unexpand uniq uptime wc which whoami xargs";
    LISTED.split_ascii_whitespace().any(|listed| listed == name)
}
