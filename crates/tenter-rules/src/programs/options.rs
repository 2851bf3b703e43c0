//! Reads a command's options against a list of known ones.

/// Known options, parted by spaces: `-v` takes no value, `-e=` any text, `-n#` a number, and
/// `--format==` text that is attached. `-#` is any number, as in `head -5`.
#[derive(Clone, Copy)]
pub(super) struct Options(pub(super) &'static str);

/// A command's arguments, sorted.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parsed<'a> {
    /// Each known option, with its value or an empty one.
    pub(super) given: Vec<(&'static str, &'a str)>,
    /// The indices of the arguments that are not options.
    pub(super) positional: Vec<usize>,
    pub(super) has_unknown: bool,
    /// A value is spelled in a way that the client does not approve, as in `-n5`.
    has_odd_value: bool,
}

impl Parsed<'_> {
    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.given.iter().any(|(name, _)| names.contains(name))
    }

    /// Every option is known and plainly spelled.
    pub(super) fn is_plain(&self) -> bool {
        !self.has_unknown && !self.has_odd_value
    }
}

impl Options {
    /// The option's name, and the mark for its kind of value.
    fn find(self, wanted: &str) -> Option<(&'static str, &'static str)> {
        let split = |entry: &'static str| entry.split_at(entry.trim_end_matches(['=', '#']).len());
        self.0.split_ascii_whitespace().map(split).find(|(name, _)| *name == wanted)
    }

    pub(super) fn parse<'a>(self, arguments: &[&'a str]) -> Parsed<'a> {
        let mut parsed = Parsed::default();
        let mut rest = arguments.iter().copied().enumerate();
        while let Some((index, argument)) = rest.next() {
            let next = || rest.next().map(|(_, value)| value);
            let read = match argument.strip_prefix('-') {
                None | Some("") => {
                    parsed.positional.push(index);
                    continue;
                }
                Some("-") => {
                    parsed.positional.extend(index + 1..arguments.len());
                    break;
                }
                Some(digits) if is_number(digits) => self.find("-").map(drop),
                Some(long) if long.starts_with('-') => self.read_long(argument, next, &mut parsed),
                Some(letters) => self.read_letters(letters, next, &mut parsed),
            };
            parsed.has_unknown |= read.is_none();
        }
        parsed
    }

    fn read_long<'a>(
        self,
        argument: &'a str,
        next: impl FnOnce() -> Option<&'a str>,
        parsed: &mut Parsed<'a>,
    ) -> Option<()> {
        let (name, attached) =
            argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        let (name, kind) = self.find(name)?;
        let value = match kind {
            "" => attached.unwrap_or_default(),
            "==" => attached?,
            _ => attached.or_else(next)?,
        };
        parsed.has_odd_value |= !fits_kind(kind, value);
        parsed.given.push((name, value));
        Some(())
    }

    fn read_letters<'a>(
        self,
        letters: &'a str,
        next: impl FnOnce() -> Option<&'a str>,
        parsed: &mut Parsed<'a>,
    ) -> Option<()> {
        for (at, letter) in letters.char_indices() {
            let (name, kind) = self.find(&format!("-{letter}"))?;
            if kind.is_empty() {
                parsed.given.push((name, ""));
                continue;
            }
            let attached = &letters[at + 1..];
            let value = if attached.is_empty() { next()? } else { attached };
            let may_attach = matches!(name, "-A" | "-B" | "-C");
            parsed.has_odd_value |=
                at > 0 || !fits_kind(kind, value) || !(attached.is_empty() || may_attach);
            parsed.given.push((name, value));
            break;
        }
        Some(())
    }
}

fn fits_kind(kind: &str, value: &str) -> bool {
    match kind {
        "" => value.is_empty(),
        "#" => is_number(value),
        _ => !value.is_empty() && !value.starts_with('-'),
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: Options = Options("-i -n -A# -m# --glob=");

    #[test]
    fn values_are_not_positional() {
        let parsed = OPTIONS.parse(&["-in", "-A", "2", "x", "--glob=y", "--", "-z"]);
        assert!(parsed.is_plain());
        assert_eq!(parsed.positional, [3, 6]);
    }

    #[test]
    fn anything_unusual_is_noticed() {
        for arguments in [&["-io"][..], &["-5"], &["-m5"], &["-A", "x"], &["--glob", "-x"], &["-A"]]
        {
            assert!(!OPTIONS.parse(arguments).is_plain(), "{arguments:?}");
        }
    }
}
