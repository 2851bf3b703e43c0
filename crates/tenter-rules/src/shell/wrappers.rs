//! Programs that run the command given as their arguments.

use super::Word;

/// More wrappers than this around one command are not followed.
pub(super) const MAX_WRAPPERS: usize = 16;

/// How far Claude Code looks through a wrapper. Conditions, deny and ask rules look through all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trust {
    /// Allow rules and path checks look through it.
    Harmless,
    /// Allow rules do.
    BareXargs,
    /// Path checks do.
    Environment,
    None,
}

/// One wrapper taken off.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Layer {
    /// The index of the word where the wrapped command starts.
    pub(super) start: usize,
    pub(super) trust: Trust,
    /// A command given as an option's value, as in `flock FILE -c COMMAND`.
    pub(super) script: Option<String>,
}

/// The wrappers around a command, outermost first.
pub(super) fn find_layers(words: &[Word]) -> Vec<Layer> {
    let mut layers = Vec::new();
    let mut start = 0;
    while layers.len() <= MAX_WRAPPERS {
        let Some(layer) = outer_layer(&words[start..]) else {
            break;
        };
        start += layer.start;
        layers.push(Layer { start, ..layer });
    }
    layers
}

/// The program is a wrapper, even if what it wraps cannot be made out.
pub(super) fn is_wrapper(words: &[Word]) -> bool {
    let is_known_wrapper = |name: &Word| {
        matches!(
            name.text.as_str(),
            "timeout"
                | "nice"
                | "stdbuf"
                | "flock"
                | "script"
                | "taskset"
                | "chrt"
                | "command"
                | "env"
                | "sudo"
                | "xargs"
                | "time"
        )
    };
    words.first().is_some_and(is_known_wrapper) || outer_layer(words).is_some()
}

fn outer_layer(words: &[Word]) -> Option<Layer> {
    let (program, rest) = words.split_first()?;
    let name = program.text.rsplit('/').next()?;
    let (skipped, trust) = match name {
        "timeout" => (timeout_arguments(rest)?, Trust::Harmless),
        "nice" => (nice_arguments(rest)?, Trust::Harmless),
        "stdbuf" => (stdbuf_arguments(rest)?, Trust::Harmless),
        "command" => (leading(rest, |text| matches!(text, "-p" | "--")), Trust::Harmless),
        "time" if rest.first()?.text == "-p" => (1, Trust::None),
        "time" | "nohup" | "builtin" | "noglob" => {
            (leading(rest, |text| text == "--"), Trust::Harmless)
        }
        "xargs" => match options(rest, "adEILnPs") {
            0 => (0, Trust::BareXargs),
            count => (count, Trust::None),
        },
        "env" => (then_assignments(rest, options(rest, "uC")), Trust::Environment),
        "sudo" | "doas" | "pkexec" => {
            (then_assignments(rest, options(rest, "CDghprRtTuU")), Trust::None)
        }
        "exec" => (options(rest, "a"), Trust::None),
        "watch" => (options(rest, "n"), Trust::None),
        "ionice" => (options(rest, "cnp"), Trust::None),
        "strace" | "ltrace" => (options(rest, "eops"), Trust::None),
        "nsenter" => (options(rest, "t"), Trust::None),
        "setsid" | "unshare" | "nocorrect" => (options(rest, ""), Trust::None),
        "taskset" | "chrt" => (options(rest, "") + 1, Trust::None),
        "flock" | "script" => return script_layer(name, rest),
        _ => return None,
    };
    if rest.get(skipped)?.text.starts_with('-') {
        return None;
    }
    // A wrapper that is named by its path could be any program.
    let trust = if name == program.text { trust } else { Trust::None };
    Some(Layer { start: skipped + 1, trust, script: None })
}

fn script_layer(name: &str, rest: &[Word]) -> Option<Layer> {
    let before = options(rest, "wEc") + usize::from(name == "flock");
    let searched = if name == "flock" { before + 1 } else { rest.len() };
    let given = rest.iter().take(searched).position(|word| word.text == "-c");
    match given.and_then(|flag| rest.get(flag + 1)) {
        Some(script) => Some(Layer {
            start: rest.len() + 1,
            trust: Trust::None,
            script: Some(script.text.clone()),
        }),
        None if name == "flock" && before < rest.len() => {
            Some(Layer { start: before + 1, trust: Trust::None, script: None })
        }
        None => None,
    }
}

fn leading(words: &[Word], test: impl Fn(&str) -> bool) -> usize {
    words.iter().take_while(|word| test(&word.text)).count()
}

/// The number of leading words that are options, where the letters in `valued` take a value.
fn options(words: &[Word], valued: &str) -> usize {
    let mut count = 0;
    while let Some(option) = words.get(count).and_then(|word| word.text.strip_prefix('-')) {
        count += 1;
        if option == "-" {
            break;
        }
        let value_follows = match option.strip_prefix('-') {
            Some(long) => matches!(
                long,
                "user" | "group" | "unset" | "chdir" | "interval" | "max-args" | "max-procs"
            ),
            None => option
                .find(|letter| valued.contains(letter))
                .is_some_and(|at| at + 1 == option.len()),
        };
        count += usize::from(value_follows);
    }
    count.min(words.len())
}

fn then_assignments(words: &[Word], count: usize) -> usize {
    let is_assignment =
        |text: &str| text.split_once('=').is_some_and(|(name, _)| super::variables::is_name(name));
    count + leading(&words[count..], is_assignment)
}

fn timeout_arguments(words: &[Word]) -> Option<usize> {
    let mut count = 0;
    loop {
        let text = words.get(count)?.text.as_str();
        count += match text {
            "-k" | "-s" | "--kill-after" | "--signal" => 2,
            "--foreground" | "--preserve-status" | "--verbose" | "-v" | "--" => 1,
            _ if ["-k", "-s", "--kill-after=", "--signal="]
                .iter()
                .any(|flag| text.starts_with(flag)) =>
            {
                1
            }
            _ => {
                let amount = text.strip_suffix(['s', 'm', 'h', 'd']).unwrap_or(text);
                return amount.split('.').all(is_digits).then_some(count + 1);
            }
        };
    }
}

fn nice_arguments(words: &[Word]) -> Option<usize> {
    Some(match words.first()?.text.strip_prefix('-') {
        Some("n") => 2 + usize::from(words.get(2)?.text == "--"),
        Some(amount) if amount == "-" || is_digits(amount) => 1,
        _ => 0,
    })
}

/// Claude Code knows the options only with their values attached.
fn stdbuf_arguments(words: &[Word]) -> Option<usize> {
    let count = leading(words, |text| matches!(text.as_bytes(), [b'-', b'i' | b'o' | b'e', _, ..]));
    (count > 0).then_some(count)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
}
