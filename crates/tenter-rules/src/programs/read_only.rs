//! The commands that run without approval.

use super::options::{Arguments, Dialect, Options, is_number};
use super::{Known, arguments, git, has_word, known_options as known, name, sed};
use crate::shell::Word;

/// These take any option, and wildcards.
#[rustfmt::skip]
const ANY_WORDS: &[&str] = &[
    "basename", "cat", "cmp", "column", "cut", "df", "diff", "dirname", "du", "echo", "head",
    "hexdump", "ls", "nl", "od", "readlink", "realpath", "rev", "stat", "strings", "tac", "tail",
    "tr", "wc",
];
/// These take any option, and no wildcard.
#[rustfmt::skip]
const ANY_LITERALS: &[&str] = &[
    "cal", "comm", "expand", "expr", "false", "find", "fmt", "fold", "free", "groups", "id",
    "locale", "nproc", "numfmt", "paste", "pr", "seq", "sleep", "true", "tsort", "type", "uname",
    "unexpand", "uptime",
];
/// With a wildcard among their arguments, these pass without a look at their options.
const UNCHECKED_WITH_WILDCARD: &[&str] =
    &["cd", "egrep", "fgrep", "grep", "md5sum", "sha1sum", "sha256sum"];

/// Whether Claude Code counts the command as read-only. Its paths are checked separately, and so
/// are the [forms that no general rule approves](super::needs_exact_rule).
pub(crate) fn is_read_only(words: &[Word]) -> Known {
    let (program, arguments) = (name(words), arguments(words));
    if ANY_WORDS.contains(&program) {
        return Known::Yes;
    }
    if words.iter().any(|word| word.is_glob) {
        return UNCHECKED_WITH_WILDCARD.contains(&program).into();
    }
    match (program, &arguments[..]) {
        _ if ANY_LITERALS.contains(&program) => Known::Yes,
        ("pwd" | "whoami" | "history" | "ifconfig", [])
        | ("arch", [] | ["--help" | "-h"])
        | ("claude", ["--help" | "-h"])
        | ("ip", ["addr"])
        | ("node", ["--version" | "-v"])
        | ("python" | "python3", ["--version"]) => Known::Yes,
        ("history", [count]) => is_number(count).into(),
        ("ifconfig", [device]) => device.starts_with(char::is_alphabetic).into(),
        ("cd", [folder]) => (!folder.starts_with('-') || *folder == "-").into(),
        ("docker", ["ps" | "images", rest @ ..]) => docker_stays_local(rest).into(),
        ("jq", _) => jq_only_reads(&arguments).into(),
        ("printf", _) => printf_only_prints(&arguments),
        ("uniq", _) => uniq_has_no_file(&arguments).into(),
        _ if arguments.iter().any(|argument| may_expand(argument)) => Known::No,
        ("sed", _) if arguments.iter().any(|argument| argument.contains('`')) => Known::No,
        ("git", _) => git::is_read_only(&arguments).into(),
        ("sed", _) => sed::only_reads(&arguments),
        ("test", _) => test_is_plain(&arguments).into(),
        ("xargs", _) => xargs_only_reads(&arguments).into(),
        ("docker", ["logs" | "inspect", rest @ ..]) if rest.iter().any(|it| it.contains("..")) => {
            Known::Unsure
        }
        ("docker", ["logs", rest @ ..]) => read(&known::DOCKER_LOGS, rest).is_some().into(),
        ("docker", ["inspect", rest @ ..]) => read(&known::DOCKER_INSPECT, rest).is_some().into(),
        _ => has_only_known_options(program, &arguments).unwrap_or(false).into(),
    }
}

/// Whether the command is an `xargs` whose program opens the files that it is given.
pub(crate) fn xargs_opens_files(words: &[Word]) -> bool {
    let given = known::XARGS.read(&arguments(words), Dialect::Xargs);
    let program = given.and_then(|given| given.operands.first().copied());
    name(words) == "xargs" && !matches!(program, None | Some("echo" | "printf"))
}

/// Whether an argument looks as if the shell could expand it. For the programs whose options it
/// checks, Claude Code distrusts such an argument even inside quotes.
fn may_expand(argument: &str) -> bool {
    let has_list = argument.contains('{') && (argument.contains(',') || argument.contains(".."));
    has_list || argument.contains(['$', '`'])
}

fn read<'a>(options: &Options, arguments: &[&'a str]) -> Option<Arguments<'a>> {
    options.read(arguments, Dialect::Usual)
}

/// `None` for a program that is not listed, or an option that is not known.
fn has_only_known_options(program: &str, arguments: &[&str]) -> Option<bool> {
    let search = |options: &Options| {
        options.read(arguments, Dialect::Grep)?;
        Some(!arguments.iter().any(|argument| argument.contains('\n')))
    };
    let all_operands = |options: &Options, is_fine: fn(&str) -> bool| {
        Some(read(options, arguments)?.operands.into_iter().all(is_fine))
    };
    let any_operands = |options: &Options| all_operands(options, |_| true);
    match program {
        "grep" | "egrep" | "fgrep" => search(&known::GREP),
        "rg" => search(&known::RIPGREP),
        "base64" => any_operands(&known::BASE64),
        "md5sum" | "sha1sum" | "sha256sum" => any_operands(&known::CHECKSUM),
        "fd" | "fdfind" => any_operands(&known::FD),
        "file" => any_operands(&known::FILE),
        "netstat" => any_operands(&known::NETSTAT),
        "pgrep" => any_operands(&known::PGREP),
        "sort" => any_operands(&known::SORT),
        "tree" => any_operands(&known::TREE),
        "which" => any_operands(&known::WHICH),
        "date" => all_operands(&known::DATE, |format| format.starts_with('+')),
        "help" => all_operands(&known::HELP, |topic| !topic.contains('/')),
        "hostname" => all_operands(&known::HOSTNAME, |_| false),
        "lsof" => all_operands(&known::LSOF, |word| !word.starts_with("+m") && !word.contains('@')),
        "man" => all_operands(&known::MAN, |page| !page.contains('/')),
        "ss" => {
            let given = read(&known::SS, arguments)?;
            Some(matches!(given.operands[..], [] | ["state", _]))
        }
        "tput" => all_operands(&known::TPUT, |word| !matches!(word, "init" | "reset" | "clear")),
        "ps" => {
            // In the BSD style, an `e` shows each process's environment.
            let shows_environment = |word: &&str| {
                word.contains('e') && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            };
            Some(any_operands(&known::PS)? && !arguments.iter().any(shows_environment))
        }
        _ => None,
    }
}

/// Whether no option points docker at another daemon or configuration.
fn docker_stays_local(arguments: &[&str]) -> bool {
    const ELSEWHERE: [&str; 8] = [
        "--host",
        "--context",
        "--config",
        "--tls",
        "--url",
        "--connection",
        "--identity",
        "--remote",
    ];
    !arguments.iter().any(|word| match word.strip_prefix('-') {
        Some(letters) if !letters.starts_with('-') => letters.contains(['H', 'c', 'r']),
        _ => ELSEWHERE.iter().any(|option| word.starts_with(option)),
    })
}

fn jq_only_reads(arguments: &[&str]) -> bool {
    let reaches_out = |word: &&str| {
        matches!(*word, "-" | "--" | "--run-tests")
            || word.contains('`')
            || word.contains("$ENV")
            || has_word(word, "env")
    };
    // Claude Code takes the first other word for the filter, even if it is the name after `--arg`.
    let Some(filter) = arguments.iter().position(|word| !word.starts_with('-')) else {
        return false;
    };
    !arguments[filter..].iter().any(|word| word.starts_with('-'))
        && !arguments.iter().any(reaches_out)
}

/// Whether a `printf` is harmless. In zsh it evaluates an argument that it prints as a number.
fn printf_only_prints(arguments: &[&str]) -> Known {
    let (format, values) = match arguments {
        [] => return Known::Yes,
        ["--", format, values @ ..] => (*format, values),
        [format, ..] if format.starts_with('-') => return Known::No,
        [format, values @ ..] => (*format, values),
    };
    if format.contains('$') || format.contains("\\u") || format.contains("\\U") {
        return Known::No;
    }
    let format = format.replace("%%", "");
    let is_modifier = |c: char| c.is_ascii_digit() || "-+ #.'lh".contains(c);
    let conversions: Vec<Option<char>> = format
        .split('%')
        .skip(1)
        .map(|rest| rest.trim_start_matches(is_modifier).chars().next())
        .collect();
    let is_numeric =
        |value: &&str| value.parse::<f64>().is_ok() && value.contains(char::is_numeric);
    if values.iter().all(is_numeric) && !conversions.contains(&Some('*')) {
        return Known::Yes;
    }
    let takes_text = |conversion: &Option<char>| matches!(conversion, Some('s' | 'b' | 'q' | 'c'));
    conversions.iter().all(takes_text).into()
}

/// A second file would be written to, so Claude Code allows none.
fn uniq_has_no_file(arguments: &[&str]) -> bool {
    let mut follows_option = false;
    arguments.iter().all(|word| {
        let is_letters = |letters: &str| letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_option = word.starts_with("--") || word.strip_prefix('-').is_some_and(is_letters);
        let is_fine = is_option || (follows_option && is_number(word));
        follows_option = is_option;
        is_fine
    })
}

fn test_is_plain(arguments: &[&str]) -> bool {
    #[rustfmt::skip]
    const TEST: Options = Options {
        switches: &[],
        numbers: &[],
        texts: &[
            "-b", "-c", "-d", "-e", "-f", "-g", "-h", "-k", "-n", "-p", "-r", "-s", "-t", "-u", "-w",
            "-x", "-z", "-G", "-L", "-N", "-O", "-S", "-ef", "-eq", "-ge", "-gt", "-le", "-lt", "-ne",
            "-nt", "-ot",
        ],
    };
    read(&TEST, arguments).is_some() && !arguments.iter().any(|word| word.contains('['))
}

/// The options of the program that `xargs` runs are not looked at.
fn xargs_only_reads(arguments: &[&str]) -> bool {
    const PROGRAMS: [&str; 8] = ["echo", "egrep", "fgrep", "grep", "head", "printf", "tail", "wc"];
    known::XARGS.read(arguments, Dialect::Xargs).is_some_and(|given| {
        given.values(&["-I"]).all(|mark| mark == "{}")
            && given.values(&["-E"]).all(|end| end == "EOF")
            && given.values(&["-d"]).all(|delimiter| delimiter.len() == 1)
            && given.operands.first().is_none_or(|program| PROGRAMS.contains(program))
    })
}
