//! The two forms of `sed` that the client approves.

use super::options::{Options, is_number};

pub(super) const OPTIONS: Options = Options("-n -E -r -i -e= -f= --quiet --expression= --in-place");

/// `sed -n 1,20p [FILE...]`, or a substitution on standard input.
pub(super) fn only_reads(arguments: &[&str]) -> bool {
    let parsed = Options("-n -E -r").parse(arguments);
    let Some(script) = parsed.positional.first().map(|index| arguments[*index]) else {
        return false;
    };

    let prints = |command: &str| {
        command.trim().strip_suffix('p').is_some_and(|range| range.splitn(2, ',').all(is_number))
    };
    parsed.is_plain()
        && if parsed.has(&["-n"]) {
            script.split(';').all(prints)
        } else {
            parsed.positional.len() == 1 && is_substitution(script)
        }
}

/// `sed [-i] s/old/new/ FILE...`
pub(super) fn only_substitutes(arguments: &[&str]) -> bool {
    let parsed = Options("-i -E -r").parse(arguments);
    parsed.is_plain()
        && parsed.positional.first().is_some_and(|index| is_substitution(arguments[*index]))
}

fn is_substitution(script: &str) -> bool {
    let parts: Vec<&str> = script.split('/').collect();
    matches!(parts[..], ["s", _, _, flags] if flags.bytes().all(|b| b"giI".contains(&b)))
        && script.is_ascii()
        && !script.contains([';', '\n', '{', '}', '\\', '!'])
}
