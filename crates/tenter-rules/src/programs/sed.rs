//! The two forms of `sed` that Claude Code approves: printing numbered lines, and one substitution.

use super::Known;
use super::options::{Dialect, Options, is_number};

const PRINTING: Options = Options {
    switches: &[
        "-n",
        "-E",
        "-r",
        "-z",
        "--quiet",
        "--silent",
        "--regexp-extended",
        "--zero-terminated",
        "--posix",
    ],
    numbers: &[],
    texts: &[],
};
const SUBSTITUTING: Options = Options {
    switches: &["-E", "-r", "-i", "--regexp-extended", "--posix", "--in-place"],
    numbers: &[],
    texts: &[],
};

/// `sed -n 1,20p [FILE...]`, or a substitution on standard input.
pub(super) fn only_reads(arguments: &[&str]) -> Known {
    if prints_lines(arguments) {
        return Known::Yes;
    }
    match SUBSTITUTING.read(arguments, Dialect::Usual) {
        Some(given) if given.operands.len() == 1 && !given.has(&["-i", "--in-place"]) => {
            is_substitution(given.operands[0])
        }
        _ => Known::No,
    }
}

/// `sed [-i] s/old/new/ FILE...`
pub(super) fn only_substitutes(arguments: &[&str]) -> Known {
    let given = SUBSTITUTING.read(arguments, Dialect::Usual).unwrap_or_default();
    match given.operands[..] {
        // To the `sed` of macOS the script is then a suffix, and the file's name a script.
        [script, file, ..] if given.has(&["-i"]) && !file.contains(['.', '/']) => {
            is_substitution(script).and(Known::Unsure)
        }
        [script, ..] => is_substitution(script),
        [] => Known::No,
    }
}

fn prints_lines(arguments: &[&str]) -> bool {
    let prints = |command: &str| match command.trim().strip_suffix('p') {
        Some("") => true,
        Some(range) => range.splitn(2, ',').all(is_number),
        None => false,
    };
    PRINTING.read(arguments, Dialect::Usual).is_some_and(|given| {
        given.has(&["-n", "--quiet", "--silent"])
            && !given.operands.contains(&"-")
            && given.operands.first().is_some_and(|script| script.split(';').all(prints))
    })
}

fn is_substitution(script: &str) -> Known {
    let script = script.trim();
    let unescaped = script.replace("\\\\", "..").replace("\\/", "..");
    let ["s", _, _, flags] = unescaped.split('/').collect::<Vec<_>>()[..] else {
        return Known::No;
    };
    let count = flags.trim_matches(['g', 'p', 'i', 'I', 'm', 'M']);
    if !matches!(count.as_bytes(), [] | [b'1'..=b'9']) || may_hide_a_command(script) {
        Known::No
    } else if script.contains("\\/") {
        Known::Unsure
    } else {
        Known::Yes
    }
}

/// Whether a script could hold `w` (write a file) or `e` (run a command). Claude Code looks for
/// them loosely, and so also finds them in plain words.
fn may_hide_a_command(script: &str) -> bool {
    const WRITES_OR_RUNS: [char; 4] = ['w', 'W', 'e', 'E'];
    let follows = |before: fn(char) -> bool, after: &dyn Fn(&str) -> bool| {
        script.match_indices(before).any(|(at, _)| after(&script[at + 1..]))
    };
    !script.is_ascii()
        || script.contains([';', '\n', '{', '}', '#'])
        || (script.contains('y') && script.contains(WRITES_OR_RUNS))
        || follows(char::is_whitespace, &|rest| rest.starts_with(WRITES_OR_RUNS))
        || follows(|c| c == '\\', &|rest| rest.starts_with(['|', '%', '@']))
        || follows(|c| c == ',', &|rest| rest.trim_start().starts_with(['+', '-']))
        || follows(|c| c.is_ascii_digit() || matches!(c, ',' | '$'), &|rest| {
            let step = rest.trim_start().strip_prefix('~');
            step.is_some_and(|step| step.trim_start().starts_with(|c: char| c.is_ascii_digit()))
        })
        || follows(|c| c.is_ascii_digit() || matches!(c, '/' | '$'), &|rest| rest.starts_with('!'))
}
